//! The functions of `flopsheet.h`, which is their documentation.

mod call;
#[cfg(all(target_os = "linux", feature = "mpi"))]
mod fortran;
mod idle;
mod names;
#[cfg(target_os = "linux")]
mod preloaded;
mod probes;
mod run;

use std::ffi::c_void;

/// The table through which other copies of flopsheet in the process reach this one.
#[unsafe(no_mangle)]
extern "C" fn flopsheet_recorder_v1() -> *const c_void {
    flopsheet::__private::recorder_table()
}
