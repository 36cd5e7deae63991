//! The table through which a loaded 64-bit ELF library calls the functions of others.

use std::ffi::{CStr, c_int, c_void};
use std::ops::Range;
use std::{mem, ptr, slice};

use libc::{Elf64_Rela, Elf64_Sym};

use super::loaded::Object;

// Tags in the dynamic segment, from the System V ABI.
const PLTRELSZ: usize = 2;
const STRTAB: usize = 5;
const SYMTAB: usize = 6;
const RELA: usize = 7;
const RELASZ: usize = 8;
const JMPREL: usize = 23;

pub(super) struct Imports {
    base: usize,
    dynamic: Range<usize>,
    /// What the loader made read-only once it had filled it.
    sealed: Option<Range<usize>>,
}

impl Imports {
    pub fn of(object: &Object) -> Option<Self> {
        let dynamic = object.segments(libc::PT_DYNAMIC).next()?;
        Some(Self {
            base: object.base(),
            dynamic,
            sealed: object.segments(libc::PT_GNU_RELRO).next(),
        })
    }

    /// Points each import at the function that `other` gives for its name, if it gives one. Says
    /// how many it changed, which is none if the system forbids it.
    ///
    /// # Safety
    /// The library is still loaded, no thread is in it, and each function suits its name.
    pub unsafe fn redirect(&self, other: impl Fn(&CStr) -> Option<*mut c_void>) -> usize {
        // SAFETY: passed on to the caller. Each slot holds an address, and is writable by now.
        unsafe {
            let changes: Vec<_> =
                self.slots().filter_map(|(name, slot)| Some((slot, other(name)?))).collect();
            if changes.is_empty() || !self.protect(libc::PROT_READ | libc::PROT_WRITE) {
                return 0;
            }
            changes.iter().for_each(|&(slot, function)| slot.write(function));
            self.protect(libc::PROT_READ);
            changes.len()
        }
    }

    /// Each import's name, and where its address is kept.
    unsafe fn slots(&self) -> impl Iterator<Item = (&CStr, *mut *mut c_void)> {
        // SAFETY: the loader has read the same tables in the same way.
        unsafe {
            let entries = items::<[usize; 2]>(self.dynamic.start, self.dynamic.len());
            let value =
                |tag| entries.iter().find(|entry| entry[0] == tag).map_or(0, |entry| entry[1]);
            // glibc has added the base to these already, and musl has not.
            let address = |tag| value(tag) + if value(tag) < self.base { self.base } else { 0 };
            let (symbols, names) = (address(SYMTAB), address(STRTAB));
            let tables = [(JMPREL, PLTRELSZ), (RELA, RELASZ)]
                .map(|(start, bytes)| items::<Elf64_Rela>(address(start), value(bytes)));
            tables.into_iter().flatten().filter_map(move |entry| {
                let symbols = ptr::with_exposed_provenance::<Elf64_Sym>(symbols);
                let symbol = &*symbols.add((entry.r_info >> 32) as usize);
                let name = ptr::with_exposed_provenance(names + symbol.st_name as usize);
                let slot = ptr::with_exposed_provenance_mut(self.base + entry.r_offset as usize);
                let is_import = symbol.st_shndx == 0 && entry.r_addend == 0;
                is_import.then(|| (CStr::from_ptr(name), slot))
            })
        }
    }

    /// The loader rounds both ends down to a page.
    unsafe fn protect(&self, access: c_int) -> bool {
        let Some(sealed) = &self.sealed else { return true };
        // SAFETY: the pages are the library's, and stay readable.
        unsafe {
            let page = libc::sysconf(libc::_SC_PAGESIZE) as usize;
            let [start, end] = [sealed.start, sealed.end].map(|address| address / page * page);
            libc::mprotect(ptr::with_exposed_provenance_mut(start), end - start, access) == 0
        }
    }
}

unsafe fn items<'a, T>(address: usize, bytes: usize) -> &'a [T] {
    // SAFETY: passed on to the caller.
    unsafe {
        slice::from_raw_parts(ptr::with_exposed_provenance(address), bytes / mem::size_of::<T>())
    }
}
