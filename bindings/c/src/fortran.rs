//! Fortran's ways to start MPI. Some go straight to `PMPI_Init`, and then a Fortran program would
//! get no report.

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
