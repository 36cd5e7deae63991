//! A lane: the call tree of one thread at a time, and the ordinary moves through it.

use std::iter::successors;
use std::ptr;
use std::sync::atomic::AtomicBool;
use std::sync::{Mutex, RwLock};

use super::ancestry::{Ancestor, Ancestry};
use super::cells::{MaybeLink, Solo};
use super::detail::LaneDetail;
use super::heap::HeapShare;
use super::names::{Flag, Kind, MAIN, Name};
use super::node::{IS_SHORT, NEEDS_CARE, Nesting, Node};
use super::notices::Trouble;
use super::own::{NodeLink, Own};
use super::pending::PendingCall;
use super::role::{GHOST, Role};
use super::tally::{Directory, Tally};
use super::threads::helpers::{Head, Helper};
use super::threads::tracking::{Company, POKED};
use super::{Measure, Quantity, Site, meters, unpoisoned};

/// How many call paths a lane holds before it folds them into its tally and starts afresh.
pub(super) const MOST_PATHS: u64 = 1 << 17;
/// From this depth on, indirect recursion gets no nodes of its own. Direct recursion never does.
const FOLDING_DEPTH: u16 = 1024;
pub(super) const GREATEST_DEPTH: u16 = 4096;

/// What a guard holds, to name the thing that it ends.
///
/// It is no pointer, so a lane may move or recycle its nodes. Calls of one event in one stage and
/// run share a tag, and the innermost ends first. Each push of a stage or a context has its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[repr(transparent)]
pub struct Tag(pub(super) u64);

impl Tag {
    /// Nothing was recorded, so there is nothing to end.
    pub const NONE: Self = Self(0);
    pub(super) const SERIAL: u64 = 1 << 62;

    fn of_event(name: &Name, home: &Name, run: u64) -> Self {
        const ID_BITS: u32 = 17;
        let ids = u64::from(name.id) | u64::from(home.id) << ID_BITS;
        Self((ids << 1 | 1 | run << (2 * ID_BITS + 1)) % IS_SHORT)
    }

    #[inline]
    pub(super) fn of(node: &Node) -> Self {
        Self(node.tag.get() & !(NEEDS_CARE | IS_SHORT))
    }
}

#[repr(C, align(128))]
pub struct Lane {
    pub(super) current: NodeLink,
    /// The number of the epoch that its figures belong to, perhaps with [`POKED`].
    pub(super) epoch: Solo,
    /// When it last began or ended anything.
    pub(super) moved_at: Solo,
    /// The size of the pool that its thread is known to be a worker of, or else zero.
    pub(super) pool_size: Solo,
    /// The main thread's lane, unless this is it.
    pub(super) follows: MaybeLink<Lane>,
    pub(super) root: NodeLink,
    pub(super) serial: Solo,
    pub(super) call: PendingCall,
    pub(super) heap: HeapShare,
    pub(super) detail: LaneDetail,
    /// The run that it last took part in.
    pub(super) run: Solo,

    /// How many nodes, from the root on, are in use.
    pub(super) len: Solo,
    pub(super) last: NodeLink,
    pub(super) most_paths: u64,
    /// How often the nodes have been recycled.
    pub(super) generation: Solo,
    /// The figures of recycled nodes. Other threads hold this while they walk the nodes.
    pub(super) retired: RwLock<Tally>,
    /// Only its own thread uses this.
    pub(super) ancestry: Mutex<Ancestry>,
    /// Only those who read single rows use this.
    pub(super) directory: Mutex<Directory>,

    pub(super) helper: Helper,
    pub(super) company: Company,

    pub(super) in_use: AtomicBool,
    pub(super) next: MaybeLink<Lane>,
}

impl Lane {
    /// A lane on which every inlined probe misses.
    pub(super) const fn vacant() -> Self {
        Self {
            current: NodeLink::vacant(),
            epoch: Solo::new(u64::MAX),
            moved_at: Solo::zero(),
            pool_size: Solo::zero(),
            follows: MaybeLink::new(),
            root: NodeLink::vacant(),
            serial: Solo::zero(),
            call: PendingCall::new(),
            heap: HeapShare::new(),
            detail: LaneDetail::new(),
            run: Solo::zero(),
            len: Solo::zero(),
            last: NodeLink::vacant(),
            most_paths: MOST_PATHS,
            generation: Solo::zero(),
            retired: RwLock::new(Tally::new()),
            ancestry: Mutex::new(Ancestry::new()),
            directory: Mutex::new(Directory::new()),
            helper: Helper::new(),
            company: Company::new(),
            in_use: AtomicBool::new(true),
            next: MaybeLink::new(),
        }
    }

