//! What the dynamic loader tells of the program and its libraries.

use std::ffi::{CStr, c_int, c_void};
use std::mem::MaybeUninit;

/// The file that holds this address.
pub(super) fn file_of(address: *const c_void) -> Option<&'static CStr> {
    let mut info = MaybeUninit::uninit();
    // SAFETY: `dladdr` fills `info` if it succeeds. We ask only about code that stays loaded.
    unsafe {
        (libc::dladdr(address, info.as_mut_ptr()) != 0)
            .then(|| CStr::from_ptr(info.assume_init().dli_fname))
    }
}

/// Opens a library that is loaded already, for good.
pub(super) fn reopen(file: &CStr, flags: c_int) -> Option<*mut c_void> {
    // SAFETY: the name is a C string, and `RTLD_NOLOAD` runs no new code. An error of ours must not
    // be left for the program to find.
    unsafe {
        let library = libc::dlopen(file.as_ptr(), libc::RTLD_LAZY | libc::RTLD_NOLOAD | flags);
        libc::dlerror();
        (!library.is_null()).then_some(library)
    }
}

/// Keeps the library that holds this address loaded, however it was linked. The recorder leaves a
/// thread, exit handlers and destructors behind, and other copies call it.
pub(super) fn keep(address: *const c_void) {
    // The loader knows a library by its path, and a program by whatever word started it.
    let is_program = |file: &CStr| {
        std::env::args_os().next().is_some_and(|word| word.as_encoded_bytes() == file.to_bytes())
    };
    if let Some(file) = file_of(address).filter(|file| !is_program(file)) {
        reopen(file, libc::RTLD_NODELETE);
    }
}
