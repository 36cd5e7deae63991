//! An in-process profiler for parallel solvers.

mod error;
mod reduce;
pub mod render;
pub mod report;

pub use error::Error;
pub use report::Report;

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
