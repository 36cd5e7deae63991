//! Wrapping the MPI calls of code that was not linked with us: under `flopsheet run`, and in Python.

use std::collections::BTreeSet;
use std::env;
use std::ffi::{CStr, OsStr};
use std::os::unix::ffi::OsStrExt;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use super::{RUN_VARIABLE, chosen, loaded};
use crate::{Error, Options, os};

static IS_EXPOSED: AtomicBool = AtomicBool::new(false);

/// Lets libraries that are loaded from now on find the recording copy's MPI functions, though it
/// was loaded privately, as Python loads all modules.
pub fn expose_wrappers() {
    let table = chosen();
    if let Some(file) = loaded::file_of(std::ptr::from_ref(table).cast()).filter(|_| table.has_mpi)
    {
        loaded::reopen(file, libc::RTLD_GLOBAL);
        IS_EXPOSED.store(true, Relaxed);
    }
}

/// Called first in `MPI_Init`. Logging starts only here, since every shell and script on the way
/// to the program has the library preloaded too.
pub(crate) fn before_mpi_starts() {
    let is_run = env::var_os(RUN_VARIABLE).is_some();
    if !is_run && !IS_EXPOSED.load(Relaxed) {
        return;
    }
    let start = |()| if is_run { Options::new().start() } else { Ok(()) };
    let started = check_one_mpi().and_then(start);
    if is_run {
        leave_children_alone();
    }
    if let Err(error) = started {
        os::say(&error.to_string());
        std::process::exit(2);
    }
}

/// Takes back what `flopsheet run` put in the environment.
fn leave_children_alone() {
    let preloads = env::var_os("LD_PRELOAD").unwrap_or_default();
    let is_ours = |file: &[u8]| {
        let name = file.rsplit(|&byte| byte == b'/').next();
        name.is_some_and(|name| name.starts_with(b"libflopsheet"))
    };
    let files = preloads.as_bytes().split(|byte| b": ".contains(byte));
    let others: Vec<_> = files.filter(|file| !file.is_empty() && !is_ours(file)).collect();
    // SAFETY: a program must expect this of `MPI_Init`, in which Open MPI and MPICH both change the
    // environment themselves.
    unsafe {
        env::remove_var(RUN_VARIABLE);
        env::remove_var("FLOPSHEET_OPTIONS");
        if others.is_empty() {
            env::remove_var("LD_PRELOAD");
        } else {
            env::set_var("LD_PRELOAD", OsStr::from_bytes(&others.join(&b':')));
        }
    }
}

/// Refuses a process that holds another MPI than ours, whose handles we would misread.
///
/// # Errors
/// With both libraries' names, if so.
pub fn check_one_mpi() -> Result<(), Error> {
    let mpi_behind = |file: &CStr| {
        // SAFETY: the library is open, and the name is a C string.
        let function =
            unsafe { libc::dlsym(loaded::reopen(file, 0)?, c"PMPI_Get_library_version".as_ptr()) };
        loaded::file_of(function)
    };
    let is_mpi = |file: &&std::ffi::CString| {
        file.to_bytes()
            .rsplit(|&byte| byte == b'/')
            .next()
            .is_some_and(|n| n.starts_with(b"libmpi"))
    };
    let mut all: BTreeSet<_> =
        loaded::files().iter().filter(is_mpi).filter_map(|file| mpi_behind(file)).collect();
    if all.len() < 2 {
        return Ok(());
    }
    // A library's handle searches only what it was linked with.
    let ours = loaded::file_of(std::ptr::from_ref(&IS_EXPOSED).cast()).and_then(mpi_behind);
    let ours = ours.and_then(|ours| all.take(ours)).or_else(|| all.pop_last()).unwrap_or_default();
    Err(Error::new(format!(
        "this program uses the MPI in {}, but flopsheet's library was built for the one in {}; \
         build it again with MPICC set to the program's mpicc",
        all.first().copied().unwrap_or_default().to_string_lossy(),
        ours.to_string_lossy(),
    )))
}
