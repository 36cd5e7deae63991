//! Proof that a lane or a node belongs to the calling thread.
//!
//! Any thread may read a lane. But only its own may look up children or change links, so that needs
//! an [`Own`]. One can't be sent to another thread, and leads only to nodes of the same lane.
#![allow(unsafe_code)]

use std::ops::Deref;
use std::ptr::{self, NonNull};

use super::cells::{Link, MaybeLink};
use super::lane::Lane;
use super::node::{Node, VACANT};

/// A `&'static T`. It is kept as a pointer, which is not `Send`, and which Rust 1.85 allows in the
/// constant that starts a thread-local.
pub(super) struct Own<T: 'static>(NonNull<T>);

impl<T> Clone for Own<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Own<T> {}

impl<T> Deref for Own<T> {
    type Target = T;

    #[inline(always)]
    fn deref(&self) -> &T {
        self.shared()
    }
}

impl<T> Own<T> {
    /// # Safety
    /// No other thread uses an `Own` of it while this one does, unless it is vacant.
    #[inline(always)]
    pub const unsafe fn claim(target: &'static T) -> Self {
        Self::of(target)
    }

    #[inline(always)]
    const fn of(target: &'static T) -> Self {
        // SAFETY: a reference is never null.
        Self(unsafe { NonNull::new_unchecked(ptr::from_ref(target).cast_mut()) })
    }

    /// For reading, by any thread.
    #[inline(always)]
    pub fn shared(self) -> &'static T {
        // SAFETY: it was made from such a reference.
        unsafe { self.0.as_ref() }
    }
}

/// Only for what this module's links hold, which is never another lane's.
#[inline(always)]
fn own(node: &'static Node) -> Own<Node> {
    Own::of(node)
}

/// A link to a node of the same lane.
pub(super) struct NodeLink(Link<Node>);

impl NodeLink {
    pub const fn vacant() -> Self {
        Self(Link::new(&VACANT))
    }

    #[inline(always)]
    pub fn get(&self) -> &'static Node {
        self.0.get()
    }
}

/// A lane's nodes in the order in which they were made. Those after the last in use are spare.
pub(super) struct NextNode(MaybeLink<Node>);

impl NextNode {
    pub const fn none() -> Self {
        Self(MaybeLink::new())
    }

    pub fn get(&self) -> Option<&'static Node> {
        self.0.get()
    }
}

fn new_node() -> &'static Node {
    Box::leak(Box::new(Node::vacant()))
}

impl Own<Lane> {
    /// Gives a vacant lane its root. No other thread knows of it yet.
    pub fn plant(mut lane: Lane) -> Self {
        lane.root = NodeLink(Link::new(new_node()));
        Self::of(Box::leak(Box::new(lane)))
    }

    #[inline(always)]
    pub fn root(self) -> Own<Node> {
        own(self.root.get())
    }

    #[inline(always)]
    pub fn current(self) -> Own<Node> {
        own(self.current.get())
    }

    #[inline(always)]
    pub fn set_current(self, node: Own<Node>) {
        self.current.0.set(node.shared());
    }

    #[inline(always)]
    pub fn last_shortcut(self) -> Own<Node> {
        own(self.helper.last_shortcut.get())
    }

    pub fn set_last_shortcut(self, shortcut: Own<Node>) {
        self.helper.last_shortcut.0.set(shortcut.shared());
    }

    /// Takes the next spare node into use, or a new one.
    pub fn take_spare(self) -> Own<Node> {
        let next = &self.last.get().next.0;
        let node = next.get().unwrap_or_else(new_node);
        next.set(Some(node));
        self.last.0.set(node);
        own(node)
    }

    /// Makes all nodes but the root spare.
    pub fn spare_all(self) {
        self.last.0.set(self.root.get());
    }
}

impl Own<Node> {
    #[inline(always)]
    pub fn back(self) -> Self {
        own(self.back.get())
    }

    pub fn set_back(self, back: Self) {
        self.back.0.set(back.shared());
    }
}
