//! Counting the MPI calls of Fortran code.
//!
//! An MPI's Fortran library converts the arguments and calls the C function. MPICH's `mpif.h` calls
//! `MPI_Send`, which is ours. But Open MPI calls `PMPI_Send`, and MPICH's `mpi_f08` does the like for
//! calls without a buffer. So we point such a library's imports of `PMPI_X` at `MPI_X`.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

static IS_UNSEEN: AtomicBool = AtomicBool::new(false);

/// Whether some of Fortran's calls have gone past us.
pub(crate) fn is_unseen() -> bool {
    IS_UNSEEN.load(Relaxed)
}

/// Redirects the Fortran libraries that are loaded now, and each that is loaded later.
pub fn count_fortran_calls() {
    #[cfg(redirects)]
    crate::record::lanes::unobserved(|| {
        extern "C" fn library_loaded() {
            redirect();
        }
        crate::redirect::loads::listen(library_loaded);
        redirect();
    });
}

/// Finds a library that was loaded without our hearing of it.
pub(crate) fn look_for_unseen() {
    let is_found = cfg_select! {
        redirects => { !super::started_unseen() && super::was_initialized() && redirect() > 0 }
        _ => { crate::loader::has_symbol(c"ompi_send_f") }
    };
    IS_UNSEEN.fetch_or(is_found, Relaxed);
}

#[cfg(redirects)]
fn redirect() -> usize {
    use std::ffi::{CStr, CString};

    use crate::loader::{file_of, symbol};
    use crate::redirect::{Redirection, Symbols};

    let starts = |name: &CStr, start: &str| name.to_bytes().starts_with(start.as_bytes());
    let choose = |library: &Symbols| {
        let bare: Vec<_> = library.imports().filter(|(name, _)| starts(name, "PMPI_")).collect();
        // A tool that wraps MPI means what it calls, and so does a part of Open MPI itself.
        let means_it = |name: &CStr| {
            starts(name, "mca_")
                || starts(name, "MPI_") && bare.iter().any(|own| own.0[1..] == *name)
        };
        if bare.is_empty() || library.definitions().any(|(name, _)| means_it(name)) {
            return Vec::new();
        }
        let is_fortran = library.definitions().any(|(name, _)| starts(name, "mpi_"));
        if is_fortran {
            super::callers::note_binding();
        }
        // So does a program, unless it holds the Fortran library itself.
        let bare = bare.iter().filter(|_| is_fortran || !library.is_program);
        bare.map(|&(name, slot)| (slot, (name.to_owned(), is_fortran))).collect()
    };
    let wrapper = |(bare, is_fortran): (CString, bool)| {
        let name = &bare.as_c_str()[1..];
        let wrapper = symbol(libc::RTLD_DEFAULT, name)?;
        let mpi = symbol(libc::RTLD_DEFAULT, &bare).and_then(|bare| file_of(bare));
        let is_mpis = |function| file_of(function) == mpi;
        let is_ours = |function| file_of(function).is_some_and(crate::instances::is_in_a_copy);
        // Another tool would count such a call twice, or be called by itself for ever.
        let next = symbol(libc::RTLD_NEXT, name);
        if is_mpis(wrapper) {
            None
        } else if is_ours(wrapper) && next.is_none_or(|next| is_mpis(next) || is_ours(next)) {
            Some(wrapper)
        } else {
            IS_UNSEEN.fetch_or(is_fortran, Relaxed);
            None
        }
    };
    static REDIRECTION: Redirection = Redirection::new();
    // SAFETY: the standard gives `MPI_X` the signature of `PMPI_X`, and a copy that listens is kept.
    unsafe { REDIRECTION.renew(choose, wrapper) }
}
