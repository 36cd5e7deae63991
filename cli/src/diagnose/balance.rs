//! Imbalance and communication, as far as a table shows them.
//!
//! What the slowest rank loses in one event, the others wait out in the next that synchronises.
//! Those are the same seconds seen twice, so a stage is charged with the larger sum, not with both.

use super::ledger::{Stake, sum};
use super::{Finding, LEAST_SHARE, Ledger};
use crate::nesting::{Kind, Row};
use crate::output::number::{bytes, count, known, plural, seconds};
use crate::run::Stage;

/// Under this ratio a table's one decimal says too little.
const UNEVEN: f64 = 1.2;
/// Flops a second that any core reaches in a dot product.
const SLOWEST_RATE: f64 = 1e8;

pub const LATENCY_ADVICE: &str = "Make fewer reductions: a stronger preconditioner, a pipelined method (-ksp_type pipecg or \
    pgmres), Chebyshev smoothers, or several sums in one call. Fewer ranks help too.";
pub const EXCHANGE_ADVICE: &str = "Send fewer and larger messages, compute between starting and finishing them, and partition so \
    that each rank has less boundary and its neighbours share its host.";

pub fn from_table(ledger: &mut Ledger) -> Vec<Finding> {
    // Where the ranks are unknown, only the rows can show that there were several.
    let is_uneven = |(_, event): Row| event.work.time.ratio > Some(1.0);
    let sends = |(_, event): Row| event.work.messages > Some(0.0);
    let has_signs = || ledger.run.events().any(|row| is_uneven(row) || sends(row));
    if !ledger.run.ranks.map_or_else(has_signs, |ranks| ranks > 1) {
        return Vec::new();
    }
    [latency(ledger), imbalance(ledger), exchange(ledger)].into_iter().flatten().collect()
}

/// Whether every rank waits for the others in this event, and does little else there.
fn synchronises((_, event): Row, kind: Option<Kind>) -> bool {
    let work = &event.work;
    match kind {
        Some(Kind::Assembly) => event.name.ends_with("Begin"),
        Some(kind) => matches!(kind, Kind::Reduction | Kind::Barrier | Kind::Rendezvous),
        None => {
            work.reductions > Some(0.0)
                && work.reductions >= work.count.max.map(|calls| 0.9 * calls)
                && work.messages == Some(0.0)
        }
    }
}

fn exchanges((_, event): Row, kind: Option<Kind>) -> bool {
    let only_sends = event.work.messages > Some(0.0) && event.work.flops.max == Some(0.0);
    kind.map_or(only_sends && event.work.reductions == Some(0.0), |kind| {
        matches!(kind, Kind::Exchange | Kind::Graph)
    })
}

/// The measured seconds of a reduction with nobody late.
fn reduction_time(ledger: &Ledger) -> Option<f64> {
    let (latency, ranks) = (&ledger.run.latency, ledger.run.ranks);
    latency.barrier.or_else(|| Some(latency.empty_message? * f64::from(ranks?).log2().ceil()))
}

/// A synchronising event's mean seconds beyond its arithmetic: those of the network, and of waiting.
fn split(ledger: &Ledger, row: Row, kind: Option<Kind>) -> (f64, f64) {
    let (stage, event) = row;
    let (work, least) = (&event.work, event.work.time.min().unwrap_or(0.0));
    // A dot product streams through memory as AXPY does, and no slower.
    let axpy =
        stage.event("VecAXPY").and_then(|axpy| Some(axpy.work.flops.max? / axpy.work.time.max?));
    let rate = axpy.filter(|rate| rate.is_normal()).unwrap_or(SLOWEST_RATE);
    let own = match kind {
        Some(Kind::Reduction) => least.min(work.flops.max.unwrap_or(0.0) / rate),
        Some(Kind::Barrier) => 0.0,
        _ => least,
    };
    let beyond = (ledger.mean(row) - own).max(0.0);
    let network =
        work.count.max.zip(reduction_time(ledger)).map_or(0.0, |(calls, each)| calls * each);
    // No rank escapes the network, so it can't have taken longer than the fastest rank did.
    let network = network.min(least).min(ledger.mean(row));
    (network, beyond.min(ledger.mean(row) - network))
}

