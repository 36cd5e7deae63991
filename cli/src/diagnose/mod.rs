//! The few things that are wrong with a run, by the seconds at stake.
//!
//! [`Diagnosis::new`] gives plain values; [`Diagnose`] is the command that prints them.

mod balance;
mod blockers;
mod command;
mod costs;
mod ledger;
mod measured;
mod remarks;

pub use command::Diagnose;
pub use ledger::Ledger;

use serde::Serialize;

use crate::run::Run;

/// Timings repeat within about this share, so a finding with less at stake is not worth the reading.
pub const LEAST_SHARE: f64 = 0.05;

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

impl Diagnosis {
    /// Applies every rule to `run`.
    pub fn new(run: &Run) -> Self {
        // The rules that name a cause go first, and so get the seconds that several could claim.
        let mut ledger = Ledger::new(run);
        let mut findings = costs::specific(&mut ledger);
        findings.extend(match run.report.as_deref().filter(|report| report.measured.mpi) {
            Some(report) => measured::time_in_mpi(&mut ledger, report),
            None => balance::from_table(&mut ledger),
        });
        findings.extend(run.report.iter().flat_map(|report| measured::calls(&mut ledger, report)));
        findings.extend(costs::setup(&mut ledger));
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
        }
    }
}
