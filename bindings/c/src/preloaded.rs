//! What only a program that was never linked with us needs, under `flopsheet run`.

use std::mem;

use flopsheet::__private::{RUN_VARIABLE, say};

#[used]
#[unsafe(link_section = ".fini_array")]
static AT_EXIT: extern "C" fn() = explain_silence;

/// `MPI_Init` takes the variable away. A script leaves that to its child, so it says nothing.
extern "C" fn explain_silence() {
    let is_program = std::env::var(RUN_VARIABLE) == Ok(std::process::id().to_string());
    if is_program && !has_had_children() {
        say("the program never called MPI_Init in a shared MPI library, so no MPI call was logged");
    }
}

fn has_had_children() -> bool {
    // SAFETY: all zeros are a valid `rusage`, and the call only fills it.
    unsafe {
        let mut usage: libc::rusage = mem::zeroed();
        libc::getrusage(libc::RUSAGE_CHILDREN, &raw mut usage);
        usage.ru_minflt > 0
    }
}

/// Fortran's ways to start MPI. Some go straight to `PMPI_Init`, and then a Fortran program would
/// get no report, not even of the C libraries that it calls.
#[cfg(feature = "mpi")]
mod fortran {
    use std::ffi::{c_char, c_int};
    use std::ptr::null_mut;

    unsafe extern "C" {
        fn MPI_Init(count: *mut c_int, arguments: *mut *mut *mut c_char) -> c_int;
        fn MPI_Init_thread(
            count: *mut c_int,
            arguments: *mut *mut *mut c_char,
            wanted: c_int,
            given: *mut c_int,
        ) -> c_int;
    }

    /// The standard lets either language start MPI for both. `mpi_f08` may leave the code out.
    macro_rules! starts {
        ($($init:ident $init_thread:ident),*) => {$(
            #[unsafe(no_mangle)]
            extern "C" fn $init(code: Option<&mut c_int>) {
                // SAFETY: the standard allows null arguments.
                let result = unsafe { MPI_Init(null_mut(), null_mut()) };
                code.into_iter().for_each(|code| *code = result);
            }

            #[unsafe(no_mangle)]
            unsafe extern "C" fn $init_thread(
                wanted: *const c_int,
                given: *mut c_int,
                code: Option<&mut c_int>,
            ) {
                // SAFETY: as above, and Fortran passes its integers by address.
                let result = unsafe { MPI_Init_thread(null_mut(), null_mut(), *wanted, given) };
                code.into_iter().for_each(|code| *code = result);
            }
        )*};
    }
    starts!(mpi_init_ mpi_init_thread_, mpi_init_f08_ mpi_init_thread_f08_);
}
