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

/// The program, or a library in it.
#[cfg(target_os = "linux")]
pub(super) struct Object<'a>(&'a libc::dl_phdr_info);

#[cfg(target_os = "linux")]
#[allow(dead_code, reason = "which are used depends on MPI and on the processor")]
impl Object<'_> {
    /// Empty for the program.
    pub fn file(&self) -> &CStr {
        // SAFETY: the loader names a loaded object by a C string.
        unsafe { CStr::from_ptr(self.0.dlpi_name) }
    }

    /// What was added to the addresses in its file.
    pub fn base(&self) -> usize {
        self.0.dlpi_addr as usize
    }

    /// The addresses of its segments of one kind.
    pub fn segments(&self, kind: u32) -> impl Iterator<Item = std::ops::Range<usize>> {
        // SAFETY: the loader gives the address and the number of the headers.
        let all = unsafe { std::slice::from_raw_parts(self.0.dlpi_phdr, self.0.dlpi_phnum.into()) };
        all.iter().filter(move |segment| segment.p_type == kind).map(|segment| {
            let start = self.base().wrapping_add(segment.p_vaddr as usize);
            start..start + segment.p_memsz as usize
        })
    }
}

/// In the order of loading, privately loaded ones included. The loader holds a lock meanwhile, so
/// `visit` must not call it.
#[cfg(target_os = "linux")]
#[allow(dead_code, reason = "as for `Object`")]
pub(super) fn each_object(mut visit: &mut dyn FnMut(Object)) {
    unsafe extern "C" fn each(
        info: *mut libc::dl_phdr_info,
        _: usize,
        visit: *mut c_void,
    ) -> c_int {
        // SAFETY: the loader describes a loaded object, and passes on the pointer below.
        unsafe { (*visit.cast::<&mut dyn FnMut(Object)>())(Object(&*info)) };
        0
    }
    // SAFETY: `each` has the signature that the loader expects, and gets the closure.
    unsafe { libc::dl_iterate_phdr(Some(each), (&raw mut visit).cast()) };
}
