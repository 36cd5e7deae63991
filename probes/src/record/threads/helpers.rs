//! What a thread works for while it has nothing open, and nobody has told us.
//!
//! | The thread | Its events go under | Its other work goes to |
//! |---|---|---|
//! | Is a worker of a pool | See `pool` | The same |
//! | Was started inside a call that is still open | That call | The same |
//! | Is neither | The main thread's stage | What the main thread has open |
//!
//! A *shortcut* under the lane's root leads to the copy of that path, and has the track in which the
//! thread notes when it helps there.

use super::evidence::{Question, Rival, Site};
use super::origin::{Origin, Scope};
use super::started;
use super::union::{Cover, Track};
use crate::record::cells::{MaybeLink, Solo};
use crate::record::names::{Kind, MAIN, Name};
use crate::record::node::Node;
use crate::record::own::NodeLink;
use crate::record::role::Role;
use crate::record::{Lane, Own, clock, platform, unpoisoned};

/// How the path of a node came to be on its lane.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(in crate::record) enum Head {
    /// All of it was opened there.
    #[default]
    Own,
    Context,
    Pool,
    Started,
    /// It is the main thread's, for work in no event.
    Following,
    /// It is only the main thread's stage.
    Apart,
}

impl Head {
    pub const ALL: [Self; 6] =
        [Self::Own, Self::Context, Self::Pool, Self::Started, Self::Following, Self::Apart];
}

/// After so few ticks, the next amounts come with no reading of the clock.
const SHORT_TASK: u64 = 2048;
const UNTIMED_AMOUNTS: u64 = 15;

pub(in crate::record) struct Helper {
    /// When its thread was started, if that is known, and when it took the lane or joined the run.
    arrived_at: Solo,
    taken_at: Solo,
    /// The thread that it last worked for, and the earliest time at which that may have forked.
    pub driver: MaybeLink<Lane>,
    pub forked_at: Solo,
    /// The track that its next outermost frame opens, and the one that is open.
    next_track: MaybeLink<Track>,
    pub track: MaybeLink<Track>,
    /// The last event's shortcut. Outside a pool, that holds while a word keeps its value.
    pub last_shortcut: NodeLink,
    pub premise: MaybeLink<Solo>,
    pub premise_value: Solo,
    /// When it last logged an amount with nothing open.
    helped_at: Solo,
    untimed_amounts: Solo,
    /// Whether its pool had tasks waiting as it began its latest call.
    pub had_tasks: Solo,
    /// The main thread's path as it began its outermost call.
    pub main_origin: Solo,
}

impl Helper {
    pub const fn new() -> Self {
        Self {
            arrived_at: Solo::zero(),
            taken_at: Solo::zero(),
            driver: MaybeLink::new(),
            forked_at: Solo::zero(),
            next_track: MaybeLink::new(),
            track: MaybeLink::new(),
            last_shortcut: NodeLink::vacant(),
            premise: MaybeLink::new(),
            premise_value: Solo::zero(),
            helped_at: Solo::zero(),
            untimed_amounts: Solo::zero(),
            had_tasks: Solo::zero(),
            main_origin: Solo::zero(),
        }
    }
}

impl Lane {
    /// Its path, for another thread.
    #[inline]
    pub(super) fn shown_origin(&self) -> Origin {
        match self.current.get().known_origin() {
            Origin::NONE => {
                let _walking = unpoisoned(self.retired.read());
                self.current.get().origin()
            }
            known => known,
        }
    }

    /// Whether `main` has begun and ended nothing since this lane's thread was started.
    pub(super) fn is_awaited_by(&self, main: &Lane) -> bool {
        main.moved_at.get() <= self.helper.arrived_at.get().max(clock::beginning())
    }
}

impl Own<Lane> {
    /// Called as a thread first uses the lane in a run.
    pub(in crate::record) fn arrive(&self) {
        let now = clock::now();
        self.helper.arrived_at.set(started::moment().unwrap_or(now));
        self.helper.taken_at.set(now);
        self.helper.untimed_amounts.set(0);
        self.helper.premise.set(None);
        self.pool_size.set(0);
    }

