//! Reading the recorder: from lanes and ticks to one rank's plain values.
//!
//! Any thread may do this while the others go on, and it takes no lock that they hold for long.

pub(crate) mod history;
mod join;
pub(crate) mod mpi;
mod profile;
mod threads;

use once_cell::sync::Lazy;
use parking_lot::Mutex;

use crate::os;
use crate::record::meters::Metered;
use crate::record::names::{Kind, Name};
use crate::record::tally::{Row, Tally, Wanted};
use crate::record::{clock, costs, epoch, heap, lanes, notices, peers};
use crate::render::trace::{Call, Timeline};
use crate::report::{
    Binding, CallKind, Costs, Host, Measured, Metadata, Notice, NoticeKind, OpenScope, PendingCall,
    Place, RunInfo, Snapshot, StageRow, ThreadState,
};
use profile::Conversion;

/// What a snapshot says that the recorder doesn't know.
pub(crate) struct Setting {
    pub run_id: String,
    pub rank: u32,
    pub ranks: u32,
    pub first_on_host: bool,
    pub mpi_library: Option<String>,
    pub counts_mpi: bool,
    /// Whether no two threads can be inside MPI at once.
    pub mpi_takes_turns: bool,
    pub memory: bool,
    pub sync: bool,
    pub started: u64,
    pub cpu_before: f64,
    pub problem_size: Option<f64>,
    pub metadata: Metadata,
    pub unmodified: bool,
    pub keeps_ranks: bool,
    pub notices: Vec<Notice>,
}

pub(crate) fn take(setting: Setting) -> Snapshot {
    let cpu_time = os::cpu_seconds() - setting.cpu_before;
    let (main, workers, mut conversion) = read_lanes(&setting, None);
    if !matches!(clock::source(), clock::Source::Custom(_)) {
        conversion.reading.cpu_ticks = cpu_time * conversion.ticks_per_second;
    }
    let (clock_cost, probe_cost) = costs_in_this_run();
    let teams = workers.iter().chain([&main]).map(|tally| tally.rows.teamwork.team);
    let team = teams.max().unwrap_or(0);
    let (mut profile, least_times) = conversion.profile(main, &workers, probe_cost);
    mpi::locate_sites(&mut profile);
    profile.totals.cpu_time = cpu_time;
    profile.totals.paused_time = clock::paused_ticks() as f64 / conversion.ticks_per_second;
    profile.totals.peak_resident = os::peak_resident_bytes();

    // With no call seen, all may have been Fortran's, and zeros would be a guess.
    let is_all_unseen =
        setting.notices.iter().any(|notice| notice.kind == NoticeKind::FortranUnseen)
            && profile.totals.work.mpi_time == 0.0;
    let notices = notices::all_with(&setting.notices);
    Snapshot {
        rank: setting.rank,
        ranks: setting.ranks,
        host: host(
            &setting,
            conversion.place.host,
            threads::busy(team, &workers, &profile.stages, &profile.totals),
        ),
        measured: Measured {
            mpi: setting.counts_mpi && !is_all_unseen,
            heap: setting.memory && heap::is_measured(),
            resident: setting.memory && os::resident_bytes().is_some(),
            sync: setting.sync,
            call_classes: true,
        },
        costs: Costs { clock: clock_cost, probe: probe_cost, ..Costs::default() },
        keeps_ranks: setting.keeps_ranks,
        history: history::up_to(profile.totals.work.time, &profile.stages),
        traffic: mpi::traffic(setting.rank, setting.ranks),
        run: run_info(setting),
        profile,
        least_times,
        notices,
        samples: None,
        cause: None,
        thread_states: Vec::new(),
    }
}

fn host(setting: &Setting, name: String, busy_threads: u32) -> Host {
    let mut host = Host {
        name,
        ranks: 1,
        first_ranks: setting.first_on_host.into(),
        busy_threads,
        core_mask: os::cores::mask(busy_threads),
        binding: None,
    };
    let (rank, cores) = (setting.rank, host.cores());
    if (1..busy_threads).contains(&cores) {
        let binding =
            Binding { rank, threads: busy_threads, cores, host_cores: os::cores::on_host() };
        host.binding = Some(binding).filter(|binding| cores < binding.host_cores);
    }
    host
}

/// Measured once in a run, so that all its reports agree.
fn costs_in_this_run() -> (f64, f64) {
    static MEASURED: Mutex<(u64, (f64, f64))> = Mutex::new((0, (0.0, 0.0)));
    // Never waited for, since a signal may have stopped its holder.
    let Some(mut measured) = MEASURED.try_lock() else { return costs::measure() };
    if measured.0 != epoch::run() {
        *measured = (epoch::run(), costs::measure());
    }
    measured.1
}

