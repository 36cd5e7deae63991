//! Welch's interval for a change, widened by Bonferroni's rule for the number of rows.
//!
//! Noise grows with the time, so a change is judged by the logarithms. On the seconds, the
//! slower side's noise would drown the faster's, and even a tenfold change could go untold.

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
    /// Of their logarithms. `None` if some run lacks the row.
    #[serde(skip)]
    logarithms: Option<Moments>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
struct Moments {
    mean: f64,
    deviation: Option<f64>,
    count: f64,
}

impl Moments {
    fn of(values: impl ExactSizeIterator<Item = f64> + Clone) -> Self {
        let count = values.len() as f64;
        let mean = values.clone().sum::<f64>() / count;
        let squares: f64 = values.map(|value| (value - mean).powi(2)).sum();
        Self { mean, deviation: (count > 1.0).then(|| (squares / (count - 1.0)).sqrt()), count }
    }

    fn with_noise_of_at_least(self, least: f64) -> Self {
        Self { deviation: self.deviation.map(|deviation| deviation.max(least)), ..self }
    }
}

impl Sample {
    pub(super) fn of(seconds: &[f64]) -> Option<Self> {
        let values = || seconds.iter().copied();
        let (min, max) = (values().reduce(f64::min)?, values().reduce(f64::max)?);
        let Moments { mean, deviation, .. } = Moments::of(values());
        let logarithms = (min > 0.0)
            .then(|| Moments::of(values().map(f64::ln)).with_noise_of_at_least(LEAST_NOISE));
        Some(Self { mean, deviation, min, max, repeats: seconds.len(), logarithms })
    }

    fn seconds(&self) -> Moments {
        Moments { mean: self.mean, deviation: self.deviation, count: self.repeats as f64 }
            .with_noise_of_at_least(LEAST_NOISE * self.mean)
    }
}

/// The interval of `after - before`, as one of `intervals`. `None` if neither side has repeats.
pub fn interval(before: &Sample, after: &Sample, intervals: usize) -> Option<[f64; 2]> {
    let of_seconds = || Some(welch(before.seconds(), after.seconds(), intervals)?.0);
    let Some((from, to)) = before.logarithms.zip(after.logarithms) else { return of_seconds() };
    let ([least, most], t) = welch(from, to, intervals)?;
    if least <= 0.0 && most >= 0.0 {
        // Nothing can be told, and the ratio's ends may be astronomical.
        return of_seconds().map(|[least, most]| [least.min(0.0), most.max(0.0)]);
    }
    // The seconds that the ratio multiplies are uncertain too.
    let doubt = (t * from.deviation.or(to.deviation)? / from.count.sqrt()).exp();
    let [least, most] = [least, most].map(|end| before.mean * end.exp_m1());
    Some([(least * doubt).min(least / doubt), (most * doubt).max(most / doubt)])
}

/// The interval of the difference of two means, and the t that it was made with.
fn welch(before: Moments, after: Moments, intervals: usize) -> Option<([f64; 2], f64)> {
    let (n, m) = (before.count, after.count);
    let (variance, freedom) = match (before.deviation, after.deviation) {
        (Some(a), Some(b)) => {
            let (a, b) = (a * a / n, b * b / m);
            (a + b, (a + b).powi(2) / (a * a / (n - 1.0) + b * b / (m - 1.0)))
        }
        // A single run is taken to be as noisy as the other side's.
        (Some(one), None) | (None, Some(one)) => (one * one * (1.0 / n + 1.0 / m), n + m - 2.0),
        (None, None) => return None,
    };
    let t = critical_value(freedom, RISK / 2.0 / intervals as f64)?;
    let (change, half) = (after.mean - before.mean, t * variance.sqrt());
    half.is_finite().then_some(([change - half, change + half], t))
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
        // A zero has no logarithm, so these are taken as they are.
        let before = Sample::of(&[0.0, 1.0, 2.0, 3.0, 4.0]).unwrap();
        let after = Sample::of(&[10.0, 11.0, 12.0, 13.0, 14.0]).unwrap();
        let [least, most] = interval(&before, &after, 1).unwrap();
        assert!((least - 7.366).abs() < 1e-3 && (most - 12.634).abs() < 1e-3);
    }

    #[test]
    fn intervals_hold_the_true_seconds_of_small_and_large_changes() {
        use rand::{SeedableRng, rngs::StdRng};
        use rand_distr::{Distribution, Normal};
        let mut noise = Normal::new(1.0, 0.05).unwrap().sample_iter(StdRng::seed_from_u64(3));
        for (factor, repeats) in [(0.1, 5), (1.0, 5), (1.2, 3), (10.0, 5), (0.1, 1)] {
            let mut sample = |seconds: f64, repeats| {
                let times = noise.by_ref().take(repeats).map(|noise: f64| seconds * noise);
                Sample::of(&times.collect::<Vec<_>>()).unwrap()
            };
            let misses = (0..1000).filter(|_| {
                let [least, most] = interval(&sample(1.0, repeats), &sample(factor, 5), 1).unwrap();
                !(least..most).contains(&(factor - 1.0))
            });
            assert!(misses.count() <= 50, "{factor}");
        }
    }

    #[test]
    fn three_noisy_repeats_show_a_tenfold_change_and_one_outlier_shows_none() {
        let of = |before: &[f64], after: &[f64]| {
            interval(&Sample::of(before).unwrap(), &Sample::of(after).unwrap(), 15).unwrap()
        };
        let [least, most] = of(&[9.0, 10.0, 11.0], &[0.9, 1.0, 1.1]);
        assert!(least < -9.0 && -9.0 < most && most < 0.0, "{least} {most}");
        let [least, most] = of(&[1.0, 1.1, 0.9, 1.0, 1.0], &[1.0, 1.1, 0.9, 1.0, 1e6]);
        assert!(least < 0.0 && most > 2e5, "{least} {most}");
    }
}
