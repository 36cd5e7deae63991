//! Whom the ranks wait for, where flopsheet measured their time outside MPI.

use super::balance::{self, explain_uneven, name_ranks};
use super::ledger::{Ledger, Stake, sum};
use super::{Finding, LEAST_SHARE, Rule};
use crate::model::Metric::{
    BusiestRank, BytesWritten, CallDeviation, Compute, Count, Flops, GreatestCompute, IdlestRank,
    LeastCompute, LongestCall, MeanCall, ShortestCall, Time,
};
use crate::model::{Change, ChangeKind, Report, Row};
use crate::words::readable::{bytes, percent, plural, seconds};

/// How the work in a place is spread over the ranks.
#[derive(Clone, Copy, PartialEq)]
enum Shape {
    /// One rank has it all.
    Alone,
    /// The slow rank changes.
    Moving,
    /// The same ranks are slow throughout.
    Lasting,
}

/// The places in which the slowest rank works longer than the mean, with those seconds.
pub fn lags<'a>(ledger: &Ledger<'a>) -> Vec<Stake<'a>> {
    let inclusive = |row: Row| match row.is_event() {
        _ if let Some((most, mean)) = row.get(GreatestCompute).zip(row.get(Compute)) => {
            Some(moving_lag(ledger, row).max(most - mean))
        }
        _ if moving_lag(ledger, row) > 0.0 => Some(moving_lag(ledger, row)),
        true => {
            let in_mpi = row.split().unwrap_or_default().in_mpi();
            let is_uneven =
                row.get(Time.ratio())? >= balance::UNEVEN && in_mpi <= 0.25 * ledger.mean(row);
            is_uneven.then_some(row.get(Time)? - ledger.mean(row))
        }
        false => {
            let compute = row.split()?.compute;
            Some(compute / row.efficiency()?.load_balance - compute).filter(|lag| lag.is_finite())
        }
    };
    let mut lags = ledger.places(Row::own_lag, inclusive);
    // Where ranks have different jobs, each is the slowest in its own. The one that counts is that
    // of the rank with most to do in all.
    let overall = ledger.run.whole().by_rank().map(|times| &times.compute);
    let busiest = overall.filter(|all| all.max() > 1.05 * ledger.run.mean(all.sum));
    if let Some(busiest) = busiest.and_then(|all| all.greatest.first()) {
        let counts = |lag: Stake| {
            shape(ledger, lag) == Shape::Moving || slow_ranks(lag.0).contains(&busiest.rank)
        };
        if let Some(first) = lags.iter().position(|lag| counts(*lag) && lag.1 > 0.5 * lags[0].1) {
            lags[..=first].rotate_right(1);
        }
    }
    lags
}

/// A finding for each way in which `lags` make the mean rank lose `lost` seconds.
pub fn findings<'a>(
    ledger: &Ledger<'a>,
    lags: &[Stake<'a>],
    lost: f64,
    waits: &[String],
) -> Vec<Finding> {
    // Lags that add up to more than is lost cancel each other, and only the first surely counts.
    let lags = if sum(lags) > 1.5 * lost { &lags[..1] } else { lags };
    let mut groups: Vec<(Shape, Vec<Stake>)> = Vec::new();
    let culprit = |shape, row| slow_ranks(row).first().copied().filter(|_| shape != Shape::Moving);
    for &lag in lags {
        let shape = shape(ledger, lag);
        let is_alike = |group: &&mut (Shape, Vec<Stake>)| {
            let (first, own) = (group.1[0].0, culprit(shape, lag.0));
            group.0 == shape && own.is_none_or(|rank| slow_ranks(first).contains(&rank))
        };
        match groups.iter_mut().find(is_alike) {
            Some(group) => group.1.push(lag),
            None => groups.push((shape, vec![lag])),
        }
    }
    let share = |group: &[Stake]| lost * sum(group) / sum(lags);
    let is_large = |group: &[Stake]| ledger.reaches(share(group), LEAST_SHARE);
    let finding = |(shape, group): &(Shape, Vec<Stake<'a>>)| {
        let mut finding = match shape {
            Shape::Alone => alone(ledger, group, share(group)).at(group[0].0),
            Shape::Moving => moving(ledger, group[0].0, share(group)),
            Shape::Lasting => lasting(ledger, group, share(group)),
        };
        finding.evidence.extend_from_slice(waits);
        finding
    };
    groups.iter().filter(|group| is_large(&group.1)).map(finding).collect()
}

fn moving_lag(ledger: &Ledger, row: Row) -> f64 {
    let is_moving = |change: &&Change| {
        change.row == row && matches!(change.kind, ChangeKind::MovingSlowRank { .. })
    };
    ledger.changes.iter().find(is_moving).map_or(0.0, |change| change.seconds)
}

