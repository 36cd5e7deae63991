//! `flopsheet show`: a run in any format, sorted, filtered, shortened or made fit to post.

mod anonymize;
mod brief;
mod select;
mod sheets;
mod table;
mod tree;

pub use anonymize::anonymize;
pub use select::{Selection, SortKey};
pub use sheets::{Column, columns};

use std::ffi::OsString;
use std::process::ExitCode;

use anyhow::{Result, ensure};

use crate::input::{self, Saved};
use crate::output::{self, BOLD, paint, safe};
use crate::run::{Run, Source};

const EXAMPLES: &str = "\
Examples:
  flopsheet show job.out                       the log in a job's output, as a clean table
  flopsheet show run.json --top 10             the ten longest events
  flopsheet show run.ranks --format tree       the call tree of a job that was killed
  flopsheet show mail.txt#2 --stage Solve --event '^Mat' --format csv
  flopsheet show job.out --brief --anonymize   for a mailing list
  mpirun -n 4 ./ex19 -log_view | flopsheet show -";

/// Print a run: flopsheet's or PETSc's, from a file, a mail or a job's output
#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Show {
    /// A file, a folder, or - for standard input. INPUT#2 picks the second of several runs
    #[arg(value_hint = clap::ValueHint::AnyPath)]
    input: OsString,
    /// How to write it
    #[arg(long, short, value_enum, default_value_t = Format::Text)]
    format: Format,
    #[command(flatten)]
    selection: Selection,
    /// Take out user names, hosts and paths
    #[arg(long, alias = "anonymise")]
    anonymize: bool,
    /// Only the essentials, in 72 columns, so that mail doesn't wrap them
    #[arg(long)]
    brief: bool,
}

/// The ways to write a run.
#[derive(Clone, Copy, Debug, PartialEq, clap::ValueEnum)]
pub enum Format {
    /// The table, which can be read back
    Text,
    /// The call tree
    Tree,
    /// All that was read, which can be read back
    Json,
    /// A row for each event in each stage
    Csv,
    /// Tables for an issue or a pull request
    #[value(alias = "md")]
    Markdown,
    /// Call paths with their self time in microseconds, for a flame graph
    Folded,
}

impl Show {
    /// Runs it.
    pub fn run(self) -> Result<ExitCode> {
        ensure!(
            !self.brief || self.format == Format::Text,
            "--brief is a form of text, and goes with no other --format"
        );
        let mut runs = input::read(&self.input)?;
        input::warn_of_notes(&runs);
        if self.anonymize {
            runs = anonymize(&runs)?;
        }
        runs.iter_mut().for_each(|run| self.selection.apply(run));
        if self.selection.filters() && runs.iter().all(|run| run.events().next().is_none()) {
            output::warn("no event passes the filters");
        }
        output::print(&render(&runs, self.format, self.brief.then_some(&self.selection))?)?;
        Ok(ExitCode::SUCCESS)
    }
}

/// `runs` in `format`. With `brief`, text has only the essentials, sorted as it says.
pub fn render(runs: &[Run], format: Format, brief: Option<&Selection>) -> Result<String> {
    let each = |render: &dyn Fn(&Run) -> String| {
        let titled = |(number, run): (usize, &Run)| match (runs.len(), brief.is_some()) {
            (1, _) => render(run),
            (all, true) => format!("Run {number} of {all}\n{}", render(run)),
            (all, false) => {
                let title = format!("Run {number} of {all}: {}", safe::terminal(&run.origin.label));
                format!("{}\n\n{}", paint(BOLD, title), render(run))
            }
        };
        (1..).zip(runs).map(titled).collect::<Vec<_>>().join("\n")
    };
    Ok(match format {
        Format::Text => each(&|run| match (brief, &run.report) {
            (Some(selection), _) => brief::render(run, selection),
            (_, Some(report)) => report.to_string(),
            _ if run.origin.source == Source::Folded => sheets::times(run),
            _ => table::render(run),
        }),
        Format::Tree => each(&tree::render),
        Format::Json => output::json(&Saved::new(runs))?,
        Format::Csv => sheets::csv(runs),
        Format::Markdown => runs.iter().map(sheets::markdown).collect::<Vec<_>>().join("\n"),
        Format::Folded => {
            ensure!(
                runs.len() == 1,
                "folded stacks hold one run, and there are {}; pick one, as in INPUT#1",
                runs.len()
            );
            tree::folded(&runs[0])?
        }
    })
}
