//! Where the time in MPI goes, where flopsheet measured waiting apart from transfer.
//!
//! Waiting goes first to the ranks that are late, and only what they don't explain to the messages.

use super::balance::{describe_synced_wait, synced_wait};
use super::ledger::{Ledger, Stake, sum};
use super::transfers::Transfers;
use super::{Finding, LEAST_SHARE, Rule, late_ranks};
use crate::model::Metric::{
    BusiestRank, CollectiveBytes, CoreWait, Flops, KeptBusy, MessageBytes, Messages, Reductions,
    Threads, Time,
};
use crate::model::{ClassUse, Purpose, Report, Row, TimeSplit, fraction};
use crate::words::readable::seconds;

/// A call that takes less than this on average is not waiting for anyone's work.
const SHORT_CALL: f64 = 30e-6;
/// Unless that is more than this, and so many times its transfer.
const SHORTEST_WAIT: f64 = 3e-6;
const MOST_JITTER: f64 = 10.0;

pub fn is_measured(run: &Report) -> bool {
    run.ranks() != Some(1) && run.stages().any(|stage| stage.split().is_some())
}

/// The mean rank's unclaimed seconds in messages, or in collectives.
struct Channel<'a> {
    transfers: Transfers,
    waiting: f64,
    places: Vec<Stake<'a>>,
}

pub fn findings(ledger: &mut Ledger) -> Vec<Finding> {
    let mut channels = [false, true].map(|are_collectives| channel(ledger, are_collectives));
    let all = channels[0].waiting + channels[1].waiting;
    let master = late_ranks::only_idle_rank(ledger.run);
    let by_design = master.map_or(0.0, |master| master.1);
    let idle_share =
        fraction(most_idle(ledger.run).unwrap_or(all).min(all - by_design), all).max(0.0);
    channels.iter_mut().for_each(|channel| channel.waiting *= idle_share);
    let (run, waiting) = (ledger.run.whole(), channels[0].waiting + channels[1].waiting);
    // A rank with less to do waits in MPI, or at the end. One that doesn't has made up for it.
    let idle_at_end = run.get(Time).zip(run.get(Time.mean())).map_or(0.0, |(max, mean)| max - mean);
    let lags = if master.is_some() { Vec::new() } else { late_ranks::lags(ledger) };
    let idle = (waiting + idle_at_end).min(ledger.time);
    // One rank's delay is passed on from neighbour to neighbour, and so costs more than itself.
    let lost =
        idle.min(sum(&lags) * if ledger.reaches(sum(&lags), LEAST_SHARE) { 1.5 } else { 1.0 });
    let waits = ledger.places(
        |row| Some(waiting_in(row.own_split()?)),
        |row| Some(waiting_in(split(row)) + synced_wait(row)),
    );
    let cited = ledger.cite(&waits, |row, stake| {
        describe_synced_wait(row, stake)
            .unwrap_or_else(|| format!("the mean rank waits {} in MPI", seconds(stake)))
    });
    let mut found = Vec::new();
    // Where every rank waits for a core, chance alone makes some late. But it gives none more flops.
    let least = |stage: Row| {
        let estimate = || Some((2.0 * stage.get(CoreWait.mean())? - stage.get(CoreWait)?).max(0.0));
        stage.least(CoreWait).or_else(estimate)
    };
    let least_wait = ledger.run.stages().filter_map(least).sum::<f64>();
    let has_more_flops = |lag: &Stake| lag.0.is_event() && lag.0.get(Flops.ratio()) >= Some(2.0);
    let by_chance = if lags.first().is_some_and(has_more_flops) { 0.0 } else { 0.75 * least_wait };
    if !lags.is_empty() && ledger.reaches(lost - by_chance, LEAST_SHARE) {
        found = late_ranks::findings(ledger, &lags, lost, &cited);
    }
    let mut claims = if found.is_empty() { Vec::new() } else { [&lags[..], &waits].concat() };

    let (left, mut unexplained) = (1.0 - lost / idle.max(f64::MIN_POSITIVE), 0.0);
    for Channel { mut transfers, waiting, places } in channels {
        // Calls this short are often beyond their least time by more than that time itself.
        let (waiting, all) = (left * waiting, left * waiting + transfers.seconds);
        let jitter = SHORTEST_WAIT * transfers.count + MOST_JITTER * transfers.seconds;
        let is_jitter =
            all < jitter.min(SHORT_CALL * transfers.count) || transfers.seconds > 0.4 * all;
        match is_jitter {
            true => transfers.seconds = all,
            false => unexplained += waiting,
        }
        if transfers.count > 0.0 && ledger.reaches(transfers.seconds, 2.0 * LEAST_SHARE) {
            let place = places.first().map_or(run, |place| place.0);
            let mut evidence = vec![format!(
                "{}: on the mean rank, {}.",
                ledger.name(place),
                transfers.describe()
            )];
            if places.first().is_some_and(|first| first.1 < 0.8 * sum(&places)) {
                evidence = vec![format!("On the mean rank, {}.", transfers.describe())];
                evidence.extend(
                    ledger.cite(&places, |_, stake| format!("{} in those calls", seconds(stake))),
                );
            }
            found.push(transfers.finding(ledger, true, evidence).at(place));
            claims.extend(places);
        }
    }
    // Noise alone makes ranks wait for some percent of a run.
    if ledger.reaches(unexplained - 0.75 * least_wait, 3.0 * LEAST_SHARE) {
        found.push(even_yet_waiting(ledger, unexplained, &waits, cited));
        claims.extend(waits);
    }
    // The parts are apart already, so they claim only once all have their evidence.
    ledger.claim(&claims, 0.0);
    found
}

