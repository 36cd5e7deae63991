//! Programs of one rank.

mod awkward;
mod killed;
mod limits;
mod marking;
mod memory;
mod options;
pub mod outputs;
mod sections;
mod switches;
mod threads;

pub const MODULES: &[crate::Tests] = &[
    awkward::TESTS,
    killed::TESTS,
    limits::TESTS,
    marking::TESTS,
    memory::TESTS,
    options::TESTS,
    outputs::TESTS,
    sections::TESTS,
    switches::TESTS,
    threads::TESTS,
];
