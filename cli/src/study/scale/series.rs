//! The strong and weak series among a study's points, each with its fits.

use std::collections::HashSet;

use rayon::prelude::*;
use serde::Serialize;

use super::{Limits, Point, Questions};
use crate::study::fit::{Estimate, GustafsonFit, Refusal, TimeFit, TimeModel};
use crate::study::formulas::scaling::Trial;

/// Grids come in whole numbers, so a weak series' size for each rank may drift by this factor.
const WEAK_DRIFT: f64 = 1.1;

/// What a series holds fixed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    /// The size.
    Strong,
    /// The size for each rank.
    Weak,
}

/// A point, held against the smallest of its series.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Step {
    /// Its position in [`Study::points`](super::Study::points).
    pub point: usize,
    /// S, or the scaled speedup in a weak series.
    pub speedup: f64,
    /// S p0 / p: the strong or the weak efficiency.
    pub efficiency: f64,
    /// The Karp-Flatt serial fraction, in a strong series.
    pub karp_flatt: Option<f64>,
    /// Whether S is above p / p0, in a strong series.
    pub superlinear: bool,
}

/// A run that was not made.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Prediction {
    /// Its ranks.
    pub ranks: f64,
    /// Its size.
    pub size: f64,
    /// Its seconds, with their 95% interval.
    pub time: Estimate,
    /// Its efficiency, on the study's scale.
    pub efficiency: f64,
    /// The law that says so.
    pub law: &'static str,
}

/// Points of one size, or of one size for each rank, by rising ranks.
#[derive(Clone, Debug, Serialize)]
pub struct Series {
    /// Which of the two.
    pub kind: Kind,
    /// The size, or that for each rank.
    pub size: f64,
    /// The threads on a rank, where other series have the same p with other threads.
    pub threads: Option<u32>,
    /// Its points.
    pub steps: Vec<Step>,
    /// The least p at which efficiency, on the study's scale, is under the line.
    pub under_line_from: Option<f64>,
    /// The p of the least time measured.
    pub fastest_measured: f64,
    /// A + B / p, in a strong series.
    #[serde(serialize_with = "fit_or_refusal")]
    pub amdahl: Option<Result<TimeFit, Refusal>>,
    /// In a weak series.
    #[serde(serialize_with = "fit_or_refusal")]
    pub gustafson: Option<Result<GustafsonFit, Refusal>>,
    /// With C p^α.
    #[serde(serialize_with = "fit_or_refusal")]
    pub overhead: Option<Result<TimeFit, Refusal>>,
    /// The answers to `--predict`.
    pub predictions: Vec<Prediction>,
    /// What stops the scaling, where the runs have events.
    pub limits: Option<Limits>,
}

fn fit_or_refusal<T: Serialize, S: serde::Serializer>(
    fit: &Option<Result<T, Refusal>>,
    to: S,
) -> Result<S::Ok, S::Error> {
    match fit {
        Some(Err(refusal)) => to.collect_map([("refused", refusal)]),
        Some(Ok(fit)) => fit.serialize(to),
        None => to.serialize_none(),
    }
}

/// Every series of two rank counts or more. `points` are sorted by size, then p.
pub(super) fn find(points: &[Point], best_unit_cost: f64, questions: Questions) -> Vec<Series> {
    let mut order: Vec<usize> = (0..points.len()).collect();
    let same_size = |&a: &usize, &b: &usize| points[a].size == points[b].size;
    let strong: Vec<_> =
        order.chunk_by(same_size).flat_map(|members| lines(points, members)).collect();

    let load = |at: usize| points[at].size / points[at].workers();
    order.sort_by(|&a, &b| load(a).total_cmp(&load(b)));
    let in_strong: HashSet<_> = strong.iter().flat_map(|line| line.0.iter().copied()).collect();
    let (mut weak, mut rest) = (Vec::new(), &order[..]);
    while let Some(&first) = rest.first() {
        let members;
        (members, rest) =
            rest.split_at(rest.partition_point(|&at| load(at) <= WEAK_DRIFT * load(first)));
        // A grid of strong series is full of short diagonals, which nobody meant as series.
        let is_meant = |(line, _): &(Vec<usize>, _)| {
            let grows = line.windows(2).all(|pair| points[pair[0]].size < points[pair[1]].size);
            grows && (line.len() >= 3 || line.iter().any(|at| !in_strong.contains(at)))
        };
        // Where its own points agree exactly, a point of a strong series that comes near is a chance.
        let own: Vec<_> =
            members.iter().filter(|at| !in_strong.contains(at)).map(|&at| load(at)).collect();
        let exact =
            own.first().filter(|&first| own.len() > 1 && own.iter().all(|load| load == first));
        let members: Vec<_> = members
            .iter()
            .copied()
            .filter(|&at| exact.is_none_or(|&exact| load(at) == exact))
            .collect();
        weak.extend(lines(points, &members).into_iter().filter(is_meant));
    }
    let strong = strong.into_par_iter().map(|line| (Kind::Strong, line));
    let all = strong.chain(weak.into_par_iter().map(|line| (Kind::Weak, line)));
    all.map(|(kind, (members, threads))| Series {
        threads,
        ..Series::new(kind, points, &members, best_unit_cost, questions)
    })
    .collect()
}