fn shape(ledger: &Ledger, (row, lag): Stake) -> Shape {
    let (is_lone, moves) = match row.by_rank().map(|times| &times.own_compute) {
        Some(own) => (row.lone_rank().is_some(), own.max() - ledger.run.mean(own.sum) < lag),
        None => {
            let callers =
                ledger.mean(row) * f64::from(ledger.run.present.len()) / ledger.longest(row);
            (row.is_event() && callers < 1.04, moving_lag(ledger, row) >= lag)
        }
    };
    // Where a rank seems alone all through a row that the others work in too, it only has far more to do.
    let longest = row.get(GreatestCompute).unwrap_or(ledger.longest(row));
    let others_work = row.get(LeastCompute) > Some(0.04 * longest);
    // So too where it is alone at the end of each call.
    let calls = row.get(Count).filter(|_| row.is_event());
    let is_episode = |(times, lasting, _): (u32, f64, f64)| {
        let ends_calls = calls.is_some_and(|calls| (0.6 * calls..=calls).contains(&times.into()));
        !others_work || (!ends_calls && (times > 1 || lasting < 0.8 * longest))
    };
    if is_lone
        || stretches_alone(ledger, row)
            .is_some_and(|alone| alone.2 > 0.6 * lag && is_episode(alone))
    {
        Shape::Alone
    } else if moves {
        Shape::Moving
    } else {
        Shape::Lasting
    }
}

/// How often the history shows one rank alone in `row`, for how long, and what the mean rank loses.
fn stretches_alone(ledger: &Ledger, row: Row) -> Option<(u32, f64, f64)> {
    ledger.changes.iter().find_map(|change| match change.kind {
        ChangeKind::OneRankAlone { times, lasting, .. } if change.row == row => {
            Some((times, lasting, change.seconds))
        }
        _ => None,
    })
}

/// The ranks that are nearer to the slowest than to the mean, the slowest first.
fn slow_ranks(row: Row) -> Vec<u32> {
    let Some(own) = row.by_rank().map(|times| &times.own_compute) else {
        let busiest = row.get(BusiestRank).map(|rank| rank as u32);
        return Vec::from_iter(busiest.or(row.slowest().map(|place| place.rank)));
    };
    let middle = (own.max() + row.report.mean(own.sum)) / 2.0;
    own.greatest.iter().filter(|on| on.seconds >= middle).map(|on| on.rank).collect()
}

/// A row's name, and whether its own time is only a part of it.
fn own_name(ledger: &Ledger, row: Row) -> String {
    let is_part =
        row.by_rank().is_some_and(|times| times.own_compute.sum < 0.9 * times.compute.sum);
    ledger.name(row) + if row.is_event() && is_part { ", in its own time" } else { "" }
}

fn describe(ledger: &Ledger, (row, lag): Stake) -> String {
    let (name, ranks) = (own_name(ledger, row), slow_ranks(row));
    let Some(own) = row.by_rank().map(|times| &times.own_compute) else {
        return match row.is_event() && row.get(GreatestCompute).is_none() {
            true => format!("{name}: {}.", balance::describe_uneven(row, lag)),
            false => format!(
                "{name}: {} for {} more than the mean.",
                if ranks.is_empty() { "the busiest rank".to_owned() } else { name_ranks(&ranks) }
                    + " computes",
                seconds(lag)
            ),
        };
    };
    let host =
        row.slowest().filter(|place| ranks.first() == Some(&place.rank) && !place.host.is_empty());
    let host = host.map(|place| format!(" on {}", place.host)).unwrap_or_default();
    let flops = row.get(Flops.ratio()).filter(|_| row.is_event() && row.get(Flops) > Some(0.0));
    let flops = flops.map(|flops| format!("; flop ratio {}", balance::ratio(Some(flops))));
    format!(
        "{name}: {}{host} computes for {}, and the mean rank for {}{}.",
        name_ranks(&ranks[..ranks.len().min(1)]),
        seconds(own.max()),
        seconds(ledger.run.mean(own.sum)),
        flops.unwrap_or_default()
    )
}

fn lasting(ledger: &Ledger, lags: &[Stake], lost: f64) -> Finding {
    let (worst, ranks) = (lags[0].0, slow_ranks(lags[0].0));
    let cited = lags.iter().take(3).filter(|lag| lag.1 > 0.1 * lags[0].1);
    let mut evidence: Vec<_> = cited.map(|&lag| describe(ledger, lag)).collect();
    evidence.extend(worst.stage().efficiency().map(|pop| {
        let [parallel, balance, communication] = [pop.parallel, pop.load_balance, pop.communication].map(percent);
        format!("In its stage, parallel efficiency {parallel} = load balance {balance} x communication efficiency {communication}.")
    }));
    // Where it is spread over many events, none of them is its place.
    let place = if lags[0].1 > 0.3 * sum(lags) { worst } else { worst.stage() };
    let (title, advice) = explain_uneven(ledger, place, &ranks);
    Finding::new(Rule::Imbalance, &title, lost, evidence, advice).at(place).on_ranks(ranks)
}

