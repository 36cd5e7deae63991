use super::Open;
use crate::record::names::{Flag, Kind, Name};
use crate::record::probe;

/// A kind of work that is counted and timed, such as `MatMult`.
///
/// [`log_event!`](crate::log_event) needs no handle. One is for a name made at run time, or for a
/// span that is no block of code.
///
/// ```
/// # flopsheet::Options::new().record().start().unwrap();
/// use flopsheet::{Event, EventExt, Stage};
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
        Self(probe::inlined_name(Kind::Event, text))
    }

    /// Its name in the report.
    pub fn name(self) -> &'static str {
        self.0.text
    }

    /// Begins a call. Not collective, unless the event is marked so and `--log-sync` is given.
    #[inline(always)]
    pub fn begin(self) -> EventGuard {
        EventGuard(Open::new(probe::begin_event(|| self.0)))
    }

    /// Switches the event on or off, on this rank. While it is off, its time and work count as
    /// those of whatever is around it. A call that has begun is not affected.
    pub fn set_active(self, active: bool) {
        probe::set_flag(self.0, Flag::Off, !active);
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
