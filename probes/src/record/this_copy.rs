//! The general path of each probe, in the copy that records.

use super::names::{self, Flag, Kind, Name};
use super::node::Node;
use super::probe::Leaf;
use super::recorder::Recorder;
use super::suspended::SuspendedCall;
use super::{
    Lane, Measure, Origin, Own, Quantity, Share, Site, Tag, Wait, clock,
    lanes::{self, with_lane, with_moving_lane},
};

pub(super) struct ThisCopy;

impl Recorder for ThisCopy {
    fn begin(&self, name: &'static Name) -> Tag {
        collect_at_edge();
        let begin = |lane: Own<Lane>| {
            if !name.needs_care() && (name.kind == Kind::Stage || !clock::is_frozen()) {
                return lane.begin(name, clock::now);
            }
            lane.begin_with_care(name)
        };
        with_moving_lane(begin).unwrap_or(Tag::NONE)
    }

    fn end(&self, tag: Tag) {
        collect_at_edge();
        with_moving_lane(|lane| lane.end(tag, clock::now));
    }

    fn add(&self, measure: Measure, quantity: Quantity, site: Site) {
        if !clock::is_frozen() {
            with_lane(|lane| lane.add(measure, quantity, site));
        }
    }

    fn add_to_leaf(&self, leaf: Leaf, name: &'static Name, quantity: Quantity) -> bool {
        // An object that was counted when it was made is always counted when it goes.
        let counts = matches!(leaf, Leaf::Destroyed) || !clock::is_frozen() && name.is_active();
        counts && with_lane(|lane| lane.add_to_leaf(leaf.role(), name, quantity)).is_some()
    }

    fn context(&self) -> Origin {
        with_lane(|lane| lane.context()).unwrap_or(Origin::NONE)
    }

    fn enter(&self, origin: Origin, share: Share) -> Tag {
        with_moving_lane(|lane| lane.enter(origin, share, clock::now)).unwrap_or(Tag::NONE)
    }

    fn wait(&self, wait: Wait) -> Tag {
        with_moving_lane(|lane| lane.wait(wait, clock::now)).unwrap_or(Tag::NONE)
    }

    fn suspend(&self, tag: Tag) -> SuspendedCall {
        with_moving_lane(|lane| lane.suspend_call(tag)).unwrap_or_default()
    }

    fn resume(&self, call: SuspendedCall) {
        with_moving_lane(|lane| lane.resume_call(call));
    }

    fn set_flag(&self, name: &Name, flag: Flag, on: bool) {
        name.set(flag, on);
    }

    fn set_class(&self, event: &Name, class: &'static Name) {
        event.set_class(class);
    }
}

#[inline]
fn collect_at_edge() {
    names::at_edges().filter(|_| !lanes::is_busy()).inspect(|collect| collect());
}

impl Own<Lane> {
    /// Begins what [needs care](Name::needs_care), or an event that comes during a pause.
    #[cold]
    fn begin_with_care(&self, name: &'static Name) -> Tag {
        let waited = self.synchronise(name);
        if name.kind == Kind::Event && (!name.is_active() || clock::is_frozen()) {
            return Tag::NONE;
        }
        let tag = self.begin(name, clock::now);
        let began = |node: &&Node| Tag::of(node) == tag;
        if let Some(node) = self.frames().find(began) {
            node.figures.mpi.sync_ticks.add(waited);
            node.end_with_care();
        }
        tag
    }
}
