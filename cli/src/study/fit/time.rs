//! Fits T = A + B / p + C p^α, or two of its terms, to times at several rank counts.

use serde::Serialize;

use super::region::{self, Region, Slice, Terms};
use super::{Estimate, Quality, Refusal, USUAL_NOISE};
use crate::study::formulas::laws::TimeLaw;

/// α is sought in steps of this size, up to [`STEPS`] of them. The least step is nearly log p.
const STEP: f64 = 0.025;
const STEPS: u32 = 120;
/// Past this many ranks, an interval counts as open.
const MOST_RANKS: f64 = 1e9;

/// Which terms a fit may use.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum TimeModel {
    /// A + B / p, for a fixed problem.
    Amdahl,
    /// A + B / p + C p^α, for a fixed problem.
    Overhead,
    /// A + C p^α, for a problem that grows with the ranks, so that B / p is part of A.
    WeakOverhead,
}

impl TimeModel {
    /// The law, as it is printed.
    pub fn formula(self) -> &'static str {
        match self {
            Self::Amdahl => "T = A + B/p",
            Self::Overhead => "T = A + B/p + C p^α",
            Self::WeakOverhead => "T = A + C p^α",
        }
    }

    fn parameters(self) -> usize {
        match self {
            Self::Amdahl => 2,
            Self::WeakOverhead => 3,
            Self::Overhead => 4,
        }
    }

    fn terms(self, ranks: f64, exponent: f64) -> Terms {
        let mut terms = TimeLaw::terms(ranks, exponent);
        match self {
            Self::Amdahl => terms[2] = 0.0,
            Self::WeakOverhead => terms[1] = 0.0,
            Self::Overhead => {}
        }
        terms
    }

    /// Slices over all exponents, and ever closer together around the best.
    fn slices(self, points: &[(f64, f64)]) -> Vec<Slice> {
        let at = |exponent| region::slices(points, exponent, |ranks| self.terms(ranks, exponent));
        if self == Self::Amdahl {
            return at(0.0);
        }
        let mut slices: Vec<_> = (1..=STEPS).flat_map(|step| at(f64::from(step) * STEP)).collect();
        for step in [STEP / 8.0, STEP / 64.0, STEP / 512.0] {
            let centre = region::best(&slices).map_or(STEP, |best| best.shape);
            let near = (-8..=8).map(|offset| centre + f64::from(offset) * step);
            let range = STEP..=f64::from(STEPS) * STEP;
            slices.extend(near.filter(|exponent| range.contains(exponent)).flat_map(at));
        }
        slices
    }

    /// `time` on `ranks`, with its interval widened by any overhead that grows as p and that
    /// `points` can't rule out. With too few points to fit this model, it is wide enough already.
    pub(crate) fn widen(self, time: Estimate, points: &[(f64, f64)], ranks: f64) -> Estimate {
        let Ok(freedom) = Refusal::unless_enough(points, self.parameters()) else { return time };
        let linear = region::slices(points, 1.0, |ranks| self.terms(ranks, 1.0));
        let most = Region::new(linear, freedom + 1)
            .map(|region| region.predict(|exponent| self.terms(ranks, exponent)).high);
        Estimate { high: most.map_or(time.high, |most| most.max(time.high)), ..time }
    }
}

fn law(slice: &Slice) -> TimeLaw {
    let [serial, parallel, overhead] = slice.coefficients.into();
    TimeLaw { serial, parallel, overhead, exponent: slice.shape }
}

/// A law fitted by relative error, with 95% intervals.
///
/// ```
/// use flopsheet_cli::study::fit::{TimeFit, TimeModel};
/// let times = [(1.0, 101.0), (2.0, 51.0), (4.0, 26.0), (10.0, 11.0)];
/// let fit = TimeFit::new(TimeModel::Amdahl, &times).unwrap();
/// assert!((fit.predict(100.0).value - 2.0).abs() < 1e-9);
/// ```
#[derive(Clone, Debug, Serialize)]
pub struct TimeFit {
    /// The terms that it could use.
    pub model: TimeModel,
    /// A, in seconds.
    pub serial: Estimate,
    /// B, in rank-seconds.
    pub parallel: Option<Estimate>,
    /// C, in seconds.
    pub overhead: Option<Estimate>,
    /// α.
    pub exponent: Option<Estimate>,
    /// Amdahl's f = A / (A + B), the serial share of the time on one rank.
    pub serial_fraction: Option<Estimate>,
    /// The ranks with the least time. Its upper end is infinite where the data set none.
    pub fastest_ranks: Option<Estimate>,
    /// How well it fits.
    pub quality: Quality,
    #[serde(skip)]
    region: Region,
}

impl TimeFit {
    /// Fits `model` to points `(ranks, seconds)`, one for each rank count, in rising order.
    pub fn new(model: TimeModel, points: &[(f64, f64)]) -> Result<Self, Refusal> {
        let freedom = Refusal::unless_enough(points, model.parameters())?;
        let region = Region::new(model.slices(points), freedom);
        let region = region.ok_or(Refusal::PoorFit { residual: f64::INFINITY })?;
        let residual = Refusal::unless_close(points, region.best.error)?;
        let [serial, parallel, overhead] = [0, 1, 2].map(|term| region.coefficient(term));
        let grows = model != TimeModel::Amdahl;
        if grows && overhead.low <= 0.0 {
            return Err(Refusal::NoOverhead);
        }
        let exponent = grows.then(|| region.shape());
        if exponent.is_some_and(|exponent| {
            exponent.low <= STEP && exponent.high >= f64::from(STEPS) * STEP
        }) {
            return Err(Refusal::OpenExponent);
        }
        let least = points.iter().map(|point| point.1).fold(f64::INFINITY, f64::min);
        let turns_up = points.last().is_some_and(|last| last.1 > least * (1.0 + USUAL_NOISE));
        if !grows && (parallel.value <= 0.0 || turns_up) {
            return Err(Refusal::NoSpeedup);
        }
        let quality = Quality::of(points, residual, |others, ranks| {
            region::best(&model.slices(others)).map_or(f64::NAN, |best| law(best).time(ranks))
        });
        let fraction = serial.value / (serial.value + parallel.value);
        let fastest = law(&region.best).fastest_ranks().filter(|_| model == TimeModel::Overhead);
        Ok(Self {
            model,
            serial,
            parallel: (model != TimeModel::WeakOverhead).then_some(parallel),
            overhead: grows.then_some(overhead),
            exponent,
            serial_fraction: (!grows)
                .then(|| region.root(fraction, (0.0, 1.0), |f, _| [f - 1.0, f, 0.0])),
            fastest_ranks: fastest.map(|ranks| {
                let slope = |p: f64, alpha: f64| [0.0, -1.0 / p, alpha * p.powf(alpha)];
                let found = region.root(ranks, (1.0, MOST_RANKS), slope);
                Estimate {
                    high: if found.high < MOST_RANKS { found.high } else { f64::INFINITY },
                    ..found
                }
            }),
            quality,
            region,
        })
    }

    /// The best law.
    pub fn law(&self) -> TimeLaw {
        law(&self.region.best)
    }

    /// Seconds on `ranks`. The interval is that of a new run: the doubt about the law, and the
    /// scatter of the runs around it.
    pub fn predict(&self, ranks: f64) -> Estimate {
        self.region.predict(|exponent| self.model.terms(ranks, exponent))
    }
}
