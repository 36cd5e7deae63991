//! Facts about this machine and this process.

use std::ffi::CStr;
use std::fs::{self, File};
use std::io::{BufRead, BufReader, Read};
use std::time::Duration;

pub(crate) fn host_name() -> String {
    let mut name = [0u8; 256];
    // SAFETY: the length is less than the buffer's, so the name ends with a zero.
    unsafe { libc::gethostname(name.as_mut_ptr().cast(), name.len() - 1) };
    CStr::from_bytes_until_nul(&name).unwrap_or_default().to_string_lossy().into_owned()
}

/// The value after `label` and a colon in a file of `/proc`, which is read only that far.
pub fn proc_field(file: &str, label: &str) -> Option<String> {
    BufReader::new(File::open(file).ok()?).lines().map_while(Result::ok).find_map(|line| {
        let (key, value) = line.split_once(':')?;
        (key.trim() == label).then(|| value.trim().to_owned())
    })
}

/// The processor's name, or else its architecture.
pub fn cpu_model() -> String {
    proc_field("/proc/cpuinfo", "model name").unwrap_or_else(|| std::env::consts::ARCH.to_owned())
}

/// The cores that any thread of this process may run on, lowest first. Empty if unknown.
pub(crate) fn core_mask() -> Vec<u32> {
    let mut cores: Vec<u32> = Vec::new();
    // A runtime such as OpenMP binds each thread, the main one too, to a core of its own.
    for thread in fs::read_dir("/proc/self/task").into_iter().flatten().flatten() {
        let mask = proc_field(&format!("{}/status", thread.path().display()), "Cpus_allowed")
            .unwrap_or_default();
        for (at, word) in
            mask.rsplit(',').map_while(|word| u32::from_str_radix(word, 16).ok()).enumerate()
        {
            cores.resize(cores.len().max(at + 1), 0);
            cores[at] |= word;
        }
    }
    cores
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

pub(crate) fn resident_bytes() -> Option<u64> {
    // Opened each time, since a descriptor that we kept would be the program's to close and reuse.
    let mut text = [0; 128];
    let length = File::open("/proc/self/statm").ok()?.read(&mut text).ok()?;
    let pages: u64 = str::from_utf8(&text[..length]).ok()?.split(' ').nth(1)?.parse().ok()?;
    // SAFETY: `sysconf` has no preconditions.
    Some(pages * unsafe { libc::sysconf(libc::_SC_PAGESIZE) } as u64)
}

/// A clock that NTP does not steer.
pub(crate) fn unadjusted_time() -> Duration {
    let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: the call only fills `time`.
    unsafe { libc::clock_gettime(libc::CLOCK_MONOTONIC_RAW, &raw mut time) };
    Duration::new(time.tv_sec as u64, time.tv_nsec as u32)
}

/// Whether only the calling thread still runs, where it is not the main one. Opens no file.
pub(crate) fn is_last_thread() -> Option<bool> {
    use std::os::unix::fs::MetadataExt;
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
