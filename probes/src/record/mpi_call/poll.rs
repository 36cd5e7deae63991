//! Tests and probes that return at once. A program may make one every few nanoseconds, so each is
//! counted, but where they come that fast only some are timed.

use std::ffi::c_int;
use std::ptr;

use super::book::{Entry, Like, NO_ENTRY};
use super::{Function, POLL, PackedPeer, guarded, prepare};
use crate::record::cells::{Link, Solo};
use crate::record::pending::UNTIMED;
use crate::record::{Lane, clock, gate, lanes};

/// One poll in so many is always timed. It is prime, so that it falls in step with no short loop.
const STRIDE: u64 = 509;
/// The same between pieces of work, once so many have been timed. A timed poll holds up the work's loads too.
const LONG_STRIDE: u64 = 2039;
const ENOUGH_TIMED: u64 = 500;
/// One more is timed each time that so many times ten microseconds pass.
const PRICE: u64 = 4;
/// So many of those can be saved up.
const MOST_SAVED: u64 = 2000;

/// So many polls in a row, with next to nothing between them, are taken for a loop that only waits.
const LEAST_SPIN: u64 = 4 * STRIDE;

/// What an [`Entry`] of polls has besides.
#[repr(C)]
pub(in crate::record) struct Polling {
    /// What the entry is known by among the [`RECENT`], for as long as the gate is in this state.
    poller: Solo,
    state: Solo,
    lane: Link<Lane>,
    /// While the entry has fewer calls than this, a poll is not timed.
    untimed_until: Solo,
    /// Nor, below this, is its result looked at. That matters only in a loop that does nothing else.
    unwatched_until: Solo,
    /// The ticks of the polls since the last that found something.
    streak_ticks: Solo,
    streak_start: Solo,
    calls_before_streak: Solo,
    /// Of its untimed polls, those that came with next to nothing between them, and the others.
    close_calls: Solo,
    spread_calls: Solo,
    /// The ticks between the former: the loop's own, and ours.
    close_ticks: Solo,
    /// The entry's calls after the last timed poll, and that poll's end and length.
    calls_at_last: Solo,
    last_end: Solo,
    last_ticks: Solo,
    /// Ticks of the program's time that have paid for timing more polls.
    saved: Solo,
    pub timed_calls: Solo,
    /// Those in loops that did little but poll until they found something.
    pub idle_calls: Solo,
    pub idle_ticks: Solo,
    /// In long polls that found something, having moved its data.
    pub moving_ticks: Solo,
}

/// The entries of the latest polls of all threads, by [`Poller`]. A shared library would pay as much
/// for finding a thread-local as for all the rest.
static RECENT: [Link<Entry>; 256] = [const { Link::new(&NO_ENTRY) }; 256];

/// The entry of a function's latest timed poll. MPI's locks wait for every load before them, so the
/// usual look-up must be no long chain.
pub(super) struct Last(Link<Entry>);

impl Last {
    pub const fn new() -> Self {
        Self(Link::new(&NO_ENTRY))
    }
}

/// A function that polls, and one word for that, where it is called from, and on which thread.
#[derive(Clone, Copy)]
pub struct Poller(&'static Function, u64);

impl Poller {
    /// `thread` is any number that no other running thread has.
    #[inline(always)]
    pub fn new(function: &'static Function, site: u64, thread: u64) -> Self {
        let caller = (ptr::from_ref(function).addr() as u64).wrapping_add(thread);
        Self(function, site ^ caller.rotate_left(32))
    }

    #[inline(always)]
    fn recent(self) -> &'static Link<Entry> {
        &RECENT[(self.1.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 56) as usize]
    }
}

impl Lane {
    /// Called before its nodes are recycled, and before another thread can take it.
    pub(in crate::record) fn forget_pollers(&self) {
        self.mpi_entries().for_each(|entry| entry.polling.poller.set(0));
    }
}

impl Polling {
    pub const fn new() -> Self {
        Self {
            poller: Solo::zero(),
            state: Solo::zero(),
            lane: Link::new(&lanes::UNASSIGNED),
            untimed_until: Solo::zero(),
            unwatched_until: Solo::zero(),
            streak_ticks: Solo::zero(),
            streak_start: Solo::zero(),
            calls_before_streak: Solo::zero(),
            close_calls: Solo::zero(),
            spread_calls: Solo::zero(),
            close_ticks: Solo::zero(),
            calls_at_last: Solo::zero(),
            last_end: Solo::zero(),
            last_ticks: Solo::zero(),
            saved: Solo::zero(),
            timed_calls: Solo::zero(),
            idle_calls: Solo::zero(),
            idle_ticks: Solo::zero(),
            moving_ticks: Solo::zero(),
        }
    }

