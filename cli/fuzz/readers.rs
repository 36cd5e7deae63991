//! Coverage-guided fuzzing of the readers. `run.sh` builds and runs it.

#![no_main]

#[path = "../tests/tool/exercise.rs"]
mod exercise;

libfuzzer_sys::fuzz_target!(|input: &[u8]| exercise::exercise(input));
