//! Scaling studies and performance models.

pub mod fit;
pub mod formulas;
pub mod machine;
mod model;
pub mod quantity;
pub(crate) mod save;
pub mod scale;
pub mod section;
mod sheet;
mod sweep;

use std::process::ExitCode;

use crate::run::Run;

/// The subcommands of this module.
#[derive(Debug, clap::Subcommand)]
pub enum Command {
    /// Turn runs into a scaling study: efficiency, fitted laws, and what stops the scaling
    Scale(scale::Args),
    /// Run a command over rank counts, sizes and repeats, and study its scaling
    Sweep(sweep::Args),
    /// Measure this machine's memory bandwidth, peak flops and network
    Machine(machine::Args),
    /// Answer on paper: speedup laws, task graphs, rooflines, messages and networks
    Model(model::Args),
}

impl Command {
    /// Runs it.
    pub fn run(self) -> anyhow::Result<ExitCode> {
        match self {
            Self::Scale(args) => args.run(),
            Self::Sweep(args) => args.run(),
            Self::Machine(args) => args.run(),
            Self::Model(args) => args.run(),
        }?;
        Ok(ExitCode::SUCCESS)
    }
}

impl Run {
    /// The threads that a rank kept busy. A main thread that only waits for its workers takes no core.
    pub fn busy_threads(&self) -> Option<u32> {
        let host = self.report.as_ref().and_then(|report| report.hosts.listed.first());
        let threads = host.map(|host| host.busy_threads.div_ceil(host.ranks.max(1)));
        threads.or(self.about.threads).filter(|&threads| threads > 0)
    }
}