fn per_call(ledger: &Ledger, row: Row) -> String {
    let calls = row.1.work.count.max.filter(|&calls| calls > 0.0);
    let against =
        reduction_time(ledger).map(|time| format!(", where a barrier takes {}", seconds(time)));
    let each = known(calls.map(|calls| ledger.mean(row) / calls), seconds);
    let calls = calls.map_or_else(|| "calls".to_owned(), |calls| plural(calls as usize, "call"));
    format!("{calls} of {each} each{}", against.unwrap_or_default())
}

fn ratio(ratio: Option<f64>) -> String {
    known(ratio, |ratio| {
        if ratio.is_finite() {
            format!("{ratio:.1}")
        } else {
            "infinite: some rank has none".to_owned()
        }
    })
}

/// Claims nothing, since `split` keeps the network's seconds apart from those of waiting.
fn latency(ledger: &Ledger) -> Option<Finding> {
    let stakes =
        ledger.stakes(|row, kind| synchronises(row, kind).then(|| split(ledger, row, kind).0));
    let mut evidence = ledger.cite(&stakes, |row, _| per_call(ledger, row));
    if reduction_time(ledger) > Some(1e-3) {
        evidence.push("A barrier should take microseconds. Ranks may be sharing cores, or MPI may not be using the fast network.".to_owned());
    }
    let title = "Reductions are bound by the network's latency";
    let finding = Finding::new("latency", title, sum(&stakes), evidence, LATENCY_ADVICE);
    ledger.reaches(sum(&stakes), LEAST_SHARE).then_some(finding)
}

/// The events in which the slowest rank lags the mean, among those that `is_work` picks.
pub fn uneven<'a>(
    ledger: &Ledger<'a>,
    is_work: impl Fn(Row, Option<Kind>) -> bool,
) -> Vec<Stake<'a>> {
    ledger.stakes(|row, kind| {
        let time = &row.1.work.time;
        (is_work(row, kind) && time.ratio? >= UNEVEN).then_some(time.max? - ledger.mean(row))
    })
}

/// The evidence for one of [`uneven`]'s events.
pub fn describe_uneven((_, event): Row, lost: f64) -> String {
    let work = &event.work;
    let flops = work.flops.ratio.filter(|_| work.flops.max > Some(0.0));
    let flops =
        flops.map(|flops| format!(", flop ratio {}", ratio(Some(flops)))).unwrap_or_default();
    let slowest = event.slowest.as_ref();
    let slowest = slowest.map(|place| format!("; that is rank {} on {}", place.rank, place.host));
    format!(
        "the slowest rank takes {}, {} more than the mean; time ratio {}{flops}{}",
        known(work.time.max, seconds),
        seconds(lost),
        ratio(work.time.ratio),
        slowest.unwrap_or_default()
    )
}

/// The mean seconds in the barriers that `--log-sync` put before a row. Only the greatest is
/// known, and the last rank in waits for nobody, so this is the middle of their range.
pub fn synced_wait((_, event): Row) -> f64 {
    event.sync_time.unwrap_or(0.0) / 2.0
}

/// The evidence for a row's `stake`, if most of that is [`synced_wait`].
pub fn describe_synced_wait(row: Row, stake: f64) -> Option<String> {
    let longest = row.1.sync_time.filter(|_| synced_wait(row) > stake / 2.0)?;
    Some(format!("ranks wait up to {} in the barriers of --log-sync before it", seconds(longest)))
}

