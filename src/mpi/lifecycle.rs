//! Our part in `MPI_Init`, `MPI_Finalize` and `MPI_Abort`.

use std::ffi::{CStr, c_char, c_int, c_void};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use mpi::ffi::{self, MPI_Comm};

use super::channel::Channel;
use super::communicators::{Attribute, free_value, world};
use super::{exchange, roll_call};
use crate::options::{self, Settings};
use crate::record::{gate, lanes, mpi_call, notices};
use crate::report::NoticeKind;
use crate::session::job::{Agreement, World};
use crate::session::{Phase, State, finish, launcher, start, with_state};
use crate::{copies, os, rescue};

static JOINED: AtomicBool = AtomicBool::new(false);

interpose!(MPI_Init(count: *mut c_int, arguments: *mut *mut *mut c_char), |next| initialize(|| next()(count, arguments)));

interpose!(
    MPI_Init_thread(count: *mut c_int, arguments: *mut *mut *mut c_char, wanted: c_int, given: *mut c_int),
    |next| initialize(|| next()(count, arguments, wanted, given))
);

interpose!(MPI_Finalize(), |next| {
    // With a communicator, the hook on `MPI_COMM_SELF` does it, after the program's own hooks.
    if JOINED.load(Relaxed) && !exchange::can_reduce() {
        finish::finish();
    }
    next()()
});

interpose!(MPI_Abort(comm: MPI_Comm, status: c_int), |next| {
    if gate::is_recording() {
        rescue::save_before_dying("MPI_Abort");
    }
    next()(comm, status)
});

fn initialize(start_mpi: impl FnOnce() -> c_int) -> c_int {
    copies::preload::before_mpi_starts();
    if copies::host().is_some() {
        return start_mpi();
    }
    let (mut code, cpu_before) = (0, os::cpu_seconds());
    let is_left_out = mpi_call::starting_mpi(|| {
        code = rescue::leaving_abort_free(start_mpi);
        if code == 0 {
            lanes::unobserved(|| join(true));
        }
    });
    if is_left_out {
        with_state(|state| state.cpu_before += os::cpu_seconds() - cpu_before);
    }
    code
}

/// Collective. For a process in which MPI started before this library was loaded.
pub(crate) fn join_running() {
    if was_initialized() && !was_finalized() {
        lanes::unobserved(|| join(false));
    }
}

fn join(is_wrapped: bool) {
    if JOINED.swap(true, Relaxed) {
        return;
    }
    let running =
        with_state(|state| (state.phase == Phase::Running).then(|| state.settings.clone()));
    let had_started = running.is_some();
    // A bad option is for `init` to refuse.
    let mut settings = running.or_else(|| options::from_process().0.ok()).unwrap_or_default();
    if !had_started {
        settings.settle();
    }

    // SAFETY: MPI has started.
    let all = unsafe { Channel::on(world()) };
    // A rank that joins late can't know that the others will.
    let all_come = is_wrapped && !launcher::runs_several_programs();
    let can_talk = !settings.local && (all.ranks == 1 || all_come || roll_call::all_answer(all));
    let agreed = can_talk.then(|| {
        // SAFETY: every rank is here.
        let channel = unsafe { Channel::beside(world()) };
        exchange::open(channel);
        finish_inside_finalize();
        agree(channel, Agreement { run_id: launcher::own_id().to_owned(), settings, had_started })
    });
    with_state(|state| {
        state.world = Some(World {
            rank: all.rank,
            ranks: all.ranks,
            library: library(),
            agreed,
            is_wrapped,
            takes_turns: !allows_threads_at_once(),
        });
        adopt_agreement(state);
    });
}

/// Every rank gets the offer of the lowest that has options, or else that of rank 0.
fn agree(channel: Channel, offer: Agreement) -> Agreement {
    let claim = if offer.settings.is_on() { i64::from(channel.ranks - channel.rank) } else { 0 };
    let [best] = channel.greatest([claim]);
    let root = (channel.ranks - best as u32) % channel.ranks;
    channel.broadcast(root, &offer).unwrap_or(offer)
}

