use super::{Open, Stage, name, set_flag};
use crate::record::names::{Flag, Kind, Name};
use crate::record::probe;
use crate::report::EventRow;

/// A kind of work that is counted and timed, such as `MatMult`.
///
/// [`log_event!`](crate::log_event) needs no handle. One is for a name made at run time, or for a
/// span that is no block of code.
///
/// ```
/// # flopsheet::Options::new().record().start().unwrap();
/// use flopsheet::{Event, Stage};
/// let levels: Vec<_> = (0..3).map(|level| Event::named(&format!("Smooth {level}"))).collect();
/// let smoothing = levels[2].begin();
/// flopsheet::log_flops(100);
/// smoothing.end();
/// assert_eq!(levels[2].figures(Stage::main()).unwrap().work.flops, 100.0);
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Event(pub(super) &'static Name);

/// An event that has begun on this thread. Dropping it ends the event, in any order.
///
/// ```compile_fail
/// let guard = flopsheet::Event::named("MatMult").begin();
/// std::thread::spawn(move || drop(guard));
/// ```
#[derive(Debug)]
#[must_use = "the event ends when this is dropped"]
pub struct EventGuard(pub(super) Open);

impl Event {
    /// The event of this name. It is looked up by its text, so keep the handle out of hot loops.
    #[inline]
    pub fn named(text: &str) -> Self {
        Self(name(Kind::Event, text))
    }

    /// Begins a call. Not collective, unless the event is marked so and `--log-sync` is given.
    #[inline(always)]
    pub fn begin(self) -> EventGuard {
        EventGuard(Open::new(probe::begin_event(|| self.0)))
    }

    /// Switches the event on or off, on this rank. While it is off, its time and work count as
    /// those of whatever is around it. A call that has begun is not affected.
    pub fn set_active(self, active: bool) {
        set_flag(self.0, Flag::Off, !active);
    }

    /// This rank's figures so far for the calls that began in `stage`, an open one included.
    /// `None` if there were none, or logging is off. Not collective.
    pub fn figures(self, stage: Stage) -> Option<EventRow<f64>> {
        stage.pick(Some(self.0.text), |mut stage| stage.events.pop())
    }

    /// Says that all ranks of `communicator` begin this event together. Under `--log-sync` a
    /// barrier then runs before each call, even on a rank where the event is switched off.
    ///
    /// Collective over `communicator`. Call it after `init`. An event that is marked on two
    /// different groups of ranks gets no barrier, so an operation that runs on both needs two events.
    #[cfg(feature = "mpi")]
    pub fn set_collective(self, communicator: &impl mpi::traits::Communicator) {
        if let Some(communicator) = super::run::fortran_handle(communicator) {
            let event = self.0.text.to_owned();
            crate::session::command::Command::SetCollective { event, communicator }.perform();
        }
    }
}

impl EventGuard {
    /// Ends the event now.
    #[inline(always)]
    pub fn end(self) {}

    /// Whether this call is being recorded: logging is on and not paused, and the event is active.
    pub fn is_recorded(&self) -> bool {
        self.0.is_recorded()
    }
}
