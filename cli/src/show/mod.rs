//! `flopsheet show`: a run in any format, sorted, filtered, shortened or made fit to post.

mod anonymize;
mod brief;
mod select;
mod sheets;
mod table;
mod tree;

pub use select::{Selection, SortKey};
pub use sheets::{Column, columns};

use std::ffi::OsString;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Result, ensure};

use crate::diagnose::Diagnosis;
use crate::html;
use crate::input::{self, RUNS_FORMAT, RUNS_VERSION};
use crate::output::{self, BOLD, paint, safe};
use crate::run::{Run, Source};
use crate::study::machine::{MachineOption, hold::Held};

const EXAMPLES: &str = "\
Examples:
  flopsheet show job.out                       the log in a job's output, as a clean table
  flopsheet show run.json --top 10             the ten longest events
  flopsheet show run.ranks --format tree       the call tree of a job that was killed
  flopsheet show mail.txt#2 --stage Solve --event '^Mat' --format csv
  flopsheet show run.json --machine machine.json --format html > run.html
  flopsheet show job.out --brief --anonymize   for a mailing list
  mpirun -n 4 ./ex19 -log_view | flopsheet show -";

/// Print a run: flopsheet's or PETSc's, from a file, a mail or a job's output
#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Show {
    /// A file, a folder, or - for standard input. INPUT#2 picks the second of several runs
    #[arg(value_hint = clap::ValueHint::AnyPath)]
    input: OsString,
    /// How to write it
    #[arg(long, short, value_enum, default_value_t = Format::Text)]
    format: Format,
    #[command(flatten)]
    machine: MachineOption,
    /// Also save each plot of the page as an SVG file in this folder
    #[arg(long, value_name = "FOLDER")]
    svg: Option<PathBuf>,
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

impl Show {
    pub fn run(self) -> Result<ExitCode> {
        ensure!(
            !self.brief || self.format == Format::Text,
            "--brief is a form of text, and goes with no other --format"
        );
        let mut runs = input::read(&self.input)?;
        input::warn_of_notes(&runs);
        if matches!(self.format, Format::Tree | Format::Csv | Format::Folded) {
            // These formats have no place to say so.
            for run in runs.iter().filter(|run| run.is_partial()) {
                output::warn(&format!("{}: this run didn't finish", run.origin.label));
            }
        }
        if self.anonymize {
            runs = anonymize::anonymize(&runs)?;
        }
        let mut held = self.machine.hold(&runs)?;
        ensure!(
            held.is_empty() || !(self.brief || self.format == Format::Folded),
            "--machine has no place in --brief or in folded stacks; choose another --format"
        );
        let has_page = self.format == Format::Html || self.svg.is_some();
        let whole = has_page.then(|| only(&runs, "a page holds").cloned()).transpose()?;
        let diagnosis = whole.as_ref().map(|run| Diagnosis::on_machine(run, held.first().cloned()));
        runs.iter_mut().for_each(|run| self.selection.apply(run));
        held.iter_mut().zip(&runs).for_each(|(held, run)| held.keep_those_of(run));
        if self.selection.filters() && runs.iter().all(|run| run.events().next().is_none()) {
            output::warn("no event passes the filters");
        }
        let page = whole
            .zip(diagnosis)
            .map(|(whole, diagnosis)| html::show(&whole, &runs[0], &diagnosis, held.first()));
        if let Some((page, folder)) = page.as_ref().zip(self.svg.as_ref()) {
            page.save_plots(folder)?;
        }
        output::print(&match page.as_ref().filter(|_| self.format == Format::Html) {
            Some(page) => page.render()?,
            None => render_held(&runs, self.format, self.brief.then_some(&self.selection), &held)?,
        })?;
        Ok(ExitCode::SUCCESS)
    }
}

/// `runs` in `format`. With `brief`, text has only the essentials, sorted as it says.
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
            _ if run.origin.source == Source::Folded => sheets::times(run),
            _ => table::render(run),
        }),
        Format::Tree => each(&tree::render),
        Format::Json => output::json(&Saved {
            format: RUNS_FORMAT,
            version: RUNS_VERSION,
            runs,
            machine: held,
        })?,
        Format::Csv => sheets::csv(runs, held),
        Format::Markdown => {
            let machine =
                |at: usize| held.get(at).map(|held| format!("\n{}", held.document().markdown()));
            let whole = |(at, run)| sheets::markdown(run) + &machine(at).unwrap_or_default();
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
