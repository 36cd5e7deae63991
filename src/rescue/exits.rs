//! The ends of a process that are no signal: exit, a panic, and a fork's second life.
#![allow(unsafe_code)]

use std::ffi::c_int;

use parking_lot::Mutex;

use super::{PANIC, is_forked_child, save_before_dying};
use crate::record::{gate, lanes};
use crate::report::Standing;
use crate::session::finish;
use crate::{os, snapshot};

/// What Rust exits with when `main` panics.
const PANIC_STATUS: c_int = 101;

static STANDINGS_AT_PANIC: Mutex<Option<Vec<Standing>>> = Mutex::new(None);

pub(super) fn standings_at_panic() -> Option<Vec<Standing>> {
    os::without_signals(|| STANDINGS_AT_PANIC.lock().clone())
}

pub(super) fn install() {
    // Whether a panic is fatal shows only later, so the hook saves nothing.
    if !std::thread::panicking() {
        let programs_hook = std::panic::take_hook();
        std::panic::set_hook(Box::new(move |info| {
            if gate::is_recording() {
                lanes::unobserved(|| {
                    os::without_signals(|| *STANDINGS_AT_PANIC.lock() = Some(snapshot::standings()))
                });
            }
            programs_hook(info);
        }));
    }

    extern "C" fn in_child() {
        gate::close();
    }
    // SAFETY: the handler only stores to atomics, and is never unloaded.
    unsafe { libc::pthread_atfork(None, None, Some(in_child)) };
    at_exit();
}

#[cfg(all(target_os = "linux", target_env = "gnu"))]
fn at_exit() {
    use std::ffi::c_void;
    unsafe extern "C" {
        fn on_exit(handler: extern "C" fn(c_int, *mut c_void), argument: *mut c_void) -> c_int;
    }
    extern "C" fn handler(status: c_int, _: *mut c_void) {
        exiting(status);
    }
    // SAFETY: the handler has the signature that glibc documents, and is never unloaded.
    unsafe { on_exit(handler, std::ptr::null_mut()) };
}

/// Only glibc tells a handler the status, so elsewhere a fatal panic ends as a normal run does.
#[cfg(not(all(target_os = "linux", target_env = "gnu")))]
fn at_exit() {
    extern "C" fn handler() {
        exiting(0);
    }
    // SAFETY: the handler is never unloaded.
    unsafe { libc::atexit(handler) };
}

fn exiting(status: c_int) {
    super::signals::wait_if_dying();
    if is_forked_child() || !gate::is_recording() {
        return;
    }
    if status == PANIC_STATUS {
        let cause = if standings_at_panic().is_some() {
            PANIC
        } else {
            "exit status 101, as after a panic"
        };
        return save_before_dying(cause);
    }
    // The other ranks may be anywhere, so communicating could hang. Should a later exit handler
    // call `MPI_Finalize` after all, the report is made then.
    #[cfg(wraps_mpi)]
    if crate::mpi::leave_unfinalized() {
        return save_before_dying("exit without MPI_Finalize");
    }
    finish::finish();
}
