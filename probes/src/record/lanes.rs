//! Which lane each thread holds. A lane is reused when its thread ends, and never freed.
#![allow(unsafe_code)]

use std::cell::Cell;
use std::iter::successors;
use std::sync::Mutex;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};

use super::cells::{Chain, MaybeLink};
use super::epoch::{self, Epoch};
use super::{Detail, Lane, Own, clock, gate, platform, unpoisoned};

/// Held by a thread that has not logged yet.
pub(super) static UNASSIGNED: Lane = Lane::vacant();
/// Held while the profiler itself runs, so that its allocations and MPI calls are not counted, and
/// a probe in an allocator or a signal handler can't meet a lane that is half changed.
static BUSY: Lane = Lane::vacant();

/// What a thread holds in place of a lane.
const fn instead(vacant: &'static Lane) -> Own<Lane> {
    // SAFETY: both such lanes are vacant.
    unsafe { Own::claim(vacant) }
}

/// The first of all lanes, which are linked in the order in which they were made.
static FIRST: MaybeLink<Lane> = MaybeLink::new();
static ADDING: Mutex<()> = Mutex::new(());
static MAIN: MaybeLink<Lane> = MaybeLink::new();

thread_local! {
    /// Where this thread's probes go.
    static LANE: Cell<Own<Lane>> = const { Cell::new(instead(&UNASSIGNED)) };
    /// Its lane, even while that is hidden from its probes.
    static OWNED: Cell<Option<Own<Lane>>> = const { Cell::new(None) };
}

/// This thread's lane, or one on which every inlined probe misses.
#[inline(always)]
pub(super) fn quick() -> Own<Lane> {
    // Unlike `get` and `with`, this is marked for inlining into other crates.
    LANE.try_with(Cell::get).unwrap_or(instead(&BUSY))
}

/// Whether the profiler itself is at work on this thread.
pub fn is_busy() -> bool {
    quick().is(&BUSY)
}

/// The lane that this thread holds.
pub fn own() -> Option<&'static Lane> {
    OWNED.get().map(Own::shared)
}

/// Whether this thread is inside an MPI call.
pub fn is_in_mpi() -> bool {
    quick().call.function.get().is_some()
}

/// Begins a run, with the calling thread as its main one.
pub(super) fn start(detail: Detail, epoch: &Epoch) {
    unobserved(|| {
        let lane = owned();
        lane.join_run(None, detail, epoch);
        lane.pool_size.set((platform::get().pool_size)().into());
        MAIN.set(Some(lane.shared()));
    });
    epoch.make_current();
}

pub(super) fn main() -> Option<&'static Lane> {
    MAIN.get()
}

fn is_main(lane: &Lane) -> bool {
    main().is_some_and(|main| main.is(lane))
}

/// The lanes of this run: the main thread's, then the others in the order in which they were made.
pub fn all() -> impl Iterator<Item = &'static Lane> {
    let others = of_any_run().filter(|lane| !is_main(lane) && lane.run.get() == epoch::run());
    main().into_iter().chain(others)
}

fn of_any_run() -> impl Iterator<Item = &'static Lane> {
    successors(FIRST.get(), |lane| lane.next.get())
}

/// Runs `f` on this thread's lane, once that is up to date and has room. `None` if the profiler is
/// already at work. Only while recording.
#[inline]
pub(super) fn with_lane<R>(f: impl FnOnce(Own<Lane>) -> R) -> Option<R> {
    let on_lane = LANE.try_with(|slot| {
        let mut lane = slot.replace(instead(&BUSY));
        if lane.epoch.get() != epoch::number() {
            if lane.is(&BUSY) {
                return None;
            }
            lane = up_to_date();
        }
        lane.make_room(clock::now);
        let result = f(lane);
        slot.set(lane);
        Some(result)
    });
    on_lane.ok()?
}

/// As [`with_lane`], where `f` may read the clock for a begin or an end.
#[inline]
pub(super) fn with_moving_lane<R>(f: impl FnOnce(Own<Lane>) -> R) -> Option<R> {
    with_lane(|lane| {
        lane.company.is_moving.set(1);
        let result = f(lane);
        lane.company.is_moving.publish(0);
        result
    })
}

/// Runs the profiler's own work.
pub fn unobserved<R>(f: impl FnOnce() -> R) -> R {
    struct Restore(Own<Lane>);
    impl Drop for Restore {
        fn drop(&mut self) {
            LANE.set(self.0);
        }
    }
    let _restore = Restore(LANE.replace(instead(&BUSY)));
    f()
}

#[cold]
fn up_to_date() -> Own<Lane> {
    let is_new = OWNED.get().is_none();
    let (lane, epoch) = (owned(), Epoch::current());
    let is_joining = lane.run.get() != epoch.run;
    match main() {
        Some(main) if is_joining => lane.join_run(Some(main), main.detail(), &epoch),
        _ if lane.epoch_number() != epoch.number => lane.catch_up(&epoch),
        _ => lane.epoch.replace(epoch.number),
    }
    if is_new || is_joining {
        lane.arrive();
    }
    lane.answer_pokes(lane.current.get());
    lane
}

/// This thread's lane, which it takes now if it has none.
fn owned() -> Own<Lane> {
    if let Some(lane) = OWNED.get() {
        return lane;
    }
    // What a main thread left open is timed to the end of its run, though the thread has ended.
    let lane = take_free(of_any_run().filter(|lane| !is_main(lane))).unwrap_or_else(|| {
        let lane = Own::plant(Lane::vacant());
        let _adding = unpoisoned(ADDING.lock());
        of_any_run().last().map_or(&FIRST, |last| &last.next).set(Some(lane.shared()));
        lane
    });
    OWNED.set(Some(lane));
    (platform::get().watch_thread)();
    lane
}

fn take_free(mut lanes: impl Iterator<Item = &'static Lane>) -> Option<Own<Lane>> {
    let taken = lanes.find(|lane| !lane.in_use.load(Relaxed) && !lane.in_use.swap(true, Acquire));
    // SAFETY: its last user gave up its own before it cleared `in_use`, and only we have set that.
    taken.map(|lane| unsafe { Own::claim(lane) })
}

/// Runs `f` on a lane that is in no report. `f` must keep no part of it.
pub(super) fn with_spare<R>(f: impl FnOnce(Own<Lane>) -> R) -> R {
    static SPARE: Chain<&Lane> = Chain::new();
    let lane = take_free(SPARE.iter().copied()).unwrap_or_else(|| {
        let lane = Own::plant(Lane::vacant());
        SPARE.add(lane.shared());
        lane
    });
    let result = f(lane);
    lane.in_use.store(false, Release);
    result
}

/// Frees the lane of a thread that is ending.
pub fn release() {
    let Some(lane) = OWNED.get() else { return };
    if gate::is_recording() && lane.run.get() == epoch::run() && !is_main(&lane) {
        with_moving_lane(|lane| {
            lane.end_all(clock::now());
            lane.share_level();
        });
    }
    lane.forget_pollers();
    LANE.set(instead(&UNASSIGNED));
    OWNED.set(None);
    lane.in_use.store(false, Release);
}
