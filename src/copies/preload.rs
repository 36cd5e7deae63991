//! Wrapping the MPI calls of code that was not linked with us: under `flopsheet run`, and in Python.

use std::collections::BTreeSet;
use std::env;
use std::ffi::{CStr, CString, OsStr};
use std::os::unix::ffi::OsStrExt;
use std::sync::atomic::Ordering::Relaxed;

use super::{RUN_VARIABLE, chosen, loaded};
use crate::{Error, Options, os};

/// Lets libraries that are loaded from now on find the recording copy's MPI functions, though it
/// was loaded privately, as Python loads all modules.
pub fn expose_wrappers() {
    let table = chosen();
    // The program's own name is empty, and it leads to all that is global.
    let is_settled = !table.has_mpi || definer(c"", c"MPI_Send").is_some();
    let Some(ours) = loaded::file_of(table.address()).filter(|_| !is_settled) else { return };
    let calls_mpi_itself = |file: &CString| {
        let found = definer(file, c"MPI_Send");
        !is_mpi(file) && found.is_some() && found == definer(file, c"PMPI_Send")
    };
    table.is_bypassed.store(libraries().iter().any(calls_mpi_itself), Relaxed);
    table.is_exposed.store(loaded::reopen(ours, libc::RTLD_GLOBAL).is_some(), Relaxed);
}

/// Whether some library's calls go past us, so that any count of messages would be too low.
pub(crate) fn is_bypassed() -> bool {
    chosen().is_bypassed.load(Relaxed)
}

/// Called first in `MPI_Init`. Logging starts only here, since every shell and script on the way
/// to the program has the library preloaded too.
pub(crate) fn before_mpi_starts() {
    let is_run = env::var_os(RUN_VARIABLE).is_some();
    if !is_run && !chosen().is_exposed.load(Relaxed) {
        return;
    }
    let start = |()| if is_run { Options::new().start() } else { Ok(()) };
    let started = check_one_mpi().and_then(start);
    if is_run {
        leave_children_alone();
    }
    if let Err(error) = started {
        os::say(&error.to_string());
        // An empty report must not replace an earlier one.
        crate::api::foreign::abandon();
        std::process::exit(2);
    }
}

/// Takes back what `flopsheet run` put in the environment.
fn leave_children_alone() {
    let preloads = env::var_os("LD_PRELOAD").unwrap_or_default();
    let is_ours = |file| base_name(file).starts_with(b"libflopsheet");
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
    let mpi_behind = |file: &CStr| definer(file, c"PMPI_Get_library_version");
    let mut all: BTreeSet<_> =
        libraries().iter().filter(|file| is_mpi(file)).flat_map(|file| mpi_behind(file)).collect();
    if all.len() < 2 {
        return Ok(());
    }
    let ours = loaded::file_of(chosen().address()).and_then(mpi_behind);
    let ours = ours.and_then(|ours| all.take(ours)).or_else(|| all.pop_last()).unwrap_or_default();
    Err(Error::new(format!(
        "this program uses the MPI in {}, but flopsheet's library was built for the one in {}; \
         build it again with MPICC set to the program's mpicc",
        all.first().copied().unwrap_or_default().to_string_lossy(),
        ours.to_string_lossy(),
    )))
}

fn base_name(file: &[u8]) -> &[u8] {
    file.rsplit(|&byte| byte == b'/').next().unwrap_or(file)
}

/// Every MPI's libraries are named so, whether `libmpich`, `libmpi_cray` or `libmpi_mpifh`.
fn is_mpi(file: &CStr) -> bool {
    base_name(file.to_bytes()).starts_with(b"libmpi")
}

/// The first to define `symbol` of a library and those that it was linked with.
fn definer(file: &CStr, symbol: &CStr) -> Option<&'static CStr> {
    // SAFETY: the library is open, and the name is a C string.
    loaded::file_of(unsafe { libc::dlsym(loaded::reopen(file, 0)?, symbol.as_ptr()) })
}

/// The files of all libraries in the process, privately loaded ones included.
#[cfg(target_os = "linux")]
fn libraries() -> Vec<CString> {
    unsafe extern "C" fn visit(
        object: *mut libc::dl_phdr_info,
        _: usize,
        files: *mut libc::c_void,
    ) -> libc::c_int {
        // SAFETY: the loader names a loaded object by a C string, and `files` is the vector below.
        unsafe { (*files.cast::<Vec<CString>>()).push(CStr::from_ptr((*object).dlpi_name).into()) };
        0
    }
    let mut files = Vec::new();
    // SAFETY: `visit` has the signature that the loader expects, and gets the vector.
    unsafe { libc::dl_iterate_phdr(Some(visit), (&raw mut files).cast()) };
    files
}

#[cfg(not(target_os = "linux"))]
fn libraries() -> Vec<CString> {
    Vec::new()
}
