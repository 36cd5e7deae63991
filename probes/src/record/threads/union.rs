//! The wall time in which at least one thread was in something: the union of their intervals.
//!
//! Each thread writes its intervals to a ring of its own, a `Track`, and now and then hands them over
//! under a lock. Those before the first that another thread still holds become a mere length. Only the
//! rest are left for that thread to read, since between distant cores that is most of the cost.

use std::ptr;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::sync::{Mutex, TryLockError};

use super::bucket;
use super::covered::{Covered, Held};
use super::origin::{Origin, Scope};
use crate::record::cells::{Chain, Ring, Solo};
use crate::record::names::Name;
use crate::record::{Lane, clock, epoch, lanes, platform, unpoisoned};

/// What the intervals of a union are of.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Cover {
    /// The calls of an event.
    Event(Scope),
    /// A stage is the latest that a thread has pushed, or is `Away`.
    Stage(&'static Name),
    /// A thread that works for a stage has pushed another.
    Away(&'static Name),
    /// Threads work for a path, whose own thread does not tell us when it waits for them.
    Helpers(Origin),
}

/// A track begins with the first size, and moves on each time that it has filled its ring.
const RING_SIZES: [usize; 5] = [8, 64, 512, 2048, 8192];
/// The intervals for which a lane's rings may have room, beyond those of the two small sizes. The
/// largest size is given only out of the first quarter.
const RING_BUDGET: u64 = 1 << 18;
/// Fewer intervals are kept as they are, since a helper may yet tell of earlier ones.
const LEAST_SETTLED: usize = 512;
/// With this many, a thread that stands still in the middle of a probe is no longer waited for.
const MOST_RECENT: usize = 1 << 20;
const MOST_UNIONS: u32 = 1 << 19;
/// A helper's intervals that are fewer ticks apart count as one.
const HELPERS_SLACK: u64 = 512;

static UNIONS: [Chain<Union>; 1 << 14] = [const { Chain::new() }; 1 << 14];

struct Union {
    cover: Cover,
    tracks: Chain<Track>,
    covered: Mutex<Covered>,
}

/// One thread's part of a union. Only that thread opens and closes it.
#[repr(C, align(128))]
pub(in crate::record) struct Track {
    /// When it was opened. Zero while it is closed.
    since: Solo,
    /// How often it has been opened again since.
    depth: Solo,
    written: Solo,
    /// Until it has written so many, it need not look at `merged`.
    room_until: Solo,
    /// It grows only under the union's lock.
    ring: Ring,
    slack: u64,
    /// How many of its intervals are in the union. Changed under that lock.
    merged: Solo,
    lane: &'static Lane,
    union: &'static Union,
}

impl Cover {
    fn union(self) -> Option<&'static Union> {
        bucket(&UNIONS, self).iter().find(|union| union.cover == self)
    }

    /// `lane`'s track, which is made if it is new. `None` past the limit.
    #[cold]
    pub(in crate::record) fn track(self, lane: &'static Lane) -> Option<&'static Track> {
        static COUNT: AtomicU32 = AtomicU32::new(0);
        let union = self.union().or_else(|| {
            COUNT.fetch_update(Relaxed, Relaxed, |n| (n < MOST_UNIONS).then_some(n + 1)).ok()?;
            let new = || Union { cover: self, tracks: Chain::new(), covered: Mutex::default() };
            Some(bucket(&UNIONS, self).find_or_add(|union| union.cover == self, new))
        })?;
        Some(union.tracks.find_or_add(|track| track.lane.is(lane), || Track::new(lane, union)))
    }

    /// Its ticks up to `now`. Any thread may ask.
    pub fn ticks(self, now: u64) -> u64 {
        let Some(union) = self.union() else { return 0 };
        let mut ticks = 0;
        union.with_covered(true, |covered| {
            let (open_since, _) = union.survey(covered, now, |track, covered| {
                track.hand_all_to(covered);
                None
            });
            ticks = covered.ticks(open_since.min(now), now);
        });
        ticks
    }
}

impl Union {
    /// Does nothing if another thread has the lock, unless it `waits`.
    fn with_covered(&self, waits: bool, mut work: impl FnMut(&mut Covered)) {
        // A signal handler waits for a snapshot, and that would wait for this lock.
        (platform::get().without_signals)(&mut || {
            let mut covered = match self.covered.try_lock() {
                Ok(covered) => covered,
                Err(TryLockError::WouldBlock) if !waits => return,
                Err(_) => unpoisoned(self.covered.lock()),
            };
            lanes::unobserved(|| {
                covered.begin_at(clock::beginning());
                work(&mut covered);
            });
        });
    }

    /// Gives since when a track has been open, or else `now`; and the time before which nothing is
    /// missing. `first_held` tells when the first interval began that a track keeps to itself.
    fn survey(
        &self,
        covered: &mut Covered,
        now: u64,
        first_held: impl Fn(&Track, &mut Covered) -> Option<u64>,
    ) -> (u64, u64) {
        let (mut open_since, mut certain) = (now, now);
        // The main thread goes first, since it may open its track at any moment.
        if let Some(main) = lanes::main() {
            certain = main.still_since().map_or(certain, |moment| moment.min(certain));
            open_since = main.untracked_since(self.cover).map_or(now, |since| since.min(now));
        }
        for track in self.tracks.iter().filter(|track| track.lane.run.get() == epoch::run()) {
            certain = track.lane.still_since().map_or(certain, |moment| moment.min(certain));
            if let since @ 1.. = track.since.acquire() {
                open_since = open_since.min(since);
            }
            certain = first_held(track, covered).map_or(certain, |start| start.min(certain));
        }
        (open_since, certain)
    }
}

impl Track {
    fn new(lane: &'static Lane, union: &'static Union) -> Self {
        let slack = if matches!(union.cover, Cover::Helpers(_)) { HELPERS_SLACK } else { 0 };
        let [since, depth, written, room_until, merged] = [const { Solo::zero() }; 5];
        let ring = Ring::new(RING_SIZES[0]);
        Self { since, depth, written, room_until, ring, slack, merged, lane, union }
    }

    #[inline]
    pub fn open(&self, now: u64) {
        if self.since.get() == 0 { self.open_once(now) } else { self.depth.add(1) }
    }

    /// As [`open`](Self::open), where it is closed.
    #[inline(always)]
    pub fn open_once(&self, now: u64) {
        self.since.publish(now);
    }

    #[inline]
    pub fn close(&self, now: u64) {
        if let Some(depth) = self.depth.get().checked_sub(1) {
            self.depth.set(depth);
        } else if let since @ 1.. = self.since.get() {
            self.add(since, now);
            self.since.publish(0);
        }
    }

    /// Closes it as if it had never been opened.
    pub fn cancel(&self) {
        self.close(self.since.get());
    }

    /// Whether another interval can be added with no merge.
    #[inline(always)]
    pub fn has_room(&self) -> bool {
        self.written.get() < self.room_until.get()
    }

    /// As [`close`](Self::close), where it is open once, has no slack and [has room](Self::has_room).
    #[inline(always)]
    pub fn close_with_room(&self, now: u64) {
        self.append(self.since.get(), now);
        self.since.publish(0);
    }

    /// The same with slack.
    #[inline(always)]
    pub fn close_loosely_with_room(&self, now: u64) {
        self.write(self.since.get(), now);
        self.since.publish(0);
    }

    /// Adds an interval that starts no earlier than the last one ended.
    pub fn add(&self, start: u64, end: u64) {
        self.write(start, end);
        if self.has_room() {
            return;
        }
        // From half full on it tries for the lock now and then, so that it seldom has to wait for it.
        let waiting = || self.written.get() - self.merged.acquire();
        let size = self.ring.size();
        if 2 * waiting() >= size {
            self.hand_over(waiting() + 2 >= size, end);
        }
        let (size, merged) = (self.ring.size(), self.merged.acquire());
        let next_try = (merged + size / 2).max(self.written.get() + size / 32);
        self.room_until.set(next_try.min(merged + size - 3));
    }

    #[inline(always)]
    fn write(&self, start: u64, end: u64) {
        let [_, last_end] = self.ring.slot(self.written.get().wrapping_sub(1));
        if start.wrapping_sub(last_end.get()) < self.slack {
            last_end.publish(end.max(start));
        } else {
            self.append(start, end);
        }
    }

    #[inline(always)]
    fn append(&self, start: u64, end: u64) {
        let written = self.written.get();
        let slot = self.ring.slot(written);
        slot[0].set(start);
        slot[1].set(end);
        self.written.publish(written + 1);
    }

    #[cold]
    fn hand_over(&self, waits: bool, now: u64) {
        self.union.with_covered(waits, |covered| {
            let (own, kept) = (self.held(), covered.len());
            if kept + own.len() <= LEAST_SETTLED {
                self.hand_all_to(covered);
                return self.grow();
            }
            let kept_per_track = (kept / self.union.tracks.iter().count()) as u64;
            let (open_since, certain) = self.union.survey(covered, now, |track, covered| {
                if ptr::eq(track, self) {
                    return None;
                } else if kept_per_track > 2 * track.ring.size() {
                    // That thread has fallen behind. Reading its ring slows it, so this is rare.
                    track.hand_all_to(covered);
                    return None;
                }
                track.held().iter().next().map(|first| first.start)
            });
            let horizon = if kept > MOST_RECENT { now } else { certain };
            covered.settle(&own, open_since, horizon);
            self.merged.publish(own.end);
            self.grow();
        });
    }

    /// Only while the ring has nothing left to merge.
    fn grow(&self) {
        let Some(size) = RING_SIZES.into_iter().find(|&size| size as u64 > self.ring.size()) else {
            return;
        };
        if size > RING_SIZES[1] {
            let rings = &self.lane.company.ring_room;
            let budget = if size > RING_SIZES[3] { RING_BUDGET / 4 } else { RING_BUDGET };
            if rings.get() + size as u64 > budget {
                return;
            }
            rings.add(size as u64);
        }
        self.ring.grow_to(size);
    }

    /// The intervals that the union lacks. Only under its lock.
    fn held(&self) -> Held<'_> {
        // With slack, the last interval may have grown since it was merged.
        let start = self.merged.get().saturating_sub((self.slack > 0).into());
        Held { end: self.written.acquire(), ring: self.ring.slots(), start }
    }

    fn hand_all_to(&self, covered: &mut Covered) {
        let held = self.held();
        covered.merge(held.iter());
        self.merged.publish(held.end);
    }
}
