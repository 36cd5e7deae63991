//! Recording: a call tree for each thread, in raw ticks.
//!
//! A probe must cost little more than its two clock reads. So each thread writes only to a lane of
//! its own, work goes only to the innermost node, and all sums and units wait for the report.

pub(crate) mod cells;
pub(crate) mod child;
mod children;
pub(crate) mod clock;
mod detail;
pub(crate) mod gate;
pub(crate) mod heap;
mod lane;
pub(crate) mod lanes;
#[cfg(test)]
mod model_tests;
#[cfg(wraps_mpi)]
pub(crate) mod mpi_call;
pub(crate) mod names;
mod node;
pub(crate) mod notices;
mod overlap;
mod own;
pub(crate) mod pending;
pub(crate) mod probe;
mod repair;
pub(crate) mod static_names;
pub(crate) mod suspended;
pub(crate) mod tally;
pub(crate) mod timeline;
mod workers;

pub(crate) use detail::Detail;
pub(crate) use lane::{Lane, Tag};
pub(crate) use node::{Measure, Quantity};
use own::Own;
pub(crate) use workers::Scope;
