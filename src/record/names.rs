//! The names of stages, events, classes and counters, each registered once and kept for good.

use std::collections::HashMap;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU8, AtomicU64, AtomicUsize};

use once_cell::sync::Lazy;
use parking_lot::RwLock;
use serde::{Deserialize, Serialize};

use super::cells::MaybeLink;
use super::node::Role;
use super::overlap::Overlap;
use super::{gate, lanes, notices};
use crate::report::{MAIN_STAGE, NoticeKind};

/// Of each kind. Further names share one.
const MOST_NAMES: usize = 1 << 16;
const OTHER_NAMES: &str = "(other names)";
/// In [`Name::quick_key`], makes the inlined look-up miss.
const NEEDS_CARE: u64 = 1 << 63;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Kind {
    Stage,
    Event,
    Class,
    Counter,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Flag {
    Off = 1,
    Hidden = 2,
    /// By `--log-exclude`, which the program can't undo.
    Excluded = 4,
    /// Has a barrier under `--log-sync`.
    Collective = 8,
    /// Its open calls are counted over all threads.
    Counted = 16,
}

/// A registered name. It has a cache line to itself, since threads may write to its overlap.
#[repr(align(64))]
pub struct Name {
    quick_key: AtomicU64,
    pub(crate) text: &'static str,
    pub(crate) kind: Kind,
    /// Its position among the names of its kind.
    pub(crate) id: u32,
    flags: AtomicU8,
    class: MaybeLink<Name>,
    pub(super) overlap: Overlap,
    /// Its address in the copy of this library that records, if that is another.
    pub(crate) remote: AtomicUsize,
}

pub(crate) static MAIN: Name = Name::new(Kind::Stage, MAIN_STAGE, 0);

#[derive(Default)]
struct Registry {
    by_text: [HashMap<&'static str, &'static Name>; 4],
    by_id: [Vec<&'static Name>; 4],
    exclusions: Vec<String>,
}

static REGISTRY: Lazy<RwLock<Registry>> = Lazy::new(|| {
    let mut registry = Registry::default();
    registry.by_text[Kind::Stage as usize].insert(MAIN.text, &MAIN);
    registry.by_id[Kind::Stage as usize].push(&MAIN);
    RwLock::new(registry)
});

impl Name {
    const fn new(kind: Kind, text: &'static str, id: u32) -> Self {
        let role = if matches!(kind, Kind::Stage) { Role::Stage } else { Role::Event };
        let quick_key = AtomicU64::new(role.key(id));
        Self {
            quick_key,
            text,
            kind,
            id,
            flags: AtomicU8::new(0),
            class: MaybeLink::new(),
            // The main stage is open all the time, with no call.
            overlap: Overlap::new(!matches!((kind, id), (Kind::Stage, 0))),
            remote: AtomicUsize::new(0),
        }
    }

    /// The name of this kind and text, registered now if it is new.
    pub(crate) fn of(kind: Kind, text: &str) -> &'static Name {
        lanes::unobserved(|| {
            let known = REGISTRY.read().by_text[kind as usize].get(text).copied();
            known.unwrap_or_else(|| REGISTRY.write().register(kind, text))
        })
    }

    pub(crate) fn with_id(kind: Kind, id: u32) -> Option<&'static Name> {
        REGISTRY.read().by_id[kind as usize].get(id as usize).copied()
    }

    /// The key of its nodes, as a stage or an event.
    #[inline(always)]
    pub(super) fn key(&self) -> u64 {
        self.quick_key() & !NEEDS_CARE
    }

    /// Its key, or one that no node has if it is switched off, has a barrier or is counted.
    #[inline(always)]
    pub(super) fn quick_key(&self) -> u64 {
        self.quick_key.load(Relaxed)
    }

    pub(crate) fn has(&self, flag: Flag) -> bool {
        self.flags.load(Relaxed) & flag as u8 != 0
    }

    /// Whether neither it nor its class is switched off or excluded.
    pub(crate) fn is_active(&self) -> bool {
        !self.has(Flag::Off)
            && !self.has(Flag::Excluded)
            && self.class.get().is_none_or(Name::is_active)
    }

    pub(crate) fn set(&self, flag: Flag, on: bool) {
        let registry = REGISTRY.write();
        let was = self.has(flag);
        self.set_flag(flag, on);
        match self.kind {
            Kind::Class => {
                registry.by_id[Kind::Event as usize].iter().for_each(|event| event.refresh())
            }
            Kind::Stage if flag == Flag::Off && was != on => gate::count_stage_off(on),
            _ => {}
        }
    }

    pub(crate) fn set_class(&self, class: &'static Name) {
        let _writing = REGISTRY.write();
        self.class.set(Some(class));
        self.refresh();
    }

    /// The caller holds the registry's lock.
    fn set_flag(&self, flag: Flag, on: bool) {
        let others = self.flags.load(Relaxed) & !(flag as u8);
        self.flags.store(others | if on { flag as u8 } else { 0 }, Relaxed);
        self.refresh();
    }

    fn refresh(&self) {
        let needs_care = self.kind == Kind::Event
            && (!self.is_active() || self.has(Flag::Collective) || self.has(Flag::Counted));
        self.quick_key.store(self.key() | if needs_care { NEEDS_CARE } else { 0 }, Relaxed);
    }

    /// Letter case is ignored, since PETSc's users write `-log_exclude vec`.
    fn is_named_by(&self, exclusion: &str) -> bool {
        matches!(self.kind, Kind::Class | Kind::Event) && self.text.eq_ignore_ascii_case(exclusion)
    }
}

impl Registry {
    fn register(&mut self, kind: Kind, mut text: &str) -> &'static Name {
        let (by_text, by_id) = (&mut self.by_text[kind as usize], &mut self.by_id[kind as usize]);
        if by_id.len() >= MOST_NAMES && !by_text.contains_key(text) {
            notices::note(NoticeKind::TooManyNames, text);
            text = OTHER_NAMES;
        }
        if let Some(known) = by_text.get(text) {
            return known;
        }
        let name =
            &*Box::leak(Box::new(Name::new(kind, text.to_owned().leak(), by_id.len() as u32)));
        by_text.insert(name.text, name);
        by_id.push(name);
        if self.exclusions.iter().any(|exclusion| name.is_named_by(exclusion)) {
            name.set_flag(Flag::Excluded, true);
        }
        name
    }
}

/// Excludes the classes and events of these names, now and when they are registered later.
pub(crate) fn exclude(exclusions: &[String]) {
    let mut registry = REGISTRY.write();
    registry.exclusions.extend_from_slice(exclusions);
    for kind in [Kind::Class, Kind::Event] {
        for name in &registry.by_id[kind as usize] {
            let named = registry.exclusions.iter().any(|exclusion| name.is_named_by(exclusion));
            name.set_flag(Flag::Excluded, named);
        }
    }
}

pub(crate) fn any_collective() -> bool {
    REGISTRY.read().by_id[Kind::Event as usize].iter().any(|event| event.has(Flag::Collective))
}

/// The exclusions that name nothing.
pub(crate) fn idle_exclusions() -> Vec<String> {
    let registry = REGISTRY.read();
    let idle = |exclusion: &&String| {
        !registry.by_id.iter().flatten().any(|name| name.is_named_by(exclusion))
    };
    registry.exclusions.iter().filter(idle).cloned().collect()
}

impl PartialEq for Name {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self, other)
    }
}

impl Eq for Name {}

impl std::hash::Hash for Name {
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        self.id.hash(state);
    }
}

impl std::fmt::Debug for Name {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        self.text.fmt(f)
    }
}