/// `members` in order of p: as one line or, where two have the same p, one for each thread count.
fn lines(points: &[Point], members: &[usize]) -> Vec<(Vec<usize>, Option<u32>)> {
    let mut members = members.to_vec();
    members.sort_by(|&a, &b| points[a].workers().total_cmp(&points[b].workers()));
    let rises = |line: &[usize]| {
        line.len() > 1 && line.is_sorted_by(|&a, &b| points[a].workers() < points[b].workers())
    };
    if rises(&members) {
        return vec![(members, None)];
    }
    members.sort_by_key(|&at| points[at].threads);
    let by_threads = members.chunk_by(|&a, &b| points[a].threads == points[b].threads);
    by_threads
        .filter(|line| rises(line))
        .map(|line| (line.to_vec(), Some(points[line[0]].threads)))
        .collect()
}

impl Series {
    fn new(
        kind: Kind,
        points: &[Point],
        members: &[usize],
        best_unit_cost: f64,
        questions: Questions,
    ) -> Self {
        let (strong, base) = (kind == Kind::Strong, points[members[0]].trial());
        let step = |&point: &usize| {
            let trial = points[point].trial();
            let efficiency = trial.efficiency(base.unit_cost());
            let karp_flatt = trial.karp_flatt(&base).filter(|_| strong);
            let superlinear = strong && efficiency > 1.0 + 1e-9;
            Step { point, speedup: trial.speedup(&base), efficiency, karp_flatt, superlinear }
        };
        let steps: Vec<_> = members.iter().map(step).collect();
        let workers = |step: &Step| points[step.point].workers();
        // A weak series' times are scaled to exactly its first size for each rank.
        let time = |step: &Step| base.time / if strong { step.speedup } else { step.efficiency };
        let times: Vec<_> = steps.iter().map(|step| (workers(step), time(step))).collect();
        let speedups: Vec<_> =
            steps.iter().map(|step| (workers(step) / base.ranks, step.speedup)).collect();
        let mut series = Self {
            kind,
            size: if strong { base.size } else { base.size / base.ranks },
            threads: None,
            under_line_from: steps
                .iter()
                .find(|step| points[step.point].efficiency < questions.line)
                .map(workers),
            fastest_measured: times
                .iter()
                .min_by(|a, b| a.1.total_cmp(&b.1))
                .map_or(base.ranks, |point| point.0),
            amdahl: strong.then(|| TimeFit::new(TimeModel::Amdahl, &times)),
            gustafson: (!strong).then(|| GustafsonFit::new(&speedups)),
            overhead: Some(TimeFit::new(
                if strong { TimeModel::Overhead } else { TimeModel::WeakOverhead },
                &times,
            )),
            predictions: Vec::new(),
            limits: Limits::between(
                &points[members[0]],
                &points[members[members.len() - 1]],
                questions.scope,
            ),
            steps,
        };
        series.predictions = questions
            .predict
            .iter()
            .filter_map(|&ranks| series.predict(ranks, &base, best_unit_cost))
            .collect();
        series
    }

    /// The fit of the time to rely on: that with overhead wherever the runs show one.
    pub fn time_fit(&self) -> Option<&TimeFit> {
        [&self.overhead, &self.amdahl].into_iter().flatten().find_map(|fit| fit.as_ref().ok())
    }

    /// The size of its problem on `ranks`.
    pub fn size_on(&self, ranks: f64) -> f64 {
        self.size * if self.kind == Kind::Weak { ranks } else { 1.0 }
    }

    fn predict(&self, ranks: f64, base: &Trial, best_unit_cost: f64) -> Option<Prediction> {
        let (time, law) = match self.time_fit() {
            Some(fit) => (fit.predict(ranks), fit.model.formula()),
            None => {
                let growth = ranks / base.ranks;
                let speedup = self.gustafson?.ok()?.predict(growth);
                (speedup.map(|speedup| base.time * growth / speedup), "Gustafson's law")
            }
        };
        let size = self.size_on(ranks);
        let efficiency = Trial { ranks, size, time: time.value }.efficiency(best_unit_cost);
        Some(Prediction { ranks, size, time, efficiency, law })
    }
}
