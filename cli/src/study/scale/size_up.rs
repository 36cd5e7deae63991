//! Size-up: which p keeps the time constant as the size grows.

use serde::Serialize;

use super::{Kind, Point, Series};

/// How far from the nearest run its efficiency is trusted, as a factor on the ranks.
const NEAR: f64 = 1.5;

/// The ranks on which one size finishes in the time.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Reach {
    /// Between two runs of that size, or at one.
    Measured(f64),
    /// From that size's fitted law.
    Fitted(f64),
    /// At the efficiency of the nearest run.
    Nearby(f64),
    /// The fitted law never gets under this many seconds.
    Never(f64),
    /// No run comes near the time.
    Unknown,
}

/// The ranks that each size needs for one time.
#[derive(Clone, Debug, Serialize)]
pub struct SizeUp {
    /// The seconds held constant.
    pub time: f64,
    /// Each size, and what it needs.
    pub sizes: Vec<(f64, Reach)>,
}

impl SizeUp {
    /// `None` for one size, unless a `turnaround` was asked for.
    pub(super) fn new(
        points: &[Point],
        series: &[Series],
        turnaround: Option<f64>,
    ) -> Option<Self> {
        let time = turnaround.unwrap_or(points.first()?.time.value);
        let reach = |points: &[Point]| {
            let size = points[0].size;
            let series =
                series.iter().find(|series| series.kind == Kind::Strong && series.size == size);
            let found = (measured(points, time))
                .or_else(|| fitted(series?, time))
                .or_else(|| nearby(points, time));
            (size, found.unwrap_or(Reach::Unknown))
        };
        let sizes: Vec<_> = points.chunk_by(|a, b| a.size == b.size).map(reach).collect();
        (sizes.len() > 1 || turnaround.is_some()).then_some(Self { time, sizes })
    }
}

fn measured(points: &[Point], time: f64) -> Option<Reach> {
    let at = points.iter().position(|point| point.time.value <= time)?;
    let after = points[at].trial();
    if after.time == time || after.ranks == 1.0 {
        return Some(Reach::Measured(after.ranks));
    }
    // Between two runs, time is taken to be linear in 1 / p, as in Amdahl's law.
    let before = points[at.checked_sub(1)?].trial();
    let share = (before.time - time) / (before.time - after.time);
    Some(Reach::Measured(1.0 / ((1.0 - share) / before.ranks + share / after.ranks)))
}

fn fitted(series: &Series, time: f64) -> Option<Reach> {
    let law = series.time_fit()?.law();
    let least = law.fastest_ranks().map_or(law.serial, |ranks| law.time(ranks));
    Some(law.ranks_for(time).map_or(Reach::Never(least), Reach::Fitted))
}

fn nearby(points: &[Point], time: f64) -> Option<Reach> {
    let distance = |point: &Point| (point.time.value / time).ln().abs();
    let nearest = points.iter().min_by(|a, b| distance(a).total_cmp(&distance(b)))?;
    (distance(nearest) <= NEAR.ln())
        .then(|| Reach::Nearby((nearest.trial().cost() / time).max(1.0)))
}
