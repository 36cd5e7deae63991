//! Threads that are idle while others work, or while one works alone.

use super::ledger::{Stake, sum};
use super::{Finding, LEAST_SHARE, Ledger, Rule};
use crate::model::Metric::{BusyEstimated, KeptBusy, MpiTime, SerialLoss, Threads, UnevenLoss};
use crate::model::{Metric, Row};
use crate::words::readable::{count, seconds};

/// A row that keeps fewer threads busy than this has no parallel work to speak of.
const SERIAL: f64 = 1.05;

pub fn findings(ledger: &mut Ledger) -> Vec<Finding> {
    // One event may have both faults, so neither's claim hides it from the other.
    let uneven = places(ledger, |row| mean(row, UnevenLoss));
    let serial = serial_places(ledger);
    [imbalance(ledger, &uneven), serial_stretches(ledger, &serial)].into_iter().flatten().collect()
}

fn imbalance<'a>(ledger: &mut Ledger<'a>, stakes: &[Stake<'a>]) -> Option<Finding> {
    let lost = ledger.claim(stakes, LEAST_SHARE)?;
    // Events that run side by side lose the same seconds.
    let in_all = mean(ledger.run.whole(), UnevenLoss).unwrap_or(lost);
    let (row, lost) = (stakes[0].0, lost.min(in_all.max(stakes[0].1)));
    let mut evidence = ledger.cite(stakes, |row, stake| {
        format!("{}, and would take {} less with even shares", kept_busy(row), seconds(stake))
    });
    if row.get(BusyEstimated).is_some() {
        evidence.push(
            "That is an estimate. With `flopsheet::rayon` or a context it is measured.".to_owned(),
        );
    }
    let advice = match row.get(KeptBusy) < Some(SERIAL) {
        true => {
            "Only one thread is at work at a time. If the others queue at a lock, or at a critical or ordered block, take \
             work out of it. If this is one task, as in a single block or a section, split it among the threads, or let the \
             others go on meanwhile."
        }
        false => {
            "If this code has a lock, or a critical or ordered block, the threads may be queuing there: take work out \
             of it. Otherwise give them even shares: make the tasks smaller and more, or hand them out as threads become \
             free, as OpenMP's schedule(dynamic) or schedule(guided) does. Start the longest tasks first."
        }
    };
    let title = format!("Threads wait for each other{}", ledger.within(row));
    Some(Finding::new(Rule::ThreadImbalance, &title, lost, evidence, advice).at(row))
}

fn serial_stretches<'a>(ledger: &mut Ledger<'a>, stakes: &[Stake<'a>]) -> Option<Finding> {
    let lost = ledger.claim(stakes, 2.0 * LEAST_SHARE)?;
    let row = stakes[0].0;
    let evidence = ledger.cite(stakes, |row, stake| {
        let threads = row.get(Threads).unwrap_or(2.0);
        let (alone, others) = (seconds(stake / (1.0 - 1.0 / threads)), count(threads - 1.0));
        format!("one thread works alone for {alone}, with {others} idle; all together would take {} less", seconds(stake))
    });
    let advice = match ledger.is_unmodified() {
        true => {
            "This work is outside every parallel region. Run with --log-sample to see its functions. More ranks with \
                 fewer threads each would share it out."
        }
        false => {
            "Put this work in a parallel loop, or overlap it with one. Or run more ranks with fewer threads each. \
             If a library runs it on threads that it starts itself, those were not seen."
        }
    };
    let title = format!("One thread works while the others are idle{}", ledger.within(row));
    Some(Finding::new(Rule::SerialStretch, &title, lost, evidence, advice).at(row))
}

/// Events that are serial throughout say more than the one around them.
fn serial_places<'a>(ledger: &Ledger<'a>) -> Vec<Stake<'a>> {
    // More threads would not shorten the time in MPI.
    let lost = |row: Row| {
        let in_mpi = mean(row, MpiTime).unwrap_or(0.0) * (1.0 - 1.0 / row.get(Threads)?);
        Some(mean(row, SerialLoss)? - in_mpi)
    };
    let all = places(ledger, lost);
    let wholly = ledger.stakes(|row, _| lost(row).filter(|_| row.get(KeptBusy) < Some(SERIAL)));
    if sum(&wholly) >= 0.8 * sum(&all) { wholly } else { all }
}

/// The innermost events with such a loss, and what is left of each stage's. The largest is first.
fn places<'a>(ledger: &Ledger<'a>, lost: impl Fn(Row<'a>) -> Option<f64>) -> Vec<Stake<'a>> {
    let mut places = ledger.stakes(|row, _| lost(row));
    let claimed = ledger.claimed().iter().filter_map(|&row| Some((row, lost(row)?.max(0.0))));
    let inner: Vec<Stake> = places.iter().copied().chain(claimed).collect();
    let rest = |stage: Row<'a>| {
        let inner = inner.iter().filter(|inner| inner.0.shares_stage(stage));
        Some((stage, lost(stage)? - inner.map(|inner| inner.1).sum::<f64>()))
    };
    // Where threads were not timed, what is left may be anything.
    let timed = ledger.run.stages().filter(|stage| stage.get(BusyEstimated).is_none());
    places.extend(timed.filter_map(rest).filter(|rest| ledger.reaches(rest.1, 0.01)));
    places.sort_by(|a, b| b.1.total_cmp(&a.1));
    places
}

/// Our text has only the greatest.
fn mean(row: Row, metric: Metric) -> Option<f64> {
    row.get(metric.mean()).or(row.get(metric))
}

fn kept_busy(row: Row) -> String {
    let [busy, threads] = [KeptBusy, Threads].map(|metric| row.get(metric).unwrap_or(0.0));
    format!("it keeps {busy:.1} of {threads} threads busy")
}
