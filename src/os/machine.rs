//! Facts about this machine and this process.

use std::ffi::CStr;
use std::fs::{self, File};
use std::io::{BufRead, BufReader};
use std::mem::ManuallyDrop;
use std::os::fd::{AsRawFd, FromRawFd, RawFd};
use std::os::unix::fs::{FileExt, MetadataExt};
use std::time::Duration;

use parking_lot::RwLock;

use super::counts::{OWN_READS, OwnFile};

pub(crate) fn host_name() -> String {
    let mut name = [0u8; 256];
    // SAFETY: the length is less than the buffer's, so the name ends with a zero.
    unsafe { libc::gethostname(name.as_mut_ptr().cast(), name.len() - 1) };
    CStr::from_bytes_until_nul(&name).unwrap_or_default().to_string_lossy().into_owned()
}

/// The value after `label` and a colon in a file of `/proc`, which is read only that far.
pub fn proc_field(file: &str, label: &str) -> Option<String> {
    BufReader::new(OwnFile(File::open(file).ok()?)).lines().map_while(Result::ok).find_map(|line| {
        let (key, value) = line.split_once(':')?;
        (key.trim() == label).then(|| value.trim().to_owned())
    })
}

/// The processor's name, or else its architecture.
pub fn cpu_model() -> String {
    proc_field("/proc/cpuinfo", "model name").unwrap_or_else(|| std::env::consts::ARCH.to_owned())
}

/// Zero for a clock that is gone.
pub(super) fn time_on(clock: libc::clockid_t) -> Duration {
    let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: the call only fills the time.
    unsafe { libc::clock_gettime(clock, &raw mut time) };
    Duration::new(time.tv_sec as u64, time.tv_nsec as u32)
}

pub(crate) fn thread_cpu_time() -> Duration {
    time_on(libc::CLOCK_THREAD_CPUTIME_ID)
}

fn usage() -> libc::rusage {
    // SAFETY: all zeros are a valid `rusage`, and `getrusage` writes only to it.
    unsafe {
        let mut usage = std::mem::zeroed();
        libc::getrusage(libc::RUSAGE_SELF, &raw mut usage);
        usage
    }
}

/// Of all threads, in user and system mode.
pub(crate) fn cpu_seconds() -> f64 {
    let usage = usage();
    [usage.ru_utime, usage.ru_stime]
        .iter()
        .map(|time| time.tv_sec as f64 + 1e-6 * time.tv_usec as f64)
        .sum()
}

pub(crate) fn peak_resident_bytes() -> f64 {
    // Linux's `ru_maxrss` survives `exec`, so under `cargo run` it would be cargo's.
    let own = proc_field("/proc/self/status", "VmHWM")
        .and_then(|kib| kib.strip_suffix(" kB")?.parse::<f64>().ok());
    own.map_or_else(
        || usage().ru_maxrss as f64 * if cfg!(target_vendor = "apple") { 1.0 } else { 1024.0 },
        |kib| 1024.0 * kib,
    )
}

const PAGE_COUNTS: &str = "/proc/self/statm";

pub(crate) fn resident_bytes() -> Option<u64> {
    read_resident(&open_page_counts()?)
}

/// As [`resident_bytes`], for probes, since opening the file takes most of the time.
///
/// It stays open under a high number, which the program would not be given. The program may still
/// close that or put a file there, so each use checks that it is ours.
pub(crate) fn resident_bytes_quickly() -> Option<u64> {
    const LEAST_NUMBER: i32 = 960;
    static KEPT: RwLock<Option<(RawFd, u64, u64)>> = RwLock::new(None);
    // SAFETY: the file is never dropped, and is read only once it is known to be ours.
    let borrow = |number| ManuallyDrop::new(unsafe { File::from_raw_fd(number) });
    let identify =
        |number| borrow(number).metadata().ok().map(|file| (number, file.dev(), file.ino()));
    let kept = *KEPT.read();
    if let Some((number, ..)) = kept.filter(|kept| identify(kept.0) == Some(*kept)) {
        return read_resident(&borrow(number));
    }
    let file = open_page_counts()?;
    if let Some(mut place) = KEPT.try_write().filter(|place| **place == kept) {
        // SAFETY: this only makes a new descriptor.
        let number = unsafe { libc::fcntl(file.as_raw_fd(), libc::F_DUPFD_CLOEXEC, LEAST_NUMBER) };
        *place = (number >= 0).then(|| identify(number)).flatten();
    }
    read_resident(&file)
}

thread_local! {
    static AVOIDS_FILES: std::cell::Cell<bool> = const { std::cell::Cell::new(false) };
}

/// Runs `f` with the resident size unknown. A file that a thread of ours opened for it would take
/// a number that the program may count on.
pub(crate) fn without_resident<R>(f: impl FnOnce() -> R) -> R {
    let before = AVOIDS_FILES.replace(true);
    let result = f();
    AVOIDS_FILES.set(before);
    result
}

fn open_page_counts() -> Option<File> {
    (!AVOIDS_FILES.get()).then(|| File::open(PAGE_COUNTS).ok())?
}

fn read_resident(page_counts: &File) -> Option<u64> {
    let mut text = [0; 128];
    let length = OWN_READS.count(|| page_counts.read_at(&mut text, 0)).ok()?;
    let pages: u64 = str::from_utf8(&text[..length]).ok()?.split(' ').nth(1)?.parse().ok()?;
    // SAFETY: `sysconf` has no preconditions.
    Some(pages * unsafe { libc::sysconf(libc::_SC_PAGESIZE) } as u64)
}

/// A clock that NTP does not steer.
pub(crate) fn unadjusted_time() -> Duration {
    time_on(libc::CLOCK_MONOTONIC_RAW)
}

/// Whether only the calling thread still runs, where it is not the main one. Opens no file.
pub(crate) fn is_last_thread() -> Option<bool> {
    // A main thread that has ended stays in the list, but no longer leads to the program's file.
    let threads = fs::metadata("/proc/self/task").ok()?.nlink().checked_sub(2)?;
    Some(threads <= 2 && fs::read_link("/proc/self/exe").is_err())
}

/// Whether this thread can still allocate what a report needs. Failing later would abort.
pub(crate) fn has_memory_left() -> bool {
    let mut room = Vec::<u8>::new();
    let is_given = room.try_reserve_exact(1 << 20).is_ok();
    std::hint::black_box(room);
    is_given
}

/// The CPU seconds of the calling thread.
pub(crate) fn thread_cpu_seconds() -> f64 {
    let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: the call fills `time`.
    unsafe { libc::clock_gettime(libc::CLOCK_THREAD_CPUTIME_ID, &raw mut time) };
    time.tv_sec as f64 + 1e-9 * time.tv_nsec as f64
}
