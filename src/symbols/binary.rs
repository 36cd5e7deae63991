//! An ELF file, with the separate file that may hold its symbols and debug information.
#![allow(unsafe_code)]

use std::collections::BTreeMap;
use std::fs::File;
use std::path::{Path, PathBuf};

use elf::endian::NativeEndian;
use elf::note::Note;
use elf::{ElfBytes, abi};
use memmap2::Mmap;

use super::maps;

/// Where packages of debug symbols put their files.
const DEBUG_FOLDER: &str = "/usr/lib/debug";

pub(super) type Elf<'a> = ElfBytes<'a, NativeEndian>;

pub(super) struct Binary {
    own: Mmap,
    debug: Option<Mmap>,
}

pub(super) struct Symbol<'a> {
    pub address: u64,
    pub name: &'a str,
    is_local: bool,
}

/// Only the pages that are looked at are read, which for a large library is a small part.
fn map(path: &Path, stamp: Option<u32>) -> Option<Mmap> {
    let is_wanted = |file: std::fs::Metadata| {
        file.is_file() && stamp.is_none_or(|stamp| maps::stamp(&file) == stamp)
    };
    let file = path.metadata().is_ok_and(is_wanted).then(|| File::open(path).ok())??;
    // SAFETY: the bytes are only parsed, with every bound checked. Linkers replace a file rather than
    // change it, as they must for a program that runs from it.
    unsafe { Mmap::map(&file) }.ok()
}

fn parse(bytes: &Mmap) -> Option<Elf<'_>> {
    Elf::minimal_parse(bytes).ok()
}

fn build_id(bytes: &Mmap) -> Option<&[u8]> {
    let elf = parse(bytes)?;
    let section = elf.section_header_by_name(".note.gnu.build-id").ok()??;
    elf.section_data_as_notes(&section).ok()?.find_map(|note| match note {
        Note::GnuBuildId(id) => Some(id.0),
        _ => None,
    })
}

/// In the places where GDB's manual says that it looks, and only one of the same build.
fn debug_file(path: &Path, own: &Mmap) -> Option<Mmap> {
    let id = build_id(own)?;
    let digits: String = id.iter().map(|byte| format!("{byte:02x}")).collect();
    let (first, rest) = digits.split_at_checked(2)?;
    let by_id = PathBuf::from(format!("{DEBUG_FOLDER}/.build-id/{first}/{rest}.debug"));
    let by_link = || {
        let elf = parse(own)?;
        let link = elf.section_data(&elf.section_header_by_name(".gnu_debuglink").ok()??).ok()?.0;
        let (name, folder) = (std::ffi::CStr::from_bytes_until_nul(link).ok()?, path.parent()?);
        let system = Path::new(DEBUG_FOLDER).join(folder.strip_prefix("/").ok()?);
        let name = name.to_str().ok()?;
        Some([folder.into(), folder.join(".debug"), system].map(|folder| folder.join(name)))
    };
    let candidates = [by_id].into_iter().chain(by_link().into_iter().flatten());
    candidates.filter_map(|path| map(&path, None)).find(|file| build_id(file) == Some(id))
}

/// The addresses that the program's symbol table has for these functions, if it has them all.
#[cfg(redirects)]
pub(crate) fn functions_in_program(wanted: &[std::ffi::CString]) -> Option<Vec<u64>> {
    let file = map(maps::PROGRAM.as_ref(), None)?;
    let elf = parse(&file)?;
    let headers = elf.section_headers()?;
    let table = headers.iter().find(|section| section.sh_type == abi::SHT_SYMTAB)?;
    let (names, _) = elf.section_data(&headers.get(table.sh_link as usize).ok()?).ok()?;
    // Every start pays for this, and a search of the names is far quicker than a walk of the symbols.
    memchr::memmem::find(names, wanted.first()?.as_bytes_with_nul())?;
    let mut addresses = vec![None; wanted.len()];
    for symbol in elf.symbol_table().ok()??.0.iter().filter(|symbol| !symbol.is_undefined()) {
        let name = names.get(symbol.st_name as usize..)?;
        let is_it = |wanted: &std::ffi::CString| name.starts_with(wanted.as_bytes_with_nul());
        if let Some(at) = wanted.iter().position(is_it) {
            addresses[at] = Some(symbol.st_value);
        }
    }
    addresses.into_iter().collect()
}

impl Binary {
    /// `None` unless it is the very file that had this stamp.
    pub fn open(path: &str, stamp: u32) -> Option<Self> {
        let own = [path, maps::PROGRAM].iter().find_map(|path| map(path.as_ref(), Some(stamp)))?;
        Some(Self { debug: debug_file(path.as_ref(), &own), own })
    }

    pub fn files(&self) -> impl Iterator<Item = Elf<'_>> {
        [&self.own].into_iter().chain(&self.debug).filter_map(parse)
    }

    /// The address that symbols and debug information have for an offset in the file, or zero.
    pub fn address_of(&self, offset: u64) -> u64 {
        let segments = parse(&self.own).and_then(|elf| elf.segments()).into_iter().flatten();
        let mut loaded = segments.filter(|segment| segment.p_type == abi::PT_LOAD);
        let address = loaded.find_map(|segment| {
            let within =
                offset.checked_sub(segment.p_offset).filter(|&at| at < segment.p_filesz)?;
            segment.p_vaddr.checked_add(within)
        });
        address.unwrap_or(0)
    }

    /// The function that holds each address, in one pass over the symbols.
    ///
    /// A symbol's size counts, or the static functions of a stripped library would all get the name
    /// of the exported one before them.
    pub fn symbols_at(&self, mut addresses: Vec<u64>) -> BTreeMap<u64, Symbol<'_>> {
        addresses.sort_unstable();
        let full = self.files().find_map(|elf| elf.symbol_table().ok()?);
        let table = full.or_else(|| self.files().next()?.dynamic_symbol_table().ok()?);
        let mut found = BTreeMap::<_, Symbol>::new();
        let Some((symbols, names)) = table else { return found };
        for symbol in symbols.iter().filter(|symbol| symbol.st_symtype() == abi::STT_FUNC) {
            let (address, is_local) = (symbol.st_value, symbol.st_bind() == abi::STB_LOCAL);
            let later = &addresses[addresses.partition_point(|&wanted| wanted < address)..];
            for &inside in later.iter().take_while(|&&wanted| wanted - address < symbol.st_size) {
                let Ok(name) = names.get(symbol.st_name as usize) else { break };
                let symbol = Symbol { address, name, is_local };
                if found.get(&inside).is_none_or(|other| symbol.obscurity() < other.obscurity()) {
                    found.insert(inside, symbol);
                }
            }
        }
        found
    }
}

impl Symbol<'_> {
    /// Of several names for one function, `malloc` is better known than `__libc_malloc`.
    fn obscurity(&self) -> impl Ord {
        let underscores = self.name.bytes().take_while(|&byte| byte == b'_').count();
        (self.is_local, underscores, self.name.len(), self.name)
    }
}
