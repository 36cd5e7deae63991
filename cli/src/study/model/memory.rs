//! What memory bandwidth allows.

use anyhow::{Context, Result, ensure};

use super::answer::Value::{Bandwidth, Bytes, Count, FlopRate, Number, Seconds, Share, Text};
use super::answer::{Answer, Values};
use crate::study::formulas::memory::{self, Roofline, SparseProduct};
use crate::study::machine::Machine;
use crate::study::quantity;

#[derive(Debug, clap::Args)]
struct Limits {
    /// The memory bandwidth, such as 200GB/s
    #[arg(long, value_name = "RATE", value_parser = quantity::bandwidth)]
    bandwidth: Option<f64>,
    /// The peak, such as 2.5Tflop/s
    #[arg(long, value_name = "RATE", value_parser = quantity::flop_rate)]
    peak: Option<f64>,
    /// With --machine: the ranks or threads at work [default: one host's]
    #[arg(long, short = 'p', value_name = "P", requires = "machine", value_parser = quantity::count)]
    ranks: Option<u32>,
}

impl Limits {
    /// The roofline, whose peak is infinite where none was given.
    fn roofline(&self, machine: Option<&Machine>) -> Result<Roofline> {
        let measured = machine.map(|machine| {
            let workers = self.ranks.unwrap_or(machine.most_workers());
            machine.roofline(workers, machine.hosts_for(workers))
        });
        let bandwidth = self.bandwidth.or(measured.map(|roofs| roofs.bandwidth));
        Ok(Roofline {
            bandwidth: bandwidth
                .context("give the memory's `--bandwidth`, or a `--machine` file")?,
            peak: self.peak.or(measured.map(|roofs| roofs.peak)).unwrap_or(f64::INFINITY),
        })
    }
}

fn ceiling(roofs: &Roofline, balance: f64) -> Values {
    let best = roofs.best_rate(balance);
    let mut facts = vec![
        ("Flops per byte", Number(balance)),
        ("Bandwidth", Bandwidth(roofs.bandwidth)),
        ("Best rate", FlopRate(best)),
    ];
    if roofs.peak.is_finite() {
        facts.extend([
            ("Peak", FlopRate(roofs.peak)),
            ("Share of peak", Share(best / roofs.peak)),
            ("Bound by", Text(if best < roofs.peak { "memory" } else { "flops" }.to_owned())),
            ("Bandwidth for peak", Bandwidth(roofs.bandwidth_for_peak(balance))),
            ("Peak flops per word", Number(roofs.flops_per_word())),
        ]);
    }
    facts
}

#[derive(Debug, clap::Args)]
pub struct Balance {
    /// The kernel's flops [default: the triad's 2]
    #[arg(long, requires = "bytes", value_parser = quantity::positive)]
    flops: Option<f64>,
    /// The bytes that it moves for them [default: the triad's 24]
    #[arg(long, requires = "flops", value_parser = quantity::width)]
    bytes: Option<f64>,
    #[command(flatten)]
    limits: Limits,
}

impl Balance {
    pub fn answer(&self, machine: Option<&Machine>) -> Result<Answer> {
        let flops = self.flops.unwrap_or(memory::TRIAD_FLOPS);
        let bytes = self.bytes.unwrap_or(memory::TRIAD_BYTES);
        let roofs = self.limits.roofline(machine)?;
        let mut facts = vec![("Flops", Count(flops)), ("Bytes", Bytes(bytes))];
        facts.extend(ceiling(&roofs, memory::balance(flops, bytes)));
        Ok(Answer {
            title: "Balance: best rate = min(peak, β B), with β = flops / bytes",
            facts,
            rows: Vec::new(),
        })
    }
}

#[derive(Debug, clap::Args)]
pub struct Sparse {
    /// The matrix's rows
    #[arg(long, short = 'm', value_parser = quantity::size)]
    rows: f64,
    /// Its nonzeros, in all
    #[arg(long, visible_alias = "nnz", value_parser = quantity::size)]
    nonzeros: f64,
    /// The vectors multiplied in one pass over it
    #[arg(long, value_parser = quantity::ranks, default_value = "1")]
    vectors: f64,
    /// The width of a value
    #[arg(long, value_name = "BYTES", value_parser = quantity::width, default_value = "8")]
    value_bytes: f64,
    /// The width of an index: 8 for usize or 64-bit indices
    #[arg(long, value_name = "BYTES", value_parser = quantity::width, default_value = "4")]
    index_bytes: f64,
    #[command(flatten)]
    limits: Limits,
}

impl Sparse {
    pub fn answer(&self, machine: Option<&Machine>) -> Result<Answer> {
        let Self { rows, nonzeros, vectors, value_bytes, index_bytes, .. } = *self;
        ensure!(
            100.0 * nonzeros >= rows,
            "nearly all rows would be empty; `--nonzeros` counts the whole matrix's, not a row's"
        );
        let product = SparseProduct { rows, nonzeros, vectors, value_bytes, index_bytes };
        let roofs = self.limits.roofline(machine)?;
        let balance = memory::balance(product.flops(), product.bytes());
        let mut facts = vec![
            ("Nonzeros per row", Number(nonzeros / rows)),
            ("Flops", Count(product.flops())),
            ("Bytes", Bytes(product.bytes())),
            ("Bytes per flop", Number(product.bytes_per_flop())),
        ];
        facts.extend(ceiling(&roofs, balance));
        facts.push(("Least time", Seconds(product.flops() / roofs.best_rate(balance))));
        Ok(Answer {
            title: "A product in compressed sparse rows, from memory, with a perfect cache",
            facts,
            rows: Vec::new(),
        })
    }
}
