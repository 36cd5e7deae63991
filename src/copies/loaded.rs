//! What the dynamic loader tells of the program and its libraries.

use std::ffi::{CStr, c_void};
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
pub(super) fn reopen(file: &CStr, flags: libc::c_int) -> Option<*mut c_void> {
    // SAFETY: the name is a C string, and `RTLD_NOLOAD` runs no new code.
    let library =
        unsafe { libc::dlopen(file.as_ptr(), libc::RTLD_LAZY | libc::RTLD_NOLOAD | flags) };
    (!library.is_null()).then_some(library)
}

/// The files of all libraries in the process, privately loaded ones included.
#[cfg(target_os = "linux")]
pub(super) fn files() -> Vec<std::ffi::CString> {
    unsafe extern "C" fn visit(
        object: *mut libc::dl_phdr_info,
        _: usize,
        files: *mut c_void,
    ) -> libc::c_int {
        // SAFETY: the loader names a loaded object by a C string, and `files` is the vector below.
        unsafe {
            (*files.cast::<Vec<std::ffi::CString>>())
                .push(CStr::from_ptr((*object).dlpi_name).into());
        }
        0
    }
    let mut files = Vec::new();
    // SAFETY: `visit` has the signature that the loader expects, and gets the vector.
    unsafe { libc::dl_iterate_phdr(Some(visit), (&raw mut files).cast()) };
    files
}

#[cfg(not(target_os = "linux"))]
pub(super) fn files() -> Vec<std::ffi::CString> {
    Vec::new()
}
