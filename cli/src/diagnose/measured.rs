//! What flopsheet measures and a table lacks: waiting apart from transfer, and single calls.

use std::collections::HashMap;

use flopsheet::Report;
use flopsheet::report::{EventRow, Stat, TimeSplit};

use super::balance::{self, EXCHANGE_ADVICE, LATENCY_ADVICE};
use super::{Finding, LEAST_SHARE, Ledger};
use crate::nesting::Row;
use crate::output::number::{count, known, percent, seconds};

/// Finds the report's own row for a row of the run.
struct Originals<'a>(HashMap<(&'a str, &'a str), &'a EventRow<Stat>>);

impl<'a> Originals<'a> {
    fn new(report: &'a Report) -> Self {
        let stages = report.profile.stages.iter();
        Self(
            stages
                .flat_map(|stage| {
                    stage.events.iter().map(move |event| ((&*stage.name, &*event.name), event))
                })
                .collect(),
        )
    }

    fn of(&self, (stage, event): Row) -> Option<&'a EventRow<Stat>> {
        self.0.get(&(&*stage.name, &*event.name)).copied()
    }
}

/// Parts the run's time in MPI, less what other findings have claimed, into three findings.
pub fn time_in_mpi(ledger: &mut Ledger, report: &Report) -> Vec<Finding> {
    let originals = Originals::new(report);
    let split = |row: Row| {
        originals
            .of(row)
            .map(|row| report.time_split(&row.work, &row.collectives))
            .unwrap_or_default()
    };
    let unclaimed = |part: fn(&TimeSplit) -> f64| {
        let stages = report
            .profile
            .stages
            .iter()
            .map(|stage| part(&report.time_split(&stage.work, &stage.collectives)));
        (stages.sum::<f64>() - ledger.claimed().iter().map(|&row| part(&split(row))).sum::<f64>())
            .max(0.0)
    };
    let (waiting, transfer, other) = (
        unclaimed(|split| split.waiting),
        unclaimed(|split| split.transfer),
        unclaimed(|split| split.unsplit),
    );
    let totals = &report.profile.totals;
    let efficiency = report.efficiency(&totals.work, &totals.compute_time);
    // A rank with less to do waits somewhere: what isn't in collectives is in other calls, or at the end.
    let lag = |time: &Stat| time.max - report.mean(time.sum);
    let lag = report.profile.stages.iter().map(|stage| lag(&stage.compute_time)).sum::<f64>();
    let claimed_lag: f64 =
        ledger.claimed().iter().map(|&row| split(row).waiting + split(row).unsplit).sum();
    let lost = waiting.max(lag - claimed_lag).min(ledger.time);
    let other = (other - (lost - waiting)).max(0.0);

    let mut findings = Vec::new();
    let mut claims = Vec::new();
    if ledger.reaches(lost, LEAST_SHARE) {
        let uneven =
            balance::uneven(ledger, |row, _| split(row).compute >= 0.75 * ledger.mean(row));
        let waits = ledger.stakes(|row, _| {
            Some(
                split(row).waiting
                    + originals.of(row).map_or(0.0, |row| report.mean(row.sync_time.sum)),
            )
        });
        let mut evidence = ledger.cite(&uneven, |row, lost| {
            let slowest = originals
                .of(row)
                .map(|row| format!("; that is rank {} on {}", row.slowest.rank, row.slowest.host));
            balance::describe_uneven(row, lost) + &slowest.unwrap_or_default()
        });
        evidence.extend(ledger.cite(&waits, |_, stake| {
            format!("the mean rank waits {} for the others to arrive", seconds(stake))
        }));
        evidence.extend(efficiency.map(|pop| {
            let [parallel, balance, communication] = [pop.parallel, pop.load_balance, pop.communication].map(percent);
            format!("Parallel efficiency {parallel} = load balance {balance} x communication efficiency {communication}.")
        }));
        let (title, advice) = if lag < lost / 3.0 {
            (
                "Load imbalance: ranks take turns to be slow",
                "Over the run their work is even, but not between one collective and the next, and the network is idle meanwhile. \
                 Balance each phase, synchronise less often, or look for noise from other processes.",
            )
        } else {
            balance::explain_uneven(uneven.first().map(|stake| stake.0))
        };
        findings.push(Finding {
            rule: "imbalance",
            title: title.to_owned(),
            seconds: Some(lost),
            evidence,
            advice: advice.to_owned(),
        });
        claims.extend(uneven.into_iter().chain(waits));
    }
    if ledger.reaches(transfer, 2.0 * LEAST_SHARE) {
        let stakes = ledger.stakes(|row, _| Some(split(row).transfer));
        let mut evidence =
            vec![format!("Collectives take {} with nobody late.", ledger.amount(transfer))];
        evidence.extend(ledger.cite(&stakes, |(_, event), stake| {
            format!("{} in {} collectives", seconds(stake), known(event.work.reductions, count))
        }));
        let title = "Collectives are bound by the network".to_owned();
        findings.push(Finding {
            rule: "latency",
            title,
            seconds: Some(transfer),
            evidence,
            advice: LATENCY_ADVICE.to_owned(),
        });
        claims.extend(stakes);
    }
    if ledger.reaches(other, 2.0 * LEAST_SHARE) {
        let stakes = ledger.stakes(|row, _| Some(split(row).unsplit));
        let mut evidence = vec![format!(
            "Point-to-point and other MPI calls take {} that uneven work doesn't explain.",
            ledger.amount(other)
        )];
        evidence.extend(
            ledger.cite(&stakes, |row, stake| {
                format!("{}{}", seconds(stake), balance::messages(row))
            }),
        );
        let title = "Ranks wait for messages".to_owned();
        findings.push(Finding {
            rule: "exchange",
            title,
            seconds: Some(other),
            evidence,
            advice: EXCHANGE_ADVICE.to_owned(),
        });
        claims.extend(stakes);
    }
    ledger.claim(&claims, 0.0);
    findings
}

