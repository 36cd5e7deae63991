//! What the recorder is handed of the operating system.
#![allow(unsafe_code)]

use std::ffi::c_void;

use flopsheet_probes::record::clock::Source;
use flopsheet_probes::record::lanes;
use flopsheet_probes::record::platform::Platform;
use once_cell::sync::OnceCell;

use crate::os::{self, main_thread};

pub(super) static PLATFORM: Platform = Platform {
    without_signals: |work| {
        #[cfg(target_os = "linux")]
        let work = || os::keeping_errno(work);
        os::without_signals(work)
    },
    without_float_traps: |work| os::without_float_traps(work),
    resident_bytes: os::resident_bytes,
    resident_bytes_quickly: os::machine::resident_bytes_quickly,
    unadjusted_time: os::unadjusted_time,
    watch_thread,
    pool_size: super::pool::size,
    has_waiting_tasks: super::pool::has_waiting_tasks,
    does_main_go_on: main_thread::goes_on,
    read_meters: super::meters::read,
};

pub(super) fn best_clock() -> Source {
    const KERNEL_SOURCE: &str = "/sys/devices/system/clocksource/clocksource0/current_clocksource";
    Source::best(|| std::fs::read_to_string(KERNEL_SOURCE).ok())
}

/// A key's destructor runs after those of Rust's thread-locals, and again if a later one logs.
fn watch_thread() {
    static KEY: OnceCell<Option<libc::pthread_key_t>> = OnceCell::new();
    extern "C" fn release(_: *mut c_void) {
        #[cfg(samples)]
        super::owners::give_up();
        lanes::release();
    }
    #[cfg(redirects)]
    os::spare_stack::give();
    #[cfg(samples)]
    super::owners::claim();
    let key = KEY.get_or_init(|| {
        let mut key = 0;
        // SAFETY: `key` is a valid place for the result, and `release` is never unloaded.
        (unsafe { libc::pthread_key_create(&raw mut key, Some(release)) } == 0).then_some(key)
    });
    if let Some(key) = *key {
        // SAFETY: the key was created above. The value only has to be non-null.
        unsafe { libc::pthread_setspecific(key, std::ptr::dangling()) };
    }
}
