//! Keeping the profile of a rank that won't reach the reduction.
//!
//! A signal handler may do almost nothing, and the main thread may be stuck inside MPI. So a thread
//! of ours, the watcher, takes and saves the snapshot while the handler waits for it.

mod exits;
mod folder;
mod signals;
mod watcher;

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use parking_lot::Mutex;

#[cfg(wraps_mpi)]
pub(crate) use signals::leaving_abort_free;
pub(crate) use watcher::is_watcher;

use crate::record::lanes;
use crate::session::{self, finish};
use crate::{os, snapshot};
use folder::SavedFile;

pub(crate) const PANIC: &str = "a panic";

/// The process that started logging.
static PROCESS: AtomicU32 = AtomicU32::new(0);

struct Saving {
    file: SavedFile,
    has_panicked: bool,
    has_written_outputs: bool,
    is_over: bool,
}

static SAVING: Mutex<Saving> = Mutex::new(Saving {
    file: SavedFile::new(),
    has_panicked: false,
    has_written_outputs: false,
    is_over: false,
});

/// Called once, as logging starts.
pub(crate) fn stand_by(counts_heap: bool) {
    PROCESS.store(std::process::id(), Relaxed);
    exits::install();
    if watcher::start(counts_heap) {
        signals::install();
    }
}

/// Called as the run ends normally, once its report is written.
pub(crate) fn stand_down(keep_snapshot: bool) {
    watcher::stop();
    os::without_signals(|| {
        let mut saving = SAVING.lock();
        saving.is_over = true;
        if !keep_snapshot {
            saving.file.remove();
        }
    });
}

/// Safe in a signal handler.
pub(crate) fn is_forked_child() -> bool {
    ![0, std::process::id()].contains(&PROCESS.load(Relaxed))
}

/// Saves this rank's snapshot. The program may go on.
pub(crate) fn save(cause: &str) {
    save_snapshot(cause, false);
}

/// Saves this rank's snapshot, and writes the outputs that need no other rank.
pub(crate) fn save_before_dying(cause: &str) {
    save_snapshot(cause, true);
}

/// Gives the number of ranks in the job.
fn save_snapshot(cause: &str, is_fatal: bool) -> u32 {
    if is_forked_child() {
        return 1;
    }
    let save = || {
        let mut saving = SAVING.lock();
        // A rank that waits for the others after a panic is still best explained by the panic.
        saving.has_panicked |= cause == PANIC;
        let cause = if saving.has_panicked { PANIC } else { cause };
        // Unwinding has closed what was open by now, so a panic's hook notes it beforehand.
        let standings = exits::standings_at_panic()
            .filter(|_| cause == PANIC)
            .unwrap_or_else(snapshot::standings);
        let Some(mut own) = session::capture().filter(|_| !saving.is_over) else { return 1 };
        own.snapshot.cause = Some(cause.to_owned());
        own.snapshot.standings = standings;
        saving.file.replace(&own);
        let ranks = own.job.ranks;
        if is_fatal && !std::mem::replace(&mut saving.has_written_outputs, true) {
            finish::write_before_dying(own);
        }
        ranks
    };
    lanes::unobserved(|| os::without_signals(save))
}
