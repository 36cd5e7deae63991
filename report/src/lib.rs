//! The figures of a run of the flopsheet profiler, as plain values: to read, merge, print and diagnose.
//!
//! A program that uses `flopsheet` has all this as `flopsheet::report`. Use this crate alone to work
//! on saved reports, since it needs no MPI and records nothing. Times are in seconds and sizes in bytes.
//!
//! ```
//! use flopsheet_report::{Metric, Report, Snapshot};
//!
//! let mut report = Report::default();
//! for (rank, seconds) in [(0, 2.0), (1, 3.0)] {
//!     let mut snapshot = Snapshot { rank, ranks: 2, ..Snapshot::default() };
//!     snapshot.profile.totals.work.time = seconds;
//!     report.merge(&snapshot.into());
//! }
//! assert_eq!(report.whole().get(Metric::Time.ratio()), Some(1.5));
//! println!("{report}"); // The text report.
//! ```
//!
//! | To | Use |
//! |---|---|
//! | Open a saved report | [`Report::from_json`], or [`Report::from_ranks_folder`] for a killed job |
//! | Get any figure | [`Report::stages`] or [`Report::events`], then [`Row::get`] with a [`Metric`] |
//! | Write it in some format | [`Report::save`] |
//! | Find out what is wrong | [`Report::diagnose`] |

mod error;
#[doc(hidden)]
pub mod files;
pub mod findings;
mod float;
mod model;
pub mod nesting;
mod reduce;
pub mod render;
mod words;

pub use error::Error;
#[doc(hidden)]
pub use float::without_float_traps;
pub use model::*;
#[doc(hidden)]
pub use reduce::arrival;

/// Settings for a property test that plays the same cases on every run.
#[cfg(test)]
fn seeded(cases: u32) -> proptest::test_runner::Config {
    let rng_seed = proptest::test_runner::RngSeed::Fixed(0xf10b5);
    proptest::test_runner::Config {
        cases,
        rng_seed,
        failure_persistence: None,
        ..Default::default()
    }
}
