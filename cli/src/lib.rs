//! Reads, compares and diagnoses profiles, and turns them into scaling studies and models.

pub mod html;
pub mod input;
pub mod nesting;
pub mod output;
pub mod run;
pub mod study;

/// Runs the command line.
pub fn main() -> std::process::ExitCode {
    use clap::Parser;
    #[derive(Parser)]
    enum Command {
        #[command(flatten)]
        Study(study::Command),
    }
    let Command::Study(command) = Command::parse();
    command.run().unwrap_or_else(|error| {
        output::error(&format!("{error:#}"));
        std::process::ExitCode::from(2)
    })
}
