//! What the dynamic loader tells of the program and its libraries.
#![allow(unsafe_code)]

use std::ffi::{CStr, c_int, c_void};
use std::mem::MaybeUninit;

/// The program's own name is empty, and it leads to all that is global.
#[cfg(any(redirects, wraps_mpi))]
pub(crate) const PROGRAM: &CStr = c"";

/// What `dlsym` finds from `scope`. Its error must not be left for the program to find.
pub(crate) fn symbol(scope: *mut c_void, name: &CStr) -> Option<*mut c_void> {
    // SAFETY: the scope is a handle or one of the loader's constants, and the name is a C string.
    unsafe {
        let found = libc::dlsym(scope, name.as_ptr());
        libc::dlerror();
        (!found.is_null()).then_some(found)
    }
}

/// Whether a shared library in this process defines the symbol.
pub(crate) fn has_symbol(name: &CStr) -> bool {
    symbol(libc::RTLD_DEFAULT, name).is_some()
}

/// The first to define `name` of a library and those that it was linked with.
#[cfg(any(redirects, wraps_mpi))]
pub(crate) fn definer(file: &CStr, name: &CStr) -> Option<&'static CStr> {
    file_of(symbol(reopen(file, 0)?, name)?)
}

/// The file that holds this address. We ask only about code that stays loaded.
pub(crate) fn file_of(address: *const c_void) -> Option<&'static CStr> {
    // `dladdr` also looks for the nearest symbol, by reading every one that the library has.
    #[cfg(target_os = "linux")]
    {
        let mut library = None;
        each_object(&mut |object| {
            if library.is_none() && object.holds(address.addr()) && !object.file().is_empty() {
                library = Some(object.0.dlpi_name);
            }
        });
        if let Some(name) = library {
            // SAFETY: the name lasts for as long as its library.
            return Some(unsafe { CStr::from_ptr(name) });
        }
    }
    described(address)
}

fn described(address: *const c_void) -> Option<&'static CStr> {
    let mut info = MaybeUninit::uninit();
    // SAFETY: `dladdr` fills `info` if it succeeds.
    unsafe {
        (libc::dladdr(address, info.as_mut_ptr()) != 0)
            .then(|| CStr::from_ptr(info.assume_init().dli_fname))
    }
}

/// Waits for any `dlopen` on another thread, whose objects are listed before they are ready.
#[cfg(redirects)]
pub(crate) fn wait_for_loading() {
    described(std::ptr::null());
}

/// Opens a library that is loaded already, for good.
pub(crate) fn reopen(file: &CStr, flags: c_int) -> Option<*mut c_void> {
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
pub(crate) fn keep(address: *const c_void) {
    library_of(address).map(|file| reopen(file, libc::RTLD_NODELETE));
}

/// As [`file_of`], but `None` for the program.
pub(crate) fn library_of(address: *const c_void) -> Option<&'static CStr> {
    // The loader knows a library by its path, and a program by whatever word started it.
    let is_program = |file: &CStr| {
        std::env::args_os().next().is_some_and(|word| word.as_encoded_bytes() == file.to_bytes())
    };
    file_of(address).filter(|file| !is_program(file))
}

/// The program, or a library in it.
#[cfg(target_os = "linux")]
pub(crate) struct Object<'a>(&'a libc::dl_phdr_info);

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

    /// How many objects the process has ever loaded, and unloaded.
    pub fn changes(&self) -> (u64, u64) {
        (self.0.dlpi_adds, self.0.dlpi_subs)
    }

    pub fn holds(&self, address: usize) -> bool {
        self.segments(libc::PT_LOAD).any(|segment| segment.contains(&address))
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
pub(crate) fn each_object(mut visit: &mut dyn FnMut(Object)) {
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
