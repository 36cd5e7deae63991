//! All that a program asks of the recorder off the hot path, as values, so that a second copy of
//! this library in the process can pass them on to the first.
#![allow(unsafe_code)]

mod host;
mod serving;

use serde::{Deserialize, Serialize};

#[cfg(wraps_mpi)]
pub(crate) use host::recorder;
pub use host::{abandon, is_logging, recorder_table};
pub(crate) use host::{host, introduce};

use crate::options::Settings;
use crate::options::hints::note_options_taken;
use crate::record::names::{Flag, Kind, Name};
use crate::record::{self, gate, heap, notices, probe};
use crate::report::{NoticeKind, Report, Snapshot, StageRow};
use crate::{Error, adapters, os, rescue, run};

/// By the numbers that stand for them in C.
pub(crate) const KINDS: [Kind; 4] = [Kind::Stage, Kind::Event, Kind::Class, Kind::Counter];

#[derive(Serialize, Deserialize)]
pub(crate) enum Command {
    Start {
        settings: Settings,
        /// Whether it may begin another run after one has ended.
        #[serde(default)]
        again: bool,
    },
    Reset,
    Finalize,
    /// Over the communicator with this Fortran handle, or else over all ranks.
    Report(Option<i32>),
    Snapshot,
    Scopes,
    /// The address of a [`Sharing`](crate::instances::Sharing).
    Sharing,
    Pause,
    Resume,
    SetFlag(#[serde(with = "KindAsText")] Kind, String, #[serde(with = "FlagAsText")] Flag, bool),
    SetClass {
        event: String,
        class: String,
    },
    SetCollective {
        event: String,
        communicator: i32,
    },
    SetProblemSize(f64),
    SetMetadata(String, String),
    Note(NoticeKind, String),
    JoinRunningMpi,
    /// Logging will start later, perhaps in the middle of a library's own start.
    Prepare,
    /// The address of a [`gate::Listener`] that stays loaded.
    FollowGate(usize),
    /// Gives an earlier run's files their names back, or takes them away again.
    ShowEarlierFiles(bool),
    /// Whether logging was asked for, since we make no MPI call otherwise.
    MayCallMpi,
    /// With all its events, or only one.
    Stage {
        stage: String,
        event: Option<String>,
    },
}

#[derive(Serialize, Deserialize)]
pub(crate) enum Reply {
    Nothing,
    Yes,
    Address(usize),
    Refused(String),
    Report(Box<Report>),
    Snapshot(Box<Snapshot>),
    /// Outermost first.
    Scopes(Vec<ScopeAsText>),
    Stage(Box<StageRow<f64>>),
}

/// The kind, name and home of something open.
#[derive(Serialize, Deserialize)]
pub(crate) struct ScopeAsText(#[serde(with = "KindAsText")] pub Kind, pub String, pub String);

#[derive(Serialize, Deserialize)]
#[serde(remote = "Kind")]
enum KindAsText {
    Stage,
    Event,
    Class,
    Counter,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Flag")]
enum FlagAsText {
    Off,
    Hidden,
    Excluded,
    Collective,
    Shared,
    Inlined,
}

/// Starts logging with these settings, or refuses them.
pub(crate) fn start(settings: Result<Settings, Error>, again: bool) -> Result<(), Error> {
    note_options_taken();
    let started = settings.and_then(|settings| {
        if record::IS_OFF && settings.is_on() {
            os::say(
                "this program was built with flopsheet's feature `off`, so there is no report; build it without",
            );
        }
        Command::Start { settings, again }.outcome()
    });
    #[cfg(wraps_mpi)]
    if started.is_err() {
        crate::mpi::end_job_at_early_exit();
    }
    started
}

impl Command {
    #[inline]
    pub fn perform(self) -> Reply {
        if record::IS_OFF {
            return Reply::Nothing;
        }
        match host() {
            Some(host) => host.perform(&self),
            None => os::without_float_traps(|| self.perform_here()).unwrap_or(Reply::Nothing),
        }
    }

    #[inline]
    pub fn report(self) -> Option<Report> {
        match self.perform() {
            Reply::Report(report) => Some(*report),
            _ => None,
        }
    }

    #[inline]
    pub fn outcome(self) -> Result<(), Error> {
        match self.perform() {
            Reply::Refused(reason) => Err(Error::new(reason)),
            _ => Ok(()),
        }
    }

    fn perform_here(self) -> Option<Reply> {
        let refusal = |error: Error| Reply::Refused(error.to_string());
        let is_edge = matches!(self, Self::Reset | Self::Pause | Self::Resume | Self::Finalize);
        (is_edge || matches!(self, Self::Report(_) | Self::Snapshot)).then(adapters::collect);
        Some(match self {
            Self::FollowGate(address) => {
                // SAFETY: the command is made only with such an address.
                gate::add_listener(unsafe {
                    std::mem::transmute::<usize, gate::Listener>(address)
                });
                Reply::Nothing
            }
            // What a forked child has is its parent's, locks and MPI included.
            _ if run::is_forked_child() => Reply::Nothing,
            Self::Start { settings, again } => {
                let was_recording = gate::is_recording();
                note_options_taken();
                let started = run::start(settings, again, || {
                    rescue::stand_by();
                    adapters::search();
                });
                (gate::is_recording() && !was_recording).then(adapters::start);
                refusal(started.err()?)
            }
            Self::Finalize => Reply::Report(run::finish_and_take_report()?.into()),
            Self::Report(communicator) => {
                Reply::Report(heap::given_to_program(run::report_so_far(communicator))?.into())
            }
            Self::Snapshot => Reply::Snapshot(heap::given_to_program(run::snapshot())?.into()),
            Self::Stage { stage, event } => {
                Reply::Stage(heap::given_to_program(run::stage(&stage, event.as_deref()))?.into())
            }
            Self::Scopes => {
                let as_text = |record::Scope { name, home }| {
                    ScopeAsText(name.kind, name.text.into(), home.text.into())
                };
                Reply::Scopes(probe::context().scopes().into_iter().map(as_text).collect())
            }
            Self::Sharing => Reply::Address((&raw const serving::SHARING).expose_provenance()),
            #[cfg(wraps_mpi)]
            Self::MayCallMpi => crate::mpi::is_asked_for().then_some(Reply::Yes)?,
            #[cfg(wraps_mpi)]
            Self::SetCollective { event, communicator } => {
                refusal(run::ranks::set_collective(&event, communicator).err()?)
            }
            change => {
                change.apply();
                Reply::Nothing
            }
        })
    }

    fn apply(self) {
        match self {
            Self::Prepare => adapters::prepare(),
            Self::Reset => run::reset(),
            Self::ShowEarlierFiles(true) => run::earlier::settle(),
            Self::ShowEarlierFiles(false) => run::earlier::set_aside(),
            Self::Pause => gate::pause(),
            Self::Resume => gate::resume(),
            Self::SetFlag(kind, name, flag, on) => Name::of(kind, &name).set(flag, on),
            Self::SetClass { event, class } => {
                Name::of(Kind::Event, &event).set_class(Name::of(Kind::Class, &class))
            }
            Self::SetProblemSize(size) => run::set_problem_size(size),
            Self::SetMetadata(key, value) => run::set_metadata(key, value),
            Self::Note(kind, example) => notices::note(kind, &example),
            #[cfg(wraps_mpi)]
            Self::JoinRunningMpi => run::ranks::join_running(),
            _ => {}
        }
    }
}
