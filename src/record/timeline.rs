//! A lane's calls in order of their ends, for `--log-trace`.
//!
//! When it is full it drops the shorter half and from then on refuses calls that short. So memory
//! is bounded, and the outline of the whole run is kept rather than only its beginning.

use parking_lot::Mutex;

use super::cells::{Solo, zeroed_rows};
use super::lane::Lane;
use super::names::{Kind, Name};
use super::node::{ID_MASK, Node, Role};
use super::{clock, notices};
use crate::report::NoticeKind;

const MOST_CALLS: usize = 1 << 18;

pub(super) struct Timeline {
    /// The node's key, the start and the length.
    calls: Box<[[Solo; 3]]>,
    len: Solo,
    shortest_kept: Solo,
    /// Held to thin the calls, and to read them from another thread.
    moving: Mutex<()>,
}

/// One call, in ticks since the start with pauses included.
pub(crate) struct Span {
    pub name: &'static Name,
    pub start: u64,
    pub length: u64,
}

impl Timeline {
    pub fn new() -> Self {
        Self {
            calls: zeroed_rows(MOST_CALLS),
            len: Solo::new(0),
            shortest_kept: Solo::new(0),
            moving: Mutex::new(()),
        }
    }

    #[inline]
    pub fn push(&self, node: &Node, end: u64) {
        let start = node.timeline_start.get();
        let length = clock::span(start, end);
        if length < self.shortest_kept.get() {
            return;
        }
        let len = self.len.get();
        for (cell, value) in self.calls[len as usize].iter().zip([node.key.get(), start, length]) {
            cell.set(value);
        }
        self.len.publish(len + 1);
        if len + 1 == MOST_CALLS as u64 {
            self.thin();
        }
    }

    #[cold]
    fn thin(&self) {
        let _moving = self.moving.lock();
        let mut lengths: Vec<_> = self.calls.iter().map(|call| call[2].get()).collect();
        let shortest_kept = *lengths.select_nth_unstable(MOST_CALLS / 2).1 + 1;
        let mut len = 0;
        for call in self.calls.iter().filter(|call| call[2].get() >= shortest_kept) {
            self.calls[len].iter().zip(call).for_each(|(to, from)| to.set(from.get()));
            len += 1;
        }
        self.len.publish(len as u64);
        if self.shortest_kept.get() == 0 {
            notices::note(NoticeKind::TimelineThinned, "");
        }
        self.shortest_kept.set(shortest_kept);
    }
}

impl Lane {
    /// The calls that were kept, and those still open at `now`.
    pub(crate) fn spans(&self, now: u64) -> Vec<Span> {
        let Some(timeline) = &self.timeline else { return Vec::new() };
        let _walking = self.retired.read();
        let _moving = timeline.moving.lock();
        let ended = timeline.calls[..timeline.len.acquire() as usize].iter().filter_map(
            |[key, start, length]| {
                let kind = match Role::of(key.get()) {
                    Role::Stage => Kind::Stage,
                    Role::Event => Kind::Event,
                    _ => return None,
                };
                let name = Name::with_id(kind, (key.get() & ID_MASK) as u32)?;
                Some(Span { name, start: start.get(), length: length.get() })
            },
        );
        let open = self.frames().filter(|node| node.is_real()).map(|node| {
            let start = node.timeline_start.get();
            Span {
                name: node.name.get(),
                start,
                length: clock::span(start, clock::with_pauses(now)),
            }
        });
        ended.chain(open).collect()
    }
}
