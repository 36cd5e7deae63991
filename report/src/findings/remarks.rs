//! What is worth knowing but can't be ranked by seconds, and what the log leaves unchecked.

use super::{Finding, Ledger, Rule};
use crate::model::Metric::{Count, Flops, GpuShare, SyncTime, Time};
use crate::model::{Doubt, Report, Row, Source, Topic, Warning};
use crate::words::escape;
use crate::words::readable::{bytes, count, percent};

/// With fewer unknowns on a rank, more ranks rarely pay.
const FEWEST_UNKNOWNS: f64 = 10_000.0;
const MOST_ITERATIONS: f64 = 500.0;

/// The remarks on a run. One that explains a finding goes into that finding's evidence instead.
pub fn all(ledger: &Ledger, findings: &mut [Finding]) -> Vec<String> {
    let run = ledger.run;
    let mut remarks = Vec::new();
    let on_communication = findings.iter_mut().find(|finding| {
        matches!(
            finding.rule,
            Rule::Imbalance | Rule::Waiting | Rule::Latency | Rule::SmallMessages | Rule::Exchange
        )
    });
    match (few_unknowns(run), on_communication) {
        (Some(remark), Some(finding)) => finding.evidence.push(remark),
        (remark, _) => remarks.extend(remark),
    }
    remarks.extend(super::late_ranks::only_idle_rank(run).map(|(rank, lost)| {
        format!(
            "Rank {rank} does almost no work, while the others are evenly busy. If it is not meant only to hand out tasks, \
             giving it a share would save {}.",
            ledger.amount(lost)
        )
    }));
    remarks.extend([untimed(ledger), iterations(ledger)].into_iter().flatten());
    if run.is_measured() {
        remarks.extend(from_report(run));
    }
    // The others are findings.
    let is_remark = |warning: &&Warning| {
        matches!(warning.topic(), Topic::Doubt | Topic::Notice | Topic::Filtered)
            && !(matches!(warning, Warning::Doubt(Doubt::Oversubscribed { .. }))
                && super::cores::waits(run).is_none())
            && !matches!(warning, Warning::Doubt(Doubt::Bound { .. }))
    };
    remarks.extend(run.warnings().iter().filter(is_remark).map(Warning::to_string));
    remarks.extend(unchecked(run));
    remarks
}

/// The few innermost events, or stages' times in no event, that take most of the run.
pub fn largest(ledger: &Ledger) -> Option<String> {
    let is_caller = |outer| {
        let is_large_part = |inner| {
            ledger.mean(inner) >= 0.25 * ledger.mean(outer) && ledger.nesting.contains(outer, inner)
        };
        ledger.rows().any(|row| is_large_part(row.0))
    };
    let is_large = |row| ledger.reaches(ledger.mean(row), 0.02);
    let mut places =
        ledger.stakes(|row, _| (is_large(row) && !is_caller(row)).then(|| ledger.mean(row)));
    let stages =
        ledger.run.stages().filter(|&stage| is_large(stage) && !ledger.run.may_lack_rows());
    places.extend(stages.filter_map(|stage| Some((stage, untimed_in(ledger, stage)?))));
    places.retain(|place| ledger.reaches(place.1, 0.02));
    places.sort_by(|a, b| b.1.total_cmp(&a.1));
    let part = |&(row, time): &(Row, f64)| {
        format!("{} ({})", ledger.name(row), percent(time / ledger.time))
    };
    let parts: Vec<_> = places.iter().take(3).map(part).collect();
    (!parts.is_empty()).then(|| format!("The most time goes to {}.", parts.join("; ")))
}

fn few_unknowns(run: &Report) -> Option<String> {
    let ranks = f64::from(run.ranks().filter(|&ranks| ranks > 1)?);
    // These do two flops for each entry of a vector. Coarse levels pull the mean down, so take the most.
    let length = |event: Row| {
        let is_two_flops = matches!(event.name(), "VecAXPY" | "VecNorm" | "VecDot" | "VecTDot");
        let flops = is_two_flops.then(|| event.get(Flops))??;
        Some(flops / event.get(Count)? / 2.0).filter(|length| length.is_normal())
    };
    let (each, basis) = match run.run.problem_size {
        Some(size) => (size / ranks, "the problem size"),
        None => (
            run.events().filter_map(length).reduce(f64::max)?,
            "the flops of the vector operations",
        ),
    };
    (each < FEWEST_UNKNOWNS).then(|| {
        format!("By {basis}, a rank has about {} unknowns. Under about 10,000, more ranks rarely pay: try fewer.", count(each.round()))
    })
}

