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

/// Whether it does anything but wait for another thread. Only a `thorough` look sees it sleep, read,
/// or want this thread's core.
pub(crate) fn goes_on(_thorough: bool) -> bool {
    cfg_select! {
        target_os = "linux" => {
            let look = || super::with_own_descriptors(watching::is_in_no_wait) == Some(true);
            super::keeping_errno(|| watching::keeps_running() || _thorough && super::without_signals(look))
        }
        _ => { false }
    }
}

#[cfg(target_os = "linux")]
mod watching {
    use std::time::Duration;

    use super::{CLOCK, Relaxed, number};

    /// A thread that has just handed work to a pool runs on for far less, to wake the workers.
    const LONG_ENOUGH: Duration = Duration::from_micros(500);

    fn cpu_time() -> Duration {
        match CLOCK.load(Relaxed) {
            0 => Duration::ZERO,
            clock => crate::os::machine::time_on(clock),
        }
    }

    /// Whether its CPU time grows by enough while `goes_on` says so of each step. A virtual machine's
    /// clock may leap where the host has taken the core away, so a step counts only up to `most`.
    fn runs_long_enough(most: Duration, mut goes_on: impl FnMut(Duration) -> bool) -> bool {
        let (mut last, mut run) = (cpu_time(), Duration::ZERO);
        while run < LONG_ENOUGH {
            let now = cpu_time();
            let step = now.saturating_sub(std::mem::replace(&mut last, now));
            if !goes_on(step) {
                return false;
            }
            run += step.min(most);
        }
        true
    }

    pub fn keeps_running() -> bool {
        runs_long_enough(Duration::from_micros(10), |step| !step.is_zero())
    }

    /// Leaves it the core for as long as it is ready to run.
    pub fn is_in_no_wait() -> bool {
        const PAUSE: Duration = Duration::from_micros(150);
        let (mut call, mut pauses) = (None, 0..32);
        let is_ready = |_| {
            // The file has the number of the call in which it sleeps, or else `running`.
            let is_running = std::cell::Cell::new(false);
            call = number("syscall", |text| {
                is_running.set(text.starts_with("running"));
                text.split(' ').next()
            });
            let goes_on = is_running.get() && pauses.next().is_some();
            goes_on.then(|| std::thread::sleep(PAUSE)).is_some()
        };
        runs_long_enough(PAUSE, is_ready) || call.is_some_and(|call| call != libc::SYS_futex as u64)
    }
}
