//! Metrics of measured runs, after Moreland and Oldfield, "Formal Metrics for Large-Scale Parallel
//! Performance" (2015). None of them needs a serial run.

/// A run of a scaling study.
///
/// ```
/// use flopsheet_cli::study::formulas::scaling::Trial;
/// let small = Trial { ranks: 4.0, size: 1e6, time: 10.0 };
/// let large = Trial { ranks: 16.0, size: 1e6, time: 5.0 };
/// assert_eq!(large.speedup(&small), 2.0);
/// assert_eq!(large.efficiency(small.unit_cost()), 0.5);
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Trial {
    /// p: ranks, or ranks × threads.
    pub ranks: f64,
    /// n: the problem's size, as a measure of work.
    pub size: f64,
    /// T, in seconds.
    pub time: f64,
}

impl Trial {
    /// R = n / T, in units of size a second.
    pub fn rate(&self) -> f64 {
        self.size / self.time
    }

    /// C = p T, in rank-seconds.
    pub fn cost(&self) -> f64 {
        self.ranks * self.time
    }

    /// Cu = p T / n, in rank-seconds for a unit of size.
    pub fn unit_cost(&self) -> f64 {
        self.cost() / self.size
    }

    /// E = Cu* / Cu. With the least unit cost of a study as Cu*, it joins strong and weak scaling.
    /// With that of a series' smallest run, it is that series' strong or weak efficiency.
    pub fn efficiency(&self, best_unit_cost: f64) -> f64 {
        best_unit_cost / self.unit_cost()
    }

    /// The rate at full efficiency, p / Cu*.
    pub fn ideal_rate(&self, best_unit_cost: f64) -> f64 {
        self.ranks / best_unit_cost
    }

    /// The time at full efficiency, n Cu* / p.
    pub fn ideal_time(&self, best_unit_cost: f64) -> f64 {
        self.size / self.ideal_rate(best_unit_cost)
    }

    /// The rate over that of `base`: T(p0) / T(p) at one size, and the scaled speedup where the
    /// size grows.
    pub fn speedup(&self, base: &Self) -> f64 {
        (self.size / base.size) * (base.time / self.time)
    }

    /// Karp and Flatt's serial fraction, (1/S − 1/q) / (1 − 1/q) with q = p / p0. It is negative
    /// for a superlinear run, and `None` at the ranks of `base`.
    pub fn karp_flatt(&self, base: &Self) -> Option<f64> {
        let share = base.ranks / self.ranks;
        (share != 1.0).then(|| (1.0 / self.speedup(base) - share) / (1.0 - share))
    }

    /// To = p T − n Cu*: the rank-seconds spent beyond the work itself.
    pub fn overhead(&self, best_unit_cost: f64) -> f64 {
        self.size * (self.unit_cost() - best_unit_cost)
    }

    /// Iso-efficiency: the least size that holds `efficiency` against this run's overhead,
    /// To E / ((1 − E) Cu*).
    pub fn iso_efficient_size(&self, best_unit_cost: f64, efficiency: f64) -> f64 {
        self.overhead(best_unit_cost) * efficiency / (1.0 - efficiency) / best_unit_cost
    }
}
