//! Fits Gustafson's law to the scaled speedups of a weak-scaling series.

use serde::Serialize;

use super::region::student_95;
use super::{Estimate, Quality, Refusal};
use crate::study::formulas::laws::gustafson;

/// S = f + (1 − f) q, fitted by relative error, where q is the ranks over the smallest run's.
///
/// ```
/// use flopsheet_cli::study::fit::GustafsonFit;
/// let fit = GustafsonFit::new(&[(1.0, 1.0), (2.0, 1.75), (5.0, 4.0)]).unwrap();
/// assert!((fit.serial_fraction.value - 0.25).abs() < 1e-12);
/// ```
#[derive(Clone, Copy, Debug, Serialize)]
pub struct GustafsonFit {
    /// f, with its 95% interval.
    pub serial_fraction: Estimate,
    /// How well it fits.
    pub quality: Quality,
    #[serde(skip)]
    scatter: f64,
}

/// The best f, and the sum of the squares of what multiplies it.
fn solve(points: &[(f64, f64)]) -> (f64, f64) {
    let (mut moment, mut weight) = (0.0, 0.0);
    for &(ranks, speedup) in points {
        let term = (ranks - 1.0) / speedup;
        moment += term * (ranks - speedup) / speedup;
        weight += term * term;
    }
    ((moment / weight).clamp(0.0, 1.0), weight)
}

impl GustafsonFit {
    /// Fits points `(q, scaled speedup)`, of which the first is the smallest run's `(1, 1)`.
    pub fn new(points: &[(f64, f64)]) -> Result<Self, Refusal> {
        // The smallest run is the yardstick of the others, and the law passes through it anyway.
        let freedom = Refusal::unless_enough(points, 2)?;
        let points = &points[1..];
        let (value, weight) = solve(points);
        let miss =
            |&(ranks, speedup): &(f64, f64)| (gustafson(value, ranks) / speedup - 1.0).powi(2);
        let error: f64 = points.iter().map(miss).sum();
        let residual = Refusal::unless_close(points, error)?;
        let quality =
            Quality::of(points, residual, |others, ranks| gustafson(solve(others).0, ranks));
        let scatter = student_95(freedom) * (error / freedom as f64).sqrt();
        // The yardstick's own noise moves every speedup alike, so more points don't average it out.
        let reach = scatter * (1.0 / weight + (1.0 - value).powi(2)).sqrt();
        let (low, high) = ((value - reach).max(0.0), (value + reach).min(1.0));
        Ok(Self { serial_fraction: Estimate { value, low, high }, quality, scatter })
    }

    /// The scaled speedup at `ranks` times the smallest run's, with the interval of a new run.
    pub fn predict(&self, ranks: f64) -> Estimate {
        let Estimate { value, low, high } = self.serial_fraction;
        let ends = [low, high].map(|fraction| gustafson(fraction, ranks));
        let value = gustafson(value, ranks);
        let scattered = [value / (1.0 + self.scatter), value * (1.0 + self.scatter)];
        Estimate::spanning(value, ends.into_iter().chain(scattered))
    }
}