fn alone(ledger: &Ledger, lags: &[Stake], lost: f64) -> Finding {
    let (row, mut ranks) = (lags[0].0, slow_ranks(lags[0].0));
    ranks.truncate(1);
    let (name, rank) = (own_name(ledger, row), name_ranks(&ranks));
    let own =
        row.by_rank().map_or(row.get(GreatestCompute).unwrap_or(ledger.longest(row)), |times| {
            times.own_compute.max()
        });
    let mut evidence = vec![match stretches_alone(ledger, row) {
        Some((times, lasting, _)) => {
            format!(
                "{name}: {rank} works alone for {}, in {}.",
                ledger.amount(lasting),
                plural(times as usize, "spell")
            )
        }
        None => format!(
            "{name}: {rank} works for {}, and the others hardly at all.",
            ledger.amount(own)
        ),
    }];
    let others = lags[1..].iter().take(2).filter(|lag| lag.1 > 0.1 * lags[0].1);
    evidence.extend(others.map(|&lag| describe(ledger, lag)));
    let stage = row.stage();
    let written = stage
        .get(BytesWritten)
        .filter(|&all| all >= 1e6 && stage.get(BytesWritten.greatest()) > Some(0.9 * all));
    evidence
        .extend(written.map(|all| format!("One rank writes all of the stage's {}.", bytes(all))));
    let advice = match ledger.is_unmodified() {
        true => {
            "This part is serial, so more ranks won't shorten it. It is often input or output through one rank: see \
                 whether the program can write less often, or in parallel."
        }
        false => {
            "This part is serial, so more ranks won't shorten it. Share it among the ranks (for files, with MPI-IO or \
                  parallel HDF5), do it less often, or let the others go on meanwhile."
        }
    };
    let title = format!("All ranks wait while {rank} works alone{}", ledger.within(row));
    Finding::new(Rule::SerialWork, &title, lost, evidence, advice).on_ranks(ranks)
}

pub fn moving(ledger: &Ledger, row: Row, lost: f64) -> Finding {
    let ranks = ledger.changes.iter().find_map(|change| match &change.kind {
        ChangeKind::MovingSlowRank { ranks } if change.row == row => {
            Some(&ranks[..ranks.len().min(8)])
        }
        _ => None,
    });
    let name = ledger.name(row);
    let evidence = match (ranks, row.get(ShortestCall).zip(row.get(LongestCall))) {
        (Some(ranks), _) => format!(
            "{name}: the slowest are in turn {}, so that the totals look more even than the work is.",
            name_ranks(ranks)
        ),
        (None, Some((shortest, longest))) => format!(
            "{name}: its calls take from {} to {}. No other work varies enough to explain the waiting.",
            seconds(shortest),
            seconds(longest)
        ),
        (None, None) => {
            format!("{name}: its time is even over the run, but not from step to step.")
        }
    };
    let title = format!("Load imbalance{}: the slow rank changes", ledger.within(row));
    let advice = "A fixed partition can't cure this. If the costly work moves through the domain, rebalance as it goes, or give \
                  each rank several scattered pieces. If the work is even, look for other processes on the hosts.";
    // With no events there are no calls whose lengths could tell.
    let chain = " Or each rank may have to wait for another to finish, which looks the same here.";
    let advice = advice.to_owned() + if row.is_event() { "" } else { chain };
    Finding::new(Rule::MovingImbalance, &title, lost, vec![evidence], &advice)
        .at(row)
        .on_ranks(ranks.unwrap_or_default().iter().copied())
}

/// The work whose calls vary enough to keep ranks `waiting` so long, step by step.
pub fn most_variable<'a>(ledger: &Ledger<'a>, waiting: f64) -> Option<Row<'a>> {
    let others = f64::from(ledger.run.present.len().saturating_sub(1));
    // If one rank is slow in each step, the first bound is exact.
    let most_lag = |row: Row, _| {
        let is_work = row.split().unwrap_or_default().in_mpi() < 0.1 * ledger.mean(row);
        let each = (row.get(CallDeviation)? * others.sqrt())
            .min(row.get(LongestCall)? - row.get(MeanCall)?);
        is_work.then_some(each * row.get(Count)?)
    };
    ledger.stakes(most_lag).first().filter(|stake| stake.1 > 0.6 * waiting).map(|stake| stake.0)
}

/// The one rank of several that hardly works while all others work alike, as a master does that
/// hands out tasks; and what that costs the mean rank.
pub fn only_idle_rank(run: &Report) -> Option<(u32, f64)> {
    let stage = run
        .stages()
        .max_by(|a, b| a.get(Compute).unwrap_or(0.0).total_cmp(&b.get(Compute).unwrap_or(0.0)))?;
    let [least, mean, most, rank] =
        [LeastCompute, Compute, GreatestCompute, IdlestRank].map(|metric| stage.get(metric));
    let (least, most, ranks) = (least?, most?, f64::from(run.present.len()));
    let others = (mean? * ranks - least) / (ranks - 1.0);
    (ranks > 2.0 && least < 0.1 * most && most < 1.1 * others)
        .then_some((rank? as u32, (most - least) / ranks))
}
