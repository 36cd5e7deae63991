//! Whether all programs of a job link this library, found without a collective that could hang.
//!
//! The ranks talk through the launcher's name service. Rank 0 calls. A rank that hears it in time
//! answers, and is then bound by rank 0's verdict. So however late a rank is, all decide alike.

use std::ffi::CString;
use std::time::{Duration, Instant};

use mpi::ffi;

use super::channel::Channel;
use super::communicators::world;

/// How long a rank may lag behind, on its way out of `MPI_Init`, before it counts as absent.
const PATIENCE: Duration = Duration::from_secs(2);

pub(super) fn all_answer(all: Channel) -> bool {
    returning_errors(|| {
        if all.rank == 0 {
            let is_whole = publish("call", "here")
                && (1..all.ranks)
                    .all(|rank| wait_for(&format!("answer-{rank}"), PATIENCE).is_some());
            publish("verdict", if is_whole { "all" } else { "some" }) && is_whole
        } else {
            wait_for("call", PATIENCE).is_some()
                && publish(&format!("answer-{}", all.rank), "here")
                && wait_for("verdict", PATIENCE * (all.ranks + 30))
                    .is_some_and(|verdict| verdict == "all")
        }
    })
}

/// A name that is not published yet is an error, which must not end the job.
fn returning_errors<R>(f: impl FnOnce() -> R) -> R {
    // SAFETY: MPI has started. Such errors go to the world before MPI 4, and to self since.
    unsafe {
        let handlers = [world(), ffi::RSMPI_COMM_SELF].map(|comm| {
            let mut handler = ffi::RSMPI_ERRORS_ARE_FATAL;
            ffi::PMPI_Comm_get_errhandler(comm, &raw mut handler);
            ffi::PMPI_Comm_set_errhandler(comm, ffi::RSMPI_ERRORS_RETURN);
            (comm, handler)
        });
        let result = f();
        for (comm, mut handler) in handlers {
            ffi::PMPI_Comm_set_errhandler(comm, handler);
            ffi::PMPI_Errhandler_free(&raw mut handler);
        }
        result
    }
}

/// A name service may serve several jobs.
fn service(name: &str) -> CString {
    CString::new(format!("flopsheet-{}-{name}", crate::session::launcher::shared_id()))
        .unwrap_or_default()
}

fn publish(name: &str, word: &str) -> bool {
    let word = CString::new(word).unwrap_or_default();
    // SAFETY: MPI has started, and both are C strings.
    unsafe {
        ffi::PMPI_Publish_name(service(name).as_ptr(), ffi::RSMPI_INFO_NULL, word.as_ptr()) == 0
    }
}

fn wait_for(name: &str, patience: Duration) -> Option<String> {
    let (started, name) = (Instant::now(), service(name));
    let mut word = vec![0u8; ffi::MPI_MAX_PORT_NAME as usize + 1];
    // SAFETY: MPI has started, and the buffer has the size that the standard asks for.
    while unsafe {
        ffi::PMPI_Lookup_name(name.as_ptr(), ffi::RSMPI_INFO_NULL, word.as_mut_ptr().cast())
    } != 0
    {
        if started.elapsed() > patience {
            return None;
        }
        std::thread::sleep(started.elapsed() / 4);
    }
    Some(std::ffi::CStr::from_bytes_until_nul(&word).ok()?.to_string_lossy().into_owned())
}
