//! Changing where the loaded 64-bit ELF libraries go for the functions that they import.
#![allow(unsafe_code)]

pub(crate) mod loads;

use std::ffi::{CStr, c_void};
use std::ops::Range;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicPtr, AtomicU64, AtomicUsize};
use std::{mem, ptr, slice};

use libc::{Elf64_Rela, Elf64_Sym};

use crate::loader::{Object, PROGRAM, each_object, reopen, symbol, wait_for_loading};

// Tags in the dynamic segment, from the System V ABI and GNU's extensions.
const PLTRELSZ: usize = 2;
const HASH: usize = 4;
const STRTAB: usize = 5;
const SYMTAB: usize = 6;
const RELA: usize = 7;
const RELASZ: usize = 8;
const JMPREL: usize = 23;
const RELACOUNT: usize = 0x6fff_fff9;
const GNU_HASH: usize = 0x6fff_fef5;

/// The relocations `GLOB_DAT` and `JUMP_SLOT`, whose places only the loader writes.
const SLOT_KINDS: [u32; 2] = if cfg!(target_arch = "x86_64") { [6, 7] } else { [1025, 1026] };

/// Where a library keeps the address of one import.
#[derive(Clone, Copy)]
pub(crate) struct Slot(usize);

/// Where a slot led when it was read.
#[derive(Clone, Copy)]
pub(crate) struct Binding {
    address: usize,
    /// The loader fills some slots at the first call, and until then they lead into their own object.
    is_lazy: bool,
}

impl Binding {
    /// The function that the slot, which is for `name`, leads to or will. `None` if that is in doubt.
    pub fn function(self, name: &CStr) -> Option<*mut c_void> {
        let (mut is_filled, mut definitions) = (false, Vec::new());
        each_object(&mut |object| is_filled |= !self.is_lazy && object.holds(self.address));
        if is_filled {
            return Some(ptr::with_exposed_provenance_mut(self.address));
        }
        // What is global comes first. We can't ask which other libraries the loader would search.
        definition(name).or_else(|| {
            each_object(&mut |object| {
                definitions.extend(Symbols::of(&object).and_then(|symbols| symbols.export(name)))
            });
            definitions.pop().filter(|_| definitions.is_empty())
        })
    }
}

/// The names in one loaded object.
pub(crate) struct Symbols<'a> {
    #[cfg_attr(not(wraps_mpi), expect(dead_code))]
    pub is_program: bool,
    pub file: &'a CStr,
    object: &'a Object<'a>,
    base: usize,
    dynamic: &'a [[usize; 2]],
}

impl<'a> Symbols<'a> {
    pub fn of(object: &'a Object) -> Option<Self> {
        let dynamic = object.segments(libc::PT_DYNAMIC).next()?;
        // SAFETY: the segment is mapped, and is a list of tags and values.
        let dynamic = unsafe { items(dynamic.start, dynamic.len()) };
        let file = object.file();
        Some(Self { is_program: file == PROGRAM, file, object, base: object.base(), dynamic })
    }

    fn value(&self, tag: usize) -> Option<usize> {
        self.dynamic.iter().find(|entry| entry[0] == tag).map(|entry| entry[1])
    }

    /// glibc has mostly added the base already, and musl has not.
    fn address(&self, tag: usize) -> Option<usize> {
        self.value(tag).map(|value| if value < self.base { value + self.base } else { value })
    }

    /// Gives each symbol by its number.
    fn symbols(&self) -> impl Fn(usize) -> &'a Elf64_Sym + use<'a> {
        let symbols = ptr::with_exposed_provenance::<Elf64_Sym>(self.address(SYMTAB).unwrap_or(0));
        // SAFETY: the numbers come from the object's own tables, which the loader has read too.
        move |number| unsafe { &*symbols.add(number) }
    }

    /// Gives a symbol's name. Most of a search's time is in reading those.
    fn names(&self) -> impl Fn(&Elf64_Sym) -> &'a CStr + use<'a> {
        let names = self.address(STRTAB).unwrap_or(0);
        // SAFETY: the symbol is this object's.
        move |symbol| unsafe {
            CStr::from_ptr(ptr::with_exposed_provenance(names + symbol.st_name as usize))
        }
    }

