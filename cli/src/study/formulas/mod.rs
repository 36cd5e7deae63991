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
