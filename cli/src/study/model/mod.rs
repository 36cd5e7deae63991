//! `flopsheet model`: answers on paper.

mod answer;
mod graph;
mod laws;
mod memory;
mod network;

use std::path::PathBuf;

use anyhow::Result;

use super::machine::Machine;
use crate::output;

const EXAMPLES: &str = "\
Examples:
  flopsheet model amdahl --serial 2% --ranks 16,256
  flopsheet model graph tasks.csv --ranks 2,4
  flopsheet model sparse --rows 1M --nonzeros 7M --machine machine.json
  flopsheet model message --bytes 8,64KiB --latency 1.5us --bandwidth 12GB/s
  flopsheet model network --nodes 1024,32768

A number with no unit is in seconds, bytes or flops.";

/// The arguments of `flopsheet model`.
#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    #[command(subcommand)]
    model: Model,
    /// Take the bandwidth, peak and network from this file of `flopsheet machine`
    #[arg(long, global = true, value_name = "FILE", display_order = 100)]
    machine: Option<PathBuf>,
    /// How to print the answer
    #[arg(long, global = true, value_enum, default_value_t, display_order = 100)]
    format: answer::Format,
}

#[derive(Debug, clap::Subcommand)]
enum Model {
    /// Amdahl's law: the speedup of a fixed problem
    Amdahl(laws::Serial),
    /// Gustafson's law: the speedup of a problem that grows with the ranks
    Gustafson(laws::Serial),
    /// T = A + B/p + C p^α, and its fastest rank count
    Overhead(laws::Overhead),
    /// Work, span, Brent's bounds and slack of a task graph
    Graph(graph::Args),
    /// The best rate of a kernel, from its flops and bytes
    #[command(visible_alias = "roofline")]
    Balance(memory::Balance),
    /// The ceiling of a sparse matrix-vector product
    #[command(visible_alias = "spmv")]
    Sparse(memory::Sparse),
    /// Message and reduction times under s + r n
    Message(network::Message),
    /// Message and reduction times under LogP and LogGP
    #[command(visible_alias = "loggp")]
    Logp(network::LogP),
    /// Hops, contention and capacity of the classic networks
    Network(network::Topologies),
    /// What it takes to refine a transient problem in the same time
    Refine(laws::Refine),
}

impl Args {
    /// Prints the answer.
    pub fn run(self) -> Result<()> {
        let machine = self.machine.as_deref().map(Machine::load).transpose()?;
        let machine = machine.as_ref();
        let answer = match self.model {
            Model::Amdahl(args) => args.amdahl(),
            Model::Gustafson(args) => args.gustafson(),
            Model::Overhead(args) => args.answer()?,
            Model::Graph(args) => args.answer()?,
            Model::Balance(args) => args.answer(machine)?,
            Model::Sparse(args) => args.answer(machine)?,
            Model::Message(args) => args.answer(machine)?,
            Model::Logp(args) => args.answer(machine)?,
            Model::Network(args) => args.answer(machine)?,
            Model::Refine(args) => args.answer(),
        };
        output::print(&answer.render(self.format)?)
    }
}