    /// What is open, innermost first: stages, events, shares of work and waits.
    #[inline]
    pub(super) fn frames(&self) -> impl Iterator<Item = &'static Node> + use<> {
        self.current.get().frames()
    }

    /// The nearest of a node's frames that has time of its own: a real one, or else the root.
    #[inline]
    pub(super) fn timed_frame(&self, node: &'static Node) -> &'static Node {
        node.frames().find(|frame| frame.is_real()).unwrap_or(self.root.get())
    }

    /// The nodes in use, parents first.
    pub(super) fn nodes(&self) -> impl Iterator<Item = &'static Node> + use<> {
        successors(Some(self.root.get()), |node| node.next.get()).take(self.len.acquire() as usize)
    }

    #[inline]
    pub fn is_main(&self) -> bool {
        self.follows.get().is_none()
    }

    #[inline]
    pub(super) fn epoch_number(&self) -> u64 {
        self.epoch.get() & !POKED
    }

    #[inline]
    pub(super) fn is(&self, other: &Lane) -> bool {
        ptr::eq(self, other)
    }
}

impl Own<Lane> {
    /// Makes all nodes spare but the root, and leaves that with no figures.
    pub(super) fn clear_tree(&self) {
        self.forget_pollers();
        self.generation.add(1);
        self.helper.premise.set(None);
        self.set_last_shortcut(self.root());
        // Workers that meet the tree half rebuilt must miss, and wait for the lock.
        self.nodes().for_each(|node| node.place.origin.set(0));
        *unpoisoned(self.ancestry.lock()) = Ancestry::new();
        self.root().clear(Role::Root.key(0), self.is_main());
        self.set_current(self.root());
        self.spare_all();
        self.len.publish(1);
    }

    /// Begins an event that has run here before.
    #[inline(always)]
    pub(super) fn try_begin(&self, key: u64, now: impl FnOnce() -> u64) -> Option<Tag> {
        let node = self.current().first_child(key);
        if node.key.get() != key {
            return None;
        }
        node.figures.timer.count.add(1);
        self.set_current(node);
        let (tag, now) = (Tag(node.tag.get()), now());
        node.figures.timer.open(now);
        self.moved_at.set(now);
        Some(tag)
    }

    /// Pushes a stage that is pushed here often, in a program of one thread.
    #[inline(always)]
    pub(super) fn try_push(&self, name: &Name, now: impl FnOnce() -> u64) -> Option<Tag> {
        let key = name.quick_key();
        let node = self.current().first_child(key);
        if node.key.get() != key || self.has_company() {
            return None;
        }
        let (timer, now) = (&node.figures.timer, now());
        if !meters::is_frequent(timer, now) {
            return None;
        }
        let tag = self.serial_tag();
        node.tag.set(tag.0);
        timer.count.add(1);
        self.set_current(node);
        name.marks.add_main();
        timer.open(now);
        self.moved_at.set(now);
        Some(tag)
    }

    /// Ends the innermost stage or event, if `tag` is its own and nothing is odd about it.
    #[inline(always)]
    pub(super) fn try_end(&self, tag: Tag, now: impl FnOnce() -> u64) -> bool {
        let node = self.current();
        if node.tag.get() != tag.0 {
            return false;
        }
        let now = now();
        if !node.figures.timer.try_end_call(now) {
            return false;
        }
        self.moved_at.set(now);
        self.set_current(node.back());
        true
    }

    #[inline(always)]
    pub(super) fn try_add(&self, measure: Measure, quantity: Quantity, site: Site) -> bool {
        let figures = &self.current.get().figures;
        (self.pool_size.get() == 0 || figures.site.get() == site.0)
            && figures.sums[measure as usize].try_add(quantity)
    }

    /// Adds to a leaf that has been added to here before.
    #[inline(always)]
    pub(super) fn try_add_to_leaf(&self, role: Role, name: &Name, quantity: Quantity) -> bool {
        let key = role.key(name.id);
        let leaf = self.current().first_child(key);
        let has_added = leaf.key.get() == key && leaf.figures.sums[0].try_add(quantity);
        if has_added {
            leaf.figures.timer.count.add(1);
        }
        has_added
    }

    /// Begins an event or pushes a stage.
    #[inline]
    pub(super) fn begin(&self, name: &'static Name, now: impl FnOnce() -> u64) -> Tag {
        let (is_stage, parent) = (name.kind == Kind::Stage, self.parent_for(Some(name)));
        let home = if is_stage { name } else { parent.stage() };
        if !is_stage && home.has(Flag::Off) {
            return Tag::NONE;
        }
        if let Some(outer) = self.recursion_to_fold(parent.shared(), name, home) {
            outer.figures.call.repeats.add(1);
            outer.figures.repeated.add(1);
            outer.end_with_care();
            return Tag::of(outer);
        }
        if parent.nesting().depth >= GREATEST_DEPTH {
            Trouble::TooDeep.note(name.text);
            return Tag::NONE;
        }
        let node = self.scope_node(parent, name, home, 0);
        if is_stage {
            node.tag.set(self.serial_tag().0);
        }
        node.figures.timer.count.add(1);
        self.announce(node.shared());
        self.set_current(node);
        let now = if is_stage { self.meter_push(&node, now()) } else { now() };
        self.open(&node, now);
        self.opened(node.shared(), now);
        Tag::of(&node)
    }