    pub fn clear(&self) {
        let state = [&self.poller, &self.untimed_until, &self.streak_ticks, &self.calls_at_last];
        let sums = [&self.timed_calls, &self.idle_calls, &self.idle_ticks, &self.moving_ticks];
        state
            .into_iter()
            .chain(sums)
            .chain([&self.last_end, &self.unwatched_until, &self.close_calls])
            .for_each(|cell| cell.set(0));
    }
}

/// A poll that is counted and not timed, but whose result is looked at.
#[repr(transparent)]
pub struct Untimed(&'static Entry);

/// What is left to do for a poll.
pub enum Counted {
    /// Nothing, so the wrapper can jump to MPI.
    Only,
    Untimed(Untimed),
    /// It needs [`poll_with_care`].
    No,
}

/// Counts a poll that need not be timed, if it is like the last from its place.
#[inline(always)]
pub fn try_count(poller: Poller) -> Counted {
    let mut entry = poller.0.last_poll.0.get();
    if entry.polling.poller.get() != poller.1 {
        seldom();
        entry = poller.recent().get();
        if entry.polling.poller.get() != poller.1 {
            return Counted::No;
        }
    }
    let polling = &entry.polling;
    let is_known = polling.state.get() == gate::state()
        && ptr::eq(polling.lane.get().current.get(), entry.node.get());
    if is_known { entry.count_poll() } else { Counted::No }
}

/// Keeps a branch out of the way of the usual one.
#[cold]
#[inline]
fn seldom() {}

impl Untimed {
    /// Makes the call. If that succeeds, `has_found` says whether what it asked for has come.
    #[inline(always)]
    pub fn run(self, call: impl FnOnce() -> c_int, has_found: impl FnOnce() -> bool) -> c_int {
        let (entry, pending) = (self.0, &self.0.polling.lane.get().call);
        pending.start.set(UNTIMED);
        pending.function.set(Some(&entry.function.get().name));
        let code = guarded(call);
        pending.end();
        if code == 0 && has_found() && entry.polling.streak_ticks.get() > 0 {
            entry.end_streak();
            return 0;
        }
        code
    }
}

/// Counts a poll, and times it if that is due.
#[inline(always)]
pub fn poll_with_care(
    (function, site): (&'static Function, u64),
    poller: Poller,
    peer: impl FnOnce() -> PackedPeer,
    call: impl FnOnce() -> c_int,
    has_found: impl FnOnce() -> bool,
) -> c_int {
    let like = Like { function, site, class: POLL };
    let lane = match plan(like, poller) {
        None | Some((_, Counted::Only)) => return call(),
        Some((_, Counted::Untimed(untimed))) => return untimed.run(call, has_found),
        Some((lane, Counted::No)) => lane,
    };
    let peer = peer();
    lane.call.poll_peer.set(peer.0);
    lane.call.site.set(site);
    let (before, start) = (clock::now_in_order(), clock::now_in_order());
    lane.call.begin(&function.name, peer, start);
    let code = guarded(call);
    let end = clock::now_in_order();
    lane.call.end();
    record_timed(like, [before, start, end], code == 0 && has_found());
    code
}

/// `None` for a poll that is not recorded.
fn plan(like: Like, poller: Poller) -> Option<(&'static Lane, Counted)> {
    if let counted @ (Counted::Only | Counted::Untimed(_)) = try_count(poller) {
        return Some((lanes::quick().shared(), counted));
    } else if lanes::is_in_mpi() {
        return None;
    }
    prepare(|lane| {
        let (_, entry) = lane.entry_here(like);
        entry.polling.lane.set(lane.shared());
        entry.polling.poller.set(poller.1);
        entry.polling.state.set(lane.epoch_number());
        poller.recent().set(entry);
        poller.0.last_poll.0.set(entry);
        (lane.shared(), entry.count_poll())
    })
}

/// `before` and `start` were read one after the other, which shows what a reading costs.
fn record_timed(like: Like, [before, start, end]: [u64; 3], has_found: bool) {
    lanes::with_lane(|lane| {
        let ((node, entry), ticks) = (lane.entry_here(like), clock::span_in_epoch(start, end));
        let (polling, unit) = (&entry.polling, clock::ten_microseconds());
        let skipped = entry.calls.get() - polling.calls_at_last.get();
        let between = clock::span(polling.last_end.get(), before);
        // One poll may be far longer than its like, and the others can't exceed the time between.
        let reading = clock::span(before, start);
        let net = ticks.saturating_sub(reading);
        // A counter may move in steps as long as a poll, and then the last may have shown no time.
        let each = net.min(2 * polling.last_ticks.get() + reading).min(between / skipped.max(1));
        entry.add_time(node, each, skipped);
        let is_spread =
            between / skipped.max(1) > each + each / 4 + (3 * reading / 2).min(unit / 33);
        if polling.streak_ticks.get() > 0 {
            polling.streak_ticks.add(each * skipped);
            if is_spread {
                polling.spread_calls.add(skipped);
                // The program has work between its polls, or the streak has ended unseen.
                if 4 * polling.spread_calls.get() > polling.close_calls.get()
                    || polling.unwatched_until.get() > 0
                {
                    polling.streak_ticks.set(0);
                }
            } else if skipped > 0 {
                polling.close_calls.add(skipped);
                polling.close_ticks.add(between - each * skipped);
            }
        }

        lane.call.calls.add(1);
        lane.add_span(entry, start, end);
        entry.calls.add(1);
        entry.add_time(node, ticks, 1);
        entry.shortest.set(entry.shortest.get().min(ticks));
        polling.timed_calls.add(1);
        polling.calls_at_last.set(entry.calls.get());
        polling.last_ticks.set(net);
        polling.last_end.set(start);
        if has_found {
            polling.moving_ticks.add(if ticks > unit { ticks } else { 0 });
            if polling.streak_ticks.get() > 0 {
                entry.end_streak();
            }
        } else {
            if polling.streak_ticks.get() == 0 {
                polling.streak_start.set(start);
                let counts = [&polling.close_calls, &polling.spread_calls, &polling.close_ticks];
                counts.into_iter().for_each(|count| count.set(0));
                polling.calls_before_streak.set(entry.calls.get() - 1);
            }
            polling.streak_ticks.add(ticks);
        }
        polling.last_end.set(end);

        let price = PRICE * unit;
        let saved = polling.saved.get().saturating_add(between + ticks).min(MOST_SAVED * price);
        polling.saved.set(saved.checked_sub(price).unwrap_or(saved));
        let is_well_known = is_spread && polling.timed_calls.get() >= ENOUGH_TIMED;
        let stride = if is_well_known { LONG_STRIDE } else { STRIDE };
        polling.untimed_until.set(if saved < price { entry.calls.get() + stride - 1 } else { 0 });
        let is_spinning = polling.streak_ticks.get() > 0 && polling.close_calls.get() >= LEAST_SPIN;
        polling.unwatched_until.set(if is_spinning { 0 } else { polling.untimed_until.get() });
    });
}

impl Entry {
    #[inline(always)]
    fn count_poll(&'static self) -> Counted {
        let calls = self.calls.get();
        let counted = if calls < self.polling.unwatched_until.get() {
            Counted::Only
        } else if calls < self.polling.untimed_until.get()
            && self.polling.lane.get().call.function.get().is_none()
        {
            Counted::Untimed(Untimed(self))
        } else {
            return Counted::No;
        };
        self.calls.set(calls + 1);
        counted
    }

    /// A loop that has done little but poll has waited, as much as `MPI_Wait` would have.
    #[inline(never)]
    fn end_streak(&self) {
        let (polling, ticks) = (&self.polling, self.polling.streak_ticks.get());
        let lasted = clock::span(polling.streak_start.get(), polling.last_end.get());
        // A poll may take so little that the loop around it is half of the time.
        let (unit, between) = (clock::ten_microseconds(), polling.close_ticks.get());
        let is_tight = polling.close_calls.get() >= LEAST_SPIN && ticks + between > 20 * unit;
        if is_tight || (ticks > unit && ticks > lasted / 3 * 2) {
            self.ticks.add(between);
            self.node.get().figures.mpi.ticks.add(between);
            polling.idle_ticks.add(ticks + between);
            polling.idle_calls.add(self.calls.get() - polling.calls_before_streak.get());
        }
        polling.streak_ticks.set(0);
    }
}
