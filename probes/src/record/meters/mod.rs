//! Meters: counts that the system keeps, shared out among the stages.
//!
//! They are read where the main thread changes its stage. That takes far longer than a push, so only
//! some edges are read. Every edge marks its stage, though. If one stage was marked between two
//! readings, the difference is its own. If several were, each knows only that it may have had it.

mod budget;
mod ledger;

use std::sync::Mutex;
use std::sync::atomic::{AtomicU8, AtomicU64, Ordering::Relaxed, Ordering::SeqCst};

use budget::Need;
pub use ledger::{Ledger, Share};

use super::clock::{self, Source};
use super::lane::Lane;
use super::node::Node;
use super::timer::Timer;
use super::{lanes, platform, unpoisoned};

/// What a meter counts.
#[derive(Clone, Copy, PartialEq)]
pub enum MeterKind {
    /// An amount that any thread adds to. Reading it adds nothing.
    ProcessAmount,
    /// Nanoseconds of the main thread's time. They may pass while it is read, too.
    MainThreadTime,
}

/// A meter's count so far, if the system tells it.
#[derive(Clone, Copy)]
pub struct Reading {
    pub kind: MeterKind,
    pub count: Option<u64>,
}

/// On which threads a stage has been current since the last reading.
pub(super) struct StageMarks(AtomicU8);

const ON_MAIN: u8 = 1;
const ON_WORKER: u8 = 2;

impl StageMarks {
    pub const fn new() -> Self {
        Self(AtomicU8::new(0))
    }

    #[inline]
    fn add(&self, marks: u8) {
        if self.0.load(Relaxed) & marks != marks {
            self.0.fetch_or(marks, SeqCst);
        }
    }

    #[inline(always)]
    pub fn add_main(&self) {
        self.add(ON_MAIN);
    }
}

/// `None` unless a run has meters.
static LEDGER: Mutex<Option<Ledger>> = Mutex::new(None);
/// A stage that is pushed again within this many ticks is too frequent to be read.
static LEAST_PERIOD: AtomicU64 = AtomicU64::new(u64::MAX);
/// Until it has been pushed this often, a stage has no period to go by.
const FIRST_PUSHES: u64 = 4;

/// Whether a stage that is about to be pushed at `now` comes too often to be read.
#[inline(always)]
pub(super) fn is_frequent(stage: &Timer, now: u64) -> bool {
    stage.count.get() >= FIRST_PUSHES
        && now.wrapping_sub(stage.start.get()) < LEAST_PERIOD.load(Relaxed)
}

fn with_ledger<R>(work: impl FnOnce(&mut Option<Ledger>) -> R) -> Option<R> {
    let (mut work, mut result) = (Some(work), None);
    // A signal handler waits for a snapshot, and that would wait for this lock.
    (platform::get().without_signals)(&mut || {
        let mut ledger = unpoisoned(LEDGER.lock());
        result = work.take().map(|work| lanes::unobserved(|| work(&mut ledger)));
    });
    result
}

/// Says whether the meters were read.
fn read_if_affordable(need: Need) -> bool {
    with_ledger(|ledger| ledger.as_mut().is_some_and(|ledger| ledger.close_interval(need)))
        == Some(true)
}

/// Called as a run starts, before it has lanes. The system's counts mean nothing beside a clock of the
/// program's own.
pub(super) fn start() {
    let is_metered = !matches!(clock::source(), Source::Custom(_));
    LEAST_PERIOD.store(u64::MAX, Relaxed);
    with_ledger(|ledger| *ledger = is_metered.then(Ledger::start).flatten());
}

pub(super) fn reset() {
    with_ledger(|ledger| ledger.as_mut().map(Ledger::reset));
}

/// Begins or ends a stretch that belongs to no stage, such as a pause. Such stretches may overlap.
pub(super) fn leave_out(begins: bool) {
    with_ledger(|ledger| ledger.as_mut().map(|ledger| ledger.leave_out(begins)));
}

/// The shares up to now. `None` if the run has no meters.
pub fn shares() -> Option<Ledger> {
    with_ledger(|ledger| ledger.as_ref().map(Ledger::up_to_now))?
}

impl Lane {
    /// The marks that it gives the stage of one of its nodes. A worker with nothing open is in no
    /// stage but the main thread's.
    #[inline]
    fn marks_at(&self, node: &Node) -> u8 {
        match self.is_main() {
            true => ON_MAIN,
            false if node.refuses_work() => 0,
            false => ON_WORKER,
        }
    }

    /// Called after any move that may have changed its stage, unless the meters were read for that.
    /// The inlined pop needs no call: it goes back to a stage that is marked still.
    #[inline]
    pub(super) fn mark_stage(&self) {
        let current = self.current.get();
        current.stage().marks.add(self.marks_at(current));
    }

    /// Called for a stage that has become current, and is about to be opened. Gives the time to open it
    /// at, so that a reading counts as the outer stage's time.
    #[inline]
    pub(super) fn meter_push(&self, stage: &Node, now: u64) -> u64 {
        let timer = &stage.figures.timer;
        let period = if timer.count.get() <= FIRST_PUSHES {
            u64::MAX - 1
        } else {
            clock::span(timer.start.get(), now)
        };
        if period >= LEAST_PERIOD.load(Relaxed) && self.is_main() {
            return self.read_at_push(stage, period, now);
        }
        self.mark_stage();
        now
    }

    #[cold]
    fn read_at_push(&self, stage: &Node, period: u64, now: u64) -> u64 {
        stage.figures.timer.start.set(now);
        stage.end_with_care();
        stage
            .figures
            .call
            .is_metered
            .set(read_if_affordable(Need::of_push(period, LEAST_PERIOD.load(Relaxed))));
        self.mark_stage();
        clock::now()
    }

    /// Called after an end on the general path. `is_metered` says that it was the pop of a push that was read.
    #[inline]
    pub(super) fn meter_end(&self, is_metered: bool) {
        if is_metered && self.is_main() {
            read_if_affordable(Need::High);
        }
        self.mark_stage();
    }
}