/// One stage with all its events. Or else with only the one named, and of its own figures only its time.
pub(crate) fn stage(setting: &Setting, stage: &str, event: Option<&str>) -> Option<StageRow<f64>> {
    let (stage, event) =
        (Name::of(Kind::Stage, stage), event.map(|event| Name::of(Kind::Event, event)));
    let (main, workers, conversion) =
        read_lanes(setting, event.map(|event| Wanted { stage, event }));
    let wanted = |row: &Row| {
        row.stage == stage && row.event.zip(event).is_none_or(|(own, event)| own == event)
    };
    conversion.stages(main.rows, &workers, wanted).pop()
}

/// The run's seconds so far, and its stages with no more than the recorder knows of them.
fn stages_now(mpi_takes_turns: bool) -> (f64, Vec<StageRow<f64>>) {
    let (mut workers, reading) = join::read(None, mpi_takes_turns);
    let conversion = Conversion {
        ticks_per_second: clock::ticks_per_second(),
        place: Place::default(),
        has_memory: false,
        has_whole_stages: true,
        metered: Metered::NOTHING,
        reading,
    };
    let main = workers.remove(0);
    let ticks =
        main.paths.paths.iter().fold(main.paths.root_self_time, |sum, path| sum + path.self_time);
    (ticks / conversion.ticks_per_second, conversion.stages(main.rows, &workers, |_| true))
}

/// The main thread's tally, and the others'.
fn read_lanes(setting: &Setting, wanted: Option<Wanted>) -> (Tally, Vec<Tally>, Conversion) {
    // What other threads did for an event may be under any of their nodes.
    let wanted = wanted.filter(|_| lanes::all().nth(1).is_none());
    let (mut workers, reading) = join::read(wanted, setting.mpi_takes_turns);
    let conversion = Conversion {
        ticks_per_second: clock::ticks_per_second(),
        place: Place { rank: setting.rank, host: os::host_name() },
        has_memory: setting.memory,
        has_whole_stages: wanted.is_none(),
        metered: if wanted.is_none() { Metered::up_to_now() } else { Metered::NOTHING },
        reading,
    };
    (workers.remove(0), workers, conversion)
}

fn run_info(setting: Setting) -> RunInfo {
    static CPU: Lazy<String> = Lazy::new(os::cpu_model);
    let mut words = std::env::args_os().map(|word| word.to_string_lossy().into_owned());
    let (profile, level) = (env!("FLOPSHEET_PROFILE"), env!("FLOPSHEET_OPT_LEVEL"));
    let whose = if setting.unmodified { "flopsheet's own is " } else { "" };
    RunInfo {
        id: setting.run_id,
        version: env!("CARGO_PKG_VERSION").to_owned(),
        program: words.next().unwrap_or_default(),
        arguments: words.collect(),
        started: setting.started,
        cpu: os::without_signals(|| CPU.clone()),
        mpi_library: setting.mpi_library,
        clock: clock::description().to_owned(),
        build: format!("{whose}{profile}, opt-level {level}"),
        debug_build: level == "0" || (profile == "debug" && cfg!(debug_assertions)),
        problem_size: setting.problem_size,
        metadata: setting.metadata,
        unmodified: setting.unmodified,
        ..RunInfo::default()
    }
}

fn call_kind(kind: Kind) -> CallKind {
    if kind == Kind::Stage { CallKind::Stage } else { CallKind::Event }
}

/// What the main thread is doing, and each other that has anything open.
pub(crate) fn thread_states() -> Vec<ThreadState> {
    let ticks_per_second = clock::ticks_per_second();
    let seconds = |ticks: u64| ticks as f64 / ticks_per_second;
    let states = lanes::all().zip(0..).map(|(lane, thread)| {
        let now = clock::now();
        let open = lane.open_scopes(now).into_iter();
        let open = open.map(|(name, ticks)| OpenScope {
            kind: call_kind(name.kind),
            name: name.text.to_owned(),
            seconds: seconds(ticks),
        });
        let call = lane.pending_call(now);
        let call = call.map(|(function, peer, ticks)| PendingCall {
            function: function.to_owned(),
            peer: peers::unpack(peer),
            seconds: seconds(ticks),
        });
        ThreadState { thread, open: open.collect(), call }
    });
    states
        .filter(|state| state.thread == 0 || !state.open.is_empty() || state.call.is_some())
        .collect()
}

/// Every thread's calls, in seconds since logging began.
pub(crate) fn timeline(rank: u32) -> Timeline {
    let ticks_per_second = clock::ticks_per_second();
    let threads = lanes::all().map(|lane| {
        let calls = lane.spans(clock::now()).into_iter().map(|span| Call {
            kind: call_kind(span.name.kind),
            name: span.name.text,
            start: span.start as f64 / ticks_per_second,
            end: (span.start + span.length) as f64 / ticks_per_second,
        });
        calls.collect()
    });
    Timeline { place: Place { rank, host: os::host_name() }, threads: threads.collect() }
}
