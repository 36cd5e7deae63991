//! Calls that are far slower than their like, or too short to time.

use super::ledger::Ledger;
use super::{Finding, LEAST_SHARE, Rule};
use crate::model::Metric::{Count, LongestCall, MeanCall, ProbeShare, ShortestCall, Time};
use crate::model::calls::{children, stages_of};
use crate::model::{CallKind, CallNode, Row, Stat};
use crate::nesting::Kind;
use crate::words::escape;
use crate::words::readable::{count, seconds};

pub fn findings(ledger: &mut Ledger) -> Vec<Finding> {
    [slow_call(ledger), short_events(ledger)].into_iter().flatten().collect()
}

/// The longest call, if it stands out, and the mean of the others if every rank had one like it.
fn longest_and_usual(event: Row) -> Option<(f64, f64)> {
    const LEAST_CALLS: f64 = 10.0;
    let (shortest, mean, longest) =
        (event.get(ShortestCall)?, event.get(MeanCall)?, event.get(LongestCall)?);
    let calls = event.get(Count).filter(|&calls| calls >= LEAST_CALLS)?;
    let usual = ((calls * mean - longest) / (calls - 1.0)).max(shortest);
    let stands_out = longest > 10.0 * usual && longest > 0.3 * event.get(Time)?;
    // A long wait is some other rank's doing.
    let is_waiting = event.split().is_some_and(|split| split.waiting > split.compute);
    (stands_out && !is_waiting).then_some((longest, usual))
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
    Some(
        Finding::new(
            Rule::SlowCall,
            &format!("One call{} is far slower than the rest", ledger.within(stakes[0].0)),
            excess,
            evidence,
            advice,
        )
        .at(stakes[0].0),
    )
}

fn short_events(ledger: &Ledger) -> Option<Finding> {
    let run = ledger.run;
    let probes = Some(run.whole().get(ProbeShare)? / 100.0 * ledger.time)
        .filter(|&all| ledger.reaches(all, LEAST_SHARE))?;
    let counts =
        run.stages().flat_map(Row::own_events).filter_map(|row| Some((row, row.get(Count)?)));
    let (row, calls) = counts.clone().max_by(|a, b| a.1.total_cmp(&b.1))?;
    // The rest of that estimate is for calls of MPI, which can't be left out.
    let of_events = run.costs.probe * counts.map(|count| count.1).sum::<f64>();
    let cost = Some(probes.min(of_events)).filter(|&cost| ledger.reaches(cost, LEAST_SHARE))?;
    let evidence = format!(
        "{} is called {} times, and timing a call costs {}.",
        ledger.name(row),
        count(calls),
        seconds(run.costs.probe)
    );
    let title = "Events are so short that timing them slows the run";
    let advice = match ledger.is_unmodified() {
        true => "Leave them out with --log-exclude.",
        false => "Time the loop around these calls instead, or leave them out with --log-exclude.",
    };
    Some(Finding::new(Rule::ShortEvents, title, cost, vec![evidence], advice).at(row))
}

/// An event that holds others, but spends most of the run in none of them.
pub fn own_time(ledger: &Ledger) -> Option<Finding> {
    let (run, calls) = (ledger.run, &ledger.run.profile.calls);
    let is_large = |call: &CallNode<Stat>| {
        !call.is_stage() && ledger.reaches(run.mean(call.self_time.sum), 0.5)
    };
    let mut large = calls.iter().enumerate().filter(|call| is_large(call.1)).peekable();
    large.peek()?;
    let (stages, children) = (stages_of(calls), children(calls));
    let candidate = |(at, call): (usize, &CallNode<Stat>)| {
        let row = run.stages().find(|stage| stage.name() == stages[at])?.event(&call.name)?;
        let inner = children[at].iter().filter_map(|&child| row.event(&calls[child].name));
        let inner: Vec<_> =
            inner.filter(|&inner| inner != row && !inner.is_mpi_function()).collect();
        // One of PETSc's, or one that logs flops of its own, is a kernel whose time is its work.
        let inner_flops: f64 = inner.iter().filter_map(|inner| inner.total_flops()).sum();
        let is_kernel =
            Kind::of(row.name()).is_some() || row.total_flops() > Some(1.01 * inner_flops);
        let own = row.own_split().map_or(run.mean(call.self_time.sum), |own| own.compute);
        // Its thread may only wait, while others are in the events inside it.
        let is_inside = |other: &&CallNode<Stat>| {
            other.parent.is_some_and(|at| calls[at as usize].name == call.name)
        };
        let of_workers = calls.iter().skip_while(|other| other.kind != CallKind::OtherThreads);
        let own =
            own - of_workers.filter(is_inside).map(|other| run.mean(other.time.sum)).sum::<f64>();
        // A halo exchange inside a kernel makes that no caller.
        let computes =
            |inner: &Row| inner.split().is_none_or(|split| split.compute > split.in_mpi());
        let is_caller =
            inner.iter().any(computes) && !is_kernel && !ledger.claimed().contains(&row);
        (is_caller && ledger.reaches(own, 0.5) && own <= ledger.time).then_some((row, own))
    };
    let (row, own) = large.filter_map(candidate).next().filter(|_| !ledger.is_unmodified())?;
    let evidence = format!(
        "{}: {} is its own time, in none of the events inside it.",
        ledger.name(row),
        ledger.amount(own)
    );
    let title = format!("Most of the run is in {} itself", escape::name(row.name()));
    let advice = "Tuning the events inside it can gain little. Put events around the rest of its code to see what takes the time.";
    Some(Finding::new(Rule::OwnTime, &title, None, vec![evidence], advice).at(row))
}
