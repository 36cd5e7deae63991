//! What Linux tells about the processor and the memory. Elsewhere these are unknown.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use flopsheet::__private::proc_field;

fn read(folder: &Path, name: &str) -> Option<String> {
    Some(fs::read_to_string(folder.join(name)).ok()?.trim().to_owned())
}

/// The entries of `folder` that are named `prefix` and a number.
fn numbered(folder: &Path, prefix: &'static str) -> impl Iterator<Item = PathBuf> + use<> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    entries.filter_map(move |entry| {
        entry.file_name().to_str()?.strip_prefix(prefix)?.parse::<u32>().ok().map(|_| entry.path())
    })
}

fn processors() -> impl Iterator<Item = PathBuf> {
    numbered(Path::new("/sys/devices/system/cpu"), "cpu")
}

/// The bytes that can be had without swapping.
pub fn available_memory() -> Option<u64> {
    Some(
        proc_field("/proc/meminfo", "MemAvailable")?.strip_suffix(" kB")?.parse::<u64>().ok()?
            * 1024,
    )
}

/// The bytes in all data caches of all processors, each shared cache counted once.
pub fn cache_bytes() -> Option<u64> {
    let describe = |cache: PathBuf| {
        read(&cache, "type").filter(|kind| kind != "Instruction")?;
        let kibibytes: u64 = read(&cache, "size")?.strip_suffix('K')?.parse().ok()?;
        Some((kibibytes * 1024, read(&cache, "level")?, read(&cache, "shared_cpu_list")?))
    };
    let caches = processors().flat_map(|cpu| numbered(&cpu.join("cache"), "index"));
    let distinct: BTreeSet<_> = caches.filter_map(describe).collect();
    Some(distinct.iter().map(|cache| cache.0).sum()).filter(|&bytes| bytes > 0)
}

/// The cores that this process may use. Hardware threads of one core count once, since they
/// share its vector units and its path to memory.
pub fn cores() -> u32 {
    let allowed = std::thread::available_parallelism().map_or(1, usize::from);
    let siblings = processors().filter_map(|cpu| read(&cpu, "topology/thread_siblings_list"));
    let physical = siblings.collect::<BTreeSet<_>>().len();
    (if physical == 0 { allowed } else { allowed.min(physical) }) as u32
}
