//! What the bindings for other languages need beyond the public API.

mod label;
mod open_calls;

use std::ffi::OsString;
use std::sync::atomic::AtomicU8;

pub use label::{Label, LabelKind};
pub use open_calls::{Resting, end_latest_stage};

pub use crate::instances::{RUN_FOLDER_VARIABLE, RUN_VARIABLE, recorder_table};
#[cfg(wraps_mpi)]
pub use crate::mpi::{
    fortran::count_fortran_calls, libraries::check_one_mpi, preload::expose_wrappers,
};
use crate::record::{gate, notices};
use crate::report::NoticeKind;
use crate::session::command::Command;
use crate::{Error, instances, options, os};

/// Counts something that a binding had to repair, for the report's notices.
pub fn note(kind: NoticeKind, example: &str) {
    match instances::host() {
        Some(_) => _ = Command::Note(kind, example.to_owned()).perform(),
        None => notices::note(kind, example),
    }
}

/// Lets ranks reduce where MPI started out of this library's sight.
///
/// # Errors
/// If the program is linked with another MPI than ours. Logging then stops.
pub fn join_running_mpi() -> Result<(), Error> {
    if is_logging() {
        #[cfg(wraps_mpi)]
        crate::mpi::libraries::check_linked_mpi().inspect_err(|_| abandon())?;
        Command::JoinRunningMpi.perform();
    }
    Ok(())
}

/// Whether logging has started and not yet ended.
pub fn is_logging() -> bool {
    instances::host().map_or_else(gate::is_recording, |host| host.is_recording())
}

/// Zero while this copy's probes have nothing to do, for a test that C compiles in.
pub const fn own_gate() -> &'static AtomicU8 {
    &gate::GATE
}

/// As [`own_gate`], of the copy that records, since one that forwards never rests.
pub fn recorders_gate() -> &'static AtomicU8 {
    instances::host().and_then(instances::Host::gate).unwrap_or(own_gate())
}

/// Whether MPI has started in this process, though it may have ended since.
pub fn has_mpi_started() -> bool {
    cfg_select! {
        wraps_mpi => { crate::mpi::was_initialized() }
        _ => { false }
    }
}

/// As [`init`](crate::init), for arguments without the program's name. Gives those that are not
/// ours. PETSc's spellings are left alone if `leave_to_petsc`, or if PETSc is in the process.
///
/// # Errors
/// As [`Options::parse`](crate::Options::parse) and [`start`](crate::Options::start).
pub fn init_with(arguments: Vec<OsString>, leave_to_petsc: bool) -> Result<Vec<OsString>, Error> {
    let (settings, others) = options::from_words(arguments.into_iter(), leave_to_petsc);
    options::start(settings)?;
    Ok(others)
}

/// In place of [`init_with`], for a worker process whose parent writes the report.
pub fn init_as_worker() {
    let _ = options::start(Ok(options::Settings::default()));
}

/// Runs `read` with the files of an earlier run under their own names, though this run has set
/// them aside.
pub fn with_earlier_files<R>(read: impl FnOnce() -> R) -> R {
    Command::ShowEarlierFiles(true).perform();
    let result = read();
    Command::ShowEarlierFiles(false).perform();
    result
}

/// One line on standard error, with our name before it.
pub fn say(text: &str) {
    os::say(text);
}

/// Text on standard error as it is. Allocates nothing while that is open.
pub fn write_error(text: &str) {
    let _ = os::Stream::ERROR.write(text.as_bytes());
}

/// Stops logging where no other rank waits for it, so that nothing is written at exit.
pub fn abandon() {
    instances::host().map_or_else(crate::session::finish::abandon, |host| host.abandon());
}
