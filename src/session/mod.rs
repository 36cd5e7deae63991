//! The life of the one recorder in a process: from the options to the written report.

pub(crate) mod children;
pub(crate) mod command;
pub(crate) mod earlier;
pub(crate) mod finish;
pub(crate) mod job;
pub(crate) mod launcher;
pub(crate) mod output;
pub(crate) mod start;

use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use crate::options::Settings;
use crate::os;
use crate::record::cells::Chain;
use crate::report::{Metadata, Notice, NoticeKind, Report, Snapshot};
use crate::snapshot::{self, Setting};
use earlier::EarlierFiles;
use job::{Job, World};

#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) enum Phase {
    #[default]
    Idle,
    /// The program has called `init` or `start`, but no option asked for logging.
    Declined,
    Running,
    /// The last report is being made. A signal still saves a snapshot.
    Finishing,
    Finished,
}

#[derive(Clone, Default)]
pub(crate) struct State {
    pub phase: Phase,
    pub settings: Settings,
    pub earlier_files: EarlierFiles,
    /// Set once MPI runs and logging is asked for.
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
    // A forked child has a lock of its own, since a thread that it lacks may hold its parent's.
    static BY_PROCESS: Chain<(u32, Mutex<State>)> = Chain::new();
    let process = std::process::id();
    let inherit = || {
        let parents = BY_PROCESS.iter().next().and_then(|(_, state)| state.try_lock().ok());
        (process, Mutex::new(parents.as_deref().cloned().unwrap_or_default()))
    };
    os::without_signals(|| {
        let (_, state) = BY_PROCESS.find_or_add(|own| own.0 == process, inherit);
        f(&mut state.lock().unwrap_or_else(PoisonError::into_inner))
    })
}

/// The interval of `--log-every`, this rank, and the job's ranks.
pub(crate) fn snapshot_plan() -> (Option<Duration>, u32, u32) {
    with_state(|state| {
        let (rank, ranks) = match &state.world {
            Some(world) => (world.rank, world.ranks),
            None => (launcher::get().rank, launcher::get().ranks),
        };
        (state.settings.every, rank, ranks)
    })
}

/// This rank's figures now, with what is needed to write them.
#[derive(Clone)]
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
            let once = job.notices.iter().map(|&kind| (kind, 1));
            let counts = once.chain([(NoticeKind::ChildrenUnlogged, children::working())]);
            let notice = |(kind, count)| Notice { kind, count, example: String::new() };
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
                keeps_ranks: state.settings.keeps_ranks(),
                notices: counts.filter(|(_, count)| *count > 0).map(notice).collect(),
            };
            (setting, state.settings.clone(), job)
        })
    })
}
