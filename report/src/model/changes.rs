//! What changes in the course of a run, as its history shows it.

use std::mem::discriminant;

use serde::{Deserialize, Serialize};

use super::Metric::{CallDeviation, MeanCall};
use super::{RankTimes, Report, Row, Slice, fraction};

/// Less than this share of the run is no change worth telling.
const LEAST_SHARE: f64 = 0.05;

/// A way in which a row's time is uneven over the run.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ChangeKind {
    /// Calls take longer and longer. For the whole run, it is the time from one MPI call to the next.
    Growth {
        /// Seconds a call at the start.
        first: f64,
        /// Seconds a call at the end.
        last: f64,
    },
    /// From time to time, calls take much longer.
    Spikes {
        /// How often.
        times: u32,
        /// The seconds from one to the next, if that is regular.
        period: Option<f64>,
        /// The seconds of a usual call.
        usual: f64,
    },
    /// Some rank is always behind, but not always the same.
    MovingSlowRank {
        /// The slow ranks, in the order in which they first were.
        ranks: Vec<u32>,
    },
    /// One rank works while all the others are in MPI.
    OneRankAlone {
        /// That rank.
        rank: u32,
        /// In how many stretches.
        times: u32,
        /// Their seconds in all.
        lasting: f64,
    },
}

/// Something that changes in the whole run, a stage or an event.
#[derive(Clone, Debug, PartialEq)]
pub struct Change<'a> {
    /// Where it shows.
    pub row: Row<'a>,
    /// What changes.
    pub kind: ChangeKind,
    /// The seconds by which the run would be shorter without it.
    pub seconds: f64,
    /// The share of it that is work outside MPI on some rank. Near zero, the row only waits.
    pub outside_mpi: f64,
}

/// A [`Change`] as our text told it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct PrintedChange {
    /// `None` for the whole run.
    pub stage: Option<String>,
    /// `None` for the whole run and for a stage.
    pub event: Option<String>,
    /// What changes.
    pub kind: ChangeKind,
    /// The seconds that it costs.
    pub seconds: f64,
    /// Whether the row only waits.
    pub is_in_mpi: bool,
}

impl PrintedChange {
    fn in_report<'a>(&self, report: &'a Report) -> Option<Change<'a>> {
        let row = report.row_named(self.stage.as_deref(), self.event.as_deref())?;
        let outside_mpi = f64::from(!self.is_in_mpi);
        Some(Change { row, kind: self.kind.clone(), seconds: self.seconds, outside_mpi })
    }
}

impl Report {
    /// Every change that costs 5% of the run or more, the costliest first. One cause shows in each
    /// row around it too.
    pub fn changes(&self) -> Vec<Change<'_>> {
        let Some(whole) = self.whole().history() else {
            return self.origin.changes.iter().filter_map(|told| told.in_report(self)).collect();
        };
        let mut changes = Vec::new();
        for series in self.history.series.iter().filter(|series| series.slices.len() == whole.len())
        {
            let Some(row) = series.row(self) else { continue };
            let course = Course { row, slices: &series.slices, whole, width: self.history.width };
            let uneven_calls = course.growth().or_else(|| course.spikes());
            changes.extend(uneven_calls.into_iter().chain(course.moving()).chain(course.alone()));
        }
        let least = LEAST_SHARE * self.time().unwrap_or(f64::INFINITY);
        changes.retain(|change| change.seconds >= least);
        changes.sort_by(|a, b| b.seconds.total_cmp(&a.seconds));
        changes
    }

    /// Of each kind of change, the one in the innermost row that explains most of it. A row that
    /// works comes before one that only waits.
    pub fn leading_changes(&self) -> Vec<Change<'_>> {
        let (all, mut leading) = (self.changes(), Vec::<Change>::new());
        for first in &all {
            let is_like = |other: &Change| discriminant(&other.kind) == discriminant(&first.kind);
            if leading.iter().any(is_like) {
                continue;
            }
            let extent = |change: &Change| {
                // The main stage may be all of the run, and an event all of its stage.
                let depth = u8::from(change.row.is_event()) + u8::from(change.row != self.whole());
                let time = change.row.time().unwrap_or(0.0) * (1.0 - 0.01 * f64::from(depth));
                (change.outside_mpi < 0.3, change.row.is_mpi_function(), time.to_bits())
            };
            let like =
                all.iter().filter(|other| is_like(other) && other.seconds >= 0.6 * first.seconds);
            leading.extend(like.min_by_key(|change| extent(change)).cloned());
        }
        leading
    }
}

impl Row<'_> {
    /// The seconds lost to a slow rank that moves, if the history shows one in it.
    pub(super) fn moving_lag(self) -> Option<f64> {
        // Finding a row's history is slow, and few rows are large enough to have one.
        self.time().filter(|&time| Some(time / LEAST_SHARE) >= self.report.time())?;
        let (slices, whole) = self.history().zip(self.report.whole().history())?;
        let course = Course { row: self, slices, whole, width: self.report.history.width };
        (slices.len() == whole.len()).then(|| Some(course.moving()?.seconds))?
    }
}

