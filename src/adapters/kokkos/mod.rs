//! Kokkos's kernels, regions, sections and deep copies as events, in a program that needs no change.
//!
//! Kokkos loads a tool that the environment names, but only as it starts, and a program's children
//! would inherit that. So we call the functions with which a program sets a tool's callbacks.
#![allow(unsafe_code)]

mod callbacks;
mod names;

use std::ffi::{CStr, CString, c_void};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::{mem, ptr};

use crate::loader::{self, PROGRAM};
use crate::record::lanes;
use crate::redirect::{Symbols, each_loaded_since, loads};
use crate::symbols;

/// `Kokkos::Tools::profileLibraryLoaded()`
const HAS_TOOL: &CStr = c"_ZN6Kokkos5Tools20profileLibraryLoadedEv";

static LOADS_SEEN: AtomicU64 = AtomicU64::new(0);

/// Listens to each Kokkos that is loaded, and to all that will be.
pub(super) fn start() {
    extern "C" fn attach_to_libraries() {
        if names::is_wanted() {
            exported().iter().for_each(|kokkos| attach(kokkos));
        }
    }
    if loads::are_heard() {
        loads::listen(attach_to_libraries);
    }
    LOADS_SEEN.store(0, Relaxed);
    lanes::unobserved(|| {
        attach_to_libraries();
        if names::is_wanted() {
            attach(search());
        }
    });
}

/// The functions of a Kokkos that is linked statically. Only the first call reads the program's file.
pub(super) fn search() -> &'static [usize] {
    static IN_PROGRAM: OnceLock<Vec<usize>> = OnceLock::new();
    IN_PROGRAM.get_or_init(|| lanes::unobserved(in_program).unwrap_or_default())
}

/// [`HAS_TOOL`], and then the setter of each callback, as the linker knows them.
fn wanted() -> Vec<CString> {
    let setter = |(event, signature, _): (&str, &str, _)| {
        let name = format!("set_{event}_callback");
        CString::new(format!("_ZN6Kokkos5Tools12Experimental{}{name}EPFv{signature}E", name.len()))
    };
    [HAS_TOOL.into()].into_iter().chain(callbacks::all().into_iter().flat_map(setter)).collect()
}

/// The addresses of [`wanted`] in each new object that exports them all.
fn exported() -> Vec<Vec<usize>> {
    let mut found = Vec::new();
    let (loads, _) = each_loaded_since(LOADS_SEEN.load(Relaxed), |symbols| {
        if symbols.export(HAS_TOOL).is_some() {
            let address = |name: &CString| Some(symbols.export(name)?.expose_provenance());
            found.extend(wanted().iter().map(address).collect::<Option<_>>());
        }
    });
    LOADS_SEEN.store(loads, Relaxed);
    found
}

/// Kokkos is mostly linked statically, and then only the program's file has the names.
fn in_program() -> Option<Vec<usize>> {
    let mut base = None;
    loader::each_object(&mut |object| {
        // Other programs are spared the reading. `_Znwm` is C++'s `new`.
        let may_have_kokkos =
            |all: Symbols| all.imports().any(|(name, _)| [c"_Znwm", c"dlerror"].contains(&name));
        if object.file() == PROGRAM && Symbols::of(&object).is_some_and(may_have_kokkos) {
            base = base.or(Some(object.base()));
        }
    });
    let base = base?;
    Some(symbols::functions_in_program(&wanted())?.iter().map(|&at| base + at as usize).collect())
}

/// Leaves alone a Kokkos that has a tool, which may be us. One that it loads later replaces us.
fn attach(functions: &[usize]) {
    let function = |&address: &usize| ptr::with_exposed_provenance::<c_void>(address);
    let Some((has_tool, setters)) = functions.split_first() else { return };
    // SAFETY: a mangled name holds its function's signature. These only read or set static
    // pointers, which need no constructor.
    unsafe {
        if !mem::transmute::<*const c_void, extern "C" fn() -> bool>(function(has_tool))() {
            for (setter, (.., callback)) in setters.iter().zip(callbacks::all()) {
                mem::transmute::<*const c_void, extern "C" fn(*const c_void)>(function(setter))(
                    callback,
                );
            }
        }
    }
}
