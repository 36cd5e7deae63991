//! The life of the one recorder in a process: from the options to the written report.

pub(crate) mod command;
pub(crate) mod finish;
pub(crate) mod job;
pub(crate) mod launcher;
pub(crate) mod output;
pub(crate) mod start;

use once_cell::sync::Lazy;
use parking_lot::Mutex;

use crate::options::Settings;
use crate::os;
use crate::report::{Metadata, Report, Snapshot};
use crate::snapshot::{self, Setting};
use job::{Job, World};

#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) enum Phase {
    #[default]
    Idle,
    /// The program has called `init` or `start`, but no option asked for logging.
    Declined {
        reads_arguments: bool,
    },
    Running,
    /// The last report is being made. A signal still saves a snapshot.
    Finishing,
    Finished,
}

#[derive(Default)]
pub(crate) struct State {
    pub phase: Phase,
    pub settings: Settings,
    /// Set once our wrapper of `MPI_Init` has run.
    pub world: Option<World>,
    pub problem_size: Option<f64>,
    pub metadata: Metadata,
    /// When logging began, in seconds since 1970.
    pub started: u64,
    /// The CPU seconds used before that.
    pub cpu_before: f64,
    /// The last report, until the program asks for it.
    pub report: Option<Report>,
}

/// A signal handler waits for a snapshot, which needs the state, so none may stop its holder.
pub(crate) fn with_state<R>(f: impl FnOnce(&mut State) -> R) -> R {
    static STATE: Lazy<Mutex<State>> = Lazy::new(Mutex::default);
    os::without_signals(|| f(&mut STATE.lock()))
}

/// This rank's figures now, with what is needed to write them.
pub(crate) struct Capture {
    pub snapshot: Snapshot,
    pub settings: Settings,
    pub job: Job,
}

/// `None` unless logging is on.
pub(crate) fn capture() -> Option<Capture> {
    let (setting, settings, job) = circumstances()?;
    Some(Capture { snapshot: snapshot::take(setting), settings, job })
}

fn circumstances() -> Option<(Setting, Settings, Job)> {
    with_state(|state| {
        matches!(state.phase, Phase::Running | Phase::Finishing).then(|| {
            let job = Job::of(state);
            let setting = Setting {
                run_id: job.run_id.clone(),
                rank: job.rank,
                ranks: job.ranks,
                first_on_host: launcher::get().is_first_on_host,
                mpi_library: state.world.as_ref().map(|world| world.library.clone()),
                counts_mpi: job.counts_mpi,
                mpi_takes_turns: state.world.as_ref().is_some_and(|world| world.takes_turns),
                memory: state.settings.memory,
                sync: state.settings.sync,
                started: state.started,
                cpu_before: state.cpu_before,
                problem_size: state.problem_size,
                metadata: state.metadata.clone(),
                notices: job.notices.clone(),
            };
            (setting, state.settings.clone(), job)
        })
    })
}
