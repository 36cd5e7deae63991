use super::Open;
use crate::record::names::{Flag, Kind, MAIN, Name};
use crate::record::probe;

/// A phase of the program, such as `Solve`, with an event table of its own.
///
/// ```
/// # flopsheet::Options::new().record().start().unwrap();
/// use flopsheet::{Stage, StageExt};
/// let solve = Stage::named("Solve");
/// let solving = solve.push();
/// flopsheet::log_flops(100);
/// solving.pop();
/// assert_eq!(solve.figures().unwrap().work.flops, 100.0);
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Stage(pub(super) &'static Name);

/// A stage that was pushed on this thread. Dropping it pops the stage, in any order.
#[derive(Debug)]
#[must_use = "the stage is popped when this is dropped"]
pub struct StageGuard(#[expect(dead_code, reason = "it acts when dropped")] pub(super) Open);

impl Stage {
    /// The stage of this name. It is looked up by its text, so keep the handle out of hot loops.
    #[inline]
    pub fn named(text: &str) -> Self {
        Self(probe::inlined_name(Kind::Stage, text))
    }

    /// Its name in the report.
    pub fn name(self) -> &'static str {
        self.0.text
    }

    /// `Main Stage`, which holds all that is in no other stage.
    pub fn main() -> Self {
        Self(&MAIN)
    }

    /// Makes this the current stage of this thread. Not collective.
    #[inline(always)]
    pub fn push(self) -> StageGuard {
        StageGuard(Open::new(probe::push_stage(|| self.0)))
    }

    /// Switches the events in this stage on or off, on this rank. The stage keeps its own time and
    /// work, so that the stages still add up to the run.
    pub fn set_active(self, active: bool) {
        probe::set_flag(self.0, Flag::Off, !active);
    }

    /// Shows or hides the stage in the text report. It still counts in the run's totals.
    pub fn set_visible(self, visible: bool) {
        probe::set_flag(self.0, Flag::Hidden, !visible);
    }
}

impl StageGuard {
    /// Pops the stage now.
    #[inline(always)]
    pub fn pop(self) {}
}
