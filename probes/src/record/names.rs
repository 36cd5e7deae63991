//! The names of stages, events, classes and counters, each registered once and kept for good.
//!
//! Nothing here takes a lock, so a child that is forked in the middle of it can't be stranded.

use std::hash::BuildHasher;
use std::sync::OnceLock;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::atomic::{AtomicBool, AtomicU8, AtomicU32, AtomicU64, AtomicUsize, fence};

use rustc_hash::FxBuildHasher;

use super::cells::{Chain, MaybeLink};
use super::meters::StageMarks;
use super::notices::Trouble;
use super::role::Role;
use super::{gate, lanes};

/// Of each kind. Further names share one.
const MOST_NAMES: u32 = 1 << 16;
const OTHER_NAMES: &str = "(other names)";
/// In [`Name::quick_key`], makes the inlined look-up miss.
const NEEDS_CARE: u64 = 1 << 63;
/// The same, where the only reason is [`Flag::Shared`].
const SHARED: u64 = 1 << 62;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Stage,
    Event,
    Class,
    Counter,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Flag {
    Off = 1,
    Hidden = 2,
    /// By `--log-exclude`, which the program can't undo.
    Excluded = 4,
    /// Has a barrier under `--log-sync`.
    Collective = 8,
    /// A thread other than the main one has met it.
    Shared = 16,
    /// Rust's inlined probes begin it, which know nothing of the [`call_at_edges`].
    Inlined = 32,
}

/// A registered name.
pub struct Name {
    quick_key: AtomicU64,
    pub text: &'static str,
    pub kind: Kind,
    /// Its position among the names of its kind.
    pub id: u32,
    flags: AtomicU8,
    class: MaybeLink<Name>,
    /// Bits of [`Habit`](super::threads::evidence::Habit).
    pub(super) habits: AtomicU8,
    pub(super) marks: StageMarks,
    /// Its address in the copy of this library that records, if that is another.
    pub remote: AtomicUsize,
}

pub static MAIN: Name = Name::new(Kind::Stage, "Main Stage", 0);

/// An event that is in no report.
pub(super) static UNLISTED: Name = Name::new(Kind::Event, "", 0);

static OTHERS: [Name; 4] = {
    const fn others(kind: Kind) -> Name {
        Name::new(kind, OTHER_NAMES, MOST_NAMES)
    }
    [others(Kind::Stage), others(Kind::Event), others(Kind::Class), others(Kind::Counter)]
};

