//! The strong and weak series among a study's points, each with its fits.

use rayon::prelude::*;
use serde::{Serialize, Serializer};

use super::lines::{self, Line};
use super::{Limits, Point, Questions};
use crate::study::fit::{Estimate, GustafsonFit, Refusal, TimeFit, TimeModel};
use crate::study::formulas::scaling::Trial;

/// What a series holds fixed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    /// The size.
    Strong,
    /// The size for each rank.
    Weak,
}

impl Kind {
    fn overhead_model(self) -> TimeModel {
        if self == Self::Strong { TimeModel::Overhead } else { TimeModel::WeakOverhead }
    }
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
    /// The p from which efficiency, on the study's scale, stays under the line.
    pub under_line_from: Option<f64>,
    /// The p of the least time measured.
    pub fastest_measured: f64,
    /// A + B / p, in a strong series.
    #[serde(serialize_with = "if_tried")]
    pub amdahl: Option<Result<TimeFit, Refusal>>,
    /// In a weak series.
    #[serde(serialize_with = "if_tried")]
    pub gustafson: Option<Result<GustafsonFit, Refusal>>,
    /// With C p^α.
    #[serde(serialize_with = "fit_or_refusal")]
    pub overhead: Result<TimeFit, Refusal>,
    /// The answers to `--predict`.
    pub predictions: Vec<Prediction>,
    /// What stops the scaling, where the runs have events.
    pub limits: Option<Limits>,
}

fn fit_or_refusal<S: Serializer>(
    fit: &Result<impl Serialize, Refusal>,
    to: S,
) -> Result<S::Ok, S::Error> {
    match fit {
        Ok(fit) => fit.serialize(to),
        Err(refusal) => to.collect_map([("refused", refusal)]),
    }
}

fn if_tried<S: Serializer>(
    fit: &Option<Result<impl Serialize, Refusal>>,
    to: S,
) -> Result<S::Ok, S::Error> {
    match fit {
        Some(fit) => fit_or_refusal(fit, to),
        None => to.serialize_none(),
    }
}

/// Every series of two rank counts or more. `points` are sorted by size, then p.
pub(super) fn find(points: &[Point], best_unit_cost: f64, questions: Questions) -> Vec<Series> {
    let lines = lines::find(points, questions.is_weak).into_par_iter();
    lines.map(|(kind, line)| Series::new(kind, points, line, best_unit_cost, questions)).collect()
}

/// The first of the steps at the end of `steps` that are all under a line.
pub fn under_from(steps: &[Step], is_under: impl Fn(&Step) -> bool) -> Option<&Step> {
    steps.iter().rev().take_while(|step| is_under(step)).last()
}

impl Series {
    fn new(
        kind: Kind,
        points: &[Point],
        (members, threads): Line,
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
            threads,
            under_line_from: under_from(&steps, |step| {
                points[step.point].efficiency < questions.line
            })
            .map(workers),
            fastest_measured: times
                .iter()
                .min_by(|a, b| a.1.total_cmp(&b.1))
                .map_or(base.ranks, |point| point.0),
            amdahl: strong.then(|| TimeFit::new(TimeModel::Amdahl, &times)),
            gustafson: (!strong).then(|| GustafsonFit::new(&speedups)),
            overhead: TimeFit::new(kind.overhead_model(), &times),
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
            .filter_map(|&ranks| series.predict(ranks, &times, best_unit_cost))
            .collect();
        series
    }

    /// The fit of the time to rely on: that with overhead wherever the runs show one.
    pub fn time_fit(&self) -> Option<&TimeFit> {
        self.overhead.iter().chain(self.amdahl.iter().flatten()).next()
    }

    /// The size of its problem on `ranks`.
    pub fn size_on(&self, ranks: f64) -> f64 {
        self.size * if self.kind == Kind::Weak { ranks } else { 1.0 }
    }

    /// `times` are the points that were fitted.
    fn predict(&self, ranks: f64, times: &[(f64, f64)], best_unit_cost: f64) -> Option<Prediction> {
        let (time, law) = match self.time_fit() {
            Some(fit) => (fit.predict(ranks), fit.model.formula()),
            None => {
                let (fewest, time) = times[0];
                let growth = ranks / fewest;
                let speedup = self.gustafson?.ok()?.predict(growth);
                (speedup.map(|speedup| time * growth / speedup), "Gustafson's law")
            }
        };
        // An overhead that the runs can't tell from zero may still matter further out.
        let time = match self.overhead {
            Ok(_) => time,
            Err(_) => self.kind.overhead_model().widen(time, times, ranks),
        };
        let size = self.size_on(ranks);
        let efficiency = Trial { ranks, size, time: time.value }.efficiency(best_unit_cost);
        Some(Prediction { ranks, size, time, efficiency, law })
    }
}
