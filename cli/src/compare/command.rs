//! `flopsheet compare`.

use std::ffi::OsString;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Result, bail, ensure};

use super::{Comparison, Repeats, remarks, render};
use crate::html;
use crate::input::{self, Reader};
use crate::output::{self, Format};

const EXAMPLES: &str = "\
Examples:
  flopsheet compare before.txt after.txt       what changed, and why
  flopsheet compare mail.txt                   the logs of one message, against its first
  flopsheet compare main/ branch/              folders of repeats: intervals and verdicts
  flopsheet compare main/ branch/ --fail-above 5% --format markdown

Exit status: 0; 1 for a regression under --fail-above; 2 for an error.";

/// Hold runs side by side: what changed, by how much, and why
#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Compare {
    /// The baseline: a run, or a folder of repeats. Given alone, a file of several runs
    #[arg(value_hint = clap::ValueHint::AnyPath)]
    before: OsString,
    /// What to hold against it, each a run or a folder of repeats
    #[arg(value_hint = clap::ValueHint::AnyPath)]
    after: Vec<OsString>,
    /// How to write it
    #[arg(long, short, value_enum, default_value_t = Format::Text)]
    format: Format,
    /// Show the N events that changed most [default: 15; all in CSV, JSON and HTML]
    #[arg(long, value_name = "N")]
    top: Option<usize>,
    /// Show every event
    #[arg(long, conflicts_with = "top")]
    all: bool,
    /// Exit with 1 if the run, a stage or an event got slower by more than this, such as 5%
    ///
    /// With repeats, a row of at least 1% of the run fails if its verdict is "slower" and it grew
    /// by more than this share of itself. With or without repeats, a row fails if in every run it
    /// grew by more than this share of the whole run.
    #[arg(long, value_name = "PERCENT", value_parser = crate::command::percentage)]
    fail_above: Option<f64>,
    /// Also save each plot of the page as an SVG file in this folder
    #[arg(long, value_name = "FOLDER")]
    svg: Option<PathBuf>,
}

impl Compare {
    pub fn run(self) -> Result<ExitCode> {
        const USUAL_TOP: usize = 15;
        let sides = self.sides()?;
        let mut comparison = Comparison::new(&sides[0], &sides[1..]);
        if self.fail_above.is_some() {
            check_can_judge(&comparison, &sides)?;
        }
        let regressions =
            self.fail_above.map(|threshold| render::regressions(&comparison, threshold));
        let all = self.all || self.format == Format::Html;
        let top = self.top.unwrap_or(if all { usize::MAX } else { USUAL_TOP });
        let document = render::document(&comparison, top, regressions.as_deref());
        if let Some(folder) = &self.svg {
            html::compare(&comparison, &document).save_plots(folder)?;
        }
        if matches!(self.format, Format::Csv | Format::Json) {
            let found = regressions.iter().flatten().map(|found| format!("regression: {found}"));
            comparison.remarks.iter().cloned().chain(found).for_each(|text| output::warn(&text));
            comparison.events.truncate(self.top.unwrap_or(usize::MAX));
        }
        output::print(&render::in_format(&comparison, &document, self.format)?)?;
        Ok(ExitCode::from(u8::from(regressions.is_some_and(|regressions| !regressions.is_empty()))))
    }

    fn sides(&self) -> Result<Vec<Repeats>> {
        let arguments: Vec<&OsString> = [&self.before].into_iter().chain(&self.after).collect();
        let mut inputs = Reader::default().read_each(&arguments)?;
        input::warn_of_notes(inputs.iter().flatten());
        if self.after.is_empty() {
            let runs = inputs.remove(0);
            ensure!(
                runs.len() > 1,
                "{} holds one run; give another to compare it with",
                self.before.display()
            );
            return runs
                .into_iter()
                .map(|run| Repeats::new(run.origin.label.clone(), vec![run]))
                .collect();
        }
        arguments
            .iter()
            .zip(inputs)
            .map(|(name, runs)| Repeats::new(name.to_string_lossy(), runs))
            .collect()
    }
}

/// A check that has nothing to judge must not pass.
fn check_can_judge(comparison: &Comparison, sides: &[Repeats]) -> Result<()> {
    if let Some(reason) = remarks::not_comparable(&sides.iter().collect::<Vec<_>>()) {
        bail!("--fail-above can't judge these runs: {reason}");
    }
    for (side, later) in sides.iter().enumerate().skip(1) {
        ensure!(
            comparison.rows().any(|row| row.times[0].is_some() && row.times[side].is_some()),
            "{} has no time in common with the baseline, so --fail-above can't judge it",
            later.label()
        );
    }
    Ok(())
}
