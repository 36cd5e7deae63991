//! Work that a thread is known to do for another: that of a context, a task or a member of a team.
//!
//! A thread never writes to another's nodes. It copies the other's path into its own tree, as
//! ghosts, and records under those. The report then adds the lanes up by name.
//!
//! Each share of work, and each wait, is a frame with a timer and no name. So a thread is busy
//! whenever its innermost frame is no wait.

use super::helpers::Head;
use super::origin::{ORIGIN_BITS, Origin, Step};
use crate::record::Own;
use crate::record::lane::{GREATEST_DEPTH, Lane, Tag};
use crate::record::names::MAIN;
use crate::record::node::Node;
use crate::record::notices::Trouble;
use crate::record::role::{GHOST, Role};

/// Added to the tag of a wait, for the task that interrupts it.
const INTERRUPTS: u64 = 1 << 61;
const OF_FORK: u64 = 1 << 60;

/// The part that a thread takes in work that was forked, with the size of its team or pool.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Share {
    /// Every member of the team runs the same code. Only its leader must give the whole size.
    Member(u32),
    /// The size is zero if it is not known, and one for work that is handed over whole.
    Task(u32),
}

/// Why a thread is idle.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Wait {
    /// It has forked work, and goes on once all of that is done.
    Fork,
    /// At a barrier, or for tasks.
    Idle,
}

impl Own<Lane> {
    /// What work done now would go under.
    #[inline]
    pub(in crate::record) fn context(&self) -> Origin {
        self.parent_for(None).shared().origin()
    }

    /// Puts this thread's work under `origin`.
    #[inline]
    pub(in crate::record) fn enter(
        &self,
        origin: Origin,
        share: Share,
        now: impl FnOnce() -> u64,
    ) -> Tag {
        let (role, threads) = match share {
            Share::Member(threads) => (Role::Member, threads),
            Share::Task(threads) => (Role::Task, threads),
        };
        // As for each of the loops that one zips together.
        let current = self.current();
        let is_there =
            role == Role::Task && current.role() == role && current.known_origin() == origin;
        if is_there || !origin.is_known() || self.is_too_deep() {
            return Tag::NONE;
        }
        let beneath = current.back();
        if role == Role::Task
            && current.role().is_wait()
            && beneath.role() == role
            && beneath.known_origin() == origin
            && beneath.figures.team.get() == u64::from(threads)
        {
            return self.interrupt_wait(now());
        }
        let node = self.share_node(origin, role, threads);
        let tag = self.begin_frame(node, now);
        self.mark_stage();
        tag
    }

    #[inline]
    pub(in crate::record) fn wait(&self, wait: Wait, now: impl FnOnce() -> u64) -> Tag {
        let role = if wait == Wait::Fork { Role::Fork } else { Role::Idle };
        if self.current().role() == role || self.is_too_deep() {
            Tag::NONE
        } else {
            self.begin_frame(self.wait_node(role), now)
        }
    }

    /// Goes back to the task beneath a wait, so that tasks which make tasks don't nest ever deeper.
    #[inline]
    fn interrupt_wait(&self, now: u64) -> Tag {
        let wait = self.current();
        let tag = Tag(Tag::of(&wait).0
            | INTERRUPTS
            | if wait.role() == Role::Fork { OF_FORK } else { 0 });
        self.end_innermost(now);
        tag
    }

    /// Says whether the tag was that of a task which interrupted a wait.
    #[inline]
    pub(in crate::record) fn resume_wait(&self, tag: Tag, now: impl FnOnce() -> u64) -> bool {
        let resumes = tag.0 & (Tag::SERIAL | INTERRUPTS) == Tag::SERIAL | INTERRUPTS;
        if resumes && self.current().role() == Role::Task {
            let role = if tag.0 & OF_FORK != 0 { Role::Fork } else { Role::Idle };
            self.open_frame(self.wait_node(role), Tag(tag.0 & !(INTERRUPTS | OF_FORK)), now);
        }
        resumes
    }

    #[inline]
    fn is_too_deep(&self) -> bool {
        let is_too_deep = self.current().nesting().depth >= GREATEST_DEPTH;
        if is_too_deep {
            Trouble::TooDeep.note("");
        }
        is_too_deep
    }

    #[inline]
    fn begin_frame(&self, node: Own<Node>, now: impl FnOnce() -> u64) -> Tag {
        let tag = self.serial_tag();
        node.figures.timer.count.add(1);
        self.open_frame(node, tag, now);
        tag
    }

    #[inline]
    pub(in crate::record) fn open_frame(
        &self,
        node: Own<Node>,
        tag: Tag,
        now: impl FnOnce() -> u64,
    ) {
        node.tag.set(tag.0);
        if node.stage() != node.back().stage() {
            node.end_with_care();
        }
        if node.role().is_share() {
            self.before_share(node.shared());
        }
        self.set_current(node);
        let now = now();
        node.figures.timer.open(now);
        self.opened(node.shared(), now);
    }

    #[inline]
    pub(in crate::record) fn wait_node(&self, role: Role) -> Own<Node> {
        self.child(self.parent_for(None), role.key(0), &MAIN)
    }

    /// The frame of a `Member` or a `Task` under `origin`, above what is open now.
    #[inline]
    pub(in crate::record) fn share_node(
        &self,
        origin: Origin,
        role: Role,
        threads: u32,
    ) -> Own<Node> {
        let kind = if role == Role::Member { 1 } else { 2 };
        let key = Role::Shortcut.key(origin.0 | kind << ORIGIN_BITS) | u64::from(threads) << 32;
        match self.current().find_child(key) {
            Some(shortcut) => shortcut.back(),
            None => self.new_share_node(origin, role, threads, key),
        }
    }

    #[cold]
    fn new_share_node(&self, origin: Origin, role: Role, threads: u32, key: u64) -> Own<Node> {
        let current = self.current();
        // The thread that forked the work needs no copy of its own path.
        let is_here = !current.refuses_work() && current.shared().origin() == origin;
        let parent = if is_here { current } else { self.ghosts(current, Head::Context, origin) };
        let node = self.child(parent, role.key(0) | u64::from(threads) << 32, &MAIN);
        node.figures.team.set(threads.into());
        node.place.origin.set(origin.0.into());
        self.child(current, key, &MAIN).set_back(node);
        node
    }

    /// Copies a path, below a node that tells how it came here.
    pub(in crate::record) fn ghosts(
        &self,
        parent: Own<Node>,
        head: Head,
        origin: Origin,
    ) -> Own<Node> {
        let head = self.child(parent, Role::Head.key(head as u32), &MAIN);
        origin.entries().into_iter().fold(head, |parent, entry| match entry.step {
            Step::Scope(scope) => self.scope_node(parent, scope.name, scope.home, GHOST),
            Step::Question(_) => {
                let number = entry.origin.0;
                self.child(parent, Role::Question.key(number) | u64::from(number) << 32, &MAIN)
            }
        })
    }
}
