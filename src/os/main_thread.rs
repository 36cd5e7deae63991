//! What Linux tells any thread of the run's main one.

use std::io::{Cursor, Write};
use std::sync::atomic::{AtomicI32, Ordering::Relaxed};

use super::counts::number_in;

/// Its number in `/proc`, or zero.
static ID: AtomicI32 = AtomicI32::new(0);
/// The clock of its CPU time, or zero.
static CLOCK: AtomicI32 = AtomicI32::new(0);

/// Makes the calling thread the main one.
pub(crate) fn note() {
    // `gettid` may be of another namespace than `/proc` is.
    let link = std::fs::read_link("/proc/thread-self").unwrap_or_default();
    ID.store(link.file_name().and_then(|id| id.to_str()?.parse().ok()).unwrap_or(0), Relaxed);
    // SAFETY: the thread is this one, and the place for the result is valid.
    #[cfg(target_os = "linux")]
    unsafe {
        libc::pthread_getcpuclockid(libc::pthread_self(), CLOCK.as_ptr())
    };
}

/// A number in one of its files. It allocates nothing.
fn number(file: &str, pick: impl Fn(&str) -> Option<&str>) -> Option<u64> {
    let mut path = Cursor::new([0; 64]);
    write!(path, "/proc/self/task/{}/{file}", ID.load(Relaxed)).ok()?;
    number_in(str::from_utf8(&path.get_ref()[..path.position() as usize]).ok()?, pick)
}

/// The nanoseconds for which it was ready to run, but had no core.
pub(crate) fn run_queue_delay() -> Option<u64> {
    // A kernel that keeps no such figures gives zeros, for the times that the thread has run too.
    number("schedstat", |text| text.split(' ').nth(1).filter(|_| !text.trim_end().ends_with(" 0")))
}

/// Whether it does anything but wait for another thread. Only a `thorough` look sees it sleep or read.
pub(crate) fn goes_on(_thorough: bool) -> bool {
    cfg_select! {
        target_os = "linux" => {
            let call = || super::with_own_descriptors(|| number("syscall", |text| text.split(' ').next()));
            let is_in_other_call = || call().flatten().is_some_and(|call| call != libc::SYS_futex as u64);
            super::keeping_errno(|| keeps_running() || _thorough && super::without_signals(is_in_other_call))
        }
        _ => { false }
    }
}

/// A thread that has just handed work to a pool runs on for some microseconds, to wake the workers.
#[cfg(target_os = "linux")]
fn keeps_running() -> bool {
    use std::time::Duration;
    const LONG_ENOUGH: Duration = Duration::from_micros(500);
    // A virtual machine's clock may leap where its host has taken the core away.
    const LONGEST_STEP: Duration = Duration::from_micros(10);
    let clock = CLOCK.load(Relaxed);
    let (mut last, mut run) = (super::machine::time_on(clock), Duration::ZERO);
    while clock != 0 && run < LONG_ENOUGH {
        let now = super::machine::time_on(clock);
        if now <= last {
            break;
        }
        (run, last) = (run + LONGEST_STEP.min(now - last), now);
    }
    run >= LONG_ENOUGH
}
