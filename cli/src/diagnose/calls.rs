//! Calls that are far slower than their like, or too short to time.

use super::ledger::Ledger;
use super::{Finding, LEAST_SHARE};
use crate::nesting::Row;
use crate::output::number::{count, seconds};

pub fn findings(ledger: &mut Ledger) -> Vec<Finding> {
    [slow_call(ledger), short_events(ledger)].into_iter().flatten().collect()
}

/// The longest call, if it stands out, and the mean of the others if every rank had one like it.
fn longest_and_usual((_, event): Row) -> Option<(f64, f64)> {
    const LEAST_CALLS: f64 = 10.0;
    let (lengths, work) = (event.call_lengths?, &event.work);
    let calls = work.count.max.filter(|&calls| calls >= LEAST_CALLS)?;
    let usual = ((calls * lengths.mean - lengths.longest) / (calls - 1.0)).max(lengths.shortest);
    let stands_out = lengths.longest > 10.0 * usual && lengths.longest > 0.3 * work.time.max?;
    stands_out.then_some((lengths.longest, usual))
}

fn slow_call(ledger: &mut Ledger) -> Option<Finding> {
    let stakes = ledger.stakes(|row, _| longest_and_usual(row).map(|(long, usual)| long - usual));
    let evidence = ledger.cite(&stakes, |row, _| {
        let (longest, usual) = longest_and_usual(row).unwrap_or_default();
        format!("one call took {}, and the others about {} each", seconds(longest), seconds(usual))
    });
    let advice = "If it is the first, it pays for paging, compiling or setting up: warm up in a stage of its own. \
                  --log-trace shows which it is.";
    let excess = ledger.claim(&stakes, 2.0 * LEAST_SHARE)?;
    Some(Finding::new(
        "slow_call",
        "One call is far slower than the rest",
        excess,
        evidence,
        advice,
    ))
}

fn short_events(ledger: &Ledger) -> Option<Finding> {
    let run = ledger.run;
    let cost =
        Some(run.profiler_share? * ledger.time).filter(|&s| ledger.reaches(s, LEAST_SHARE))?;
    let counts = run.events().filter_map(|row| Some((row, row.1.work.count.max?)));
    let (row, calls) = counts.max_by(|a, b| a.1.total_cmp(&b.1))?;
    let evidence = format!(
        "{} is called {} times, and timing a call costs {}.",
        ledger.name(row),
        count(calls),
        seconds(run.latency.probe?)
    );
    let title = "Events are so short that timing them slows the run";
    let advice = "Time the loop around these calls instead, or leave them out with --log-exclude.";
    Some(Finding::new("short_events", title, cost, vec![evidence], advice))
}
