//! The laws of speedup and time.

use anyhow::{Result, ensure};

use super::answer::Answer;
use super::answer::Value::{Count, Number, Seconds, Share, Text};
use crate::study::formulas::laws::{self, TimeLaw};
use crate::study::quantity;

#[derive(Debug, clap::Args)]
pub struct Ranks {
    /// The rank counts to answer for
    #[arg(long, short = 'p', value_name = "P,..", value_delimiter = ',', value_parser = quantity::ranks, default_value = "1,2,4,16,64,256,1024")]
    pub ranks: Vec<f64>,
}

#[derive(Debug, clap::Args)]
pub struct Serial {
    /// The serial fraction, such as 0.05, 5% or 2/7
    #[arg(long, short = 'f', value_name = "FRACTION", value_parser = quantity::fraction)]
    serial: f64,
    #[command(flatten)]
    at: Ranks,
}

impl Serial {
    fn answer(&self, title: &'static str, law: fn(f64, f64) -> f64) -> Answer {
        let row = |&ranks: &f64| {
            let speedup = law(self.serial, ranks);
            vec![
                ("Ranks", Count(ranks)),
                ("Speedup", Number(speedup)),
                ("Efficiency", Share(speedup / ranks)),
            ]
        };
        let facts = vec![("Serial fraction", Share(self.serial))];
        Answer { title, facts, rows: self.at.ranks.iter().map(row).collect() }
    }

    pub fn amdahl(&self) -> Answer {
        let mut answer = self.answer("Amdahl: S = 1 / (f + (1 - f) / p)", laws::amdahl);
        answer.facts.extend([
            ("Most speedup", Number(laws::amdahl(self.serial, f64::INFINITY))),
            ("Ranks at half efficiency", Number(laws::amdahl_ranks_at(self.serial, 0.5))),
        ]);
        answer
    }

    pub fn gustafson(&self) -> Answer {
        self.answer("Gustafson-Barsis: S = f + (1 - f) p", laws::gustafson)
    }
}

#[derive(Debug, clap::Args)]
pub struct Overhead {
    /// A: the time that more ranks don't shorten
    #[arg(long, short = 'A', value_name = "TIME", value_parser = quantity::seconds)]
    serial: f64,
    /// B: the time that the ranks share
    #[arg(long, short = 'B', value_name = "TIME", value_parser = quantity::seconds)]
    parallel: f64,
    /// C: the overhead on one rank
    #[arg(long, short = 'C', value_name = "TIME", value_parser = quantity::seconds)]
    overhead: f64,
    /// α: how fast the overhead grows
    #[arg(long, visible_alias = "alpha", value_parser = quantity::positive, default_value = "1")]
    exponent: f64,
    #[command(flatten)]
    at: Ranks,
}

impl Overhead {
    pub fn answer(&self) -> Result<Answer> {
        let Self { serial, parallel, overhead, exponent, .. } = *self;
        let law = TimeLaw { serial, parallel, overhead, exponent };
        ensure!(law.time(1.0) > 0.0, "one of A, B and C must be above zero");
        let fastest = law.fastest_ranks();
        let facts = vec![
            ("Fastest ranks", Number(fastest.unwrap_or(f64::INFINITY))),
            ("Least time", Seconds(fastest.map_or(serial, |ranks| law.time(ranks)))),
        ];
        let row = |&ranks: &f64| {
            let speedup = law.time(1.0) / law.time(ranks);
            vec![
                ("Ranks", Count(ranks)),
                ("Time", Seconds(law.time(ranks))),
                ("Speedup", Number(speedup)),
                ("Efficiency", Share(speedup / ranks)),
            ]
        };
        let rows = self.at.ranks.iter().map(row).collect();
        Ok(Answer { title: "Serial, parallel and overhead: T = A + B/p + C p^α", facts, rows })
    }
}

#[derive(Debug, clap::Args)]
pub struct Refine {
    /// The dimensions of space
    #[arg(long, short, value_parser = clap::value_parser!(u8).range(1..=12), default_value_t = 3)]
    dimensions: u8,
    /// The factors by which the mesh is refined in each dimension
    #[arg(long, short = 'r', value_name = "R,..", value_delimiter = ',', value_parser = quantity::positive, default_value = "2,4,10")]
    factor: Vec<f64>,
}

impl Refine {
    pub fn answer(&self) -> Answer {
        let row = |&factor: &f64| {
            let needs = laws::refine(self.dimensions, factor);
            vec![
                ("Refinement", Count(factor)),
                ("Times the ranks", Count(needs.ranks)),
                ("Data per rank", Share(needs.data_per_rank)),
            ]
        };
        Answer {
            title: "Refining a transient problem by r, in the same time: r^(d+1) times the ranks",
            facts: vec![
                ("Dimensions", Count(self.dimensions.into())),
                (
                    "Assumes",
                    Text("the time step shrinks with the mesh, and scaling is perfect".to_owned()),
                ),
            ],
            rows: self.factor.iter().map(row).collect(),
        }
    }
}