    pub fn imports(&self) -> impl Iterator<Item = (&'a CStr, Slot)> + use<'a> {
        self.slots(false)
    }

    /// As [`imports`](Self::imports), and `with_own` also those that lead to the object itself.
    pub fn slots(&self, with_own: bool) -> impl Iterator<Item = (&'a CStr, Slot)> + use<'a> {
        // The linker puts those that name no symbol first, and says how many they are.
        let tables = [(JMPREL, PLTRELSZ, 0), (RELA, RELASZ, self.value(RELACOUNT).unwrap_or(0))];
        let table = |(start, bytes, skipped)| {
            // SAFETY: the two tags give the place and the size of a list of relocations.
            unsafe { items::<Elf64_Rela>(self.address(start)?, self.value(bytes)?) }.get(skipped..)
        };
        let relocations = tables.map(table).into_iter().flatten();
        let slots =
            relocations.flatten().filter(|entry| SLOT_KINDS.contains(&(entry.r_info as u32)));
        let (symbols, name, base) = (self.symbols(), self.names(), self.base);
        slots.filter_map(move |entry| {
            let symbol = symbols((entry.r_info >> 32) as usize);
            (with_own || symbol.st_shndx == 0)
                .then(|| (name(symbol), Slot(base + entry.r_offset as usize)))
        })
    }

    /// The exports, each with the addresses that it takes up.
    pub fn definitions(&self) -> impl Iterator<Item = (&'a CStr, Range<usize>)> + use<'a> {
        let (symbols, name, base) =
            ((0..self.count().unwrap_or(0)).map(self.symbols()), self.names(), self.base);
        symbols.filter(|symbol| symbol.st_shndx != 0).map(move |symbol| {
            let start = base.wrapping_add(symbol.st_value as usize);
            (name(symbol), start..start.wrapping_add(symbol.st_size as usize))
        })
    }

    /// The address of a function that is defined here, unless it has versions that differ.
    /// Unlike the loader, this runs no constructor.
    pub fn export(&self, name: &CStr) -> Option<*mut c_void> {
        let numbers = match self.gnu_hash() {
            Some(table) => table.chain_of(name),
            None => 0..self.count()?,
        };
        let is_it = |symbol: &&Elf64_Sym| symbol.st_shndx != 0 && self.names()(symbol) == name;
        let mut offsets = numbers.map(self.symbols()).filter(is_it).map(|symbol| symbol.st_value);
        let offset = offsets.next().filter(|&first| offsets.all(|other| other == first))?;
        Some(ptr::with_exposed_provenance_mut(self.base.wrapping_add(offset as usize)))
    }

    /// `None` for a weak import that nothing defines, which the object may test for.
    pub fn binding(&self, slot: Slot) -> Option<Binding> {
        // SAFETY: the slot is this object's, and holds an address.
        let address = unsafe { AtomicUsize::from_ptr(ptr::with_exposed_provenance_mut(slot.0)) }
            .load(Relaxed);
        (address != 0).then(|| Binding { address, is_lazy: self.object.holds(address) })
    }

    /// Only the hash tables tell how many symbols there are.
    fn count(&self) -> Option<usize> {
        let Some(table) = self.gnu_hash() else { return Some(word(self.address(HASH)?, 1)) };
        let last_chain = (0..table.buckets()).max_by_key(|&bucket| table.first_in(bucket))?;
        Some(table.chain(last_chain).end)
    }

    fn gnu_hash(&self) -> Option<GnuHash> {
        self.address(GNU_HASH).map(GnuHash).filter(|table| table.buckets() > 0)
    }
}

/// Its address. It has four words of sizes, a filter of 64-bit words, the buckets, and then the chains.
struct GnuHash(usize);

impl GnuHash {
    fn buckets(&self) -> usize {
        word(self.0, 0)
    }

    fn first_in(&self, bucket: usize) -> usize {
        word(self.0, 4 + 2 * word(self.0, 2) + bucket)
    }

    /// The numbers of a bucket's symbols.
    fn chain(&self, bucket: usize) -> Range<usize> {
        let (first, first_hashed) = (self.first_in(bucket), word(self.0, 1));
        let ends_chain =
            |number: &usize| self.first_in(self.buckets() + number - first_hashed) & 1 == 1;
        let last = (first >= first_hashed.max(1)).then(|| (first..).find(ends_chain)).flatten();
        last.map_or(0..0, |last| first..last + 1)
    }

    fn chain_of(&self, name: &CStr) -> Range<usize> {
        let step = |hash: u32, &byte: &u8| hash.wrapping_mul(33).wrapping_add(byte.into());
        self.chain(name.to_bytes().iter().fold(5381, step) as usize % self.buckets())
    }
}

fn word(table: usize, at: usize) -> usize {
    // SAFETY: every place that is read lies in a hash table, by that table's own sizes.
    unsafe { *ptr::with_exposed_provenance::<u32>(table).add(at) as usize }
}

/// The function that the program's calls of `name` reach, while nothing is redirected.
pub(crate) fn definition(name: &CStr) -> Option<*mut c_void> {
    let found = symbol(reopen(PROGRAM, 0)?, name)?;
    // A program that is not position-independent lends its own stub to a function whose address it
    // takes. That stub goes through the slot that we are about to change.
    let (mut is_program, mut is_stub) = (true, false);
    each_object(&mut |object| {
        is_stub |= mem::take(&mut is_program)
            && object.holds(found.addr())
            && Symbols::of(&object).is_some_and(|own| own.imports().any(|import| import.0 == name));
    });
    if is_stub { symbol(libc::RTLD_NEXT, name) } else { Some(found) }
}

/// Where the object that holds `function` starts, and its own definition of `name` if it has one.
pub(crate) fn library_with(
    function: *mut c_void,
    name: &CStr,
) -> Option<(*mut c_void, Option<*mut c_void>)> {
    let mut found = None;
    each_object(&mut |object| {
        if let Some(first) =
            object.segments(libc::PT_LOAD).next().filter(|_| object.holds(function.addr()))
        {
            let own = Symbols::of(&object).and_then(|symbols| symbols.export(name));
            found = Some((ptr::without_provenance_mut(first.start), own));
        }
    });
    found
}

/// Visits the objects that came after so many loads, and gives the numbers of loads and unloads now.
pub(crate) fn each_loaded_since(loads_seen: u64, mut visit: impl FnMut(&Symbols)) -> (u64, u64) {
    let (mut loads, mut unloads, mut objects) = (0, 0, 0u64);
    each_object(&mut |object| ((loads, unloads), objects) = (object.changes(), objects + 1));
    // New objects are at the end of the list.
    let mut old = objects.saturating_sub(loads.saturating_sub(loads_seen));
    if old < objects {
        each_object(&mut |object| match old.checked_sub(1) {
            Some(left) => old = left,
            None => Symbols::of(&object).iter().for_each(&mut visit),
        });
    }
    (loads, unloads)
}

/// One set of changes, and how far through the loaded objects it has come.
pub(crate) struct Redirection {
    loads_seen: AtomicU64,
}

impl Redirection {
    pub const fn new() -> Self {
        Self { loads_seen: AtomicU64::new(0) }
    }

    /// Treats the objects that were loaded since the last call, and says how many slots it changed.
    ///
    /// `choose` picks an object's slots, and must not call the loader. `target` may.
    ///
    /// # Safety
    /// Each target can stand in for the function that its slot was for, and is never unloaded.
    pub unsafe fn renew<K>(
        &self,
        choose: impl Fn(&Symbols) -> Vec<(Slot, K)>,
        target: impl Fn(K) -> Option<*mut c_void>,
    ) -> usize {
        loop {
            let mut chosen = Vec::new();
            let seen = self.loads_seen.load(Relaxed);
            let (loads, unloads) = each_loaded_since(seen, |object| chosen.extend(choose(object)));
            if loads == seen {
                return 0;
            }
            let changes: Vec<_> =
                chosen.into_iter().filter_map(|(slot, key)| Some((slot, target(key)?))).collect();
            // The loader may not have filled their slots yet.
            wait_for_loading();

            let (mut is_stale, mut changed) = (false, 0);
            each_object(&mut |object| {
                is_stale |= object.changes().1 != unloads;
                if !is_stale && !changes.is_empty() {
                    // SAFETY: passed on to the caller. No object has gone since the slots were read.
                    changed += unsafe { write_slots(&object, &changes) };
                }
            });
            if !is_stale {
                self.loads_seen.fetch_max(loads, Relaxed);
                return changed;
            }
        }
    }
}

/// Makes those of the changes that lie in this object, unless the system forbids it.
unsafe fn write_slots(object: &Object, changes: &[(Slot, *mut c_void)]) -> usize {
    let loaded = || object.segments(libc::PT_LOAD);
    let extent =
        loaded().next().map_or(0, |first| first.start)..loaded().last().map_or(0, |last| last.end);
    let here =
        || changes.iter().filter(|(slot, _)| extent.contains(&slot.0) && object.holds(slot.0));
    // The loader made this part read-only once it had filled it, with both ends rounded down.
    let sealed = object.segments(libc::PT_GNU_RELRO).next();
    let sealed = sealed.filter(|part| here().any(|(slot, _)| part.contains(&slot.0)));
    // SAFETY: the pages are the object's and stay readable, and each slot holds an address.
    unsafe {
        let page = libc::sysconf(libc::_SC_PAGESIZE) as usize;
        let protect = |access| {
            sealed.as_ref().is_none_or(|part| {
                let [start, end] = [part.start, part.end].map(|address| address / page * page);
                libc::mprotect(ptr::with_exposed_provenance_mut(start), end - start, access) == 0
            })
        };
        if !protect(libc::PROT_READ | libc::PROT_WRITE) {
            return 0;
        }
        for &(slot, function) in here() {
            AtomicPtr::from_ptr(ptr::with_exposed_provenance_mut(slot.0)).store(function, Relaxed);
        }
        protect(libc::PROT_READ);
    }
    here().count()
}

unsafe fn items<'a, T>(address: usize, bytes: usize) -> &'a [T] {
    // SAFETY: passed on to the caller.
    unsafe {
        slice::from_raw_parts(ptr::with_exposed_provenance(address), bytes / mem::size_of::<T>())
    }
}
