//! Ends that are not the ordinary kind, recycling a full tree, and catching up with a reset.
//!
//! All rest on one move: suspend what is open, change what lies beneath, and resume it there. A
//! call then spans several nodes, and its totals are still its own.

use std::ptr;
use std::sync::atomic::Ordering::Relaxed;

use super::epoch::Epoch;
use super::lane::{Lane, Tag};
use super::names::{Kind, Name};
use super::node::Node;
use super::notices::Trouble;
use super::role::Role;
use super::tally::Tally;
use super::threads::helpers::Head;
use super::{Detail, Origin, Own, Scope, clock, platform, reorder, unpoisoned};

/// A frame that has been taken off its lane.
pub(super) struct Suspended {
    what: What,
    pub tag: Tag,
    pub repeats: u64,
    pub carried: u64,
    pub heap_at_start: u64,
    pub is_reordered: bool,
    is_metered: bool,
}

enum What {
    Call(Scope),
    /// With the size of its team.
    Share(Role, Origin, u32),
    Wait(Role),
}

impl Suspended {
    /// An open frame as it is, after `carried` ticks.
    pub fn of(node: &'static Node, carried: u64) -> Self {
        let call = &node.figures.call;
        Self {
            what: match node.role() {
                role if role.is_scope() => What::Call(Scope::of(node)),
                role if role.is_wait() => What::Wait(role),
                role => What::Share(role, node.known_origin(), node.figures.team.get() as u32),
            },
            tag: Tag::of(node),
            repeats: call.repeats.get(),
            carried,
            heap_at_start: call.heap_at_start.get(),
            is_reordered: call.is_reordered.get(),
            is_metered: call.is_metered.get(),
        }
    }

    /// `None` for a frame with no name.
    pub fn kind(&self) -> Option<Kind> {
        match &self.what {
            What::Call(scope) => Some(scope.name.kind),
            What::Share(..) | What::Wait(_) => None,
        }
    }
}

impl Own<Lane> {
    /// Ends the innermost frame with this tag, and says whether there was one.
    #[inline]
    pub(super) fn end(&self, tag: Tag, now: impl Fn() -> u64) -> bool {
        if self.resume_wait(tag, &now) {
            return true;
        }
        let Some(node) = self.frames().find(|node| Tag::of(node) == tag) else { return false };
        let call = &node.figures.call;
        if let Some(fewer) = call.repeats.get().checked_sub(1) {
            call.repeats.set(fewer);
            return true;
        }
        let (is_metered, is_event) =
            (call.is_metered.get(), node.is_real() && node.role() == Role::Event);
        if ptr::eq(node, self.current.get()) {
            self.end_innermost(now());
        } else {
            self.end_out_of_order(node, now());
        }
        if !is_event {
            self.meter_end(is_metered);
        }
        true
    }

    /// Ends all that is open, as its thread ends.
    pub(super) fn end_all(&self, now: u64) {
        while let Some(node) = self.frames().next() {
            if node.is_real() {
                Trouble::LeftOpen.note(node.name().text);
            }
            self.end_innermost(now);
        }
    }

    #[inline]
    pub(super) fn end_innermost(&self, now: u64) {
        let node = self.current.get();
        node.figures.timer.time_call(self.close_frame(node, now));
        self.leave_innermost();
    }

    #[inline]
    fn close_frame(&self, node: &'static Node, now: u64) -> u64 {
        self.closing(node, now);
        if node.is_real() {
            self.close(node, now)
        } else {
            node.figures.timer.close(now).unwrap_or(0)
        }
    }

    #[inline]
    fn leave_innermost(&self) {
        let node = self.current();
        node.figures.call.carried.set(0);
        node.figures.call.repeats.set(0);
        node.figures.call.is_reordered.set(false);
        node.figures.call.is_metered.set(false);
        node.tag.set(Tag::of(&node).0);
        self.set_current(node.back());
    }

    #[cold]
    fn end_out_of_order(&self, node: &'static Node, now: u64) {
        // A call may begin in one parallel region and end in another.
        let mut above = self.frames().take_while(|above| !ptr::eq(*above, node));
        if node.is_real() && above.any(Node::is_real) {
            Trouble::OutOfOrder.note(node.name().text);
        }
        let is_reordered = |node: &&Node| node.figures.call.is_reordered.get();
        let was_reordered = is_reordered(&node);
        let mut calls = self.suspend_down_to(node, now);
        self.end_innermost(now);
        if calls.len() > reorder::FEW {
            let deepest = self.frames().take(calls.len()).filter(is_reordered).last();
            if let Some(deepest) = deepest.filter(|_| was_reordered) {
                calls.extend(self.suspend_down_to(deepest.back.get(), now));
            }
            reorder::oldest_innermost(&mut calls, !was_reordered, self.is_main());
        }
        // What a member of a team leaves open still belongs where its region was made.
        let is_orphaned = node.role() == Role::Member && self.current().refuses_work();
        self.resume_under(is_orphaned.then(|| node.known_origin()), calls, now);
    }

    /// Recycles the nodes if there are too many. No node may be held across this.
    #[inline]
    pub(super) fn make_room(&self, now: impl FnOnce() -> u64) {
        if self.len.get() >= self.most_paths {
            self.recycle(now());
        }
    }

