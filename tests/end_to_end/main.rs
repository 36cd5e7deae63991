//! Whole programs, each in a process of its own, since a process has one run at a time.
//!
//! A test first gives its program to [`Test::program`]. The runner starts this same executable
//! again, which calls the same test, and there that call runs the program and exits.
#![allow(unsafe_code, clippy::undocumented_unsafe_blocks)]

/// Lists a module's tests. One left out is reported as dead code.
macro_rules! tests {
    ($($(#[$only:meta])? $test:ident),* $(,)?) => {
        pub const TESTS: $crate::Tests = &[$($(#[$only])? (concat!(module_path!(), "::", stringify!($test)), $test)),*];
    };
}

mod heap;
mod mock;
#[cfg(feature = "mpi")]
mod parallel;
mod runner;
mod serial;

use std::panic::{catch_unwind, resume_unwind};
use std::sync::RwLock;

use libtest_mimic::{Arguments, Completion, Trial};
use runner::{Lacking, Test};

type Tests = &'static [(&'static str, fn(&Test))];

fn main() {
    let tests = serial::MODULES.iter();
    #[cfg(feature = "mpi")]
    let tests = tests.chain(parallel::MODULES);
    let mut tests = tests
        .copied()
        .flatten()
        .map(|(path, test)| (path.trim_start_matches("end_to_end::"), *test));

    if let Ok(wanted) = std::env::var(runner::PROGRAM_VARIABLE) {
        let (name, test) = tests.find(|(name, _)| *name == wanted).expect("a known test");
        return test(&Test { name, is_program: true });
    }
    let trial = |(name, test): (&'static str, fn(&Test))| {
        Trial::ignorable_test(name, move || {
            // Waiting ranks spin, and would starve another test's.
            static CORES: RwLock<()> = RwLock::new(());
            let has_ranks = name.starts_with("parallel::");
            let _cores = (has_ranks.then(|| CORES.write()), (!has_ranks).then(|| CORES.read()));
            let Err(stop) = catch_unwind(|| test(&Test { name, is_program: false })) else {
                return Ok(Completion::Completed);
            };
            let lacking = stop.downcast::<Lacking>().unwrap_or_else(|panic| resume_unwind(panic));
            Ok(Completion::ignored_with(format!("needs {}", lacking.0)))
        })
    };
    libtest_mimic::run(&Arguments::from_args(), tests.map(trial).collect()).exit();
}
