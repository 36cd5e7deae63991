//! Counting the MPI calls of Fortran code.
//!
//! An MPI's Fortran library converts the arguments and calls the C function. MPICH's `mpif.h` calls
//! `MPI_Send`, which is ours. But Open MPI calls `PMPI_Send`, and MPICH's `mpi_f08` does the like for
//! calls without a buffer. So we point the library's imports of `PMPI_X` at `MPI_X`.

use std::ffi::CStr;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use super::libraries::{self, base_name};
use crate::os;

static IS_REDIRECTED: AtomicBool = AtomicBool::new(false);

/// Whether Open MPI's Fortran library is in the process, and its calls still go past us.
pub(crate) fn is_unseen() -> bool {
    let is_loaded =
        || os::has_symbol(c"ompi_send_f") || libraries::all().iter().any(|file| is_open_mpis(file));
    !IS_REDIRECTED.load(Relaxed) && is_loaded()
}

fn is_open_mpis(file: &CStr) -> bool {
    base_name(file).starts_with("libmpi_mpifh")
}

/// Called before MPI starts, when no thread can be in the library.
pub(super) fn redirect() {
    #[cfg(all(target_os = "linux", any(target_arch = "x86_64", target_arch = "aarch64")))]
    {
        use super::{imports::Imports, libraries::is_mpi, loaded};

        let wrapper_of = |import: &CStr| {
            let name = Some(import).filter(|import| import.to_bytes().starts_with(b"PMPI_"))?;
            // SAFETY: both names are C strings.
            let [bare, wrapper] = [name, &name[1..]]
                .map(|name| unsafe { libc::dlsym(libc::RTLD_DEFAULT, name.as_ptr()) });
            // Where nothing wraps a function, its two names have one address.
            (!wrapper.is_null() && wrapper != bare).then_some(wrapper)
        };
        let mut found = Vec::new();
        loaded::each_object(&mut |object| {
            let file = object.file();
            if is_open_mpis(file) || (is_mpi(file) && base_name(file).contains("fort")) {
                found.extend(Imports::of(&object));
            }
        });
        // SAFETY: MPI stays loaded, and the standard gives `MPI_X` the signature of `PMPI_X`.
        let changed: usize = found.iter().map(|all| unsafe { all.redirect(wrapper_of) }).sum();
        IS_REDIRECTED.fetch_or(changed > 0, Relaxed);
        // SAFETY: this only clears the error of a missing name, which the program must not find.
        unsafe { libc::dlerror() };
    }
}