/// One row's slices, beside the whole run's.
struct Course<'a> {
    row: Row<'a>,
    slices: &'a [Slice],
    whole: &'a [Slice],
    width: f64,
}

/// Some of a row's calls on all ranks, and their seconds.
#[derive(Clone, Copy, Default)]
struct Calls {
    calls: f64,
    time: f64,
    compute: f64,
}

impl Calls {
    fn each(self) -> f64 {
        fraction(self.time, self.calls)
    }
}

fn median(mut figures: Vec<f64>) -> Option<f64> {
    figures.sort_by(f64::total_cmp);
    figures.get(figures.len().checked_sub(1)? / 2).copied()
}

/// The runs of neighbouring positions, under `len`, for which `holds` is true.
fn stretches(len: usize, holds: impl Fn(usize) -> bool) -> Vec<std::ops::Range<usize>> {
    let all = Vec::from_iter((0..len).filter(|&at| holds(at)));
    all.chunk_by(|a, b| a + 1 == *b).map(|run| run[0]..run[0] + run.len()).collect()
}

impl<'a> Course<'a> {
    fn is_whole_run(&self) -> bool {
        self.row == self.row.report.whole()
    }

    fn mean(&self, sum: f64) -> f64 {
        self.row.report.mean(sum)
    }

    /// The slices in which calls ended, each with the time of those before it in which none did.
    fn ended_calls(&self) -> Vec<(usize, Calls)> {
        let (mut ended, mut carried) = (Vec::new(), Calls::default());
        for (at, slice) in self.slices.iter().enumerate() {
            carried.calls += slice.calls.sum;
            carried.time += slice.call_time;
            carried.compute += slice.compute.sum;
            if carried.calls > 0.0 {
                ended.push((at, std::mem::take(&mut carried)));
            }
        }
        ended
    }