    /// The open call that a new call of `name` should count itself in, to keep the tree from growing.
    #[inline]
    fn recursion_to_fold(
        &self,
        parent: &'static Node,
        name: &Name,
        home: &Name,
    ) -> Option<&'static Node> {
        let nearest = if parent.nesting().depth < FOLDING_DEPTH {
            Some(parent)
        } else if name.kind == Kind::Stage {
            parent.path().find(|node| node.role() == Role::Stage)
        } else {
            self.ancestor(parent, name, home)
                .filter(|above| above.is_on_path)
                .map(|above| above.node)
        };
        nearest.filter(|node| node.name() == name && node.home() == home && node.is_real())
    }

    #[cold]
    fn ancestor(&self, from: &'static Node, event: &Name, home: &Name) -> Option<Ancestor> {
        unpoisoned(self.ancestry.lock()).find(from, event, home)
    }

    pub(super) fn add(&self, measure: Measure, quantity: Quantity, site: Site) {
        add_to(&self.node_for_amount(site), measure, quantity);
    }

    /// Counts a call in a leaf, such as a counter's, and adds to its first sum.
    #[inline]
    pub(super) fn add_to_leaf(&self, role: Role, name: &'static Name, quantity: Quantity) {
        let leaf = self.child(self.work_node(), role.key(name.id), name);
        leaf.figures.timer.count.add(1);
        add_to(&leaf, Measure::Flops, quantity);
    }

    #[inline(always)]
    pub(super) fn serial_tag(&self) -> Tag {
        self.serial.add(1);
        Tag(Tag::SERIAL | self.serial.get())
    }

    /// The node of a stage or an event under `parent`. `ghost` is `GHOST` or zero.
    #[inline]
    pub(super) fn scope_node(
        &self,
        parent: Own<Node>,
        name: &'static Name,
        home: &'static Name,
        ghost: u64,
    ) -> Own<Node> {
        let away = name.kind == Kind::Event && home != parent.stage();
        let key = name.key() | ghost | if away { u64::from(home.id + 1) << 32 } else { 0 };
        parent.find_child(key).unwrap_or_else(|| self.create(parent, key, name, home))
    }

    #[inline]
    pub(super) fn child(&self, parent: Own<Node>, key: u64, name: &'static Name) -> Own<Node> {
        parent.find_child(key).unwrap_or_else(|| self.create(parent, key, name, &MAIN))
    }

    #[cold]
    fn create(
        &self,
        parent: Own<Node>,
        key: u64,
        name: &'static Name,
        home: &'static Name,
    ) -> Own<Node> {
        let (node, index) = (self.take_spare(), self.len.get());
        node.clear(key, true);
        node.place.name.set(name);
        node.place.home.set(home);
        node.place.parent.set(Some(parent.shared()));
        node.place.stage.set(match node.role() {
            Role::Stage => name,
            Role::Head => &MAIN,
            _ => parent.stage(),
        });

        let (role, above) = (node.role(), parent.nesting());
        let same =
            (role == Role::Event).then(|| self.ancestor(parent.shared(), name, home)).flatten();
        node.set_nesting(Nesting {
            index: index as u32,
            depth: above.depth.saturating_add(1),
            is_recursive: same
                .as_ref()
                .is_some_and(|same| same.node.is_real() || same.node.nesting().is_recursive),
            is_enclosed: same.is_some_and(|same| same.is_on_path),
            is_in_share: (role.is_share() && key >> 32 != 1)
                || (above.is_in_share && role != Role::Head),
            head: if role == Role::Head { Head::ALL[usize::from(key as u8)] } else { above.head },
        });
        let is_beneath = parent.is_frame() || parent.role() == Role::Root;
        node.set_back(if is_beneath { parent } else { parent.back() });
        let is_pushed = role == Role::Stage && node.is_real();
        node.place.timed_stage.set(if is_pushed {
            Some(node.shared())
        } else {
            node.back().place.timed_stage.get()
        });
        if role == Role::Event && key & GHOST == 0 {
            node.tag.set(Tag::of_event(name, home, self.run.get()).0);
        }
        self.len.publish(index + 1);
        parent.add_child(node);
        node
    }
}

impl Own<Node> {
    /// Makes a new or spare node ready for another path.
    fn clear(self, key: u64, takes_work: bool) {
        self.key.set(key);
        self.tag.set(NEEDS_CARE);
        self.clear_children();
        self.place.origin.set(0);
        self.place.tracks.clear();
        self.figures.clear(takes_work);
    }
}

#[inline]
fn add_to(node: &Node, measure: Measure, quantity: Quantity) {
    if !node.figures.sums[measure as usize].add(quantity) {
        Trouble::InvalidAmount.note(node.name().text);
    }
}
