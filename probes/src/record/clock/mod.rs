//! Raw ticks now, seconds later.
//!
//! The recorder's clock is a source less an offset. A pause freezes it and then grows the offset,
//! which takes the pause out of everything open on every thread.

#[cfg_attr(target_arch = "x86_64", path = "x86_64.rs")]
#[cfg_attr(target_arch = "aarch64", path = "aarch64.rs")]
#[cfg_attr(not(any(target_arch = "x86_64", target_arch = "aarch64")), path = "other.rs")]
mod counter;

use std::sync::OnceLock;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::time::{Duration, Instant};

use super::cells::{Chain, Link};
use super::platform;

/// The reading as the first run starts. It leaves room for a source that steps back. A later run's
/// readings go on from the last of the run before.
pub(super) const ORIGIN: u64 = 1 << 60;

/// Where ticks come from.
#[derive(Clone, Copy)]
pub enum Source {
    Counter,
    Monotonic,
    Custom(fn() -> Duration),
}

/// The source and another clock, in nanoseconds, at one moment.
struct Pair {
    ticks: AtomicU64,
    nanoseconds: AtomicU64,
}

static SOURCE: Link<Source> = Link::new(&Source::Monotonic);
static OFFSET: AtomicU64 = AtomicU64::new(0);
/// The reading during a pause, and zero otherwise.
static FROZEN: AtomicU64 = AtomicU64::new(0);
/// The reading as the run started or was last reset.
static BEGINNING: AtomicU64 = AtomicU64::new(ORIGIN);
/// The source and the monotonic clock at that moment.
static AT_BEGINNING: Pair = Pair::new();
/// The same as the run started, and the source with the system's unadjusted clock.
static AT_START: Pair = Pair::new();
static UNADJUSTED_AT_START: Pair = Pair::new();
/// Whole ticks a second, as measured soon after the start. Zero until then.
static EARLY_RATE: AtomicU64 = AtomicU64::new(0);

impl Source {
    /// The hardware counter if it can be trusted, and else the monotonic clock.
    ///
    /// `kernel_source` gives the name of the source by which Linux keeps its own time.
    pub fn best(kernel_source: impl FnOnce() -> Option<String>) -> Self {
        if counter::is_reliable(kernel_source) { Self::Counter } else { Self::Monotonic }
    }

    #[inline]
    pub(super) fn read(self) -> u64 {
        match self {
            Self::Counter => counter::read(),
            Self::Monotonic => monotonic().as_nanos() as u64,
            Self::Custom(clock) => clock().as_nanos() as u64,
        }
    }
}

fn first_instant() -> Instant {
    static FIRST: OnceLock<Instant> = OnceLock::new();
    *FIRST.get_or_init(Instant::now)
}

fn monotonic() -> Duration {
    first_instant().elapsed()
}

/// The source and another clock at one moment. For the counter, it is the tightest of a few tries.
fn paired_reading(other: fn() -> Duration) -> (u64, u64) {
    let Source::Counter = source() else { return (source().read(), other().as_nanos() as u64) };
    let bracket = |_| {
        let (before, time) = (counter::read(), other());
        (counter::read().wrapping_sub(before), before, time)
    };
    let (width, before, time) = (0..4).map(bracket).min().expect("there were tries");
    (before.wrapping_add(width / 2), time.as_nanos() as u64)
}

impl Pair {
    const fn new() -> Self {
        Self { ticks: AtomicU64::new(0), nanoseconds: AtomicU64::new(0) }
    }

    fn set(&self, (ticks, nanoseconds): (u64, u64)) {
        self.ticks.store(ticks, Relaxed);
        self.nanoseconds.store(nanoseconds, Relaxed);
    }

    /// The ticks a second since, and the time over which that is measured.
    fn rate_since(&self, other: fn() -> Duration) -> (f64, Duration) {
        let (ticks, nanoseconds) = paired_reading(other);
        let ticks = (ticks.wrapping_sub(self.ticks.load(Relaxed)) as i64).max(1);
        let between = nanoseconds.saturating_sub(self.nanoseconds.load(Relaxed)).max(1);
        (1e9 * ticks as f64 / between as f64, Duration::from_nanos(between))
    }
}

pub(super) fn start(source: Source) {
    static CUSTOM: Chain<Source> = Chain::new();
    SOURCE.set(match source {
        Source::Counter => &Source::Counter,
        Source::Monotonic => &Source::Monotonic,
        Source::Custom(clock) => {
            let is_same = |known: &Source| matches!(known, Source::Custom(known) if std::ptr::fn_addr_eq(*known, clock));
            CUSTOM.find_or_add(is_same, || source)
        }
    });
    EARLY_RATE.store(0, Relaxed);
    UNADJUSTED_AT_START.set(paired_reading(platform::get().unadjusted_time));
    let first = paired_reading(monotonic);
    AT_START.set(first);
    AT_BEGINNING.set(first);
    OFFSET.store(first.0.wrapping_sub(beginning()), Relaxed);
}