    #[cold]
    fn recycle(&self, now: u64) {
        self.rebuild(&mut |retired| {
            let root = self.root.get();
            let calls = self.suspend_down_to(root, now);
            let heap_at_start = root.figures.call.heap_at_start.get();
            if self.is_main() {
                self.close(root, now);
            }
            self.untrack_all(now);
            retired.add_lane(self, now);
            self.clear_tree();
            if self.is_main() {
                self.open(root, now);
                root.figures.call.heap_at_start.set(heap_at_start);
                self.moved_at.set(now);
                self.track_what_is_open(root);
            }
            self.resume(calls, now);
        });
    }

    /// Forgets all that it had, open calls too. It follows `main`, or else is the main thread's.
    #[cold]
    pub(super) fn join_run(&self, main: Option<&'static Lane>, detail: Detail, epoch: &Epoch) {
        self.rebuild(&mut |retired| {
            self.untrack_all(epoch.start);
            self.follows.set(main);
            self.company.forget_pokes();
            self.pool_size.set(0);
            self.detail.set(detail);
            self.run.set(epoch.run);
            self.forget_figures(retired, epoch, epoch.heap_level);
        });
        main.inspect(|main| main.poke());
    }

    /// Forgets all that came before a reset. What is open counts from then.
    #[cold]
    pub(super) fn catch_up(&self, epoch: &Epoch) {
        self.rebuild(&mut |retired| {
            let root = self.root.get();
            let heap_high = |node: &Node| node.figures.heap_high.load(Relaxed);
            // No call has begun since, so all that are open have seen the same heights.
            let heap_high =
                self.frames().chain([root]).map(heap_high).fold(epoch.heap_level, i64::max);
            let calls: Vec<_> = self.frames().map(|node| Suspended::of(node, 0)).collect();
            self.untrack_all(epoch.start);
            self.forget_figures(retired, epoch, heap_high);
            self.resume(calls, epoch.start);
            for node in self.frames().filter(|node| node.is_real()) {
                node.figures.begin_at(epoch, node.figures.call.repeats.get(), heap_high);
                node.figures.call.is_metered.set(node.role() == Role::Stage);
            }
        });
    }

    fn forget_figures(&self, retired: &mut Tally, epoch: &Epoch, heap_high: i64) {
        *retired = Tally::new();
        self.call.calls.set(0);
        self.clear_timeline();
        self.clear_tree();
        if self.is_main() {
            self.root().figures.begin_at(epoch, 0, heap_high);
        }
        self.moved_at.set(epoch.start);
        self.epoch.replace(epoch.number);
        self.track_what_is_open(self.root.get());
    }

    /// Runs `change` while no other thread walks the nodes.
    fn rebuild(&self, change: &mut dyn FnMut(&mut Tally)) {
        // A signal handler waits for a snapshot, and that would wait for this lock.
        (platform::get().without_signals)(&mut || {
            let mut retired = unpoisoned(self.retired.write());
            change(&mut retired);
        });
    }

    /// Innermost first.
    pub(super) fn suspend_down_to(&self, base: &Node, now: u64) -> Vec<Suspended> {
        let mut calls = Vec::new();
        while let Some(node) = self.frames().next().filter(|node| !ptr::eq(*node, base)) {
            calls.push(Suspended::of(node, self.close_frame(node, now)));
            self.leave_innermost();
        }
        calls
    }

    pub(super) fn resume(&self, calls: Vec<Suspended>, now: u64) {
        self.resume_under(None, calls, now);
    }

    fn resume_under(&self, mut origin: Option<Origin>, calls: Vec<Suspended>, now: u64) {
        for call in calls.into_iter().rev() {
            let copied =
                origin.take().map(|origin| self.ghosts(self.root(), Head::Context, origin));
            match call.what {
                What::Share(role, origin, team) => {
                    self.open_frame(self.share_node(origin, role, team), call.tag, || now);
                }
                What::Wait(role) => self.open_frame(self.wait_node(role), call.tag, || now),
                What::Call(Scope { name, home }) => {
                    let node = self.scope_node(
                        copied.unwrap_or_else(|| self.parent_for(Some(name))),
                        name,
                        home,
                        0,
                    );
                    node.tag.set(call.tag.0);
                    node.end_with_care();
                    self.announce(node.shared());
                    self.set_current(node);
                    self.open(&node, now);
                    self.opened(node.shared(), now);
                    let open = &node.figures.call;
                    open.repeats.set(call.repeats);
                    open.carried.set(call.carried);
                    open.heap_at_start.set(call.heap_at_start);
                    open.is_reordered.set(call.is_reordered);
                    open.is_metered.set(call.is_metered);
                }
            }
        }
    }
}

impl Lane {
    /// The stages and events that are open, outermost first, with their ticks up to `now`.
    pub fn open_scopes(&self, now: u64) -> Vec<(&'static Name, u64)> {
        let _walking = unpoisoned(self.retired.read());
        let longest = clock::span(clock::beginning(), now);
        let scope = |node: &Node| (node.name(), node.figures.open_ticks(now).min(longest));
        let mut scopes: Vec<_> = self.frames().filter(|node| node.is_real()).map(scope).collect();
        scopes.reverse();
        scopes
    }
}
