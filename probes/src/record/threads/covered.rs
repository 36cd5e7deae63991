//! The length of a union of intervals, of which only the recent ones are kept.

use std::hint::black_box;

use crate::record::cells::Solo;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Interval {
    pub start: u64,
    pub end: u64,
}

/// The intervals in a ring, by their numbers. They are in order.
#[derive(Clone, Copy)]
pub(super) struct Held<'a> {
    pub ring: &'a [[Solo; 2]],
    pub start: u64,
    pub end: u64,
}

#[derive(Default)]
pub(super) struct Covered {
    /// The clock's reading at the start or reset since which these figures hold.
    beginning: u64,
    /// The length of all before the horizon.
    settled: u64,
    horizon: u64,
    /// In order and apart. What they have before the horizon is counted already.
    recent: Vec<Interval>,
}

impl<'a> Held<'a> {
    pub fn len(&self) -> usize {
        (self.end - self.start) as usize
    }

    #[inline(always)]
    fn get(&self, number: u64) -> Interval {
        let [start, end] = &self.ring[number as usize & (self.ring.len() - 1)];
        Interval { start: start.get(), end: end.get() }
    }

    pub fn iter(self) -> impl Iterator<Item = Interval> + use<'a> {
        (self.start..self.end).map(move |number| self.get(number))
    }

    /// The number of the first that starts at `moment` or later.
    fn first_from(&self, moment: u64) -> u64 {
        let (mut low, mut high) = (self.start, self.end);
        while low < high {
            let middle = low + (high - low) / 2;
            (low, high) =
                if self.get(middle).start < moment { (middle + 1, high) } else { (low, middle) };
        }
        low
    }
}

/// Sums the union of two lists over a stretch of time, taking intervals in the order of their starts.
struct Sweep<'a> {
    old: &'a [Interval],
    new: Held<'a>,
    length: u64,
    reach: u64,
    limit: u64,
}

impl<'a> Sweep<'a> {
    fn new(old: &'a [Interval], new: &Held<'a>, from: u64, limit: u64) -> Self {
        let in_old = |moment| old.partition_point(|old| old.start < moment);
        let (first_old, start) = (in_old(from), new.first_from(from));
        let (own, end) = (&old[first_old..in_old(limit)], new.first_from(limit));
        let mut sweep =
            Self { old: own, new: Held { start, end, ..*new }, length: 0, reach: from, limit };
        // The last of each list that began earlier may reach into the stretch.
        old[..first_old].last().inspect(|&&last| sweep.add(last));
        (start > new.start).then(|| sweep.add(new.get(start - 1)));
        sweep
    }

    #[inline(always)]
    fn add(&mut self, Interval { start, end }: Interval) {
        self.length += end.saturating_sub(start.max(self.reach));
        self.reach = self.reach.max(end);
    }

    #[inline(always)]
    fn has_both(&self) -> bool {
        !self.old.is_empty() && self.new.start < self.new.end
    }

    /// Which list comes next is as good as random, so nothing here branches on it.
    #[inline(always)]
    fn step(&mut self) {
        let (old, new) = (self.old[0], self.new.get(self.new.start));
        let is_old = old.start <= new.start;
        self.add(Interval { start: old.start.min(new.start), end: pick(is_old, old.end, new.end) });
        self.old = &self.old[usize::from(is_old)..];
        self.new.start += u64::from(!is_old);
    }

    #[inline(always)]
    fn finish(mut self) -> u64 {
        while self.has_both() {
            self.step();
        }
        self.old.iter().copied().chain(self.new.iter()).for_each(|interval| self.add(interval));
        self.length.saturating_sub(self.reach.saturating_sub(self.limit))
    }
}

impl Covered {
    pub fn len(&self) -> usize {
        self.recent.len()
    }

    pub fn begin_at(&mut self, beginning: u64) {
        if self.beginning != beginning {
            (self.beginning, self.horizon, self.settled) = (beginning, beginning, 0);
            self.recent.clear();
        }
    }