/// The least that a stage spends in none of its events.
fn untimed_in<'a>(ledger: &Ledger<'a>, stage: Row<'a>) -> Option<f64> {
    if !ledger.run.profile.calls.is_empty() {
        return Some(ledger.untimed.get(stage.name()).map_or(0.0, |time| time.max(0.0)));
    }
    let large: Vec<Row> =
        ledger.rows().map(|row| row.0).filter(|row| row.shares_stage(stage)).collect();
    let is_inner = |row: Row<'a>| {
        large
            .iter()
            .any(|&outer| outer.get(Time) > row.get(Time) && ledger.nesting.contains(outer, row))
    };
    let inner: f64 =
        large.iter().filter(|&&row| is_inner(row)).filter_map(|row| row.get(Time)).sum();
    let all = stage.events().map(|event| event.get(Time)).sum::<Option<f64>>()?;
    Some(stage.get(Time.mean())? - (all - inner))
}

fn untimed(ledger: &Ledger) -> Option<String> {
    const SHARE: f64 = 0.4;
    let run = ledger.run;
    let is_whole = !run.may_lack_rows();
    // The barriers of --log-sync are in no event, but the log does say what they are.
    let synced = |stage: Row| stage.events().filter_map(|row| row.get(SyncTime)).sum::<f64>();
    let large = run
        .stages()
        .filter(|stage| is_whole && stage.get(Time.mean()) >= Some(SHARE * ledger.time))
        .take(3);
    let (stage, time) = large
        .filter_map(|stage| Some((stage, untimed_in(ledger, stage)? - synced(stage))))
        .max_by(|a, b| a.1.total_cmp(&b.1))?;
    let advice = if run.is_ours() { ", or run with --log-sample" } else { "" };
    (ledger.reaches(time, SHARE) && !ledger.is_unmodified() && run.samples.is_none()).then(|| {
        format!("About {} is in no event of {}, so the log can't say what it is. Put events around that code{advice}.", ledger.amount(time), escape::name(stage.name()))
    })
}

fn iterations(ledger: &Ledger) -> Option<String> {
    let (solve, _) = ledger
        .rows()
        .find(|&(row, _)| row.name() == "KSPSolve" && ledger.reaches(ledger.mean(row), 0.5))?;
    let each = solve.event("PCApply")?.get(Count)? / solve.get(Count)?;
    (each >= MOST_ITERATIONS && each.is_finite()).then(|| {
        format!(
            "{} takes about {} iterations a solve. That is the preconditioner's doing, and no loss of parallel efficiency: \
             a stronger one may gain more than any tuning.",
            ledger.name(solve),
            count(each.round())
        )
    })
}

fn from_report(report: &Report) -> Vec<String> {
    const MUCH: f64 = 1e9;
    let (totals, stages) = (&report.profile.totals, &report.profile.stages);
    let mut remarks = Vec::new();
    let workers = totals.threads.sum - f64::from(report.present.len());
    let busy = totals.cpu_time.sum / (workers * report.mean(totals.work.time.sum));
    if workers >= 2.0 * f64::from(report.present.len())
        && totals.work.time.max >= 0.1
        && busy > 0.0
        && busy < 0.5
    {
        remarks.push(format!("The worker threads are on a CPU for {} of the run at most: look for serial parts between the parallel loops.", percent(busy)));
    }
    let events = stages.iter().flat_map(|stage| &stage.events).filter(|_| report.measured.heap);
    let churning =
        events.filter_map(|event| Some((event, event.memory?))).filter(|(event, memory)| {
            memory.allocated.max > MUCH * event.work.time.max.max(1.0)
                && memory.allocated.max > 100.0 * memory.peak.max
        });
    remarks.extend(churning.max_by(|a, b| a.0.count.max.total_cmp(&b.0.count.max)).map(|(event, memory)| {
        let (all, peak) = (bytes(memory.allocated.max), bytes(memory.peak.max));
        format!("{} allocates {all} but never holds more than {peak}: keep its buffers between calls.", escape::name(&event.name))
    }));
    let objects = stages.iter().flat_map(|stage| &stage.objects);
    let kept: f64 = objects.map(|row| row.created_bytes.sum - row.destroyed_bytes.sum).sum();
    if kept > 0.1 * MUCH && kept > 0.25 * totals.peak_resident.sum {
        remarks.push(format!("Objects of {} in all were not destroyed before the report; `flopsheet show` lists their classes.", bytes(kept)));
    }
    remarks
}

fn unchecked(run: &Report) -> Option<String> {
    let has_untimed = || !run.is_measured() && run.events().any(|event| event.time().is_none());
    match run.origin.source {
        Source::Folded => Some("Folded stacks hold no counts, flops or ranks, so balance and communication were not checked."),
        _ if run.time().is_none() => Some("This is only part of a log, with no totals, so much could not be checked. Ask for all of it."),
        _ if has_untimed() && run.events().any(|event| event.get(GpuShare).is_some()) => {
            Some("Most events have no time, as the GPU ran behind them, so their balance was not checked. Rerun with -log_view_gpu_time.")
        }
        _ if run.has_unread_lines() => Some("Not all of the log could be read, so findings may be missing."),
        _ => None,
    }
    .map(Into::into)
}