// Pages of these tables that are never used take no memory.
static BY_TEXT: [Chain<&'static Name>; 1 << 14] = [const { Chain::new() }; 1 << 14];
static BY_ID: [[MaybeLink<Name>; MOST_NAMES as usize + 1]; 4] =
    [const { [const { MaybeLink::new() }; MOST_NAMES as usize + 1] }; 4];
/// The main stage has the first of its kind.
static IDS_TAKEN: [AtomicU32; 4] =
    [AtomicU32::new(1), AtomicU32::new(0), AtomicU32::new(0), AtomicU32::new(0)];
/// Each with whether it is in force.
static EXCLUSIONS: Chain<(String, AtomicBool)> = Chain::new();

static AT_EDGES: OnceLock<fn()> = OnceLock::new();

/// Has `collect` called before each begin and end of Rust's, for a library that counts work on its
/// own and tells nobody. Every other caller of the probes sees to that itself.
pub fn call_at_edges(collect: fn()) {
    if AT_EDGES.set(collect).is_ok() {
        all(Kind::Stage).chain(all(Kind::Event)).for_each(Name::refresh);
    }
}

#[inline]
pub(super) fn at_edges() -> Option<fn()> {
    AT_EDGES.get().copied()
}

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
            habits: AtomicU8::new(0),
            marks: StageMarks::new(),
            remote: AtomicUsize::new(0),
        }
    }

    /// The name of this kind and text, registered now if it is new.
    pub fn of(kind: Kind, text: &str) -> &'static Name {
        if (kind, text) == (MAIN.kind, MAIN.text) {
            return &MAIN;
        }
        let bucket = &BY_TEXT[FxBuildHasher.hash_one(text) as usize % BY_TEXT.len()];
        let is_wanted = |name: &&Name| name.kind == kind && name.text == text;
        if let Some(known) = bucket.iter().copied().find(is_wanted) {
            return known;
        }
        let next = |id| (id < MOST_NAMES && text != OTHER_NAMES).then_some(id + 1);
        let Ok(id) = IDS_TAKEN[kind as usize].fetch_update(SeqCst, SeqCst, next) else {
            if text != OTHER_NAMES {
                Trouble::TooManyNames.note(text);
            }
            return OTHERS[kind as usize].listed();
        };
        let make = || Box::leak(Box::new(Name::new(kind, text.to_owned().leak(), id))).listed();
        lanes::unobserved(|| *bucket.find_or_add(is_wanted, make))
    }

    /// As [`of`](Self::of), for a stage or an event of Rust's.
    pub fn inlined(kind: Kind, text: &str) -> &'static Name {
        let name = Self::of(kind, text);
        if !name.has(Flag::Inlined) {
            name.swap(Flag::Inlined, true);
        }
        name
    }

    /// It is listed before it looks for exclusions, so it misses none that is being added.
    fn listed(&'static self) -> &'static Name {
        BY_ID[self.kind as usize][self.id as usize].set(Some(self));
        fence(SeqCst);
        if exclusions().any(|exclusion| self.is_named_by(exclusion)) {
            self.swap(Flag::Excluded, true);
        }
        self
    }

    #[inline(always)]
    pub fn with_id(kind: Kind, id: u32) -> Option<&'static Name> {
        if (kind, id) == (Kind::Stage, 0) {
            return Some(&MAIN);
        }
        BY_ID[kind as usize].get(id as usize)?.get()
    }

    /// The key of its nodes, as a stage or an event.
    #[inline(always)]
    pub(super) fn key(&self) -> u64 {
        self.quick_key() & !(NEEDS_CARE | SHARED)
    }

    /// Its key if it is shared and needs no care, and else one that no node has.
    #[inline(always)]
    pub(super) fn shared_key(&self) -> u64 {
        self.quick_key() ^ SHARED
    }

    /// Whether it is an event that is switched off or has a barrier, or has anything called at its edges.
    #[inline]
    pub(super) fn needs_care(&self) -> bool {
        self.quick_key() & NEEDS_CARE != 0
    }

    /// Its key, or one that no node has if it is switched off, has a barrier or is shared.
    #[inline(always)]
    pub(super) fn quick_key(&self) -> u64 {
        self.quick_key.load(Relaxed)
    }

    #[inline]
    pub fn has(&self, flag: Flag) -> bool {
        self.flags.load(Relaxed) & flag as u8 != 0
    }

    /// Whether neither it nor its class is switched off or excluded.
    #[inline]
    pub fn is_active(&self) -> bool {
        let is_on =
            |name: &Name| name.flags.load(Relaxed) & (Flag::Off as u8 | Flag::Excluded as u8) == 0;
        is_on(self) && self.class.get().is_none_or(is_on)
    }

    pub fn set(&self, flag: Flag, on: bool) {
        if self.swap(flag, on) != on && (self.kind, flag) == (Kind::Stage, Flag::Off) {
            gate::count_stage_off(on);
        }
    }

    /// Gives the flag as it was.
    fn swap(&self, flag: Flag, on: bool) -> bool {
        let bit = flag as u8;
        let before =
            if on { self.flags.fetch_or(bit, SeqCst) } else { self.flags.fetch_and(!bit, SeqCst) };
        self.refresh();
        if self.kind == Kind::Class {
            all(Kind::Event).for_each(Name::refresh);
        }
        before & bit != 0
    }

    pub fn class(&self) -> Option<&'static Name> {
        self.class.get()
    }

    pub fn set_class(&self, class: &'static Name) {
        self.class.set(Some(class));
        self.refresh();
    }

    /// Each writer looks again after its store, so the last of several leaves the right key.
    fn refresh(&self) {
        loop {
            fence(SeqCst);
            let needs_care = self.kind == Kind::Event
                && (!self.is_active() || self.has(Flag::Collective))
                || self.has(Flag::Inlined) && at_edges().is_some();
            let key = self.key()
                | if needs_care { NEEDS_CARE } else { 0 }
                | if self.has(Flag::Shared) { SHARED } else { 0 };
            if self.quick_key() == key {
                return;
            }
            self.quick_key.store(key, Relaxed);
        }
    }

    /// Letter case is ignored, since PETSc's users write `-log_exclude vec`.
    fn is_named_by(&self, exclusion: &str) -> bool {
        matches!(self.kind, Kind::Class | Kind::Event) && self.text.eq_ignore_ascii_case(exclusion)
    }
}

pub(super) fn all(kind: Kind) -> impl Iterator<Item = &'static Name> {
    (0..=IDS_TAKEN[kind as usize].load(SeqCst)).filter_map(move |id| Name::with_id(kind, id))
}

fn named_by(exclusion: &str) -> impl Iterator<Item = &'static Name> {
    all(Kind::Class).chain(all(Kind::Event)).filter(|name| name.is_named_by(exclusion))
}

/// Excludes the classes and events of these names, now and when they are registered later.
pub fn exclude(names: &[String]) {
    for exclusion in names {
        let new = || (exclusion.clone(), AtomicBool::new(false));
        EXCLUSIONS.find_or_add(|known| known.0 == *exclusion, new).1.store(true, SeqCst);
        fence(SeqCst);
        named_by(exclusion).for_each(|name| name.set(Flag::Excluded, true));
    }
}

fn exclusions() -> impl Iterator<Item = &'static String> {
    EXCLUSIONS.iter().filter(|(_, is_in_force)| is_in_force.load(SeqCst)).map(|(name, _)| name)
}

/// Takes back what the options of a run have set.
pub(super) fn forget_run() {
    EXCLUSIONS.iter().for_each(|(_, is_in_force)| is_in_force.store(false, SeqCst));
    for name in all(Kind::Class).chain(all(Kind::Event)) {
        let flags = [Flag::Excluded, Flag::Collective].into_iter();
        flags.filter(|&flag| name.has(flag)).for_each(|flag| name.set(flag, false));
    }
}

pub fn any_collective() -> bool {
    all(Kind::Event).any(|event| event.has(Flag::Collective))
}

/// The exclusions that name nothing, in the order in which they were given.
pub fn idle_exclusions() -> Vec<&'static String> {
    let mut idle: Vec<_> =
        exclusions().filter(|exclusion| named_by(exclusion).next().is_none()).collect();
    idle.reverse();
    idle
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
