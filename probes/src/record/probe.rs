//! The probes: for each, a path that is inlined into the program, and a general one behind it.

use super::gate::{self, CLOSED};
use super::names::{Flag, Kind, MAIN, Name};
use super::recorder::{self, Recorder};
use super::role::Role;
use super::{IS_OFF, Measure, Origin, Quantity, Share, Site, Tag, Wait, child, clock, lanes};

/// What is added to a counter or a class.
#[derive(Clone, Copy)]
pub enum Leaf {
    Counter,
    Created,
    Destroyed,
}

impl Leaf {
    #[inline(always)]
    pub(super) fn role(self) -> Role {
        match self {
            Self::Counter => Role::Counter,
            Self::Created => Role::Created,
            Self::Destroyed => Role::Destroyed,
        }
    }
}

/// The name of this kind and text, registered now if it is new.
#[inline]
pub fn name(kind: Kind, text: &str) -> &'static Name {
    if IS_OFF { &MAIN } else { Name::of(kind, text) }
}

/// The same for a stage or an event of Rust's.
#[inline]
pub fn inlined_name(kind: Kind, text: &str) -> &'static Name {
    if IS_OFF { &MAIN } else { Name::inlined(kind, text) }
}

#[inline]
pub fn set_flag(name: &Name, flag: Flag, on: bool) {
    if !IS_OFF {
        recorder::chosen().inspect(|recorder| recorder.set_flag(name, flag, on));
    }
}

#[inline]
pub fn set_class(event: &Name, class: &'static Name) {
    if !IS_OFF {
        recorder::chosen().inspect(|recorder| recorder.set_class(event, class));
    }
}

/// Begins an event. `name` is not called while logging is off.
#[inline(always)]
pub fn begin_event(name: impl FnOnce() -> &'static Name) -> Tag {
    let state = gate::state();
    if state == CLOSED {
        return Tag::NONE;
    }
    let (name, lane) = (name(), lanes::quick());
    if lane.epoch.get() == state {
        if let Some(tag) = lane.try_begin(name.quick_key(), clock::quick) {
            return tag;
        }
    }
    begin_shared(name)
}

/// This and its like are cold only so that the inlined path runs straight through.
#[cold]
#[inline(never)]
fn begin_shared(name: &'static Name) -> Tag {
    let lane = lanes::quick();
    let tag = (lane.epoch.get() == gate::state()).then(|| lane.try_begin_shared(name));
    tag.flatten().unwrap_or_else(|| begin(name))
}

/// Pushes a stage. `name` is not called while logging is off.
#[inline(always)]
pub fn push_stage(name: impl FnOnce() -> &'static Name) -> Tag {
    let state = gate::state();
    if state == CLOSED {
        return Tag::NONE;
    }
    let (name, lane) = (name(), lanes::quick());
    if lane.epoch.get() == state {
        if let Some(tag) = lane.try_push(name, clock::quick) {
            return tag;
        }
    }
    begin(name)
}

#[inline(always)]
pub fn end(tag: Tag) {
    if IS_OFF || tag == Tag::NONE {
        return;
    }
    let lane = lanes::quick();
    if !(lane.epoch.get() == gate::state() && lane.try_end(tag, clock::quick)) {
        end_shared(tag);
    }
}

#[inline(always)]
pub fn add(measure: Measure, quantity: Quantity) {
    add_at(Site::UNKNOWN, measure, quantity);
}

#[inline(always)]
pub fn add_at(site: Site, measure: Measure, quantity: Quantity) {
    let state = gate::state();
    if state == CLOSED {
        return;
    }
    let lane = lanes::quick();
    if !(lane.epoch.get() == state && lane.try_add(measure, quantity, site)) {
        let (whole, real) = quantity.split();
        add_in_general(measure, whole, real, site);
    }
}

/// The recorder, for something that a report would show.
#[inline(always)]
fn recorder_of_work() -> Option<&'static dyn Recorder> {
    let recorder = recorder::at_work();
    if recorder.is_none() {
        child::note_work();
    }
    recorder
}

#[cold]
#[inline(never)]
pub(super) fn begin(name: &'static Name) -> Tag {
    recorder_of_work().map_or(Tag::NONE, |recorder| recorder.begin(name))
}

#[cold]
#[inline(never)]
fn end_shared(tag: Tag) {
    let lane = lanes::quick();
    if !(lane.epoch.get() == gate::state() && lane.try_end_shared(tag)) {
        end_in_general(tag);
    }
}

#[cold]
#[inline(never)]
fn end_in_general(tag: Tag) {
    recorder::at_work().inspect(|recorder| recorder.end(tag));
}

#[cold]
#[inline(never)]
fn add_in_general(measure: Measure, whole: u64, real: f64, site: Site) {
    recorder_of_work().inspect(|recorder| recorder.add(measure, Quantity::join(whole, real), site));
}

/// Says whether it was recorded.
#[inline]
pub fn add_to_leaf(leaf: Leaf, name: &'static Name, quantity: Quantity) -> bool {
    let lane = lanes::quick();
    let is_quick = lane.epoch.get() == gate::state() && name.is_active();
    is_quick && lane.try_add_to_leaf(leaf.role(), name, quantity)
        || recorder_of_work().is_some_and(|recorder| recorder.add_to_leaf(leaf, name, quantity))
}

/// What this thread's work would go under now. It reads no clock.
#[inline]
pub fn context() -> Origin {
    if_open().map_or(Origin::NONE, Recorder::context)
}

/// Puts this thread's work under `origin`, and under nothing else that it has open. The thread is
/// busy until the tag is ended.
#[inline]
pub fn enter(origin: Origin, share: Share) -> Tag {
    if_open().map_or(Tag::NONE, |recorder| recorder.enter(origin, share))
}

/// Goes around the whole of a parallel region or loop, on the thread that makes it. Until the tag is
/// ended the thread is idle, except in what it enters or begins.
#[inline]
pub fn fork() -> Tag {
    if_open().map_or(Tag::NONE, |recorder| recorder.wait(Wait::Fork))
}

/// As [`fork`], around a barrier or a wait for tasks.
#[inline]
pub fn idle() -> Tag {
    if_open().map_or(Tag::NONE, |recorder| recorder.wait(Wait::Idle))
}

#[inline(always)]
fn if_open() -> Option<&'static dyn Recorder> {
    if gate::state() == CLOSED { None } else { recorder::at_work() }
}
