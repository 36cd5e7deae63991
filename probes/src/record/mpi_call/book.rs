//! A lane's calls of MPI, summed by call path, function, call site and class.
//!
//! They are kept beside the call tree and not in it, so that they cost an event nothing.

use std::iter::successors;
use std::ptr;

use super::poll::Polling;
use super::{Effect, Function, UNLISTED, has_rows};
use crate::record::cells::{Link, MaybeLink, Solo};
use crate::record::names::{Kind, Name};
use crate::record::node::{Node, VACANT};
use crate::record::{Lane, Own, clock};

/// Past so many entries, new ones don't tell call sites apart.
const MOST_ENTRIES: u64 = 1 << 16;

/// What tells the calls of one entry from the others under its node.
#[derive(Clone, Copy)]
pub(super) struct Like {
    pub function: &'static Function,
    pub site: u64,
    pub class: u64,
}

#[repr(C, align(64))]
pub(in crate::record) struct Entry {
    /// A hash of all that tells it from others, wide enough to stand for that.
    key: Solo,
    pub calls: Solo,
    pub ticks: Solo,
    pub shortest: Solo,
    pub longest: Solo,
    /// A call that takes longer is late.
    late_from: Solo,
    squares: [Solo; 2],
    pub messages: Solo,
    pub message_bytes: Solo,
    pub reductions: Solo,
    pub bytes: Solo,
    late_calls: Solo,
    late_ticks: Solo,
    pub node: Link<Node>,
    pub function: Link<Function>,
    pub polling: Polling,
    pub site: Solo,
    pub class: Solo,
    /// The name of its function's row, if it has one.
    pub row: MaybeLink<Name>,
    /// The next in order of creation, which may be spare.
    next: MaybeLink<Entry>,
}

pub(super) static NO_ENTRY: Entry = Entry::new();
static NO_FUNCTION: Function = Function::new("");

/// An open-addressed table, at most half full, whose length is a power of two.
struct Slots(&'static [Link<Entry>]);

static NO_SLOTS: Slots = Slots(&ONE_SLOT);
static ONE_SLOT: [Link<Entry>; 1] = [Link::new(&NO_ENTRY)];

pub(in crate::record) struct Book {
    slots: Link<Slots>,
    /// The lane's generation when the entries were made. Those of another are spare.
    generation: Solo,
    len: Solo,
    first: MaybeLink<Entry>,
    last: MaybeLink<Entry>,
}

impl Entry {
    const fn new() -> Self {
        Self {
            key: Solo::zero(),
            calls: Solo::zero(),
            ticks: Solo::zero(),
            shortest: Solo::zero(),
            longest: Solo::zero(),
            late_from: Solo::zero(),
            squares: [const { Solo::zero() }; 2],
            messages: Solo::zero(),
            message_bytes: Solo::zero(),
            reductions: Solo::zero(),
            bytes: Solo::zero(),
            late_calls: Solo::zero(),
            late_ticks: Solo::zero(),
            node: Link::new(&VACANT),
            function: Link::new(&NO_FUNCTION),
            polling: Polling::new(),
            site: Solo::zero(),
            class: Solo::zero(),
            row: MaybeLink::new(),
            next: MaybeLink::new(),
        }
    }

    fn clear(&self) {
        let sums = [&self.calls, &self.ticks, &self.longest, &self.late_calls, &self.late_ticks];
        let amounts = [&self.messages, &self.message_bytes, &self.reductions, &self.bytes];
        sums.into_iter().chain(amounts).chain(&self.squares).for_each(|cell| cell.set(0));
        self.shortest.set(u64::MAX);
        self.polling.clear();
    }

    /// Adds a call, here and to the node.
    #[inline(always)]
    pub(super) fn add(&self, node: &Node, ticks: u64, effect: Effect) {
        if ticks < self.shortest.get() || ticks > self.late_from.get() {
            self.note_unusual(ticks);
        }
        self.calls.add(1);
        self.add_time(node, ticks, 1);
        let of_node = &node.figures.mpi;
        if effect.messages != 0 {
            self.messages.add(effect.messages);
            of_node.messages.add(effect.messages);
            self.message_bytes.add(effect.message_bytes);
            of_node.message_bytes.add(effect.message_bytes);
        }
        if effect.reductions != 0 {
            self.reductions.add(effect.reductions);
            of_node.reductions.add(effect.reductions);
        }
        if effect.bytes != 0 {
            self.bytes.add(effect.bytes);
        }
    }

    /// Adds the time of so many `calls` that took `ticks` each.
    #[inline(always)]
    pub(super) fn add_time(&self, node: &Node, ticks: u64, calls: u64) {
        let all = ticks.wrapping_mul(calls);
        self.ticks.add(all);
        node.figures.mpi.ticks.add(all);
        let squares = self.sum_of_squares().wrapping_add(u128::from(all) * u128::from(ticks));
        self.squares[0].set(squares as u64);
        self.squares[1].set((squares >> 64) as u64);
        if ticks > self.longest.get() {
            self.longest.set(ticks);
        }
    }

    #[inline(always)]
    pub fn sum_of_squares(&self) -> u128 {
        u128::from(self.squares[1].get()) << 64 | u128::from(self.squares[0].get())
    }

    /// Calls vary with the caches even when nobody is late, so the shortest alone would make that
    /// look like waiting. Those up to twice as long, and ten microseconds more, are prompt too.
    #[inline(never)]
    fn note_unusual(&self, ticks: u64) {
        if ticks >= self.shortest.get() {
            self.late_calls.add(1);
            return self.late_ticks.add(ticks);
        }
        self.shortest.set(ticks);
        self.late_from.set(ticks.saturating_mul(2).saturating_add(clock::ten_microseconds()));
        if self.prompt().is_some_and(|(calls, ticks)| ticks / calls > self.late_from.get()) {
            self.late_calls.set(self.calls.get());
            self.late_ticks.set(self.ticks.get());
        }
    }

    /// The number and the ticks of the calls that were not late, if there are any.
    pub fn prompt(&self) -> Option<(u64, u64)> {
        let ticks = self.ticks.get().saturating_sub(self.late_ticks.get());
        Some((
            self.calls.get().checked_sub(self.late_calls.get()).filter(|&calls| calls > 0)?,
            ticks,
        ))
    }
}

impl Slots {
    /// The slot that holds `key`, or else the empty one where it belongs.
    #[inline(always)]
    fn of(&self, key: u64) -> (&'static Link<Entry>, Option<&'static Entry>) {
        let mut at = (key >> 40) as usize;
        loop {
            let slot = &self.0[at & (self.0.len() - 1)];
            let entry = slot.get();
            if entry.key.get() == key {
                return (slot, Some(entry));
            } else if ptr::eq(entry, &NO_ENTRY) {
                return (slot, None);
            }
            at += 1;
        }
    }
}

impl Book {
    pub const fn new() -> Self {
        Self {
            slots: Link::new(&NO_SLOTS),
            generation: Solo::zero(),
            len: Solo::zero(),
            first: MaybeLink::new(),
            last: MaybeLink::new(),
        }
    }

    fn in_use(&self) -> impl Iterator<Item = &'static Entry> + use<> {
        let len = self.len.acquire() as usize;
        successors(self.first.get(), |entry| entry.next.get()).take(len)
    }

    /// The tables that it outgrows are not freed. Together they are a third of the last.
    fn make_room(&self) {
        let size = self.slots.get().0.len();
        if 2 * (self.len.get() as usize + 1) > size {
            let slots = Vec::from_iter((0..(4 * size).max(64)).map(|_| Link::new(&NO_ENTRY)));
            let slots = Box::leak(Box::new(Slots(slots.leak())));
            self.in_use().for_each(|entry| slots.of(entry.key.get()).0.set(entry));
            self.slots.set(slots);
        }
    }
}