/// Makes this moment the beginning, with no pause before it. No pause may begin or end meanwhile.
pub(super) fn begin_again() {
    let moment = paired_reading(monotonic);
    let reading = match FROZEN.load(Relaxed) {
        0 => moment.0.wrapping_sub(OFFSET.load(Relaxed)),
        frozen => frozen,
    };
    AT_BEGINNING.set(moment);
    BEGINNING.store(reading, Relaxed);
}

pub(super) fn stop() {
    BEGINNING.fetch_max(now(), Relaxed);
    FROZEN.store(0, Release);
}

/// The reading as the run started or was last reset.
#[inline]
pub(super) fn beginning() -> u64 {
    BEGINNING.load(Relaxed)
}

#[inline]
pub fn source() -> Source {
    *SOURCE.get()
}

pub fn description() -> &'static str {
    match source() {
        Source::Counter => counter::NAME,
        Source::Monotonic => "monotonic",
        Source::Custom(_) => "the program's own",
    }
}

/// The recorder's clock, while probes may take their inlined path.
#[inline(always)]
pub fn quick() -> u64 {
    counter::read().wrapping_sub(OFFSET.load(Relaxed))
}

/// The recorder's clock.
#[inline]
pub fn now() -> u64 {
    match FROZEN.load(Acquire) {
        0 => source().read().wrapping_sub(OFFSET.load(Relaxed)),
        frozen => frozen,
    }
}

/// As [`now`], for something so short that the processor would run it beside the reading.
pub(super) fn now_in_order() -> u64 {
    counter::fence();
    let now = now();
    counter::fence();
    now
}

/// The ticks from `start` to `end`, and zero if the clock stepped back.
#[inline(always)]
pub fn span(start: u64, end: u64) -> u64 {
    end.saturating_sub(start)
}

/// As [`span`], less what came before a reset.
pub(super) fn span_in_epoch(start: u64, end: u64) -> u64 {
    span(start.max(beginning()), end)
}

#[inline]
pub fn is_frozen() -> bool {
    FROZEN.load(Relaxed) != 0
}

pub(super) fn freeze() {
    FROZEN.store(now(), Release);
}

pub(super) fn thaw() {
    if let frozen @ 1.. = FROZEN.load(Relaxed) {
        OFFSET.store(source().read().wrapping_sub(frozen), Relaxed);
        FROZEN.store(0, Release);
    }
}

/// The ticks since the beginning, pauses included, of a reading that was just taken.
#[inline]
pub fn with_pauses(reading: u64) -> u64 {
    let raw = reading.wrapping_add(OFFSET.load(Relaxed));
    (raw.wrapping_sub(AT_BEGINNING.ticks.load(Relaxed)) as i64).max(0) as u64
}

/// The ticks spent in pauses since the beginning.
pub fn paused_ticks() -> u64 {
    let offset = match FROZEN.load(Acquire) {
        0 => OFFSET.load(Relaxed),
        frozen => source().read().wrapping_sub(frozen),
    };
    let first_offset = AT_BEGINNING.ticks.load(Relaxed).wrapping_sub(beginning());
    (offset.wrapping_sub(first_offset) as i64).max(0) as u64
}

/// When the run started or was last reset. `None` before the first.
pub fn started() -> Option<Instant> {
    let since_first = Duration::from_nanos(AT_BEGINNING.nanoseconds.load(Relaxed));
    (!since_first.is_zero()).then(|| first_instant() + since_first)
}

/// The time over which the early rate is measured.
pub const CALIBRATION: Duration = Duration::from_millis(10);

/// Notes the counter's rate, if enough time has passed since the start, and says whether it has.
pub fn note_early_rate() -> bool {
    if !super::gate::is_recording() {
        return false; // The thread that asks is started before the clock.
    }
    let Source::Counter = source() else { return true };
    let (rate, between) = UNADJUSTED_AT_START.rate_since(platform::get().unadjusted_time);
    if between >= CALIBRATION {
        EARLY_RATE.store(rate as u64, Relaxed);
    }
    between >= CALIBRATION
}

/// Roughly so many ticks, with no floating point. Until the rate is known, a tick is taken for a nanosecond.
pub(super) fn ten_microseconds() -> u64 {
    match EARLY_RATE.load(Relaxed) {
        0 => 10_000,
        rate => rate / 100_000,
    }
}

/// Measured over the whole run so far, so that `init` never waits to calibrate.
///
/// While the machine is suspended the system's clock stops, and the counter may run on. The early
/// rate then holds. The two differ by less than this otherwise, since NTP steers by at most 0.05%.
pub fn ticks_per_second() -> f64 {
    const MOST_DRIFT: f64 = 1e-3;
    let Source::Counter = source() else { return 1e9 };
    let (overall, _) = AT_START.rate_since(monotonic);
    let early = EARLY_RATE.load(Relaxed) as f64;
    if early > 0.0 && (overall - early).abs() > MOST_DRIFT * early { early } else { overall }
}