    /// `intervals` are in order.
    pub fn merge(&mut self, intervals: impl Iterator<Item = Interval>) {
        let (old, recent) = (self.recent.len(), &mut self.recent);
        recent.extend(intervals);
        let Some(&first) = recent.get(old) else { return };
        let kept = recent[..old].partition_point(|interval| interval.end <= first.start);
        if recent[kept..].is_sorted_by(|a, b| a.start <= a.end && a.end <= b.start) {
            return;
        }
        recent[kept..].sort_by_key(|interval| interval.start);
        let mut last = kept;
        for next in kept + 1..recent.len() {
            let (run, next) = (recent[last], recent[next]);
            let is_apart = next.start > run.end;
            last += usize::from(is_apart);
            let start = if is_apart { next.start } else { run.start };
            recent[last] = Interval { start, end: next.end.max(run.end) };
        }
        recent.truncate(last + 1);
    }

    /// Its ticks up to `now`, if some call has been open since `open_since`.
    pub fn ticks(&self, open_since: u64, now: u64) -> u64 {
        let now = now.max(self.horizon);
        let open_since = open_since.clamp(self.horizon, now);
        let none = Held { ring: &[const { [Solo::zero(), Solo::zero()] }], start: 0, end: 0 };
        self.settled + self.length_with(&none, open_since) + (now - open_since)
    }

    /// Takes in `new`, and moves the horizon on. Some call has been open from `open_since` until
    /// then, if that is earlier.
    pub fn settle(&mut self, new: &Held, open_since: u64, horizon: u64) {
        let horizon = horizon.max(self.horizon);
        let open_since = open_since.clamp(self.horizon, horizon);
        self.settled += self.length_with(new, open_since) + (horizon - open_since);
        self.horizon = horizon;
        self.recent.drain(..self.recent.partition_point(|old| old.end <= horizon));
        let start = new.first_from(horizon).saturating_sub(1).max(new.start);
        self.merge(Held { start, ..*new }.iter());
    }

    /// Of the union with `new`, from the horizon to `limit`.
    fn length_with(&self, new: &Held, limit: u64) -> u64 {
        let old = &self.recent[..];
        // They come from another core, and are fetched soonest if all are asked for at once.
        black_box(old.iter().step_by(4).fold(0, |all, interval| all ^ interval.start));
        let first_of_both = old.first().zip(new.iter().next()).map(|(a, b)| a.start.max(b.start));
        let first = first_of_both.unwrap_or(limit).clamp(self.horizon, limit);
        // Each step waits for the one before, so two halves take little longer than one.
        let middle = first + (limit - first) / 2;
        let mut early = Sweep::new(old, new, first, middle);
        let mut late = Sweep::new(old, new, middle, limit);
        while early.has_both() && late.has_both() {
            early.step();
            late.step();
        }
        Sweep::new(old, new, self.horizon, first).finish() + early.finish() + late.finish()
    }
}

#[inline(always)]
fn pick(takes_first: bool, first: u64, second: u64) -> u64 {
    second ^ ((first ^ second) & u64::from(takes_first).wrapping_neg())
}

#[test]
fn the_length_is_that_of_the_ticks_that_any_interval_covers() {
    let mut state = 7u64;
    let mut below = |limit: u64| {
        state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        (state >> 33) % limit
    };
    for _ in 0..300 {
        let mut tracks: [Vec<Interval>; 3] = std::array::from_fn(|_| {
            let (mut end, longest, gap) = (1, 1 + below(40), 1 + below(40));
            let next = |_| {
                let start = end + below(gap);
                end = start + below(longest);
                Interval { start, end }
            };
            (0..60).map(next).collect()
        });
        let all = tracks.concat();
        let now = all.iter().map(|interval| interval.end).max().unwrap();
        let is_covered = |tick: &u64| all.iter().any(|one| (one.start..one.end).contains(tick));

        let mut covered = Covered::default();
        while tracks.iter().any(|track| !track.is_empty()) {
            let track = &mut tracks[below(3) as usize];
            let (ring, start) = ([const { [Solo::zero(), Solo::zero()] }; 16], below(100));
            let count = below(16).min(track.len() as u64);
            for (number, interval) in (start..).zip(track.drain(..count as usize)) {
                ring[number as usize % 16][0].set(interval.start);
                ring[number as usize % 16][1].set(interval.end);
            }
            let held = Held { ring: &ring, start, end: start + count };
            let missing = tracks.iter().filter_map(|track| Some(track.first()?.start)).min();
            match below(3) {
                0 => covered.merge(held.iter()),
                _ => covered.settle(&held, now, missing.unwrap_or(now).min(below(2 * now))),
            }
        }
        assert_eq!(covered.ticks(now, now), (0..now).filter(is_covered).count() as u64);
    }
}