/// The title and the advice for an imbalance that shows most in `worst`.
pub fn explain_uneven(worst: Option<Row>) -> (&'static str, &'static str) {
    let work = worst.map(|(_, event)| &event.work);
    match work.map(|work| {
        (
            work.flops.max > Some(0.0),
            work.flops.ratio >= Some(UNEVEN) || work.count.ratio >= Some(UNEVEN),
        )
    }) {
        Some((_, true)) => (
            "Load imbalance: the work is uneven",
            "Some ranks have more to do. Repartition, with weights for what each cell or row really costs.",
        ),
        Some((true, false)) => (
            "Load imbalance: equal work takes unequal time",
            "The flops are even, so look at the machine: bind ranks to cores, spread them evenly over sockets, and look for a slow or shared host.",
        ),
        Some((false, false)) => (
            "Load imbalance: some ranks take longer",
            "Find out whether the slow ranks have more to do, by logging flops or a counter there. If they have, repartition; if not, check binding and hosts.",
        ),
        None => (
            "Load imbalance: ranks wait for each other",
            "Time in a synchronising event is nearly always imbalance in what came before it. Put events around that code, \
             and rerun with --log-sync (PETSc: -log_sync) to move the waiting out of these rows.",
        ),
    }
}

fn imbalance(ledger: &mut Ledger) -> Option<Finding> {
    let waits_for_neighbours =
        |row: Row, kind| exchanges(row, kind) && row.1.work.time.ratio >= Some(1.5);
    let waiting = ledger.stakes(|row, kind| {
        let inside = if synchronises(row, kind) {
            split(ledger, row, kind).1
        } else if waits_for_neighbours(row, kind) {
            ledger.mean(row) - row.1.work.time.min().unwrap_or(0.0)
        } else {
            0.0
        };
        Some(inside + synced_wait(row))
    });
    let is_work = |row: Row, kind: Option<Kind>| {
        !synchronises(row, kind)
            && !exchanges(row, kind)
            && !matches!(kind, Some(Kind::Orthogonalisation | Kind::Assembly))
    };
    let uneven = uneven(ledger, is_work);
    let lost_in = |stage: &Stage| {
        let is_in_stage = |stake: &&Stake| std::ptr::eq(stake.0.0, stage);
        let waited: f64 = waiting.iter().filter(is_in_stage).map(|stake| stake.1).sum();
        // Different ranks may be the slowest in different events, so of those only the worst is sure.
        let worst = uneven.iter().find(is_in_stage).map_or(0.0, |stake| stake.1);
        waited.max(worst).min(stage.work.time.mean.unwrap_or(f64::INFINITY))
    };
    let at_stake: f64 = ledger.run.stages.iter().map(lost_in).sum();
    if !ledger.reaches(at_stake, LEAST_SHARE) {
        return None;
    }
    let mut evidence = ledger.cite(&uneven, describe_uneven);
    evidence.extend(ledger.cite(&waiting, |row, stake| {
        describe_synced_wait(row, stake).unwrap_or_else(|| {
            let (ratio, calls) = (ratio(row.1.work.time.ratio), per_call(ledger, row));
            format!("the mean rank waits {}; time ratio {ratio}; {calls}", seconds(stake))
        })
    }));
    let is_explained = sum(&uneven) >= at_stake / 3.0;
    let (title, advice) =
        explain_uneven(uneven.first().filter(|_| is_explained).map(|stake| stake.0));
    ledger.claim(&[waiting, uneven].concat(), 0.0);
    Some(Finding::new("imbalance", title, at_stake, evidence, advice))
}

/// What even the fastest rank spends on messages is no imbalance.
fn exchange(ledger: &mut Ledger) -> Option<Finding> {
    let stakes = ledger.stakes(|row, kind| {
        row.1.work.time.min().filter(|_| exchanges(row, kind) && row.1.work.messages.is_some())
    });
    let evidence = ledger.cite(&stakes, |row, stake| {
        format!("{} on every rank{}", ledger.amount(stake), messages(row))
    });
    let sent = ledger.claim(&stakes, 2.0 * LEAST_SHARE)?;
    let title = "Exchange with neighbours is slow";
    Some(Finding::new("exchange", title, sent, evidence, EXCHANGE_ADVICE))
}

/// The end of a sentence on a row's messages, if it sent any.
pub fn messages((_, event): Row) -> String {
    let sent =
        event.work.messages.filter(|&messages| messages > 0.0).zip(event.work.message_length);
    sent.map(|(messages, length)| {
        format!(", for {} messages of {}", count(messages), bytes(length))
    })
    .unwrap_or_default()
}
