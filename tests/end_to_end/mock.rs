//! A clock that moves only when told to, so that times have known answers.

use std::sync::atomic::{AtomicI64, Ordering::Relaxed};
use std::time::Duration;

use flopsheet::Options;

static NANOSECONDS: AtomicI64 = AtomicI64::new(1_000_000_000_000);

/// Moves the clock by this many seconds.
pub fn spend(seconds: impl Into<f64>) {
    NANOSECONDS.fetch_add((1e9 * seconds.into()).round() as i64, Relaxed);
}

/// Starts logging by the mock clock, with the options on the command line.
pub fn start() {
    let options = Options::parse(std::env::args_os().skip(1)).unwrap();
    options.clock(|| Duration::from_nanos(NANOSECONDS.load(Relaxed) as u64)).start().unwrap();
}
