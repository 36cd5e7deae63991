//! The few things that are wrong with a run, by the seconds at stake.
//!
//! ```
//! let rows = "VecView 5 1.0 9.0000e+01 1.0 0.00e+00 0.0 0.0e+00 0.0e+00 0.0e+00 90 0 0 0 0 90 0 0 0 0 0";
//! let runs = flopsheet_cli::input::Reader::default().bytes(rows.as_bytes(), "mail")?;
//! let finding = &flopsheet_cli::diagnose::Diagnosis::new(&runs[0]).findings[0];
//! assert_eq!((finding.rule, finding.seconds), ("input_output", Some(90.0)));
//! # anyhow::Ok(())
//! ```

mod balance;
mod blockers;
mod calls;
mod command;
mod costs;
mod from_table;
mod ledger;
mod remarks;
mod roofs;
mod time_in_mpi;

pub(crate) use command::Diagnose;

use serde::Serialize;

use crate::output::number::{percent, seconds};
use crate::run::Run;
use crate::study::machine::roofline::Held;
use ledger::Ledger;

/// Timings repeat within about this share, so a finding with less at stake is not worth the reading.
const LEAST_SHARE: f64 = 0.05;

/// What is wrong with one run.
#[derive(Clone, Debug, Serialize)]
pub struct Diagnosis {
    /// The input's name.
    pub label: String,
    /// The run's seconds.
    pub time: Option<f64>,
    /// Its ranks.
    pub ranks: Option<u32>,
    /// The findings, the most seconds first. No two of them count the same seconds.
    pub findings: Vec<Finding>,
    /// Those held back because one of `findings`, such as a debug build, spoils every time.
    pub held_back: Vec<Finding>,
    /// What is worth knowing but has no seconds to rank it by, and what couldn't be checked.
    pub remarks: Vec<String>,
    /// The run beside a machine, if one was given.
    #[serde(skip_serializing_if = "Option::is_none")]
    machine: Option<Held>,
}

/// One thing that is wrong.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Finding {
    /// The rule that found it, such as `debug_build`.
    pub rule: &'static str,
    /// What is wrong, in a few words.
    pub title: String,
    /// About how much shorter the run could be without it.
    pub seconds: Option<f64>,
    /// The figures that show it.
    pub evidence: Vec<String>,
    /// What to try.
    pub advice: String,
}

impl Finding {
    fn new(
        rule: &'static str,
        title: &str,
        seconds: f64,
        evidence: Vec<String>,
        advice: &str,
    ) -> Self {
        let (title, advice) = (title.to_owned(), advice.to_owned());
        Self { rule, title, seconds: Some(seconds), evidence, advice }
    }
}

impl Diagnosis {
    /// Applies every rule to `run`.
    pub fn new(run: &Run) -> Self {
        Self::on_machine(run, None)
    }

    /// The same, with the rules that need the run held against a machine.
    pub(crate) fn on_machine(run: &Run, machine: Option<Held>) -> Self {
        // The rules that name a cause go first, and so get the seconds that several could claim.
        let mut ledger = Ledger::new(run);
        let mut findings = costs::specific(&mut ledger);
        findings.extend(match time_in_mpi::is_measured(run) {
            true => time_in_mpi::findings(&mut ledger),
            false => from_table::findings(&mut ledger),
        });
        findings.extend(calls::findings(&mut ledger));
        findings.extend(costs::setup(&mut ledger));
        findings.extend(machine.as_ref().and_then(|held| roofs::under_roof(&mut ledger, held)));
        findings.sort_by(|a, b| b.seconds.unwrap_or(0.0).total_cmp(&a.seconds.unwrap_or(0.0)));
        let remarks = remarks::all(&ledger, &mut findings);
        let blockers = blockers::all(run);
        let (findings, held_back) =
            if blockers.is_empty() { (findings, Vec::new()) } else { (blockers, findings) };
        Self {
            label: run.origin.label.clone(),
            time: run.time(),
            ranks: run.ranks,
            findings,
            held_back,
            remarks,
            machine,
        }
    }

    /// Such as `12.0 s at stake (30%)`.
    pub(crate) fn stake(&self, finding: &Finding) -> Option<String> {
        let at_stake = finding.seconds?;
        let share = self
            .time
            .filter(|&whole| whole > 0.0)
            .map(|whole| format!(" ({})", percent(at_stake / whole)));
        Some(format!("{} at stake{}", seconds(at_stake), share.unwrap_or_default()))
    }

    /// What to say of a run with no findings.
    pub(crate) fn all_clear(&self) -> Option<String> {
        let least = 100.0 * LEAST_SHARE;
        self.findings.is_empty().then(|| {
            format!("No findings: nothing that this log shows has {least}% of the run at stake.")
        })
    }
}
