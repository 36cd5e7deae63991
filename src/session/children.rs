//! Processes that the program starts. Their work is in no report of ours, and ours says so.

use std::ffi::OsString;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::sync::atomic::Ordering::Relaxed;

use once_cell::race::OnceRef;

use crate::os::family::Shared;
use crate::record::child;

pub(crate) const OPTIONS_VARIABLE: &str = "FLOPSHEET_OPTIONS";

static OURS: OnceRef<Shared> = OnceRef::new();

fn hash(options: &OsString) -> u64 {
    BuildHasherDefault::<DefaultHasher>::new().hash_one(options)
}

/// The options in the environment, unless they are only inherited from a process that is logging.
/// This one's report would then land in that one's pipe, or replace its file.
pub(crate) fn own_options() -> OsString {
    let is_inherited = |options: &OsString| {
        is_spawned()
            || Shared::of_ancestor()
                .is_some_and(|parent| parent.options.load(Relaxed) == hash(options))
    };
    std::env::var_os(OPTIONS_VARIABLE).filter(|options| !is_inherited(options)).unwrap_or_default()
}

/// By `MPI_Comm_spawn`. Such a rank is the launcher's child, and gets the whole job's environment.
fn is_spawned() -> bool {
    std::env::var_os("OMPI_PARENT_PORT").is_some()
        || std::env::var_os("PMI_SPAWNED").is_some_and(|flag| flag == "1")
}

/// Called as logging starts.
pub(super) fn expect_children() {
    if let Some(shared) = Shared::create() {
        shared
            .options
            .store(hash(&std::env::var_os(OPTIONS_VARIABLE).unwrap_or_default()), Relaxed);
        let _ = OURS.set(shared);
    }
}

/// Called where logging stays off.
pub(super) fn tell_ancestor_of_work() {
    if let Some(parent) = Shared::of_ancestor() {
        child::become_child(&parent.working_children);
    }
}

/// What this process shares with its children. Safe right after a fork.
pub(crate) fn shared() -> Option<&'static Shared> {
    OURS.get()
}

pub(super) fn working() -> u64 {
    shared().map_or(0, |shared| shared.working_children.load(Relaxed))
}
