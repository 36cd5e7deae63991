//! Scaling studies and performance models.
//!
//! [`formulas`] has every law and metric that the tool uses, and [`fit`] fits the laws to timings.

pub mod fit;
pub mod formulas;
pub(crate) mod machine;
mod model;
mod quantity;
pub(crate) mod scale;
mod sheet;
mod sweep;

use std::process::ExitCode;

/// The subcommands of this module.
#[derive(Debug, clap::Subcommand)]
pub(crate) enum Command {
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
