//! Fits the laws to measurements, with intervals, and refuses where the data can't carry a fit.
//!
//! Every measured value must be finite and above zero.

mod gustafson;
mod ranges;
mod region;
mod time;

pub use gustafson::GustafsonFit;
pub use ranges::{SizeRange, fit_ranges};
pub use time::{TimeFit, TimeModel};

use std::fmt;

use serde::Serialize;
use statrs::statistics::Statistics;

/// Timings on a quiet machine repeat within about this share.
pub(crate) const USUAL_NOISE: f64 = 0.05;
/// A law whose typical miss is larger than this does not describe the data.
const MOST_RESIDUAL: f64 = 0.15;

/// A value with its 95% confidence interval.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
pub struct Estimate {
    /// The best guess.
    pub value: f64,
    /// The interval's lower end.
    pub low: f64,
    /// Its upper end.
    pub high: f64,
}

impl Estimate {
    fn spanning(value: f64, others: impl Iterator<Item = f64>) -> Self {
        let (low, high) = others.fold((value, value), |(low, high), x| (low.min(x), high.max(x)));
        Self { value, low, high }
    }

    /// The mean of positive `values`. Noise in timings is a share of them, so the interval is a
    /// factor on either side. One value has an interval of no width.
    pub(crate) fn mean(values: &[f64]) -> Self {
        let value = values.iter().sum::<f64>() / values.len() as f64;
        let factor = match values.len() {
            0 | 1 => 1.0,
            count => {
                let deviation = values.iter().map(|value| value.ln()).std_dev();
                (region::student_95(count - 1) * deviation / (count as f64).sqrt()).exp()
            }
        };
        Self { value, low: value / factor, high: value * factor }
    }

    /// Through a function that only rises or only falls.
    pub(crate) fn map(&self, f: impl Fn(f64) -> f64) -> Self {
        Self::spanning(f(self.value), [f(self.low), f(self.high)].into_iter())
    }

    /// Whether `x` is in the interval.
    pub fn contains(&self, x: f64) -> bool {
        (self.low..=self.high).contains(&x)
    }
}

/// How well a law describes the data. Each error is a share of the measured value.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Quality {
    /// The root mean square of the errors.
    pub residual: f64,
    /// The mean error on a point that the fit was not shown, leaving out each in turn.
    pub left_out_mean: f64,
    /// The worst such error.
    pub left_out_worst: f64,
}

impl Quality {
    /// Judges a law by `predict(others, x)`, which fits it anew.
    fn of(
        points: &[(f64, f64)],
        residual: f64,
        predict: impl Fn(&[(f64, f64)], f64) -> f64,
    ) -> Self {
        // With many points, an even sample of them tells as much and keeps the cost linear.
        let left_out = (0..points.len()).rev().step_by(points.len().div_ceil(32));
        let errors: Vec<f64> = left_out
            .map(|at| {
                let others = [&points[..at], &points[at + 1..]].concat();
                (predict(&others, points[at].0) / points[at].1 - 1.0).abs()
            })
            .collect();
        let left_out_mean = errors.iter().sum::<f64>() / errors.len() as f64;
        Self { residual, left_out_mean, left_out_worst: errors.into_iter().fold(0.0, f64::max) }
    }
}

/// Why a law was not fitted. It prints as a sentence.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Refusal {
    /// A law needs one rank count more than it has parameters, or it fits anything.
    TooFewPoints {
        /// The rank counts measured.
        found: usize,
        /// The least that would do.
        needed: usize,
    },
    /// The law misses the points by too much.
    PoorFit {
        /// The root mean square of its relative errors.
        residual: f64,
    },
    /// The overhead term can't be told from zero.
    NoOverhead,
    /// The exponent could be anything.
    OpenExponent,
    /// The time rises with more ranks, which Amdahl's law rules out.
    NoSpeedup,
}

impl Refusal {
    /// The root mean square of errors whose squares sum to `error`.
    fn unless_close(points: &[(f64, f64)], error: f64) -> Result<f64, Self> {
        let residual = (error / points.len() as f64).sqrt();
        if residual <= MOST_RESIDUAL { Ok(residual) } else { Err(Self::PoorFit { residual }) }
    }

    /// The degrees of freedom.
    fn unless_enough(points: &[(f64, f64)], parameters: usize) -> Result<usize, Self> {
        let (found, needed) = (points.len(), (parameters + 1).max(3));
        if found < needed {
            Err(Self::TooFewPoints { found, needed })
        } else {
            Ok(found - parameters)
        }
    }
}

impl fmt::Display for Refusal {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::TooFewPoints { found, needed } => {
                write!(f, "it needs {needed} different rank counts, and there are {found}")
            }
            Self::PoorFit { residual } => write!(
                f,
                "the runs don't follow it: it would miss them by {:.0}%, and the limit is {:.0}%",
                100.0 * residual,
                100.0 * MOST_RESIDUAL
            ),
            Self::NoOverhead => {
                f.write_str("these runs show no overhead that grows with the ranks")
            }
            Self::OpenExponent => f.write_str("these runs don't tell how fast the overhead grows"),
            Self::NoSpeedup => {
                f.write_str("the time stops falling as ranks are added, which it can't describe")
            }
        }
    }
}

impl std::error::Error for Refusal {}

impl Serialize for Refusal {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}
