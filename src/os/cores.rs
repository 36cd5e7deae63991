//! The cores that this process may run on, as a bit for each, lowest first.

use std::fs;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

/// Enough for the most cores that Linux can be built for.
const WORDS: usize = 256;

/// Of the threads that have called [`note_team_member`], and the size of their largest team.
static TEAMS_MASK: [AtomicU32; WORDS] = [const { AtomicU32::new(0) }; _];
static LARGEST_TEAM: AtomicU32 = AtomicU32::new(0);

#[inline]
pub(crate) fn largest_team() -> u32 {
    LARGEST_TEAM.load(Relaxed)
}

/// Says that this thread works in a team of at least so many, on the cores that it is bound to now.
/// Gives the size of the largest team.
#[cfg(redirects)]
pub(crate) fn note_team_member(threads: u32) -> u32 {
    let used = TEAMS_MASK.iter().zip(of_thread(0).into_iter().flatten());
    used.filter(|(_, word)| *word != 0).for_each(|(all, word)| _ = all.fetch_or(word, Relaxed));
    LARGEST_TEAM.fetch_max(threads, Relaxed).max(threads)
}

/// For the threads at work, of which there are so many. Empty if unknown.
pub(crate) fn mask(busy_threads: u32) -> Vec<u32> {
    // Where a team is bound, MPI's own threads may still be free to run anywhere.
    let mut cores = Vec::from_iter(TEAMS_MASK.iter().map(|word| word.load(Relaxed)));
    if busy_threads < 2 || largest_team() < busy_threads || cores.iter().all(|&word| word == 0) {
        cores = of_any_thread();
    }
    cores.truncate(cores.iter().rposition(|&word| word != 0).map_or(0, |last| last + 1));
    cores
}

/// A runtime may bind each thread, the main one too, to a core of its own.
fn of_any_thread() -> Vec<u32> {
    let threads = fs::read_dir("/proc/self/task").into_iter().flatten().flatten();
    let masks = threads.filter_map(|thread| of_thread(thread.file_name().to_str()?.parse().ok()?));
    masks.fold([0; WORDS], |all, mask| std::array::from_fn(|at| all[at] | mask[at])).into()
}

/// Zero stands for this one.
fn of_thread(thread: libc::pid_t) -> Option<[u32; WORDS]> {
    cfg_select! {
        target_os = "linux" => {
            let mut mask = [0; WORDS];
            // SAFETY: the call fills at most the bytes that it is told of.
            let read = || unsafe { libc::sched_getaffinity(thread, 4 * WORDS, mask.as_mut_ptr().cast()) };
            (super::keeping_errno(read) == 0).then_some(mask)
        }
        _ => {
            let _ = thread;
            None
        }
    }
}

/// How many this machine has, whoever may use them. Zero if unknown.
pub(crate) fn on_host() -> u32 {
    // Some C libraries' `sysconf` counts only those that the caller is bound to.
    let online = super::counts::OwnFile(match fs::File::open("/sys/devices/system/cpu/online") {
        Ok(file) => file,
        Err(_) => return 0,
    });
    let count = |range: &str| {
        let (first, last) = range.split_once('-').unwrap_or((range, range));
        Some(last.parse::<u32>().ok()?.checked_sub(first.parse().ok()?)? + 1)
    };
    std::io::read_to_string(online).unwrap_or_default().trim().split(',').filter_map(count).sum()
}
