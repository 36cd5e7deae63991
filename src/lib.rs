//! An in-process profiler for parallel solvers.

pub mod report;

pub use report::Report;
