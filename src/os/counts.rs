//! Counts that Linux keeps of this process, less what the profiler itself adds to them.
//!
//! Nothing here allocates, so that the thread that reads them needs no heap of its own.

use std::fs::File;
use std::io::{self, Read};
use std::sync::atomic::{AtomicU64, Ordering::SeqCst};

/// The reads, or the writes, that are no I/O of the program's.
pub(crate) struct OwnBytes {
    bytes: AtomicU64,
    begun: AtomicU64,
    ended: AtomicU64,
}

pub(crate) static OWN_READS: OwnBytes = OwnBytes::new();
pub(crate) static OWN_WRITES: OwnBytes = OwnBytes::new();

impl OwnBytes {
    const fn new() -> Self {
        Self { bytes: AtomicU64::new(0), begun: AtomicU64::new(0), ended: AtomicU64::new(0) }
    }

    /// Runs `transfer`, which gives the bytes that it moved, and keeps those out of the program's.
    pub fn count(&self, transfer: impl FnOnce() -> io::Result<usize>) -> io::Result<usize> {
        self.begun.fetch_add(1, SeqCst);
        let moved = transfer();
        self.bytes.fetch_add(*moved.as_ref().unwrap_or(&0) as u64, SeqCst);
        self.ended.fetch_add(1, SeqCst);
        moved
    }

    /// The number after `label` in the process's file `io`, less ours. Reading that file begins
    /// `reads` transfers of this kind, which are not in the number yet.
    fn taken_from(&self, label: &str, reads: u64) -> Result<Option<u64>, Busy> {
        const TRIES: usize = 8;
        for _ in 0..TRIES {
            let (ended, ours) = (self.ended.load(SeqCst), self.bytes.load(SeqCst));
            let all = number_in("/proc/self/io", |text| text.split(label).nth(1)?.lines().next());
            if self.begun.load(SeqCst) == ended + reads || all.is_none() {
                return Ok(all.and_then(|all| all.checked_sub(ours)));
            }
        }
        Err(Busy)
    }
}

/// A file whose reads are ours.
pub(super) struct OwnFile(pub File);

impl Read for OwnFile {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        OWN_READS.count(|| self.0.read(buffer))
    }
}

/// A whole file, whose bytes are not the program's. Unlike the rest of this module, it allocates.
pub(crate) fn read_own(path: &str) -> io::Result<String> {
    let mut bytes = Vec::with_capacity(1 << 16);
    OwnFile(File::open(path)?).read_to_end(&mut bytes)?;
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}

/// Another thread of ours is moving bytes, so the program's can't be told just now.
pub(crate) struct Busy;

/// Unlike `read_bytes`, this counts on every file system, and whether or not the data was cached.
pub(crate) fn bytes_read() -> Result<Option<u64>, Busy> {
    OWN_READS.taken_from("rchar:", 1)
}

pub(crate) fn bytes_written() -> Result<Option<u64>, Busy> {
    OWN_WRITES.taken_from("wchar:", 0)
}

pub(super) fn number_in(path: &str, pick: impl Fn(&str) -> Option<&str>) -> Option<u64> {
    let mut text = [0; 256];
    let length = OwnFile(File::open(path).ok()?).read(&mut text).ok()?;
    pick(str::from_utf8(&text[..length]).ok()?)?.trim().parse().ok()
}
