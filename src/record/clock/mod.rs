//! Raw ticks now, seconds later.
//!
//! The recorder's clock is a source less an offset. A pause freezes it and then grows the offset,
//! which takes the pause out of everything open on every thread.

#[cfg_attr(target_arch = "x86_64", path = "x86_64.rs")]
#[cfg_attr(target_arch = "aarch64", path = "aarch64.rs")]
#[cfg_attr(not(any(target_arch = "x86_64", target_arch = "aarch64")), path = "other.rs")]
mod counter;

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::time::{Duration, Instant};

use once_cell::sync::OnceCell;

/// The reading at the start. It leaves room for a source that steps back.
pub(crate) const ORIGIN: u64 = 1 << 60;

/// Where ticks come from.
#[derive(Clone, Copy)]
pub(crate) enum Source {
    Counter,
    Monotonic,
    Custom(fn() -> Duration),
}

struct Clock {
    source: Source,
    started: Instant,
    first_reading: u64,
}

static CLOCK: OnceCell<Clock> = OnceCell::new();
static OFFSET: AtomicU64 = AtomicU64::new(0);
/// The reading during a pause, and zero otherwise.
static FROZEN: AtomicU64 = AtomicU64::new(0);

impl Source {
    /// The hardware counter if it can be trusted, and else the monotonic clock.
    pub fn best() -> Self {
        if counter::is_reliable() { Self::Counter } else { Self::Monotonic }
    }
}

impl Clock {
    #[inline]
    fn read(&self) -> u64 {
        match self.source {
            Source::Counter => counter::read(),
            Source::Monotonic => self.started.elapsed().as_nanos() as u64,
            Source::Custom(clock) => clock().as_nanos() as u64,
        }
    }
}

/// The counter and the monotonic clock at one moment: the tightest of a few tries.
fn paired_reading() -> (u64, Instant) {
    let bracket = |_| {
        let (before, instant) = (counter::read(), Instant::now());
        (counter::read().wrapping_sub(before), before, instant)
    };
    let (width, before, instant) = (0..4).map(bracket).min().expect("there were tries");
    (before.wrapping_add(width / 2), instant)
}

pub(crate) fn start(source: Source) {
    let (first_reading, started) = match source {
        Source::Counter => paired_reading(),
        Source::Monotonic => (0, Instant::now()),
        Source::Custom(clock) => (clock().as_nanos() as u64, Instant::now()),
    };
    OFFSET.store(first_reading.wrapping_sub(ORIGIN), Relaxed);
    CLOCK.get_or_init(|| Clock { source, started, first_reading });
}

pub(crate) fn source() -> Source {
    CLOCK.get().map_or(Source::Monotonic, |clock| clock.source)
}

pub(crate) fn description() -> &'static str {
    match source() {
        Source::Counter => counter::NAME,
        Source::Monotonic => "monotonic",
        Source::Custom(_) => "the program's own",
    }
}

/// The recorder's clock, while the gate is `QUICK`.
#[inline(always)]
pub(crate) fn quick() -> u64 {
    counter::read().wrapping_sub(OFFSET.load(Relaxed))
}

/// The recorder's clock.
#[inline]
pub(crate) fn now() -> u64 {
    match (FROZEN.load(Acquire), CLOCK.get()) {
        (0, Some(clock)) => clock.read().wrapping_sub(OFFSET.load(Relaxed)),
        (frozen, _) => frozen,
    }
}

/// The ticks from `start` to `end`, and zero if the clock stepped back.
#[inline(always)]
pub(crate) fn span(start: u64, end: u64) -> u64 {
    end.saturating_sub(start)
}

#[inline]
pub(crate) fn is_frozen() -> bool {
    FROZEN.load(Relaxed) != 0
}

pub(super) fn freeze() {
    FROZEN.store(now(), Release);
}

pub(super) fn thaw() {
    if let (frozen @ 1.., Some(clock)) = (FROZEN.load(Relaxed), CLOCK.get()) {
        OFFSET.store(clock.read().wrapping_sub(frozen), Relaxed);
        FROZEN.store(0, Release);
    }
}

/// The ticks since the start, pauses included, of a reading that was just taken.
#[inline]
pub(crate) fn with_pauses(reading: u64) -> u64 {
    let first = CLOCK.get().map_or(0, |clock| clock.first_reading);
    (reading.wrapping_add(OFFSET.load(Relaxed)).wrapping_sub(first) as i64).max(0) as u64
}

/// The ticks spent in pauses.
pub(crate) fn paused_ticks() -> u64 {
    let Some(clock) = CLOCK.get() else { return 0 };
    let offset = match FROZEN.load(Acquire) {
        0 => OFFSET.load(Relaxed),
        frozen => clock.read().wrapping_sub(frozen),
    };
    (offset.wrapping_sub(clock.first_reading.wrapping_sub(ORIGIN)) as i64).max(0) as u64
}

/// When the clock started.
#[cfg(wraps_mpi)]
pub(crate) fn started() -> Option<Instant> {
    CLOCK.get().map(|clock| clock.started)
}

/// Measured over the whole run so far, so that `init` never waits to calibrate.
pub(crate) fn ticks_per_second() -> f64 {
    match CLOCK.get() {
        Some(Clock { source: Source::Counter, started, first_reading }) => {
            let (reading, instant) = paired_reading();
            let ticks = (reading.wrapping_sub(*first_reading) as i64).max(1);
            ticks as f64 / instant.duration_since(*started).as_secs_f64().max(1e-9)
        }
        _ => 1e9,
    }
}
