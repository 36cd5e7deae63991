//! A run in any format, sorted, filtered, shortened or made fit to post.
//!
//! ```
//! use flopsheet_cli::show::{Format, render};
//! let runs = flopsheet_cli::input::Reader::default().bytes(b"Main Stage;Solve 250000", "stacks")?;
//! assert!(render(&runs, Format::Tree, None)?.contains("  Solve"));
//! # anyhow::Ok(())
//! ```

mod anonymize;
mod brief;
mod command;
mod csv;
mod markdown;
mod select;
mod summary;
mod table;
mod times;
mod tree;

pub(crate) use command::Show;
pub use csv::{Column, columns};
pub use select::{Selection, SortKey};

use anyhow::{Result, ensure};

use crate::diagnose::Diagnosis;
use crate::html;
use crate::input::{RUNS_FORMAT, RUNS_VERSION};
use crate::output::{self, BOLD, paint, safe};
use crate::run::{Run, Source};
use crate::study::machine::roofline::Held;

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
    /// One page with plots and findings, which needs no network
    Html,
}

/// Runs as JSON, which can be read back.
#[derive(serde::Serialize)]
struct Saved<'a> {
    format: &'a str,
    version: u32,
    runs: &'a [Run],
    /// Each run beside a machine. It follows from the runs, so it is not read back.
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    machine: &'a [Held],
}

/// `runs` in `format`. With `brief`, text has only the essentials, sorted as it says.
///
/// # Errors
/// If there are several runs for a page or for stacks, or no call tree for stacks.
pub fn render(runs: &[Run], format: Format, brief: Option<&Selection>) -> Result<String> {
    render_held(runs, format, brief, &[])
}

/// `held` has each run beside a machine, or is empty.
fn render_held(
    runs: &[Run],
    format: Format,
    brief: Option<&Selection>,
    held: &[Held],
) -> Result<String> {
    let each = |render: &dyn Fn(&Run) -> String| {
        let titled = |(at, run): (usize, &Run)| {
            let (number, all) = (at + 1, runs.len());
            let title = match brief {
                _ if all == 1 => String::new(),
                Some(_) => format!("Run {number} of {all}\n"),
                None => {
                    paint(
                        BOLD,
                        format!("Run {number} of {all}: {}", safe::terminal(&run.origin.label)),
                    ) + "\n\n"
                }
            };
            // Indented, so that `grep ^MatMult` still finds only the table.
            let machine = held
                .get(at)
                .map(|held| textwrap::indent(&format!("\n{}", held.document().text()), "  "));
            title + &render(run) + &machine.unwrap_or_default()
        };
        runs.iter().enumerate().map(titled).collect::<Vec<_>>().join("\n")
    };
    Ok(match format {
        Format::Text => each(&|run| match (brief, &run.report) {
            (Some(selection), _) => brief::render(run, selection),
            (_, Some(report)) => report.to_string(),
            _ if run.origin.source == Source::Folded => times::render(run),
            _ => table::render(run),
        }),
        Format::Tree => each(&tree::render),
        Format::Json => output::json(&Saved {
            format: RUNS_FORMAT,
            version: RUNS_VERSION,
            runs,
            machine: held,
        })?,
        Format::Csv => csv::render(runs, held),
        Format::Markdown => {
            let machine =
                |at: usize| held.get(at).map(|held| format!("\n{}", held.document().markdown()));
            let whole = |(at, run)| markdown::render(run) + &machine(at).unwrap_or_default();
            runs.iter().enumerate().map(whole).collect::<Vec<_>>().join("\n")
        }
        Format::Folded => tree::folded(only(runs, "folded stacks hold")?)?,
        Format::Html => {
            let run = only(runs, "a page holds")?;
            html::show(run, run, &Diagnosis::new(run), None).render()?
        }
    })
}

fn only<'a>(runs: &'a [Run], what_holds: &str) -> Result<&'a Run> {
    ensure!(
        runs.len() == 1,
        "{what_holds} one run, and there are {}; pick one, as in INPUT#1",
        runs.len()
    );
    Ok(&runs[0])
}
