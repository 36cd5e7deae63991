//! Reading a lane's nodes, and summing each one's subtree.

use std::sync::atomic::Ordering::Relaxed;

use super::view::View;
use super::{Row, Work};
use crate::record::node::Node;
use crate::record::role::Role;
use crate::record::{Lane, platform};

/// What was logged in part of the tree. `work.time` is not used.
#[derive(Clone, Copy, Default)]
pub(super) struct Done {
    pub work: Work,
    allocated: f64,
    freed: f64,
    /// Ticks of threads at work, of a thread that had forked, and of those at work that are a guess.
    busy: f64,
    forked: f64,
    guessed: f64,
    /// Ticks of a leader's share of its team, or a pool's tasks over its size, and those times the size.
    led: f64,
    led_threads: f64,
}

/// What is measured from a call's start to its end.
#[derive(Clone, Copy, Default)]
pub(super) struct Spanned {
    pub time: f64,
    resident: f64,
}

/// A node's figures, read once, and the sums over its subtree.
#[derive(Clone, Default)]
pub(super) struct Sums {
    pub is_open: bool,
    pub span: Spanned,
    /// The spans of the real nodes directly below.
    below: Spanned,
    /// The same of all frames, with or without a name.
    pub in_frames: f64,
    /// On the main thread, its ticks that are in a union.
    pub tracked: Option<f64>,
    /// The span less the stages pushed inside it.
    pub span_in_stage: Spanned,
    pub done: Done,
    pub done_in_stage: Done,
    pub heap_high: i64,
}

impl Done {
    fn add(&mut self, other: &Self) {
        self.work += other.work;
        self.allocated += other.allocated;
        self.freed += other.freed;
        self.busy += other.busy;
        self.forked += other.forked;
        self.guessed += other.guessed;
        self.led += other.led;
        self.led_threads += other.led_threads;
    }

    pub fn add_to(&self, row: &mut Row) {
        row.work += self.work;
        if self.busy + self.forked > 0.0 {
            row.threads.busy += self.busy;
            row.threads.forked += self.forked;
            row.threads.guessed += self.guessed;
            row.threads.led += self.led;
            row.threads.led_threads += self.led_threads;
        }
        row.memory.allocated += self.allocated;
        row.memory.kept += self.allocated - self.freed;
    }
}

impl Spanned {
    fn add(&mut self, other: Self) {
        self.time += other.time;
        self.resident += other.resident;
    }

    pub fn add_to(self, row: &mut Row) {
        row.work.time += self.time;
        row.memory.resident_growth += self.resident;
    }
}

impl Sums {
    /// The ticks for which it was its thread's innermost frame, unless it is a wait.
    pub fn own_busy_time(&self, node: &Node) -> f64 {
        let is_busy = node.role() == Role::Root || (node.is_frame() && !node.role().is_wait());
        if is_busy { (self.span.time - self.in_frames).max(0.0) } else { 0.0 }
    }

    pub fn self_time(&self) -> f64 {
        (self.span.time - self.below.time).max(0.0)
    }
}

/// By the nodes' positions in the view.
pub(super) fn sum_subtrees(lane: &Lane, view: &View, now: u64) -> Vec<Sums> {
    let resident = lane.detail().memory.then(platform::get().resident_bytes).flatten();
    // Nodes that are being recycled must serve for threads that come later.
    let has_threads = lane.has_company() || lane.len.get() >= lane.most_paths;
    // The clock is compared with each node at once, before the lane's thread gets far.
    let read = |at| {
        let figures = view.figures(at);
        let (ticks, is_open) = figures.timer.ticks(now);
        let growth = resident
            .filter(|_| is_open)
            .map_or(figures.memory.resident_growth.get() as i64, |at| {
                figures.resident_growth_at(at)
            });
        let (mpi, memory) = (&figures.mpi, &figures.memory);
        let [flops, bytes] = figures.sums.each_ref().map(|sum| sum.total());
        let [messages, message_bytes, reductions, mpi_time, allocated, freed] = [
            &mpi.messages,
            &mpi.message_bytes,
            &mpi.reductions,
            &mpi.ticks,
            &memory.allocated,
            &memory.freed,
        ]
        .map(|cell| cell.get() as f64);
        let work = Work { time: 0.0, flops, bytes, messages, message_bytes, reductions, mpi_time };
        let (node, guessed) = (view.nodes[at], figures.guessed.get() as f64);
        let is_fork = node.role() == Role::Fork && !node.nesting().is_in_share;
        let forked = if is_fork { ticks as f64 } else { 0.0 };
        let is_leader = node.role() == Role::Member && node.back.get().role() == Role::Fork;
        let leads = (is_leader || node.role() == Role::Task) && figures.team.get() > 1;
        let side_by_side = if is_leader { 1.0 } else { figures.team.get() as f64 };
        let led = if leads { ticks as f64 / side_by_side } else { 0.0 };
        let led_threads = led * figures.team.get() as f64;
        let done =
            Done { work, allocated, freed, busy: guessed, forked, guessed, led, led_threads };
        let tracked = || (figures.tracked.get() + lane.tracked_ticks(node, now)) as f64;
        Sums {
            is_open,
            span: Spanned { time: ticks as f64, resident: growth as f64 },
            tracked: (has_threads && lane.is_main()).then(tracked),
            done,
            done_in_stage: done,
            heap_high: figures.heap_high.load(Relaxed),
            ..Sums::default()
        }
    };
    let mut sums: Vec<_> = (0..view.nodes.len()).map(read).collect();
    if let (Some((_, _, ticks)), Some(at)) =
        (lane.pending_call(now), view.position(lane.current.get()))
    {
        sums[at].done.work.mpi_time += ticks as f64;
        sums[at].done_in_stage.work.mpi_time += ticks as f64;
    }

    for (at, &node) in view.nodes.iter().enumerate().rev() {
        let (above, [own, ..]) = sums.split_at_mut(at) else { continue };
        own.span_in_stage.add(Spanned {
            time: own.self_time(),
            resident: own.span.resident - own.below.resident,
        });
        let (role, busy) = (node.role(), if has_threads { own.own_busy_time(node) } else { 0.0 });
        own.done.busy += busy;
        own.done_in_stage.busy += busy;
        if let Some(beneath) = node.is_frame().then(|| view.position(node.back.get())).flatten() {
            above[beneath].in_frames += own.span.time;
        }
        let Some(parent) = view
            .parent(node)
            .filter(|_| node.is_frame() || node.is_ghost() || role == Role::Question)
        else {
            continue;
        };
        above[parent].done.add(&own.done);
        if role != Role::Stage {
            above[parent].done_in_stage.add(&own.done_in_stage);
        }
        if !node.is_real() {
            continue;
        }
        if let Some(outer) = view.position(lane.timed_frame(node.back.get())) {
            let outer = &mut above[outer];
            outer.below.add(own.span);
            if role == Role::Event {
                outer.span_in_stage.add(own.span_in_stage);
            }
            if own.is_open {
                outer.heap_high = outer.heap_high.max(own.heap_high);
            }
        }
    }
    sums
}
