//! Finding the copies in this process.
//!
//! The C library exports its table as `flopsheet_recorder_v1`. But a Rust program exports no symbol,
//! and Python loads its modules privately. So each copy also leaves an ELF note, named `flopsheet`,
//! whose type is the table's version and whose content is the table's distance from it. The loader
//! lists the notes of all that it has loaded.

use super::table::{OURS, Table, VERSION};

/// In the order of loading, where that is known. One may come twice.
pub(super) fn tables() -> Vec<&'static Table> {
    noted().into_iter().chain(exported()).chain([&OURS]).collect()
}

fn exported() -> Option<&'static Table> {
    const _: () = assert!(VERSION == 1, "the symbol's name holds the version");
    // SAFETY: the name is a C string, and what has that name is a function of this signature.
    unsafe {
        let symbol = libc::dlsym(libc::RTLD_DEFAULT, c"flopsheet_recorder_v1".as_ptr());
        let table: Option<extern "C" fn() -> &'static Table> = std::mem::transmute(symbol);
        table.map(|table| table())
    }
}

#[cfg(not(all(target_os = "linux", any(target_arch = "x86_64", target_arch = "aarch64"))))]
fn noted() -> Vec<&'static Table> {
    Vec::new()
}

#[cfg(all(target_os = "linux", any(target_arch = "x86_64", target_arch = "aarch64")))]
#[inline(never)]
fn noted() -> Vec<&'static Table> {
    use std::ffi::{c_int, c_void};

    /// The note's sizes, type and padded name.
    const HEADING: [[u8; 4]; 6] = [
        10u32.to_ne_bytes(),
        4u32.to_ne_bytes(),
        VERSION.to_ne_bytes(),
        *b"flop",
        *b"shee",
        *b"t\0\0\0",
    ];

    // SAFETY: this only emits data. It is inside a function so that the linker can't leave it out.
    unsafe {
        std::arch::asm!(
            ".pushsection .note.flopsheet, \"a\", %note",
            ".balign 4",
            ".long 10, 4, {version}",
            ".ascii \"flopsheet\\0\\0\\0\"",
            ".hidden {table}",
            ".long {table} - .",
            ".popsection",
            version = const VERSION,
            table = sym OURS,
            options(nomem, nostack, preserves_flags),
        );
    }

    unsafe extern "C" fn visit(
        object: *mut libc::dl_phdr_info,
        _: usize,
        tables: *mut c_void,
    ) -> c_int {
        // SAFETY: the loader describes a loaded object, whose notes are mapped and aligned to four
        // bytes. A note with our heading was emitted above, and `tables` is the vector below.
        unsafe {
            let (object, tables) = (&*object, &mut *tables.cast::<Vec<&'static Table>>());
            let segments = std::slice::from_raw_parts(object.dlpi_phdr, object.dlpi_phnum.into());
            for notes in segments.iter().filter(|segment| segment.p_type == libc::PT_NOTE) {
                let start = std::ptr::with_exposed_provenance::<[u8; 4]>(
                    object.dlpi_addr.wrapping_add(notes.p_vaddr) as usize,
                );
                for note in std::slice::from_raw_parts(start, notes.p_memsz as usize / 4)
                    .windows(HEADING.len() + 1)
                {
                    if let [heading @ .., distance] = note
                        && heading == HEADING
                    {
                        let address = std::ptr::from_ref(distance)
                            .addr()
                            .wrapping_add_signed(i32::from_ne_bytes(*distance) as isize);
                        tables.push(&*std::ptr::with_exposed_provenance(address));
                    }
                }
            }
        }
        0
    }

    let mut tables = Vec::new();
    // SAFETY: `visit` has the signature that the loader expects, and gets the vector.
    unsafe { libc::dl_iterate_phdr(Some(visit), (&raw mut tables).cast()) };
    tables
}
