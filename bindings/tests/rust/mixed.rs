//! Calls `kernel` of `programs/kernel.c`, whose library brings a second copy of flopsheet.

use std::ffi::{CString, c_void};

use flopsheet::{log_event, log_flops, log_stage};
use mpi::collective::SystemOperation;
use mpi::traits::*;

fn main() {
    let universe = mpi::initialize().expect("MPI starts");
    flopsheet::init();
    let library = CString::new(flopsheet::args().nth(1).expect("a library")).expect("a path");
    // SAFETY: the library is the tests' own, and its `kernel` has this signature.
    let kernel = unsafe {
        let kernel =
            libc::dlsym(libc::dlopen(library.as_ptr(), libc::RTLD_NOW), c"kernel".as_ptr());
        std::mem::transmute::<*mut c_void, Option<extern "C" fn()>>(kernel).expect("a kernel")
    };

    log_stage!("Solve");
    for _ in 0..5 {
        log_event!("Outer");
        log_flops(10);
        kernel();
        universe.world().all_reduce_into(&1.0, &mut 0.0, SystemOperation::sum());
    }
}
