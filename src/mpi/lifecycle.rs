//! Our part in `MPI_Init`, `MPI_Finalize` and `MPI_Abort`.

use std::ffi::{c_char, c_int, c_void};
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use mpi::ffi::{self, MPI_Comm};

use super::channel::Channel;
use super::communicators::{Attribute, free_value, world};
use super::roll_call::Time;
use super::{company, fortran, libraries, preload};
use crate::options::{self, Settings};
use crate::record::{gate, lanes, mpi_call, notices};
use crate::report::NoticeKind;
use crate::rescue::{self, Cause, Sequel};
use crate::session::job::{Agreement, World};
use crate::session::{Phase, finish, launcher, with_state};
use crate::{instances, os};

/// Whether MPI was started through our wrapper.
static SAW_INIT: AtomicBool = AtomicBool::new(false);
static HAS_JOINED: AtomicBool = AtomicBool::new(false);
/// Whether several threads may be in MPI at once. Unknown, and false, while logging is off.
pub(super) static ALLOWS_THREADS_AT_ONCE: AtomicBool = AtomicBool::new(false);

interpose!(MPI_Init(count: *mut c_int, arguments: *mut *mut *mut c_char), |next| initialize(|| next()(count, arguments)));

interpose!(
    MPI_Init_thread(count: *mut c_int, arguments: *mut *mut *mut c_char, wanted: c_int, given: *mut c_int),
    |next| initialize(|| next()(count, arguments, wanted, given))
);

interpose!(MPI_Finalize(), |next| {
    join_running();
    next()()
});

interpose!(MPI_Abort(comm: MPI_Comm, status: c_int), |next| {
    if gate::is_recording() {
        rescue::save(Cause::MPI_ABORT, Sequel::Death);
    }
    next()(comm, status)
});

fn initialize(start_mpi: impl FnOnce() -> c_int) -> c_int {
    preload::before_mpi_starts();
    if instances::host().is_some() {
        return start_mpi();
    }
    SAW_INIT.store(true, Relaxed);
    let Some(settings) = lanes::unobserved(asked_settings) else { return start_mpi() };
    let cpu_seconds = || os::without_float_traps(os::cpu_seconds);
    let (mut code, cpu_before) = (0, cpu_seconds());
    let is_left_out = mpi_call::starting_mpi(|| {
        code = start_mpi();
        if code == 0 {
            join(Time::Init, &settings);
        }
    });
    if is_left_out {
        let skip =
            |state: &mut crate::session::State| state.cpu_before += cpu_seconds() - cpu_before;
        os::without_float_traps(|| with_state(skip));
    }
    code
}

/// The options that logging runs with, or that `init` is about to find.
fn asked_settings() -> Option<Settings> {
    match with_state(|state| (state.phase, state.settings.clone())) {
        (Phase::Running, settings) => Some(settings),
        // A bad option is for `init` to refuse.
        (Phase::Idle, _) => {
            options::from_process().0.ok().filter(Settings::is_on).map(|mut asked| {
                asked.settle();
                asked
            })
        }
        _ => None,
    }
}

/// Whether we may make MPI calls of our own.
pub(crate) fn is_asked_for() -> bool {
    gate::is_recording() || HAS_JOINED.load(Relaxed)
}

/// For logging that starts while MPI runs. It waits for no other rank, and on a thread that may not
/// call MPI it leaves the matter to a later call.
pub(crate) fn join_running() {
    if !gate::is_recording() || HAS_JOINED.load(Relaxed) || !was_initialized() || was_finalized() {
        return;
    }
    let may_call = || allows_threads_at_once() || ask(ffi::PMPI_Is_thread_main);
    if lanes::unobserved(libraries::check_linked_mpi).is_ok() && may_call() {
        join(Time::Later, &lanes::unobserved(|| with_state(|state| state.settings.clone())));
    }
}

fn join(time: Time, settings: &Settings) {
    if HAS_JOINED.swap(true, Relaxed) {
        return;
    }
    lanes::unobserved(|| {
        // SAFETY: MPI has started.
        let all = unsafe { Channel::on(world()) };
        ALLOWS_THREADS_AT_ONCE.store(allows_threads_at_once(), Relaxed);
        let world = World {
            rank: all.rank,
            ranks: all.ranks,
            library: libraries::library(),
            agreed: None,
            is_wrapped: SAW_INIT.load(Relaxed) && !preload::is_bypassed(),
            takes_turns: !ALLOWS_THREADS_AT_ONCE.load(Relaxed),
        };
        with_state(|state| state.world = Some(world.clone()));
        finish_inside_finalize();
        if all.ranks == 1 || settings.local {
            return;
        }
        let outputs = Path::new(&settings.folder_stem).parent().unwrap_or(Path::new(""));
        company::seek(time, all, outputs.into());
        if time == Time::Init {
            let (run_id, folder_stem) =
                (launcher::own_id().to_owned(), settings.folder_stem.clone());
            let agree = |all: Channel| all.broadcast(&Agreement { run_id, folder_stem }).ok()?;
            let agreed = company::all_ranks().and_then(agree);
            with_state(|state| state.world = Some(World { agreed, ..world }));
        }
    });
}

/// Called before the last figures are taken.
pub(crate) fn before_last_report() {
    join_running();
    fortran::look_for_unseen();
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
            rescue::save(Cause::PANIC, Sequel::Unknown);
        }
        finish::finish();
        // SAFETY: the value is the one set below.
        unsafe { free_value::<()>(comm, key, value, extra) }
    }
    // SAFETY: MPI has started, and the key is new.
    unsafe { Attribute::new(finalizing).get_or(ffi::RSMPI_COMM_SELF, || ()) };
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
    // SAFETY: the standard allows each of our questions on any thread.
    unsafe { question(&raw mut answer) };
    answer != 0
}

pub(crate) fn was_initialized() -> bool {
    ask(ffi::PMPI_Initialized)
}

pub(super) fn was_finalized() -> bool {
    ask(ffi::PMPI_Finalized)
}

/// Whether MPI was started past our wrappers.
pub(crate) fn started_unseen() -> bool {
    !SAW_INIT.load(Relaxed) && was_initialized()
}

/// Whether an exit now would leave other ranks behind, with MPI still running.
pub(crate) fn has_unfinalized_company() -> bool {
    join_running();
    was_initialized() && !was_finalized() && crate::session::snapshot_plan().2 > 1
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
            let _ = os::write_descriptor(launcher, b"cmd=abort exitcode=2\n");
        }
    }
    // SAFETY: the handler is never unloaded.
    unsafe { libc::atexit(exiting) };
}
