//! Logs flops through PETSc, inside events of Rust's. The argument is a library of `petsc_flops.c`.

use std::ffi::{CStr, CString, c_void};

use flopsheet::{log_event, log_stage};

fn main() {
    flopsheet::init();
    let path = CString::new(flopsheet::args().nth(1).expect("a library")).expect("a path");
    // SAFETY: the library is the tests' own, and its functions have this signature.
    let call = |name: &CStr, flops: f64| unsafe {
        let library = libc::dlopen(path.as_ptr(), libc::RTLD_NOW | libc::RTLD_GLOBAL);
        let found = libc::dlsym(library, name.as_ptr());
        std::mem::transmute::<*mut c_void, Option<extern "C" fn(f64)>>(found).expect("a function")(
            flops,
        )
    };

    call(c"start", 0.0);
    for _ in 0..10 {
        call(c"work", 1.0);
        log_stage!("Solve");
        call(c"work", 20.0);
        log_event!("Outer");
        log_event!("Inner", call(c"work", 300.0));
        call(c"work", 4000.0);
    }
    call(c"stop", 0.0);
}
