//! The runs that a sweep is to make.

use anyhow::{Result, ensure};

use crate::study::quantity;

const MOST_RUNS: usize = 100_000;

/// What is varied.
#[derive(Debug, clap::Args)]
pub struct Grid {
    /// The rank counts. 1..64 doubles from 1 to 64
    #[arg(long, value_name = "P,..", value_delimiter = ',', value_parser = counts)]
    pub ranks: Vec<Counts>,
    /// The threads on each rank, set as OMP_NUM_THREADS and RAYON_NUM_THREADS
    #[arg(long, value_name = "T,..", value_delimiter = ',', value_parser = counts)]
    pub threads: Vec<Counts>,
    /// The values for {size}. With --weak, each is that of the fewest ranks and grows from there
    #[arg(long, visible_alias = "size", value_name = "N,..", value_delimiter = ',', value_parser = |text: &str| quantity::positive(quantity::listed(text)?))]
    pub sizes: Vec<f64>,
    /// The problem has {size} to this power of unknowns: 3 where {size} is a cube's side
    #[arg(long, value_name = "D", value_parser = clap::value_parser!(u8).range(1..=12), default_value_t = 1)]
    pub dimensions: u8,
    /// How often to run each case
    #[arg(long, visible_alias = "repeat", value_name = "N", value_parser = clap::value_parser!(u32).range(1..), default_value_t = 3)]
    repeats: u32,
}

/// A count, or the doublings in a range.
#[derive(Clone, Debug)]
pub struct Counts(Vec<u32>);

fn counts(text: &str) -> Result<Counts, String> {
    let (first, last) = text.split_once("..").unwrap_or((text, text));
    let (first, last) = (quantity::count(first)?, quantity::count(last)?);
    if first > last {
        return Err("a range rises, like 1..64".to_owned());
    }
    let doublings = std::iter::successors(Some(first), |count| count.checked_mul(2));
    Ok(Counts(doublings.take_while(|&count| count < last).chain([last]).collect()))
}

/// One run.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Case {
    pub ranks: u32,
    pub threads: Option<u32>,
    /// What stands for `{size}`.
    pub argument: Option<f64>,
    /// The unknowns that this means.
    pub size: Option<f64>,
    /// Counted from 1.
    pub repeat: u32,
}

impl Case {
    /// The stem of its files' names.
    pub fn name(&self) -> String {
        let threads = self.threads.map(|threads| format!("-threads{threads}")).unwrap_or_default();
        let size = self.argument.map(|size| format!("-size{size}")).unwrap_or_default();
        format!("ranks{}{threads}{size}-run{}", self.ranks, self.repeat)
    }
}

/// The values in order, each once, or else one `None`.
fn distinct<T: Copy + PartialOrd>(values: impl IntoIterator<Item = T>) -> Vec<Option<T>> {
    let mut values: Vec<_> = values.into_iter().map(Some).collect();
    values.sort_by(|a, b| a.partial_cmp(b).unwrap_or(std::cmp::Ordering::Equal));
    values.dedup();
    if values.is_empty() { vec![None] } else { values }
}

impl Grid {
    /// Every run. Each repeat is a whole round, so that a machine's drift falls on all cases alike.
    pub fn cases(&self, weak: bool, exponent: f64) -> Result<Vec<Case>> {
        let [ranks, threads] = [&self.ranks, &self.threads]
            .map(|lists| distinct(lists.iter().flat_map(|list| list.0.iter().copied())));
        let sizes = distinct(self.sizes.iter().copied());
        let runs = [ranks.len(), threads.len(), sizes.len(), self.repeats as usize]
            .into_iter()
            .fold(1, usize::saturating_mul);
        ensure!(runs <= MOST_RUNS, "{runs} runs are over the limit of {MOST_RUNS} for a sweep");
        let workers = |ranks: Option<u32>, threads: Option<u32>| {
            f64::from(ranks.unwrap_or(1)) * f64::from(threads.unwrap_or(1))
        };
        let (fewest, dimensions) = (workers(ranks[0], threads[0]), i32::from(self.dimensions));
        let mut round = Vec::new();
        for &size in &sizes {
            for (ranks, threads) in
                ranks.iter().flat_map(|&ranks| threads.iter().map(move |&threads| (ranks, threads)))
            {
                let growth = if weak {
                    (workers(ranks, threads) / fewest)
                        .powf(1.0 / (f64::from(dimensions) * exponent))
                } else {
                    1.0
                };
                let argument = size.map(|size| {
                    if size.fract() == 0.0 { (size * growth).round() } else { size * growth }
                });
                let size = argument.map(|argument| argument.powi(dimensions));
                round.push(Case { ranks: ranks.unwrap_or(1), threads, argument, size, repeat: 1 });
            }
        }
        Ok((1..=self.repeats)
            .flat_map(|repeat| round.iter().map(move |case| Case { repeat, ..*case }))
            .collect())
    }
}