    fn growth(&self) -> Option<Change<'a>> {
        const PARTS: u32 = 6;
        let mut ended = self.ended_calls();
        let typical =
            |part: &[(usize, Calls)]| median(part.iter().map(|part| part.1.each()).collect());
        // Spikes that happen to fall late would raise the mean, but not the median.
        let third = ended.len() / 3;
        let at_first = typical(&ended[..third])?;
        typical(&ended[ended.len() - third..]).filter(|&at_last| at_last > 1.2 * at_first)?;
        if self.is_whole_run() {
            // The set-up comes before the steps, and the output after them.
            ended.drain(..ended.iter().take_while(|part| part.1.each() > 2.0 * at_first).count());
            ended.pop();
        }
        let all_calls: f64 = ended.iter().map(|part| part.1.calls).sum();
        let most_on_a_rank: f64 = self.slices.iter().map(|slice| slice.calls.max).sum();
        if ended.len() < PARTS as usize || most_on_a_rank < f64::from(PARTS) {
            return None;
        }
        // The calls between two shares of all of them.
        let between = |from: f64, to: f64| {
            let (mut part, mut before) = (Calls::default(), 0.0);
            for (_, slice) in &ended {
                let calls =
                    (before + slice.calls).min(to * all_calls) - before.max(from * all_calls);
                let share = calls.max(0.0) / slice.calls;
                part.calls += share * slice.calls;
                part.time += share * slice.time;
                part.compute += share * slice.compute;
                before += slice.calls;
            }
            part
        };
        let share = |part: u32| f64::from(part) / f64::from(PARTS);
        let parts = Vec::from_iter((0..PARTS).map(|part| between(share(part), share(part + 1))));
        let [early, .., later, late] = parts[..] else { return None };
        let rises =
            |by: f64| parts.windows(2).filter(|two| two[1].each() >= by * two[0].each()).count();
        // A run's phases differ in how often they call MPI, so there only a steady rise tells.
        let is_steady =
            rises(0.85) == parts.len() - 1 && (!self.is_whole_run() || rises(1.06) >= 3);
        if !is_steady || late.each() < 1.5 * early.each() || later.each() < 1.3 * early.each() {
            return None;
        }
        // The first calls may be warming up, and the last may be followed by the run's end.
        let first = between(0.0, 0.03).each().clamp(0.0, early.each().max(0.0));
        let last = between(0.97, 1.0).each().max(late.each()).min(1.25 * late.each());
        let growth = |part: fn(Calls) -> f64| (part(late) - part(early)).max(0.0);
        Some(Change {
            row: self.row,
            kind: ChangeKind::Growth { first, last },
            seconds: self.mean(between(0.0, 1.0).time - first * all_calls),
            outside_mpi: fraction(growth(|part| part.compute), growth(|part| part.time)).min(1.0),
        })
    }

    fn spikes(&self) -> Option<Change<'a>> {
        let ended = self.ended_calls();
        let usual = median(ended.iter().map(|part| part.1.each()).collect())?;
        let excess = |at: usize| self.mean(ended[at].1.time - usual * ended[at].1.calls);
        // For the whole run only a slice's edges tell when calls were made, so up to a slice may be chance.
        let (factor, least) = if self.is_whole_run() { (1.3, 1.05) } else { (1.8, 0.3) };
        let mut spikes = stretches(ended.len(), |at| ended[at].1.each() > factor * usual);
        spikes.retain(|spike| spike.clone().map(excess).sum::<f64>() > least * self.width);
        spikes.retain(|spike| !self.is_whole_run() || (spike.start > 0 && spike.end < ended.len()));
        let inside = || spikes.iter().cloned().flatten();
        if ended.len() < 8 || spikes.len() < 2 || 5 * inside().count() > 2 * ended.len() {
            return None;
        }
        let ends = Vec::from_iter(spikes.iter().map(|spike| ended[spike.end - 1].0 as f64));
        let gap = (ends[ends.len() - 1] - ends[0]) / (ends.len() - 1) as f64;
        let is_even = |two: &[f64]| (two[1] - two[0] - gap).abs() <= 1.0 + 0.15 * gap;
        let period = (ends.len() > 2 && ends.windows(2).all(is_even)).then_some(gap * self.width);
        let seconds: f64 = inside().map(excess).sum();
        // A few hiccups at odd times are the machine's.
        if period.is_none() && (self.is_whole_run() || seconds < 0.2 * self.row.report.time()?) {
            return None;
        }

        // A long call lies in the slices before the one in which it ended.
        let first_slice = |at: usize| at.checked_sub(1).map_or(0, |before| ended[before].0 + 1);
        let spanned = inside().flat_map(|at| &self.slices[first_slice(at)..=ended[at].0]);
        let in_mpi: f64 = spanned.map(|slice| slice.time.max - slice.compute.max).sum();
        Some(Change {
            row: self.row,
            kind: ChangeKind::Spikes { times: spikes.len() as u32, period, usual },
            seconds,
            outside_mpi: (1.0 - fraction(in_mpi, seconds)).clamp(0.0, 1.0),
        })
    }

    /// By how much the busiest rank exceeds the mean in a slice, as far as the others wait for that.
    fn lag(&self, at: usize) -> f64 {
        let lag = |slice: &Slice| slice.compute.max - self.mean(slice.compute.sum);
        lag(&self.slices[at]).min(lag(&self.whole[at])).max(0.0)
    }

    fn moving(&self) -> Option<Change<'a>> {
        let all = 0..self.slices.len();
        let seconds: f64 = all.clone().map(|at| self.lag(at)).sum();
        let RankTimes { compute: overall, own_compute: own, .. } = self.row.by_rank()?;
        // Around other events it may be several lasting faults. With even calls, ranks are only out of step.
        let variation = self.row.get(CallDeviation).zip(self.row.get(MeanCall));
        let is_even = variation.is_some_and(|(deviation, mean)| deviation < 0.1 * mean);
        if own.sum < 0.7 * overall.sum || is_even {
            return None;
        }
        let lasting_lag = overall.max() - self.mean(overall.sum);
        let mut by_rank: Vec<(u32, f64)> = Vec::new();
        for at in all {
            let rank = self.slices[at].busiest;
            match by_rank.iter_mut().find(|known| known.0 == rank) {
                Some(known) => known.1 += self.lag(at),
                None if self.lag(at) > 0.5 * seconds / self.slices.len() as f64 => {
                    by_rank.push((rank, self.lag(at)))
                }
                None => {}
            }
        }
        let is_shared = by_rank.len() > 1 && by_rank.iter().all(|rank| rank.1 < 0.75 * seconds);
        let is_large = seconds >= 2.0 * LEAST_SHARE * self.row.report.time()?;
        (is_shared && is_large && lasting_lag < 0.6 * seconds).then(|| Change {
            row: self.row,
            kind: ChangeKind::MovingSlowRank { ranks: by_rank.iter().map(|rank| rank.0).collect() },
            seconds,
            outside_mpi: 1.0,
        })
    }

    fn alone(&self) -> Option<Change<'a>> {
        let others = f64::from(self.row.report.present.len().checked_sub(1).filter(|&n| n > 0)?);
        let rank = self.row.by_rank()?.compute.greatest.first()?.rank;
        let is_alone = |at: usize| {
            let (Slice { compute, busiest, .. }, own) = (self.whole[at], self.slices[at]);
            // Ranks that go on ending calls of an event only have less to do in each.
            (!self.row.is_event() || own.calls.min <= 1.0)
                && (busiest, own.busiest) == (rank, rank)
                && own.compute.max > 0.8 * self.width
                && (compute.sum - compute.max) / others < 0.1 * self.width
        };
        let mut found = stretches(self.slices.len(), is_alone);
        found.retain(|stretch| stretch.len() > 1);
        // A stretch begins and ends inside the slices next to it.
        let is_in_reach = |at: &usize| {
            self.slices[*at].busiest == rank
                && found.iter().any(|stretch| (stretch.start..stretch.end + 2).contains(&(at + 1)))
        };
        let seconds: f64 = (0..self.slices.len()).filter(is_in_reach).map(|at| self.lag(at)).sum();
        let (times, lasting) = (found.len() as u32, seconds * (others + 1.0) / others);
        (times > 0).then_some(Change {
            row: self.row,
            kind: ChangeKind::OneRankAlone { rank, times, lasting },
            seconds,
            outside_mpi: 1.0,
        })
    }
}
