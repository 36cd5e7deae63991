//! Laws that predict speedup and time from the number of ranks.

use serde::Serialize;

/// Amdahl's speedup of a fixed problem, 1 / (f + (1 − f) / p), where f is the serial fraction of
/// the time on one rank. It tends to 1 / f, which infinite `ranks` gives.
///
/// ```
/// use flopsheet_cli::study::formulas::laws::amdahl;
/// assert_eq!(amdahl(0.25, 3.0), 2.0);
/// assert_eq!(amdahl(0.25, f64::INFINITY), 4.0);
/// ```
pub fn amdahl(serial_fraction: f64, ranks: f64) -> f64 {
    1.0 / (serial_fraction + (1.0 - serial_fraction) / ranks)
}

/// The ranks at which Amdahl's efficiency S / p has fallen to `efficiency`.
pub fn amdahl_ranks_at(serial_fraction: f64, efficiency: f64) -> f64 {
    1.0 + (1.0 / efficiency - 1.0) / serial_fraction
}

/// Gustafson and Barsis's scaled speedup, f + (1 − f) p, where f is the serial fraction of the
/// time on p ranks.
///
/// ```
/// assert_eq!(flopsheet_cli::study::formulas::laws::gustafson(0.25, 5.0), 4.0);
/// ```
pub fn gustafson(serial_fraction: f64, ranks: f64) -> f64 {
    serial_fraction + (1.0 - serial_fraction) * ranks
}

/// T = A + B / p + C p^α.
///
/// ```
/// use flopsheet_cli::study::formulas::laws::TimeLaw;
/// let law = TimeLaw { serial: 1.0, parallel: 100.0, overhead: 1.0, exponent: 1.0 };
/// assert_eq!(law.fastest_ranks(), Some(10.0));
/// assert_eq!(law.time(10.0), 21.0);
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct TimeLaw {
    /// A: seconds that more ranks don't shorten.
    pub serial: f64,
    /// B: rank-seconds that the ranks share.
    pub parallel: f64,
    /// C: seconds of overhead on one rank.
    pub overhead: f64,
    /// α: how fast the overhead grows.
    pub exponent: f64,
}

impl TimeLaw {
    /// What multiplies A, B and C.
    pub(crate) fn terms(ranks: f64, exponent: f64) -> [f64; 3] {
        [1.0, 1.0 / ranks, ranks.powf(exponent)]
    }

    /// Seconds on `ranks`.
    pub fn time(&self, ranks: f64) -> f64 {
        let [one, share, growth] = Self::terms(ranks, self.exponent);
        self.serial * one + self.parallel * share + self.overhead * growth
    }

    /// The fewest ranks, from one up, that finish in `time`. `None` if no number does.
    pub fn ranks_for(&self, time: f64) -> Option<f64> {
        let Some(fastest) = self.fastest_ranks() else {
            let shared = time - self.serial - self.overhead;
            return (shared > 0.0).then(|| (self.parallel / shared).max(1.0));
        };
        let in_time = |ranks| self.time(ranks) <= time;
        in_time(fastest).then(|| super::bisect(1.0, fastest, in_time))
    }

    /// The ranks with the least time, (B / (α C))^(1 / (α + 1)) and at least one. `None` where no
    /// overhead grows, so that more ranks are never slower.
    pub fn fastest_ranks(&self) -> Option<f64> {
        let growth = self.exponent * self.overhead;
        (growth > 0.0).then(|| (self.parallel / growth).powf(1.0 / (self.exponent + 1.0)).max(1.0))
    }
}

/// What refining a time-dependent problem takes, if it is to finish in the same time.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Refinement {
    /// The factor on the ranks, r^(d+1): the time step shrinks with the mesh.
    pub ranks: f64,
    /// The factor on each rank's data, 1 / r.
    pub data_per_rank: f64,
}

/// Refines a transient problem by `factor` in each of its `dimensions`.
///
/// ```
/// assert_eq!(flopsheet_cli::study::formulas::laws::refine(2, 3.0).ranks, 27.0);
/// ```
pub fn refine(dimensions: u8, factor: f64) -> Refinement {
    Refinement { ranks: factor.powi(i32::from(dimensions) + 1), data_per_rank: 1.0 / factor }
}