impl Lane {
    /// The entries of the nodes as they are now. Other threads hold the lane's lock meanwhile.
    pub(in crate::record) fn mpi_entries(&self) -> impl Iterator<Item = &'static Entry> + use<> {
        let is_current = self.call.book.generation.acquire() == self.generation.get();
        is_current.then(|| self.call.book.in_use()).into_iter().flatten()
    }

    /// Differs for each node, and for each use of a node that is recycled.
    #[inline(always)]
    fn stamp(&self, node: &Node) -> u64 {
        ptr::from_ref(node).addr() as u64 ^ self.generation.get().rotate_right(17)
    }

    #[inline(always)]
    fn key(&self, node: &Node, Like { function, site, class }: Like) -> u64 {
        let caller = site ^ (ptr::from_ref(function).addr() as u64).rotate_left(29);
        let mixed = (self.stamp(node).wrapping_mul(0x9e37_79b9_7f4a_7c15))
            .wrapping_add(caller.wrapping_mul(0xd6e8_feb8_6659_fd93))
            .wrapping_add(class.wrapping_mul(0xbf58_476d_1ce4_e5b9));
        mixed | 1
    }

    #[inline(always)]
    pub(super) fn find_entry(&self, node: &Node, like: Like) -> Option<&'static Entry> {
        self.call.book.slots.get().of(self.key(node, like)).1
    }
}

impl Own<Lane> {
    /// The entry of such calls under `node`, which is made if it is new.
    pub(super) fn entry(&self, node: &'static Node, like: Like) -> &'static Entry {
        let book = &self.call.book;
        if book.generation.get() != self.generation.get() {
            if book.len.get() > 0 {
                book.slots.get().0.iter().for_each(|slot| slot.set(&NO_ENTRY));
            }
            book.len.set(0);
            book.last.set(None);
            book.generation.publish(self.generation.get());
        }
        if let Some(known) = self.find_entry(node, like) {
            return known;
        } else if book.len.get() >= MOST_ENTRIES && like.site != 0 {
            return self.entry(node, Like { site: 0, ..like });
        }

        book.make_room();
        let link = book.last.get().map_or(&book.first, |last| &last.next);
        let entry = link.get().unwrap_or_else(|| Box::leak(Box::new(Entry::new())));
        entry.clear();
        entry.key.set(self.key(node, like));
        entry.node.set(node);
        entry.function.set(like.function);
        entry.site.set(like.site);
        entry.class.set(like.class & !UNLISTED);
        let has_row = has_rows() && like.class & UNLISTED == 0;
        entry.row.set(has_row.then(|| Name::of(Kind::Event, like.function.name)));
        link.set(Some(entry));
        book.last.set(Some(entry));
        book.slots.get().of(entry.key.get()).0.set(entry);
        book.len.publish(book.len.get() + 1);
        entry
    }
}
