//! What we ask of the operating system. What only Linux tells is unknown elsewhere.
#![allow(unsafe_code)]

pub(crate) mod cores;
pub(crate) mod counts;
pub(crate) mod family;
mod files;
pub(crate) mod launcher;
pub(crate) mod machine;
pub(crate) mod main_thread;
mod masks;
#[cfg(redirects)]
pub(crate) mod spare_stack;
mod streams;
mod threads;

pub(crate) use files::{check_writable, write_whole};
pub(crate) use flopsheet_report::files::{followed, is_stream};
pub(crate) use flopsheet_report::without_float_traps;
pub(crate) use machine::{
    cpu_model, cpu_seconds, host_name, peak_resident_bytes, resident_bytes, thread_cpu_time,
    unadjusted_time,
};
pub(crate) use masks::{Mask, without_signals};
#[cfg(wraps_mpi)]
pub(crate) use streams::write_descriptor;
pub(crate) use streams::{Stream, flush_c_output, flush_programs_output, say, use_own_descriptors};
pub(crate) use threads::{BareThread, with_own_descriptors};

/// Runs `f`, and leaves this thread's `errno` as it was. Safe in a signal handler.
#[cfg(target_os = "linux")]
pub(crate) fn keeping_errno<R>(f: impl FnOnce() -> R) -> R {
    use libc::__errno_location as errno;
    // SAFETY: this is the address of the calling thread's own `errno`.
    unsafe {
        let before = *errno();
        let result = f();
        *errno() = before;
        result
    }
}
