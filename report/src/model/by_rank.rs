//! Which ranks have the most and the least of a time, in a size that doesn't grow with the ranks.

use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

use super::Stat;

/// One rank's seconds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct OnRank {
    /// The rank.
    pub rank: u32,
    /// Its seconds.
    pub seconds: f64,
}

/// A time over the ranks that met a row.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Ranking {
    /// The sum over ranks.
    pub sum: f64,
    /// The rank with least; the lowest of equals.
    pub least: OnRank,
    /// The [`Ranking::MOST_NAMED`] ranks with most, the greatest first. None that has zero is here.
    pub greatest: SmallVec<[OnRank; 2]>,
}

impl Ranking {
    /// How many of the greatest ranks are kept.
    pub const MOST_NAMED: usize = 4;

    /// That of a single rank.
    pub fn of(rank: u32, seconds: f64) -> Self {
        let least = OnRank { rank, seconds };
        Self {
            sum: seconds,
            least,
            greatest: (seconds > 0.0).then_some(least).into_iter().collect(),
        }
    }

    /// The most on any rank.
    pub fn max(&self) -> f64 {
        self.greatest.first().map_or(0.0, |first| first.seconds)
    }
}

/// The times of the run, a stage or an event that tell which rank the others wait for.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct RankTimes {
    /// Outside MPI.
    pub compute: Ranking,
    /// Outside MPI, and in no event inside the row.
    pub own_compute: Ranking,
}

/// The job's ranks, cut into at most [`Blocks::MOST`] runs of nearly equal length. A job with no
/// more ranks than that has a block for each.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Blocks {
    /// How many ranks the job has.
    pub ranks: u32,
}

impl Blocks {
    /// How many there are at most.
    pub const MOST: u32 = 64;

    /// How many there are.
    pub fn count(self) -> u32 {
        self.ranks.min(Self::MOST)
    }

    /// The block that holds `rank`.
    pub fn of(self, rank: u32) -> u32 {
        (u64::from(rank) * u64::from(self.count()) / u64::from(self.ranks.max(1))) as u32
    }

    /// The ranks in `block`.
    ///
    /// ```
    /// let blocks = flopsheet_report::Blocks { ranks: 1000 };
    /// assert_eq!(blocks.ranks_in(1), 16..32);
    /// assert_eq!([15, 16, 31, 32].map(|rank| blocks.of(rank)), [0, 1, 1, 2]);
    /// ```
    pub fn ranks_in(self, block: u32) -> std::ops::Range<u32> {
        let first = |block: u64| {
            (block * u64::from(self.ranks)).div_ceil(self.count().max(1).into()) as u32
        };
        first(block.into())..first(u64::from(block) + 1)
    }
}

/// The time outside MPI, over the whole run, of the ranks in one of the [`Blocks`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct RankBlock {
    /// The block's number.
    pub block: u32,
    /// How many of its ranks are in the report.
    pub ranks: u32,
    /// Their seconds outside MPI.
    pub compute: Stat,
    /// The rank with most; the lowest of equals.
    pub busiest: u32,
}