    /// The node that work done now belongs to.
    #[inline]
    pub(in crate::record) fn work_node(&self) -> Own<Node> {
        self.helping(|main| self.shortcut_for_work(main, Site::UNKNOWN))
    }

    /// The node under which a stage or an event begins. With no name, the same for a region.
    #[inline]
    pub(in crate::record) fn parent_for(&self, name: Option<&'static Name>) -> Own<Node> {
        self.helping(|main| {
            let shortcut = self.shortcut_for_call(main, name);
            self.helper.next_track.set(shortcut.place.tracks.own.get());
            shortcut
        })
    }

    /// As [`work_node`](Self::work_node), for flops or bytes that are logged at `site`.
    #[inline]
    pub(in crate::record) fn node_for_amount(&self, site: Site) -> Own<Node> {
        if self.pool_size.get() > 0 && !self.current().refuses_work() {
            self.note_amount(site);
        }
        self.helping(|main| {
            let shortcut = self.shortcut_for_work(main, site);
            self.guess_busy_time(shortcut);
            shortcut
        })
    }

    #[inline(always)]
    fn helping(&self, shortcut: impl FnOnce(&'static Lane) -> Own<Node>) -> Own<Node> {
        let current = self.current();
        match self.follows.get() {
            Some(main) if current.refuses_work() => shortcut(main).back(),
            _ => current,
        }
    }

    /// A thread may have logged, or allocated, before its pool knew of it.
    #[inline]
    fn is_in_pool(&self) -> bool {
        if self.pool_size.get() == 0 {
            self.pool_size.set((platform::get().pool_size)().into());
        }
        self.pool_size.get() > 0
    }

    #[inline]
    fn shortcut_for_call(&self, main: &'static Lane, name: Option<&'static Name>) -> Own<Node> {
        if self.is_in_pool() {
            self.shortcut_in_pool(main, name.map_or(Site::UNKNOWN, Site::of_name))
        } else if let Some(call) = started::open_call() {
            self.remember(call.witness(), || {
                self.shortcut(Head::Started, call.origin, Origin::NONE)
            })
        } else if name.is_some_and(|name| name.kind == Kind::Stage) {
            self.shortcut_apart(&MAIN)
        } else {
            let changes = &main.company.shown.changes;
            self.remember((changes, changes.acquire()), || self.shortcut_apart(main.shown_stage()))
        }
    }

    #[inline]
    fn remember(
        &self,
        (premise, value): (&'static Solo, u64),
        shortcut: impl FnOnce() -> Own<Node>,
    ) -> Own<Node> {
        let shortcut = shortcut();
        self.helper.premise.set(Some(premise));
        self.helper.premise_value.set(value);
        self.set_last_shortcut(shortcut);
        shortcut
    }

    fn shortcut_for_work(&self, main: &'static Lane, site: Site) -> Own<Node> {
        if self.is_in_pool() {
            return self.shortcut_in_pool(main, site);
        }
        let call = started::open_call();
        self.helper.driver.set(Some(call.map_or(main, |call| call.lane)));
        match call {
            Some(call) => self.shortcut(Head::Started, call.origin, call.lane.origin_unless_busy()),
            None => self.shortcut(Head::Following, main.shown_origin(), Origin::NONE),
        }
    }

    /// `meanwhile` is what the thread that forked has open now. It may have handed over that too.
    #[inline]
    fn shortcut(&self, head: Head, origin: Origin, meanwhile: Origin) -> Own<Node> {
        let key = Role::Shortcut.key(origin.0) | (u64::from(meanwhile.0) << 3 | head as u64) << 32;
        self.root().find_child(key).unwrap_or_else(|| {
            let (known, mut scopes) = (origin.scopes(), meanwhile.scopes());
            scopes.retain(|scope| !known.contains(scope));
            let rivals = if scopes.is_empty() { vec![] } else { vec![Rival::Starter(scopes)] };
            let path = origin.with_question(Question::new(Site::UNKNOWN, origin, false, rivals));
            self.lead(self.child(self.root(), key, &MAIN), head, path, Some(origin))
        })
    }

    #[inline]
    fn shortcut_apart(&self, stage: &'static Name) -> Own<Node> {
        let key = Role::Shortcut.key(stage.id) | (Head::Apart as u64) << 32;
        self.root().find_child(key).unwrap_or_else(|| {
            let path =
                Origin::of_scopes((*stage != MAIN).then_some(Scope { name: stage, home: stage }));
            self.lead(self.child(self.root(), key, &MAIN), Head::Apart, path, None)
        })
    }

    /// Makes a shortcut lead to a copy of `path`, where the thread helps whoever is at `helped`.
    #[cold]
    pub(super) fn lead(
        &self,
        shortcut: Own<Node>,
        head: Head,
        path: Origin,
        helped: Option<Origin>,
    ) -> Own<Node> {
        shortcut.figures.team.set(self.pool_size.get().max(shortcut.figures.team.get()));
        shortcut.set_back(self.ghosts(self.root(), head, path));
        shortcut.place.tracks.own.set(helped.and_then(|origin| self.helpers_track(origin, head)));
        shortcut
    }

    fn helpers_track(&self, origin: Origin, head: Head) -> Option<&'static Track> {
        origin.note_helpers(head == Head::Pool || self.is_in_pool());
        Cover::Helpers(origin).track(self.shared())
    }

    /// Called before a share of work is opened. Whoever made a task of no known pool has told us of
    /// no wait either.
    #[inline]
    pub(super) fn before_share(&self, share: &'static Node) {
        if self.is_main() || !self.current().refuses_work() {
            return;
        }
        let (track, is_unawaited) = (&share.place.tracks.own, share.figures.team.get() == 0);
        if is_unawaited && track.get().is_none() {
            track.set(self.helpers_track(share.known_origin(), Head::Context));
        }
        self.helper.next_track.set(track.get().filter(|_| is_unawaited));
    }

    /// Called for a stage that takes over from the main thread, which then counts as waiting.
    pub(super) fn help_with_stage(&self) {
        if self.helper.next_track.get().is_none() {
            self.helper.next_track.set(self.helpers_track(Origin::ROOT, Head::Apart));
        }
    }

    #[inline]
    pub(super) fn helper_opened(&self, node: &'static Node, now: u64) {
        if self.is_main() {
            return;
        }
        if node.back.get().refuses_work() {
            let track = self.helper.next_track.get();
            self.helper.next_track.set(None);
            self.helper.track.set(track);
            if let Some(track) = track {
                track.open(now);
                node.end_with_care();
            }
        }
        if node.is_real() {
            self.tell_pool(node);
        }
    }

    #[inline]
    pub(super) fn helper_closing(&self, node: &'static Node, now: u64) {
        let Some(main) = self.follows.get() else { return };
        let is_outermost = node.back.get().refuses_work();
        if let Some(track) = self.helper.track.get().filter(|_| is_outermost) {
            track.close(now);
            self.helper.track.set(None);
        }
        if node.is_real() {
            self.note_end(main, node, is_outermost);
        }
    }

    /// We see neither end of a task that has no event. The thread can have been at work on it since
    /// the later of its own last probe and that of the thread that forked.
    fn guess_busy_time(&self, shortcut: Own<Node>) {
        let helper = &self.helper;
        let forked_at = helper.driver.get().map_or(0, |driver| driver.moved_at.get());
        let forked_at = forked_at.max(helper.forked_at.get());
        if helper.untimed_amounts.get() > 0 && forked_at <= helper.helped_at.get() {
            return helper.untimed_amounts.add(u64::MAX);
        }
        // An earlier thread may have had the lane, while this one was at work already.
        let last_probe = self.moved_at.get().max(helper.helped_at.get());
        let own_probe = if last_probe >= helper.taken_at.get() { last_probe } else { 0 };
        let earliest = [own_probe, clock::beginning()];
        let start = earliest.into_iter().chain(started::moment()).fold(forked_at, u64::max);
        let now = clock::now().max(start);
        shortcut.back().figures.guessed.add(now - start);
        shortcut
            .place
            .tracks
            .own
            .get()
            .inspect(|track| track.add(start.max(last_probe).min(now), now));
        helper.helped_at.set(now);
        let is_short =
            now - start < SHORT_TASK && matches!(clock::source(), clock::Source::Counter);
        helper.untimed_amounts.set(if is_short { UNTIMED_AMOUNTS } else { 0 });
    }
}
