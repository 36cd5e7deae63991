//! `flopsheet sweep`: runs a command over rank counts, sizes and repeats, and hands over to `scale`.

mod identity;
mod journal;
mod launch;
mod plan;

use std::path::PathBuf;

use anyhow::{Result, bail};

use super::scale;
use crate::output::{self, number::plural, safe};
use journal::Journal;
use launch::Launch;

const EXAMPLES: &str = "\
Examples:
  flopsheet sweep --ranks 1..64 --sizes 500,1000 -- ./poisson --size {size}
  flopsheet sweep --ranks 8,64,512 --sizes 100 --weak --dimensions 3 -- ./heat -n {size}
  flopsheet sweep --ranks 32..1024 --launcher 'srun -n {ranks}' -- ./ex19 -log_view
  flopsheet sweep --threads 1..16 -- ./jacobi

{ranks}, {threads}, {size}, {repeat} and {report} are filled in, in the launcher and the command.
Run the same sweep again to resume it, or with more ranks, sizes or repeats to extend it.";

/// The arguments of `flopsheet sweep`.
#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    #[command(flatten)]
    grid: plan::Grid,
    /// What starts the ranks; `-n {ranks}` is added if it has no {ranks}. `none` starts the command
    /// itself [default: mpirun, where --ranks is given and the command has no {ranks}]
    #[arg(long, value_name = "COMMAND", allow_hyphen_values = true)]
    launcher: Option<String>,
    /// The folder for the results
    #[arg(long, short, value_name = "FOLDER", default_value = "sweep")]
    output: PathBuf,
    /// Go on after a run fails, and study the others
    #[arg(long)]
    keep_going: bool,
    /// Print the commands that are still to run, and run none
    #[arg(long)]
    dry_run: bool,
    /// The program and its arguments
    #[arg(required = true, last = true, value_name = "COMMAND")]
    command: Vec<String>,
    #[command(flatten)]
    options: scale::Options,
}

impl Args {
    /// Runs what is still to run, and prints the study.
    pub fn run(self) -> Result<()> {
        let cases = self.grid.cases(self.options.sizing.weak, self.options.sizing.exponent)?;
        let launch =
            Launch::new(self.launcher.as_deref(), &self.command, &self.grid, &self.output)?;
        let identity = launch.identity();
        let to_run =
            |journal: &Journal| cases.iter().filter(|case| !journal.has(case)).collect::<Vec<_>>();
        if self.dry_run {
            let waiting = to_run(&Journal::read(&self.output, &identity)?);
            let line = |case| format!("{}\n", safe::terminal(&launch.shown(case)));
            return output::print(&waiting.into_iter().map(line).collect::<String>());
        }
        let (mut journal, lock) = Journal::begin(&self.output, &identity)?;
        let waiting = to_run(&journal);
        if waiting.len() < cases.len() {
            eprintln!(
                "Resuming: {} of {} are done.",
                cases.len() - waiting.len(),
                plural(cases.len(), "run")
            );
        }
        let bar = output::progress(waiting.len() as u64, "");
        let mut failures = 0;
        for case in waiting {
            bar.set_message(case.name());
            if let Some(what) = identity.unless_same(&launch.identity()) {
                bail!(
                    "the runs so far are of {what}, which has changed since; they are kept, and the rest not made"
                );
            }
            match launch.run(case, lock.as_input()?) {
                Ok(outcome) => journal.add(case, outcome)?,
                Err(error) if self.keep_going => {
                    failures += 1;
                    bar.suspend(|| output::warn(&format!("{error:#}")));
                }
                Err(error) => bail!(
                    "{error:#}\nThe finished runs are kept; run the same sweep again to resume it."
                ),
            }
            bar.inc(1);
        }
        bar.finish_and_clear();
        if failures < cases.len() {
            self.options.report_sweep(self.output)?;
        }
        if failures > 0 {
            bail!("{} failed; run the same sweep again to retry", plural(failures, "run"));
        }
        Ok(())
    }
}
