//! Parts a change in an event's time among its causes.
//!
//! The slowest rank's time is a product: calls, times flops a call, times seconds a flop, times the
//! slowest rank over the mean. Each factor gets the share of the change that its logarithm has of
//! the whole's, so the parts add up exactly, in whichever order they are taken.

use flopsheet_report::Metric::{Count, Flops, Time, Waiting};
use flopsheet_report::{Metric, Row};
use serde::Serialize;

/// A factor of an event's time.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Factor {
    /// How often it was called.
    Calls,
    /// The flops of a call, on the mean rank.
    Flops,
    /// The seconds of a flop or, where flops weren't counted, of a call, on the mean rank.
    Speed,
    /// The slowest rank's time over the mean.
    Balance,
}

/// One factor's part in a change.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Cause {
    /// The factor.
    pub factor: Factor,
    /// After over before. Over 1, it costs time.
    pub ratio: f64,
    /// Its part of the change.
    pub seconds: f64,
    /// Whether it is a change of speed that mostly comes from waiting in MPI.
    #[serde(skip)]
    pub is_waiting: bool,
}

/// What one run, or the mean of some, measured for a row.
#[derive(Clone, Copy, Debug, Default)]
pub struct Measure {
    pub max: Option<f64>,
    pub mean: Option<f64>,
    /// Whether the source states a mean, and no maximum.
    pub has_only_mean: bool,
    pub count: Option<f64>,
    flops: Spread,
    time: Spread,
    /// On the mean rank.
    waiting: Option<f64>,
}

/// A figure's greatest over ranks, and its mean in three ways. Both sides must use the same one,
/// or its error would pass for a change.
#[derive(Clone, Copy, Debug, Default)]
struct Spread {
    max: Option<f64>,
    exact: Option<f64>,
    /// Good to about 5%.
    close: Option<f64>,
    /// Between the least and the greatest.
    middle: Option<f64>,
}

impl Spread {
    /// `estimate` is what the row's shares or its rate make of the mean, where they are fine enough.
    fn of(row: Row, metric: Metric, estimate: Option<f64>) -> Self {
        let (max, exact) = (row.get(metric.greatest()), row.get(metric.mean()));
        let middle = max.zip(row.least(metric)).map(|(max, min)| (max + min) / 2.0);
        let is_even = row.get(metric.ratio()).is_some_and(|ratio| ratio < 1.15);
        Self { max, exact, close: if is_even { middle } else { exact.or(estimate) }, middle }
    }

    fn means(&self, other: &Self) -> Option<(f64, f64)> {
        // Where a table prints the same for both, the estimates differ only by their errors.
        let is_same = (self.max, self.middle) == (other.max, other.middle);
        (self.exact.zip(other.exact))
            .or(self.middle.zip(other.middle).filter(|_| is_same))
            .or(self.close.zip(other.close))
            .or(self.middle.zip(other.middle))
    }
}

impl Measure {
    fn of_time(max: Option<f64>, mean: Option<f64>) -> Self {
        Self { max, mean, has_only_mean: max.is_none() && mean.is_some(), ..Self::default() }
    }

    pub fn of(row: Row) -> Self {
        let (max, mean) = (row.get(Time), row.get(Time.mean()));
        if !row.is_event() {
            // Every source has a stage's mean, and only those add up to the run.
            return Self::of_time(max.filter(|_| row == row.report.whole()), mean);
        }
        let estimate = row.mean_time().filter(|_| row.time().is_some());
        // A table's whole percentages say little of a small event.
        let time =
            Spread::of(row, Time, estimate.filter(|_| row.get(Time.of_stage()) >= Some(10.0)));
        let flops = row.total_flops().zip(row.report.ranks());
        let flops = Spread::of(row, Flops, flops.map(|(sum, ranks)| sum / f64::from(ranks)));
        let alone = (row.report.ranks() == Some(1)).then_some(0.0);
        let (count, waiting) = (row.get(Count), row.get(Waiting).or(alone));
        Self { mean: estimate, count, time, flops, waiting, ..Self::of_time(max, mean) }
    }

    /// The mean over repeats, in which a run that lacks the row counts as zero.
    pub fn mean_of(repeats: &[Option<Self>]) -> Self {
        let mean = |figure: &dyn Fn(&Self) -> Option<f64>| {
            let sum: Option<f64> = repeats.iter().flatten().map(figure).sum();
            sum.filter(|_| repeats.iter().any(Option::is_some))
                .map(|sum| sum / repeats.len() as f64)
        };
        let spread = |of: fn(&Self) -> Spread| Spread {
            exact: mean(&|measure| of(measure).exact),
            close: mean(&|measure| of(measure).close),
            middle: mean(&|measure| of(measure).middle),
            max: mean(&|measure| of(measure).max),
        };
        let (time, flops) = (spread(|measure| measure.time), spread(|measure| measure.flops));
        let (count, waiting) = (mean(&|measure| measure.count), mean(&|measure| measure.waiting));
        Self { count, time, flops, waiting, ..Self::default() }
    }
}

/// The causes of the change between two times, each given with its measures.
pub fn part(
    (from, before): (f64, &Measure),
    (to, after): (f64, &Measure),
    is_max: bool,
) -> Vec<Cause> {
    let ratio = |(before, after): (f64, f64)| {
        Some(after / before).filter(|ratio| ratio.is_normal() && *ratio > 0.0)
    };
    let (Some(whole), Some(calls)) =
        (ratio((from, to)), before.count.zip(after.count).and_then(ratio))
    else {
        return Vec::new();
    };
    let flops = before.flops.means(&after.flops).and_then(ratio).map(|flops| flops / calls);
    let longest = before.time.max.zip(after.time.max).and_then(ratio).filter(|_| is_max);
    let balance =
        longest.zip(before.time.means(&after.time).and_then(ratio)).map(|(max, mean)| max / mean);
    let speed = whole / calls / flops.unwrap_or(1.0) / balance.unwrap_or(1.0);
    let weight = if (whole - 1.0).abs() < 1e-9 { from } else { (to - from) / whole.ln() };
    let factors = [
        (Factor::Calls, Some(calls)),
        (Factor::Flops, flops),
        (Factor::Speed, Some(speed)),
        (Factor::Balance, balance),
    ];
    let growth_of_a_call = |(before, after): (f64, f64)| after / calls - before;
    let waiting = before.waiting.zip(after.waiting).map(growth_of_a_call);
    let all = before.time.means(&after.time).map(growth_of_a_call);
    let is_waiting = waiting.zip(all).is_some_and(|(waiting, all)| waiting / all > 0.75);
    let cause = |(factor, ratio): (Factor, Option<f64>)| {
        let is_waiting = is_waiting && factor == Factor::Speed;
        ratio.map(|ratio| Cause { factor, ratio, seconds: weight * ratio.ln(), is_waiting })
    };
    let mut causes: Vec<Cause> = factors.into_iter().filter_map(cause).collect();
    causes.sort_by(|a, b| b.seconds.abs().total_cmp(&a.seconds.abs()));
    causes
}
