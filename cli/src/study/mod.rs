//! Scaling studies and performance models.

/// The subcommands of this module.
#[derive(Debug, clap::Subcommand)]
pub enum Command {}

impl Command {
    /// Runs it.
    pub fn run(self) -> anyhow::Result<std::process::ExitCode> {
        match self {}
    }
}
