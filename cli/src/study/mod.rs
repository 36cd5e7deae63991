//! Scaling studies and performance models.

pub mod fit;
pub mod formulas;
pub mod machine;
mod model;
pub mod quantity;
mod save;
mod sheet;

use std::process::ExitCode;

/// The subcommands of this module.
#[derive(Debug, clap::Subcommand)]
pub enum Command {
    /// Measure this machine's memory bandwidth, peak flops and network
    Machine(machine::Args),
    /// Answer on paper: speedup laws, task graphs, rooflines, messages and networks
    Model(model::Args),
}

impl Command {
    /// Runs it.
    pub fn run(self) -> anyhow::Result<ExitCode> {
        match self {
            Self::Machine(args) => args.run(),
            Self::Model(args) => args.run(),
        }?;
        Ok(ExitCode::SUCCESS)
    }
}
