//! What the bindings for other languages need beyond the public API.

use crate::report::NoticeKind;
use crate::session::command::Command;

/// Counts something that a binding had to repair, for the report's notices.
pub fn note(kind: NoticeKind, example: &str) {
    Command::Note(kind, example.to_owned()).perform();
}

/// Collective. Lets ranks reduce where MPI started before this library was loaded.
pub fn join_running_mpi() {
    Command::JoinRunningMpi.perform();
}
