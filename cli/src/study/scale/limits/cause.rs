//! Why an event loses time: more calls, or slower ones, and what slows them.

use serde::Serialize;

use super::Pair;
use crate::nesting::{Kind, Row};
use crate::run::Run;
use crate::study::fit::USUAL_NOISE;

/// The two ends of a series.
#[derive(Clone, Copy)]
pub struct Span<'a> {
    pub base: &'a Run,
    pub last: &'a Run,
    /// The factor on each time under perfect scaling.
    pub ideal: f64,
    /// The factor on a rank's threads. Its calls and flops are sums over them.
    pub threads: f64,
}

/// Growth in a count of calls. It is the algorithm's doing, and no loss of parallel efficiency.
#[derive(Clone, Debug, Serialize)]
pub struct MoreCalls {
    /// The event whose calls were counted: the limit itself, or the busiest inside it.
    pub event: String,
    /// Its calls in the smallest run.
    pub base_calls: f64,
    /// Its calls in the largest.
    pub calls: f64,
    /// The seconds that the further calls would take if each scaled perfectly.
    pub lost: f64,
}

impl MoreCalls {
    /// A solver called once can still iterate more, which shows in the events `inside` it.
    pub(super) fn of<'a>(
        pair: &'a Pair<'a>,
        inside: impl Iterator<Item = &'a Pair<'a>>,
        Span { ideal, threads, .. }: Span,
    ) -> Option<Self> {
        let calls = |pair: &Pair| {
            pair.base?.1.work.count.max.filter(|&calls| calls > 0.0).zip(pair.last.1.work.count.max)
        };
        let own = calls(pair)?;
        let iterates = |inner: &&Pair| {
            inner.base_time >= 0.2 * pair.base_time
                && calls(inner).is_some_and(|calls| calls.0 >= 2.0 * own.0)
        };
        let busiest = inside.filter(iterates).max_by(|a, b| a.base_time.total_cmp(&b.base_time));
        let counted = busiest.unwrap_or(pair);
        let (base_calls, calls) = calls(counted)?;
        let lost = (ideal * pair.base_time * (calls / base_calls - 1.0)).min(pair.lost);
        let each_thread_calls = threads > 1.0 && calls == threads * base_calls;
        (lost > USUAL_NOISE * pair.lost && !each_thread_calls).then(|| Self {
            event: counted.last.1.name.clone(),
            base_calls,
            calls,
            lost,
        })
    }
}

/// Why calls are slower than perfect scaling would have them.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Cause {
    /// The smallest run doesn't have the event.
    New,
    /// The slowest rank takes this many times the mean.
    Imbalance(f64),
    /// A rank does this many times its share of the smallest run's flops.
    MoreFlops(f64),
    /// Most ranks wait for a few.
    Waiting,
    /// The time goes into messages or reductions.
    Communication,
    /// It takes as long as ever, though it should shrink.
    Serial,
    /// A rank does its flops at this share of its former rate.
    LowerRate(f64),
    /// The logs don't tell.
    Unknown,
}

/// Whether an event does no flops, and is long on most ranks but short on a few: the late ones.
pub(super) fn is_waiting(run: &Run, (stage, event): Row) -> bool {
    let time = &event.work.time;
    let most_are_slow =
        run.mean_time(stage, event).zip(time.max).is_some_and(|(mean, max)| mean > 0.6 * max);
    let communicates = match mean_in_mpi((stage, event)).zip(run.mean_time(stage, event)) {
        Some((in_mpi, mean)) => in_mpi > 0.5 * mean,
        None => event.work.flops.max.is_none_or(|flops| flops == 0.0),
    };
    time.ratio >= Some(3.0) && most_are_slow && communicates
}

/// An event's mean seconds inside MPI, which only our own reports know.
fn mean_in_mpi((_, event): Row) -> Option<f64> {
    event.work.split.map(|split| split.waiting + split.transfer + split.other)
}

/// The share of an event that MPI takes on the rank with most. A text knows only the mean.
fn mpi_share(run: &Run, row @ (stage, event): Row) -> Option<f64> {
    let mean = mean_in_mpi(row)?;
    let exact = run.report.as_ref().and_then(|report| report.event(&stage.name, &event.name));
    Some(
        exact.map_or(mean, |row| row.work.mpi_time.max)
            / event.work.time.max.filter(|&time| time > 0.0)?,
    )
}

impl Cause {
    /// `None` where `more_calls` are nearly all of the loss.
    pub(super) fn of(
        pair: &Pair,
        more_calls: Option<&MoreCalls>,
        Span { base: base_run, last: run, ideal, threads }: Span,
    ) -> Option<Self> {
        let lost = pair.lost - more_calls.map_or(0.0, |more| more.lost);
        if lost < 0.2 * pair.lost {
            return None;
        }
        let Some(base) = pair.base else { return Some(Self::New) };
        let (stage, event) = pair.last;
        // What the event would take with its further calls, each scaling perfectly.
        let fair = pair.time - lost;
        let explains = |seconds: f64| seconds >= 0.5 * lost;
        let mean = run.mean_time(stage, event).filter(|&mean| mean > 0.0);
        let longest = event.work.time.largest().unwrap_or(0.0);
        let flops = base.1.work.flops.max.filter(|&flops| flops > 0.0).zip(event.work.flops.max);
        let flops = flops.map(|(base, flops)| flops / base / threads * pair.base_time / fair);
        // Shares are those of the most typical runs, and the times to explain are means of all.
        let base_in_mpi = pair.base_time * mpi_share(base_run, base).unwrap_or(0.0);
        let communicates = match mpi_share(run, pair.last) {
            Some(share) => explains(share * pair.time - ideal * base_in_mpi),
            None => matches!(
                Kind::of(&event.name),
                Some(
                    Kind::Reduction
                        | Kind::Exchange
                        | Kind::Graph
                        | Kind::Rendezvous
                        | Kind::Barrier
                )
            ),
        };
        Some(match (mean, flops) {
            _ if is_waiting(run, pair.last) => Self::Waiting,
            _ if communicates => Self::Communication,
            (Some(mean), _) if explains((1.0 - mean / longest) * pair.time) => {
                Self::Imbalance(longest / mean)
            }
            (_, Some(factor)) if explains(fair * (factor - 1.0)) => Self::MoreFlops(factor),
            (_, Some(factor)) => Self::LowerRate(factor * fair / pair.time),
            _ if ideal < 0.8 && (pair.time / pair.base_time - 1.0).abs() < 0.25 => Self::Serial,
            _ => Self::Unknown,
        })
    }
}