/// The longest that the mean rank can have had only one thread at work. A thread that waits while
/// the others work costs the rank no more than that.
fn most_idle(run: &Report) -> Option<f64> {
    let whole = run.whole();
    let threads = whole.get(Threads).filter(|&threads| {
        threads > 1.0 && whole.least(Threads).is_none_or(|least| least == threads)
    })?;
    let idle_threads = (threads - whole.get(KeptBusy)?).max(0.0);
    Some(whole.get(Time.mean())? * idle_threads / (threads - 1.0))
}

/// A row's time in parts. Version 0.1 did not split that in messages, most of which is waiting.
/// Since then, and in a stage with no messages, what is not split is the start of MPI.
fn split(row: Row) -> TimeSplit {
    let is_older = !row.report.measured.call_classes
        && row.report.stages().all(|stage| stage.get(BusiestRank).is_none());
    let is_messages = is_older && row.stage().get(Messages) > Some(0.0);
    let split = row.split().unwrap_or_default();
    TimeSplit { unsplit: if is_messages { split.unsplit } else { 0.0 }, ..split }
}

fn waiting_in(split: TimeSplit) -> f64 {
    split.waiting + split.unsplit
}

fn channel<'a>(ledger: &Ledger<'a>, are_collectives: bool) -> Channel<'a> {
    let run = ledger.run;
    let is_ours = |used: &&ClassUse| match used.class.purpose {
        Purpose::Synchronising | Purpose::Collective => are_collectives,
        Purpose::Message | Purpose::Local | Purpose::Idle => !are_collectives,
        _ => false,
    };
    let of_calls = |row: Row, part: fn(&ClassUse) -> (f64, f64)| {
        let parts =
            row.mpi_calls().filter(is_ours).map(|used| (&used.class, part(used).0, part(used).1));
        run.split_calls(parts)
    };
    let inclusive = |row: Row| {
        if run.measured.call_classes {
            return of_calls(row, |used| (used.calls, used.time));
        }
        // A text has no calls, so there a row's time goes by what the row does.
        let split = split(row);
        let share = match (split.unsplit > 0.0, row.is_event()) {
            (true, _) => 1.0,
            (_, true) => f64::from(only_reduces(row)),
            _ => collective_share(row),
        };
        let (share, unsplit) =
            if are_collectives { (share, 0.0) } else { (1.0 - share, split.unsplit) };
        TimeSplit {
            waiting: share * split.waiting,
            transfer: share * split.transfer,
            unsplit,
            ..TimeSplit::default()
        }
    };
    let unclaimed = |figure: &dyn Fn(Row) -> f64| {
        let claimed: f64 = ledger.claimed().iter().map(|&row| figure(row)).sum();
        (run.stages().map(figure).sum::<f64>() - claimed).max(0.0)
    };
    let ranks = f64::from(run.present.len().max(1));
    let count = unclaimed(&|row| match are_collectives {
        true if run.measured.call_classes => {
            row.mpi_calls().filter(is_ours).map(|used| used.calls).sum::<f64>() / ranks
        }
        true => row.get(Reductions).unwrap_or(0.0),
        false => row.get(Messages).unwrap_or(0.0) / ranks,
    });
    let bytes = unclaimed(&|row| {
        row.get(if are_collectives { CollectiveBytes } else { MessageBytes }).unwrap_or(0.0)
    });
    let size = Some(bytes / ranks / count)
        .filter(|size| size.is_finite() && (bytes > 0.0 || run.measured.call_classes));
    Channel {
        transfers: Transfers {
            are_collectives,
            count,
            size,
            seconds: unclaimed(&|row| inclusive(row).transfer),
        },
        waiting: unclaimed(&|row| waiting_in(inclusive(row))),
        places: ledger.places(
            |row| Some(of_calls(row, |used| (used.own_calls, used.own_time)).in_mpi()),
            |row| Some(inclusive(row).in_mpi()),
        ),
    }
}

fn only_reduces(row: Row) -> bool {
    row.get(Reductions) > Some(0.0) && row.get(Messages) <= Some(0.0)
}

/// About the share of a stage's time in MPI that is in collectives.
fn collective_share(stage: Row) -> f64 {
    let in_mpi = |row: Row| split(row).in_mpi();
    let of_events: f64 = stage.events().filter(|&row| only_reduces(row)).map(in_mpi).sum();
    if only_reduces(stage) {
        1.0
    } else {
        (of_events / in_mpi(stage).max(f64::MIN_POSITIVE)).min(1.0)
    }
}

/// The finding on waiting that no rank's total and no slice of the history explains.
fn even_yet_waiting(ledger: &Ledger, lost: f64, waits: &[Stake], cited: Vec<String>) -> Finding {
    if let Some(row) = late_ranks::most_variable(ledger, lost) {
        let mut finding = late_ranks::moving(ledger, row, lost);
        finding.evidence.extend(cited);
        return finding;
    }
    let advice = "Either the ranks take turns to be slow from one step to the next, or each can only start when another \
                  has finished, or the network is slow. This report can't tell which. A timeline of a short run \
                  (--log-trace) shows the first two, and `flopsheet machine` measures the network.";
    let title = "Ranks wait for each other, though their work is even";
    Finding::new(Rule::Waiting, title, lost, cited, advice).at(waits.first().map(|wait| wait.0))
}
