//! The formulas of parallel performance, each written once.
//!
//! They take and give plain numbers: seconds, bytes and flops, with rank counts as `f64` so that a
//! model can be read between whole numbers. The commands check their input; these functions don't.

pub mod laws;
pub mod memory;
pub mod messages;
pub mod scaling;
pub mod task_graph;
pub mod topology;

/// The least x from `low` to `high` at which `holds`, or `high` if there is none.
pub(crate) fn bisect(mut low: f64, mut high: f64, holds: impl Fn(f64) -> bool) -> f64 {
    if holds(low) {
        return low;
    }
    for _ in 0..64 {
        let middle = (low + high) / 2.0;
        *(if holds(middle) { &mut high } else { &mut low }) = middle;
    }
    high
}
