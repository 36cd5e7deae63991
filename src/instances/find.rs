//! Finding the copies in this process.
//!
//! The C library exports its table as `flopsheet_recorder_v1`. But a Rust program exports no symbol,
//! and Python loads its modules privately. So each copy also leaves an ELF note, named `flopsheet`,
//! whose type is the table's version and whose content is the table's distance from it. The loader
//! lists the notes of all that it has loaded.

use super::table::{OURS, Table, VERSION};
use crate::loader;

/// In the order of loading, where that is known. One may come twice.
pub(super) fn tables() -> Vec<&'static Table> {
    noted().into_iter().chain(exported()).chain([&OURS]).collect()
}

fn exported() -> Option<&'static Table> {
    const _: () = assert!(VERSION == 1, "the symbol's name holds the version");
    let symbol = loader::symbol(libc::RTLD_DEFAULT, c"flopsheet_recorder_v1")?;
    // SAFETY: what has that name is a function of this signature.
    let table: extern "C" fn() -> &'static Table = unsafe { std::mem::transmute(symbol) };
    Some(table())
}

#[cfg(not(redirects))]
fn noted() -> Vec<&'static Table> {
    Vec::new()
}

#[cfg(redirects)]
#[inline(never)]
fn noted() -> Vec<&'static Table> {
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

    let mut tables = Vec::new();
    loader::each_object(&mut |object| {
        for notes in object.segments(libc::PT_NOTE) {
            let start = std::ptr::with_exposed_provenance::<[u8; 4]>(notes.start);
            // SAFETY: the notes of a loaded object are mapped, and aligned to four bytes.
            let words = unsafe { std::slice::from_raw_parts(start, notes.len() / 4) };
            for note in words.windows(HEADING.len() + 1) {
                if let [heading @ .., distance] = note
                    && heading == HEADING
                {
                    let address = std::ptr::from_ref(distance)
                        .addr()
                        .wrapping_add_signed(i32::from_ne_bytes(*distance) as isize);
                    // SAFETY: a note with our heading was emitted above, for a table.
                    tables.push(unsafe { &*std::ptr::with_exposed_provenance(address) });
                }
            }
        }
    });
    tables
}
