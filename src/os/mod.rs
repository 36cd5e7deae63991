//! What we ask of the operating system. What only Linux tells is unknown elsewhere.
#![allow(unsafe_code)]

mod files;
pub(crate) mod machine;

use std::ffi::{CStr, c_int};
use std::mem::MaybeUninit;

pub(crate) use files::{
    check_writable, flush_c_output, is_stream, say, write_standard, write_whole,
};
pub(crate) use machine::{
    core_mask, cpu_model, cpu_seconds, host_name, peak_resident_bytes, resident_bytes,
};

/// Runs `f` with this thread's signals held back. Threads that it starts inherit that.
pub(crate) fn without_signals<R>(f: impl FnOnce() -> R) -> R {
    let (mut all, mut before) = (MaybeUninit::uninit(), MaybeUninit::uninit());
    // SAFETY: `sigfillset` initialises `all`, and `pthread_sigmask` initialises `before`.
    unsafe {
        libc::sigfillset(all.as_mut_ptr());
        libc::pthread_sigmask(libc::SIG_BLOCK, all.as_ptr(), before.as_mut_ptr());
    }
    let result = f();
    // SAFETY: `before` was initialised above.
    unsafe { libc::pthread_sigmask(libc::SIG_SETMASK, before.as_ptr(), std::ptr::null_mut()) };
    result
}

/// Runs `f` so that a closed pipe or a limit on file size is an error in it, not the program's end.
fn without_write_signals<R>(f: impl FnOnce() -> R) -> R {
    const RAISED_BY_WRITES: [c_int; 2] = [libc::SIGPIPE, libc::SIGXFSZ];
    let is_pending = |signal| {
        let mut pending = MaybeUninit::uninit();
        // SAFETY: `sigpending` initialises the set.
        unsafe {
            libc::sigpending(pending.as_mut_ptr()) == 0
                && libc::sigismember(pending.as_ptr(), signal) == 1
        }
    };
    let (ours, mut before) = (signal_set(&RAISED_BY_WRITES), signal_set(&[]));
    // SAFETY: both sets are initialised.
    unsafe { libc::pthread_sigmask(libc::SIG_BLOCK, &raw const ours, &raw mut before) };
    let not_ours = RAISED_BY_WRITES.map(is_pending);
    let result = f();
    for (signal, not_ours) in RAISED_BY_WRITES.into_iter().zip(not_ours) {
        if !not_ours && is_pending(signal) {
            // SAFETY: the set is initialised, and the signal is pending, so this returns at once.
            unsafe { libc::sigwait(&signal_set(&[signal]), &mut 0) };
        }
    }
    // SAFETY: `before` is initialised.
    unsafe { libc::pthread_sigmask(libc::SIG_SETMASK, &raw const before, std::ptr::null_mut()) };
    result
}

fn signal_set(signals: &[c_int]) -> libc::sigset_t {
    let mut set = MaybeUninit::uninit();
    // SAFETY: `sigemptyset` initialises the set.
    unsafe {
        libc::sigemptyset(set.as_mut_ptr());
        signals.iter().for_each(|&signal| _ = libc::sigaddset(set.as_mut_ptr(), signal));
        set.assume_init()
    }
}

/// Whether a shared library in this process defines the symbol.
pub(crate) fn has_symbol(name: &CStr) -> bool {
    // SAFETY: the name is a C string, and the result is only compared.
    !unsafe { libc::dlsym(libc::RTLD_DEFAULT, name.as_ptr()) }.is_null()
}