/// Findings from the lengths of single calls.
pub fn calls(ledger: &mut Ledger, report: &Report) -> Vec<Finding> {
    [slow_call(ledger, report), probes(ledger, report)].into_iter().flatten().collect()
}

fn slow_call(ledger: &mut Ledger, report: &Report) -> Option<Finding> {
    const LEAST_CALLS: f64 = 10.0;
    let originals = Originals::new(report);
    // The longest call, and the mean of the others if every rank had one like it.
    let lengths = |row: Row| {
        let original = originals.of(row).filter(|row| row.count.max >= LEAST_CALLS)?;
        let (calls, ranks) = (&original.call_times, f64::from(original.ranks));
        let usual =
            ((calls.sum - ranks * calls.longest) / (calls.calls - ranks)).max(calls.shortest);
        Some((calls.longest, usual)).filter(|_| {
            calls.longest > 10.0 * usual && calls.longest > 0.3 * original.work.time.max
        })
    };
    let stakes = ledger.stakes(|row, _| lengths(row).map(|(longest, usual)| longest - usual));
    let evidence = ledger.cite(&stakes, |row, _| {
        let (longest, usual) = lengths(row).unwrap_or_default();
        format!("one call took {}, and the others about {} each", seconds(longest), seconds(usual))
    });
    Some(Finding {
        rule: "slow_call",
        title: "One call is far slower than the rest".to_owned(),
        seconds: Some(ledger.claim(&stakes, 2.0 * LEAST_SHARE)?),
        evidence,
        advice: "If it is the first, it pays for paging, compiling or setting up: warm up in a stage of its own. --log-trace shows which it is.".to_owned(),
    })
}

fn probes(ledger: &Ledger, report: &Report) -> Option<Finding> {
    let cost = report.profiler_share() * ledger.time;
    let (stage, event) = ledger.run.events().max_by(|a, b| {
        a.1.work.count.max.unwrap_or(0.0).total_cmp(&b.1.work.count.max.unwrap_or(0.0))
    })?;
    ledger.reaches(cost, LEAST_SHARE).then(|| Finding {
        rule: "short_events",
        title: "Events are so short that timing them slows the run".to_owned(),
        seconds: Some(cost),
        evidence: vec![format!(
            "{} is called {} times, and timing a call costs {}.",
            ledger.name((stage, event)),
            known(event.work.count.max, count),
            seconds(report.costs.probe)
        )],
        advice: "Time the loop around these calls instead, or leave them out with --log-exclude."
            .to_owned(),
    })
}
