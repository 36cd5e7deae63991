//! What the recorder needs of the operating system. Whoever starts it hands this over.

use std::sync::OnceLock;
use std::time::Duration;

use super::meters::Reading;

pub struct Platform {
    /// Runs a function with this thread's signals held back.
    pub without_signals: fn(&mut dyn FnMut()),
    /// Runs a function that may neither trip the program's floating-point traps nor raise its flags.
    pub without_float_traps: fn(&mut dyn FnMut()),
    /// The process's resident memory.
    pub resident_bytes: fn() -> Option<u64>,
    /// As that, for probes: it may keep a file open.
    pub resident_bytes_quickly: fn() -> Option<u64>,
    /// A clock that NTP does not steer.
    pub unadjusted_time: fn() -> Duration,
    /// Called on a thread that has taken a lane. [`release`](super::lanes::release) must be called
    /// as that thread ends, after the destructors of Rust's thread-locals, which may log.
    pub watch_thread: fn(),
    /// The size of the pool of which this thread is a worker, or else zero.
    pub pool_size: fn() -> u32,
    /// Whether this worker has made tasks that have not been taken yet.
    pub has_waiting_tasks: fn() -> bool,
    /// Whether the main thread goes on with something else while this worker waits. If so it is not
    /// waiting for this worker's task. It may be missed, and more seldom if asked to be `thorough`.
    pub does_main_go_on: fn(thorough: bool) -> bool,
    /// Adds a reading of each meter, always in the same order, and says whether it could just now.
    /// Signals are held back.
    pub read_meters: fn(&mut Vec<Reading>) -> bool,
}

/// Knows nothing, and guards against nothing.
static BARE: Platform = Platform {
    without_signals: |work| work(),
    without_float_traps: |work| work(),
    resident_bytes: || None,
    resident_bytes_quickly: || None,
    unadjusted_time: || Duration::ZERO,
    watch_thread: || {},
    pool_size: || 0,
    has_waiting_tasks: || false,
    does_main_go_on: |_| false,
    read_meters: |_| false,
};

static GIVEN: OnceLock<&Platform> = OnceLock::new();

pub fn set(platform: &'static Platform) {
    GIVEN.get_or_init(|| platform);
}

pub(super) fn get() -> &'static Platform {
    GIVEN.get().copied().unwrap_or(&BARE)
}
