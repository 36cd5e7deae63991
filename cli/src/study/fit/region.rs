//! Least squares by relative error, with coefficients that can't be negative.
//!
//! A model has up to three terms, which are linear once its one shape parameter is fixed. So each
//! shape, with each subset of the terms, is a small linear problem: a slice. The best fit is the
//! best slice with no negative coefficient. The confidence region is every point of every slice
//! whose error passes an F test against the best, so intervals stay right where the model is far
//! from linear or a coefficient is held at zero.

use nalgebra::{Matrix3, Vector3};
use statrs::distribution::{ContinuousCDF, StudentsT};

use super::Estimate;
use crate::study::formulas::bisect;

/// Timings are printed to about four digits, so no fit is trusted to be closer than this.
const LEAST_SCATTER: f64 = 1e-5;

/// The values of a model's terms at some x. An unused term is zero.
pub type Terms = [f64; 3];

/// The least-squares solution at one shape, with some of the terms.
#[derive(Clone, Debug)]
pub struct Slice {
    /// The shape parameter.
    pub shape: f64,
    /// What multiplies each term.
    pub coefficients: Vector3<f64>,
    /// The sum of the squares of the relative errors.
    pub error: f64,
    inverse_gram: Matrix3<f64>,
}

fn allowed(coefficients: &Vector3<f64>) -> bool {
    coefficients.iter().all(|&coefficient| coefficient >= 0.0)
}

/// Every slice at `shape`, for points `(x, y)` with y above zero.
pub fn slices(points: &[(f64, f64)], shape: f64, terms: impl Fn(f64) -> Terms) -> Vec<Slice> {
    let rows: Vec<_> = points.iter().map(|&(x, y)| Vector3::from(terms(x)) / y).collect();
    let gram: Matrix3<f64> = rows.iter().map(|row| row * row.transpose()).sum();
    let moments: Vector3<f64> = rows.iter().sum();
    let solve = |subset: usize| {
        let used = |term: usize| subset >> term & 1 == 1;
        if (0..3).any(|term| used(term) && gram[(term, term)] == 0.0) {
            return None;
        }
        // Terms differ by many powers of ten, so each is scaled to length one. The unused ones get
        // a one on the diagonal, which keeps the matrix invertible, and a scale of zero.
        let scale = |term, _| if used(term) { gram[(term, term)].sqrt().recip() } else { 0.0 };
        let scale = Matrix3::from_diagonal(&Vector3::from_fn(scale));
        let mut scaled = scale * gram * scale;
        scaled.fill_diagonal(1.0);
        let inverse_gram = scale * scaled.cholesky()?.inverse() * scale;
        let coefficients = inverse_gram * moments;
        let error = rows.iter().map(|row| (row.dot(&coefficients) - 1.0).powi(2)).sum();
        Some(Slice { shape, coefficients, error, inverse_gram })
    };
    (1..8).filter_map(solve).collect()
}

/// The slice with the least error among those with no negative coefficient.
pub fn best(slices: &[Slice]) -> Option<&Slice> {
    let candidates = slices.iter().filter(|slice| allowed(&slice.coefficients));
    candidates.min_by(|a, b| a.error.total_cmp(&b.error))
}

/// The factor on a standard error that gives a 95% interval, with `freedom` above zero.
pub fn student_95(freedom: usize) -> f64 {
    StudentsT::new(0.0, 1.0, freedom as f64).map_or(f64::INFINITY, |t| t.inverse_cdf(0.975))
}

/// The models that the data can't tell from the best one, at 95% confidence.
#[derive(Clone, Debug)]
pub struct Region {
    /// The best fit.
    pub best: Slice,
    /// The half-width of the 95% interval of one more measurement, as a share of its value.
    scatter: f64,
    slices: Vec<Slice>,
}

impl Region {
    /// The region among `slices`, where `freedom` is the points less the parameters.
    pub fn new(mut slices: Vec<Slice>, freedom: usize) -> Option<Self> {
        let best = best(&slices)?.clone();
        let deviation = (best.error / freedom as f64).sqrt().max(LEAST_SCATTER);
        let scatter = student_95(freedom) * deviation;
        slices.retain(|slice| slice.error <= best.error + scatter.powi(2));
        Some(Self { best, scatter, slices })
    }

    /// The sum of the coefficients, each times its weight at the model's shape.
    pub fn estimate(&self, weights: impl Fn(f64) -> Terms) -> Estimate {
        let value = Vector3::from(weights(self.best.shape)).dot(&self.best.coefficients);
        let extremes = self.slices.iter().flat_map(|slice| {
            let weights = Vector3::from(weights(slice.shape));
            let room = self.best.error + self.scatter.powi(2) - slice.error;
            let direction = slice.inverse_gram * weights;
            let step = direction * (room / weights.dot(&direction)).sqrt();
            // An extreme with a negative coefficient lies on a smaller slice, which finds it.
            let candidates =
                [slice.coefficients - step, slice.coefficients, slice.coefficients + step];
            candidates.into_iter().filter(allowed).map(move |point| weights.dot(&point))
        });
        Estimate::spanning(value, extremes)
    }

    /// The same for one more measurement, which also scatters around the model.
    pub fn predict(&self, weights: impl Fn(f64) -> Terms) -> Estimate {
        let Estimate { value, low, high } = self.estimate(weights);
        let scatter = self.scatter * value;
        let low = (value - (value - low).hypot(scatter)).max(0.0);
        Estimate { value, low, high: value + (high - value).hypot(scatter) }
    }

    /// The coefficient of one term.
    pub fn coefficient(&self, term: usize) -> Estimate {
        self.estimate(|_| std::array::from_fn(|other| f64::from(other == term)))
    }

    /// The shape parameter.
    pub fn shape(&self) -> Estimate {
        let slices = self.slices.iter().filter(|slice| allowed(&slice.coefficients));
        Estimate::spanning(self.best.shape, slices.map(|slice| slice.shape))
    }

    /// The x from `least` to `most` at which the sum under `weights(x, shape)` may be zero, given
    /// that the sum grows with x and is zero at `value` in the best fit.
    pub fn root(
        &self,
        value: f64,
        (least, most): (f64, f64),
        weights: impl Fn(f64, f64) -> Terms,
    ) -> Estimate {
        let sum = |x| self.estimate(|shape| weights(x, shape));
        let low = bisect(least, value, |x| sum(x).high >= 0.0);
        let high = bisect(value, most.max(value), |x| sum(x).low > 0.0);
        Estimate { value, low, high }
    }
}
