//! A node of a lane's call tree: one call path and what was done directly in it.
//!
//! There are two ways up from a node. [`Node::path`] gives what its work counts for, and
//! [`Node::frames`] what its thread has open. They differ only where a thread works for another.

use std::iter::successors;

use super::cells::{Link, MaybeLink, Solo};
use super::children::Children;
use super::figures::Figures;
use super::names::{MAIN, Name};
use super::own::{NextNode, NodeLink};
use super::role::{GHOST, Role};
use super::threads::helpers::Head;
use super::threads::tracking::Tracks;

/// In [`Node::tag`], makes the inlined end miss.
pub(super) const NEEDS_CARE: u64 = 1 << 63;
/// Beside that, says that the short path of a shared name began the call, and may end it.
pub(super) const IS_SHORT: u64 = 1 << 59;

/// The inlined probes touch only the first two cache lines.
#[repr(C, align(64))]
pub(super) struct Node {
    pub key: Solo,
    /// What a guard of its open call holds.
    pub tag: Solo,
    pub children: Children,
    /// What is current once this ends. It skips any ghosts between.
    pub back: NodeLink,
    pub figures: Figures,
    pub place: Place,
    /// The lane's next node in order of creation, which may be spare.
    pub next: NextNode,
}

/// Where a node is in its tree. It is fixed until the tree is recycled.
pub(super) struct Place {
    pub name: Link<Name>,
    /// The stage that is current here.
    pub stage: Link<Name>,
    /// For an event, the stage in which it began.
    pub home: Link<Name>,
    pub parent: MaybeLink<Node>,
    /// See [`Node::origin`].
    pub origin: Solo,
    /// The innermost stage among its frames.
    pub timed_stage: MaybeLink<Node>,
    pub tracks: Tracks,
    /// A packed [`Nesting`].
    nesting: Solo,
}

/// What would otherwise take a walk up the tree to find out.
#[derive(Clone, Copy, Default)]
pub(super) struct Nesting {
    /// Its position among its lane's nodes.
    pub index: u32,
    pub depth: u16,
    /// Whether it is a call of an event inside a call of itself, on this thread.
    pub is_recursive: bool,
    /// Whether the same event is further up its path, real or ghost, so has this work already.
    pub is_enclosed: bool,
    /// Whether its path leads through a share of work, in a team of more than one.
    pub is_in_share: bool,
    pub head: Head,
}

/// Fills empty slots, and is current on a thread with no lane. Every inlined probe misses on it.
pub(super) static VACANT: Node = Node::vacant();

impl Node {
    pub const fn vacant() -> Self {
        Self {
            key: Solo::new(u64::MAX),
            tag: Solo::new(NEEDS_CARE),
            children: Children::new(),
            back: NodeLink::vacant(),
            figures: Figures::new(),
            place: Place {
                name: Link::new(&MAIN),
                stage: Link::new(&MAIN),
                home: Link::new(&MAIN),
                parent: MaybeLink::new(),
                origin: Solo::zero(),
                timed_stage: MaybeLink::new(),
                tracks: Tracks::new(),
                nesting: Solo::zero(),
            },
            next: NextNode::none(),
        }
    }

    #[inline]
    pub fn name(&self) -> &'static Name {
        self.place.name.get()
    }

    #[inline]
    pub fn stage(&self) -> &'static Name {
        self.place.stage.get()
    }

    #[inline]
    pub fn home(&self) -> &'static Name {
        self.place.home.get()
    }

    #[inline]
    pub fn parent(&self) -> Option<&'static Node> {
        self.place.parent.get()
    }

    #[inline]
    pub fn nesting(&self) -> Nesting {
        let word = self.place.nesting.get();
        let [is_recursive, is_enclosed, is_in_share] = [48, 49, 50].map(|bit| word >> bit & 1 == 1);
        Nesting {
            index: word as u32,
            depth: (word >> 32) as u16,
            is_recursive,
            is_enclosed,
            is_in_share,
            head: Head::ALL.get((word >> 51) as usize).copied().unwrap_or_default(),
        }
    }

    pub fn set_nesting(&self, nesting: Nesting) {
        let Nesting { index, depth, is_recursive, is_enclosed, is_in_share, head } = nesting;
        let flags = u64::from(is_recursive)
            | u64::from(is_enclosed) << 1
            | u64::from(is_in_share) << 2
            | (head as u64) << 3;
        self.place.nesting.set(u64::from(index) | u64::from(depth) << 32 | flags << 48);
    }

    #[inline]
    pub fn role(&self) -> Role {
        Role::of(self.key.get())
    }

    #[inline]
    pub fn is_ghost(&self) -> bool {
        self.key.get() & GHOST != 0
    }

    /// Whether it is a stage or event of its own thread.
    #[inline]
    pub fn is_real(&self) -> bool {
        self.role().is_scope() && !self.is_ghost()
    }

    /// Whether its thread opens and closes it.
    #[inline]
    pub fn is_frame(&self) -> bool {
        self.is_real() || self.role().is_share() || self.role().is_wait()
    }

    /// Whether work below it stays out of the nodes above it.
    pub fn starts_path(&self) -> bool {
        matches!(self.role(), Role::Root | Role::Head)
    }

    /// Whether it is the root of a worker with nothing open, or `VACANT`.
    #[inline(always)]
    pub fn refuses_work(&self) -> bool {
        self.figures.sums[0].refuses()
    }

    /// Leaves the end of its open call to the general path.
    #[inline]
    pub fn end_with_care(&self) {
        self.tag.set(self.tag.get() & !IS_SHORT | NEEDS_CARE);
    }

    /// The stages and events whose work includes this node's, real or ghost, innermost first.
    pub fn path(&'static self) -> impl Iterator<Item = &'static Node> {
        let above = successors(Some(self), |node| node.parent());
        above.take_while(|node| !node.starts_path()).filter(|node| node.role().is_scope())
    }

    /// What its thread has open while this is current, innermost first: stages, events, shares of
    /// work and waits.
    #[inline]
    pub fn frames(&'static self) -> impl Iterator<Item = &'static Node> {
        let frames = successors(Some(self), |node| Some(node.back.get()));
        frames.take_while(|node| node.role() != Role::Root)
    }
}
