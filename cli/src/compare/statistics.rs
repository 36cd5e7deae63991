//! Welch's interval for a difference of means, widened by Bonferroni's rule for the number of rows.

use serde::Serialize;
use statrs::distribution::{ContinuousCDF, StudentsT};

/// The least chance that all of a comparison's intervals hold the true changes.
pub const CONFIDENCE: f64 = 0.95;
/// The chance of a miss that the intervals are made for. It is under `1 - CONFIDENCE` because
/// Welch's rule is only approximate, and timings have longer tails than it assumes.
const RISK: f64 = 0.03;
/// A table prints four or five digits, so repeats that agree in all of them still differ by this.
const LEAST_NOISE: f64 = 3e-4;

/// A row's seconds over the repeats of one side.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Sample {
    /// Their mean.
    pub mean: f64,
    /// Their standard deviation. `None` for a single run.
    pub deviation: Option<f64>,
    /// The least.
    pub min: f64,
    /// The greatest.
    pub max: f64,
    /// How many there are.
    pub repeats: usize,
}

impl Sample {
    pub(super) fn of(seconds: &[f64]) -> Option<Self> {
        let (repeats, values) = (seconds.len(), || seconds.iter().copied());
        let mean = values().sum::<f64>() / repeats as f64;
        let squares: f64 = values().map(|value| (value - mean).powi(2)).sum();
        let deviation = (repeats > 1).then(|| (squares / (repeats - 1) as f64).sqrt());
        Some(Self {
            mean,
            deviation,
            min: values().reduce(f64::min)?,
            max: values().reduce(f64::max)?,
            repeats,
        })
    }

    /// The variance of one repeat.
    fn variance(&self) -> Option<f64> {
        Some(self.deviation?.max(LEAST_NOISE * self.mean).powi(2))
    }
}

/// The interval of `after - before`, as one of `intervals`. `None` if neither side has repeats.
pub fn interval(before: &Sample, after: &Sample, intervals: usize) -> Option<[f64; 2]> {
    let (n, m) = (before.repeats as f64, after.repeats as f64);
    let (variance, freedom) = match (before.variance(), after.variance()) {
        (Some(a), Some(b)) => {
            let (a, b) = (a / n, b / m);
            (a + b, (a + b).powi(2) / (a * a / (n - 1.0) + b * b / (m - 1.0)))
        }
        // A single run is taken to be as noisy as the other side's.
        (Some(one), None) | (None, Some(one)) => (one * (1.0 / n + 1.0 / m), n + m - 2.0),
        (None, None) => return None,
    };
    let tail = RISK / 2.0 / intervals as f64;
    let half = critical_value(freedom, tail)? * variance.sqrt();
    let change = after.mean - before.mean;
    half.is_finite().then_some([change - half, change + half])
}

/// The t that is passed with a chance of `tail`. The library's inverse loses its digits that far out.
fn critical_value(freedom: f64, tail: f64) -> Option<f64> {
    let students = StudentsT::new(0.0, 1.0, freedom).ok()?;
    let (mut low, mut high) = (1.0_f64, 1e12_f64);
    while high / low > 1.0 + 1e-5 {
        let middle = (low * high).sqrt();
        if students.sf(middle) > tail { low = middle } else { high = middle }
    }
    Some(high)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn critical_values_are_those_of_the_tables() {
        for (freedom, tail, expected) in
            [(8.0, 0.025, 2.306), (4.0, 0.0005, 8.610), (1.0, 0.0005, 636.62)]
        {
            let found = critical_value(freedom, tail).unwrap();
            assert!((found / expected - 1.0).abs() < 2e-4, "{found} for {expected}");
        }
    }

    #[test]
    fn one_interval_is_welchs() {
        // Both variances are 2.5, so the error is 1 with 8 degrees of freedom, and t is 2.634.
        let before = Sample::of(&[1.0, 2.0, 3.0, 4.0, 5.0]).unwrap();
        let after = Sample::of(&[11.0, 12.0, 13.0, 14.0, 15.0]).unwrap();
        let [least, most] = interval(&before, &after, 1).unwrap();
        assert!((least - 7.366).abs() < 1e-3 && (most - 12.634).abs() < 1e-3);
    }
}
