//! The run in slices of time, for the whole, the stages and the large events.

use std::mem::take;

use serde::{Deserialize, Serialize};

use super::Metric::Count;
use super::{Report, Row, Stat};

/// How many slices a history has at most. They double in length as the run grows.
pub const MOST_SLICES: usize = 64;

/// The slices of some rows. `S` is [`RankSlice`] for one rank and [`Slice`] for many.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct History<S> {
    /// The seconds in a slice: a power of two. The last may be cut short by the run's end.
    pub width: f64,
    /// Sorted by stage and event, so the whole run's is first. All have equally many slices.
    /// It is empty where no history was kept.
    pub series: Vec<Series<S>>,
}

/// The history of the whole run, a stage, or an event.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Series<S> {
    /// `None` for the whole run.
    pub stage: Option<String>,
    /// `None` for the whole run and for a stage.
    pub event: Option<String>,
    /// From the start of the run on.
    pub slices: Vec<S>,
    /// While ranks are still missing from a report: the same in slices twice as long, four times as
    /// long, and so on. A rank that ran for longer has longer slices, and extremes can't be added.
    pub coarser: Vec<Vec<S>>,
}

/// What one rank did in a row, in one slice.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct RankSlice {
    /// The calls that ended in it. For the whole run, its calls of MPI other than polls.
    pub calls: f64,
    /// The whole length of those calls, in seconds. For the whole run, the same as `time`.
    pub call_time: f64,
    /// The seconds of the slice that were spent in the row.
    pub time: f64,
    /// The part of `time` outside MPI.
    pub compute: f64,
}

/// The same over ranks. A rank that never met the row, or had ended, counts as zero.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Slice {
    /// The calls that ended in it. For the whole run, its calls of MPI other than polls.
    pub calls: Stat,
    /// The whole length of those calls in seconds, summed over ranks.
    pub call_time: f64,
    /// The seconds of the slice that were spent in the row.
    pub time: Stat,
    /// The part of `time` outside MPI.
    pub compute: Stat,
    /// The rank with most `time`; the lowest of equals.
    pub slowest: u32,
    /// The rank with most `compute`, likewise.
    pub busiest: u32,
}

impl RankSlice {
    /// One slice for several in a row.
    pub fn joined(slices: &[Self]) -> Self {
        slices.iter().fold(Self::default(), |sum, slice| Self {
            calls: sum.calls + slice.calls,
            call_time: sum.call_time + slice.call_time,
            time: sum.time + slice.time,
            compute: sum.compute + slice.compute,
        })
    }
}

impl<S> Series<S> {
    pub(crate) fn key(&self) -> (Option<&str>, Option<&str>) {
        (self.stage.as_deref(), self.event.as_deref())
    }

    /// Its row in `report`, unless that has been left out.
    pub fn row<'a>(&self, report: &'a Report) -> Option<Row<'a>> {
        report.row_named(self.stage.as_deref(), self.event.as_deref())
    }
}

impl Report {
    pub(crate) fn row_named(&self, stage: Option<&str>, event: Option<&str>) -> Option<Row<'_>> {
        let Some(stage) = stage else { return Some(self.whole()) };
        let stage = self.stages().find(|row| row.name() == stage)?;
        event.map_or(Some(stage), |event| stage.event(event))
    }
}

impl<'a> Row<'a> {
    /// Its slices, if it is large enough to have a history.
    pub fn history(self) -> Option<&'a [Slice]> {
        let stage = (self != self.report.whole()).then(|| self.stage().name());
        let key = (stage, self.is_event().then(|| self.name()));
        Some(&self.report.history.series.iter().find(|series| series.key() == key)?.slices)
    }

    /// For each slice of its history, the mean seconds of a call over the ranks. There is a figure
    /// each time that the ranks have ended about one more call each.
    pub fn time_a_call(self) -> Vec<Option<f64>> {
        let slices = self.history().unwrap_or_default();
        let seen: f64 = slices.iter().map(|slice| slice.calls.sum).sum();
        let [most, all] = [Count.greatest(), Count.sum()]
            .map(|calls| self.get(calls).filter(|_| self.is_event()));
        // A rank whose calls take next to no time keeps no history of them.
        let share_seen = all.map_or(1.0, |all| (seen / all).min(1.0));
        let round =
            most.map_or(0.0, |most| (seen / most).floor().min(self.report.present.len().into()));
        let (mut calls, mut time) = (0.0, 0.0);
        let mean = |slice: &Slice| {
            (calls, time) = (calls + slice.calls.sum, time + slice.call_time);
            (calls > 0.0 && calls >= round).then(|| share_seen * take(&mut time) / take(&mut calls))
        };
        slices.iter().map(mean).collect()
    }
}