fn adopt_agreement(state: &mut State) {
    let reads_arguments = state.phase == Phase::Declined { reads_arguments: true };
    let Some(agreed) =
        start::agreement(state, reads_arguments).map(|agreed| agreed.settings.clone())
    else {
        return;
    };
    match state.phase {
        Phase::Declined { .. } => {
            start::run(state, Settings { clock: state.settings.clock, ..agreed });
            notices::note(NoticeKind::LateStart, "");
        }
        // What shapes the probes can't change now.
        Phase::Running => {
            state.settings.fill_from(&Settings {
                memory: false,
                mpi_calls: false,
                exclude: Vec::new(),
                ..agreed.clone()
            });
            state.settings.folder_stem = agreed.folder_stem;
        }
        _ => {}
    }
}

/// The standard has `MPI_Finalize` first delete the attributes of `MPI_COMM_SELF`, latest first,
/// while all of MPI still works.
fn finish_inside_finalize() {
    unsafe extern "C" fn finalizing(
        comm: MPI_Comm,
        key: c_int,
        value: *mut c_void,
        extra: *mut c_void,
    ) -> c_int {
        if std::thread::panicking() && gate::is_recording() {
            // The others may never come, and then the launcher may kill us without a signal.
            notices::note(NoticeKind::Panicked, "");
            rescue::save(rescue::PANIC);
        }
        finish::finish();
        // SAFETY: the value is the one set below.
        unsafe { free_value::<()>(comm, key, value, extra) }
    }
    // SAFETY: MPI has started, and the key is new.
    unsafe { Attribute::new(finalizing).get_or(ffi::RSMPI_COMM_SELF, || ()) };
}

fn library() -> String {
    // SAFETY: the buffer has the size that the standard asks for, and one more zero.
    let text = unsafe {
        let mut text = vec![0u8; ffi::RSMPI_MAX_LIBRARY_VERSION_STRING as usize + 1];
        ffi::PMPI_Get_library_version(text.as_mut_ptr().cast(), &mut 0);
        text
    };
    let text = CStr::from_bytes_until_nul(&text).unwrap_or_default().to_string_lossy();
    let first_clause = text.split(['\n', ',']).next().unwrap_or_default();
    first_clause.split_whitespace().filter(|word| *word != "Version:").collect::<Vec<_>>().join(" ")
}

fn allows_threads_at_once() -> bool {
    let mut level = 0;
    // SAFETY: MPI has started.
    unsafe {
        ffi::PMPI_Query_thread(&raw mut level);
        level == ffi::RSMPI_THREAD_MULTIPLE
    }
}

fn ask(question: unsafe extern "C" fn(*mut c_int) -> c_int) -> bool {
    let mut answer = 0;
    // SAFETY: the standard allows both questions at any time, from any thread.
    unsafe { question(&raw mut answer) };
    answer != 0
}

pub(crate) fn was_initialized() -> bool {
    ask(ffi::PMPI_Initialized)
}

pub(super) fn was_finalized() -> bool {
    ask(ffi::PMPI_Finalized)
}

/// Called at exit. Says whether this leaves other ranks behind, with MPI still running.
pub(crate) fn leave_unfinalized() -> bool {
    let has_company = with_state(|state| state.world.as_ref().is_some_and(|world| world.ranks > 1));
    if !has_company {
        exchange::close();
    }
    has_company && !was_finalized()
}

/// Called when this rank's options are refused. MPICH's launcher ignores a rank that exits before
/// `MPI_Init`, and the others then wait there for ever. After it, the job may get the status of a
/// rank that was killed. So unless the program goes on to finalize MPI, we tell it to end the job.
pub(crate) fn end_job_at_early_exit() {
    extern "C" fn exiting() {
        let launcher = std::env::var("PMI_FD").ok().and_then(|descriptor| descriptor.parse().ok());
        if let Some(launcher) = launcher.filter(|_| launcher::get().ranks > 1 && !was_finalized()) {
            // The pause lets it pass on what was printed. The line is in PMI-1's wire protocol.
            std::thread::sleep(std::time::Duration::from_millis(100));
            let _ = os::write_standard(launcher, b"cmd=abort exitcode=2\n");
        }
    }
    // SAFETY: the handler is never unloaded.
    unsafe { libc::atexit(exiting) };
}
