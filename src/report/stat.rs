use serde::{Deserialize, Serialize};

/// One figure over many ranks. A rank that never met the row counts as zero.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Stat {
    /// The least on any rank.
    pub min: f64,
    /// The greatest on any rank.
    pub max: f64,
    /// The sum over ranks.
    pub sum: f64,
}

impl Stat {
    /// The figure of a single rank.
    pub fn of(value: f64) -> Self {
        Self { min: value, max: value, sum: value }
    }

    /// `max / min`: infinite where only the minimum is zero, and zero where both are.
    ///
    /// ```
    /// use flopsheet::report::Stat;
    /// assert_eq!(Stat { min: 2.0, max: 3.0, sum: 5.0 }.ratio(), 1.5);
    /// assert_eq!(Stat { min: 0.0, max: 3.0, sum: 3.0 }.ratio(), f64::INFINITY);
    /// assert_eq!(Stat::of(0.0).ratio(), 0.0);
    /// ```
    pub fn ratio(&self) -> f64 {
        if self.max == 0.0 { 0.0 } else { self.max / self.min }
    }
}
