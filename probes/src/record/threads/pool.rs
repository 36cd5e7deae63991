//! Workers of a pool that doesn't tell us where their tasks were made, as rayon's doesn't.
//!
//! A worker with nothing open looks at what all other threads have open. Mostly that is only the main
//! thread's path. If there is more, the work is recorded under a [`Question`], which the report
//! answers from the [`evidence`](super::evidence) of the whole run.
//!
//! Looking is slow, so a worker keeps what it saw until a thread begins or ends a call that could
//! change it. Only calls that someone watches for are announced.

use std::ptr;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::atomic::{AtomicU64, AtomicUsize};

use super::evidence::{self, Habit, Question, Rival, Site};
use super::helpers::Head;
use super::origin::{ORIGIN_BITS, Origin, Scope};
use crate::record::names::{Kind, MAIN, Name};
use crate::record::node::Node;
use crate::record::role::Role;
use crate::record::{Lane, Own, lanes, platform};

/// The habits of a stage or an event are learned from so many of its first calls on each path.
pub(super) const TELLING_CALLS: u64 = 256;
/// After so many calls, one that was never one task among others leads its pool.
const CALLS_OF_A_LEADER: u64 = 8;
/// After so many calls, one that takes fewer ticks than this on average is too short to fork.
const CALLS_OF_A_SHORT_ONE: u64 = 64;
const SHORT_CALL: u64 = 4096;

#[repr(align(128))]
struct Board {
    /// Grows whenever what a worker has seen may no longer hold.
    version: AtomicU64,
    /// Who watches for any call but a loop's body, and who for those too: nobody, the address of one
    /// lane, or `SEVERAL`.
    watchers: [AtomicUsize; 2],
}

const SEVERAL: usize = 1;
static BOARD: Board =
    Board { version: AtomicU64::new(1), watchers: [const { AtomicUsize::new(0) }; 2] };

/// Makes every worker look again.
pub(super) fn announce_change() {
    BOARD.watchers.iter().for_each(|watcher| watcher.store(0, SeqCst));
    BOARD.version.fetch_add(1, SeqCst);
}

/// What a worker sees holds for as long as this is the same. `origin` is the main thread's path.
#[inline(always)]
pub(super) fn stamp(origin: Origin) -> u64 {
    BOARD.version.load(Relaxed) << ORIGIN_BITS | u64::from(origin.0)
}

/// Whether another lane than this one must hear of a begin or an end of `name`.
#[inline(always)]
pub(super) fn is_watched(lane: &Lane, name: &Name) -> bool {
    let watcher = BOARD.watchers[usize::from(name.has_habit(Habit::LoopBody))].load(SeqCst);
    watcher != 0 && watcher != lane.address()
}

/// What another thread has open.
struct Open {
    lane: &'static Lane,
    origin: Origin,
    /// Its stages and events that the base lacks, outermost first.
    scopes: Vec<Scope>,
}

impl Lane {
    /// Its path, unless it is just recycling its nodes. It may then be waiting for ours.
    pub(super) fn origin_unless_busy(&self) -> Origin {
        match self.current.get().known_origin() {
            Origin::NONE => self.if_at_rest(|| self.current.get().origin()).unwrap_or(Origin::NONE),
            known => known,
        }
    }

    fn if_at_rest<R>(&self, read: impl FnOnce() -> R) -> Option<R> {
        self.retired.try_read().ok().map(|_walking| read())
    }

    #[inline(always)]
    fn address(&self) -> usize {
        ptr::from_ref(self).addr()
    }

    /// The path of its innermost call that is no loop's body, and when that call began.
    fn leading_call(&self) -> Option<(Origin, u64)> {
        let is_leading = |node: &&Node| node.is_real() && !node.name().has_habit(Habit::LoopBody);
        let call = |node: &'static Node| (node.origin(), node.figures.timer.start.get());
        self.if_at_rest(|| self.frames().find(is_leading).map(call))?
    }
}

impl Own<Lane> {
    #[inline]
    pub(super) fn shortcut_in_pool(&self, main: &'static Lane, site: Site) -> Own<Node> {
        let origin = main.shown_origin();
        self.helper.main_origin.set(origin.0.into());
        let shortcut = self.child(self.root(), site.key(), &MAIN);
        let uses = &shortcut.figures.timer.count;
        uses.add(1);
        if uses.get().is_power_of_two() && main.pool_size.get() == 0 {
            let is_event = |scope: &Scope| scope.name.kind == Kind::Event;
            evidence::note_if_unawaited(site, origin.scopes().iter().any(is_event));
        }
        let stamp = stamp(origin);
        if shortcut.figures.site.get() != stamp {
            self.look_around(main, origin, site, shortcut);
            shortcut.figures.site.set(stamp);
        }
        shortcut
    }

    #[cold]
    fn look_around(&self, main: &'static Lane, origin: Origin, site: Site, shortcut: Own<Node>) {
        let (mut driver, mut base) = (main, origin);
        self.watch(0);
        let mut others = self.open_elsewhere(base);
        let in_no_pool = || others.iter().filter(|open| open.lane.pool_size.get() == 0);
        let is_main_waiting = in_no_pool().all(|open| open.lane.is_awaited_by(main));
        // A program may leave all its work to a thread that it has started.
        let sole = in_no_pool().next().filter(|first| {
            is_main_waiting && in_no_pool().all(|open| open.origin == first.origin)
        });
        if let Some(sole) = sole {
            (driver, base) = (sole.lane, sole.origin);
            others = self.open_elsewhere(base);
        }
        let is_in_pool = |open: &&Open| open.lane.pool_size.get() > 0;
        evidence::note_side_by_side(
            site,
            others.iter().filter(is_in_pool).map(|open| &open.scopes[..]),
        );
        if others.is_empty() {
            evidence::note_alone(base, site);
        }
        if evidence::is_settled(
            base,
            site,
            others.iter().filter(is_in_pool).map(|open| &open.scopes[..]),
        ) {
            for open in others.iter_mut().filter(|open| open.lane.pool_size.get() > 0) {
                let body =
                    open.scopes.iter().position(|scope| scope.name.has_habit(Habit::LoopBody));
                open.scopes.truncate(body.unwrap_or(usize::MAX));
            }
        } else if self.watch(1) {
            others = self.open_elsewhere(base);
        }

        let leaders = others.iter().filter(is_in_pool).filter_map(|open| open.lane.leading_call());
        let (helped, forked_at) = leaders.max_by_key(|call| call.1).unwrap_or((base, 0));
        self.helper.driver.set(Some(driver));
        self.helper.forked_at.set(forked_at);
        let path = with_stage_of_pool(base, &others);
        let known = path.scopes();
        let rivals = others.into_iter().filter_map(|Open { lane, mut scopes, .. }| {
            scopes.retain(|scope| !known.contains(scope));
            match lane.pool_size.get() {
                _ if scopes.is_empty() => None,
                0 if is_main_waiting => Some(Rival::Starter(scopes)),
                0 => Some(Rival::Thread(scopes)),
                _ => Some(Rival::Worker(scopes)),
            }
        });
        let mut rivals = Vec::from_iter(rivals);
        if driver.is(main) && evidence::is_unawaited(site) {
            let mut events = base.scopes();
            events.retain(|scope| scope.name.kind == Kind::Event);
            rivals.extend((!events.is_empty()).then_some(Rival::Starter(events)));
        }
        let question = Question::new(site, base, !driver.is(main), rivals);
        self.lead(shortcut, Head::Pool, path.with_question(question), Some(helped));
    }

    /// Says whether it was not watching yet.
    fn watch(&self, level: usize) -> bool {
        let add = |watcher| match watcher {
            0 => Some(self.address()),
            watcher => (watcher != self.address() && watcher != SEVERAL).then_some(SEVERAL),
        };
        BOARD.watchers[level].fetch_update(SeqCst, SeqCst, add).is_ok()
    }

    fn open_elsewhere(&self, base: Origin) -> Vec<Open> {
        let others = lanes::all().filter(|lane| !lane.is(self) && !lane.is_main());
        let mut known = None;
        let open = others.filter(|lane| !lane.current.get().refuses_work()).filter_map(|lane| {
            let origin = Some(lane.origin_unless_busy()).filter(|&origin| origin != base)?;
            let (known, mut scopes) = (known.get_or_insert_with(|| base.scopes()), origin.scopes());
            scopes.retain(|scope| !known.contains(scope));
            if lane.pool_size.get() == 0 {
                note_own_work(lane.current.get());
            }
            (!scopes.is_empty()).then_some(Open { lane, origin, scopes })
        });
        open.collect()
    }

    /// Called as a stage or an event has begun or ends, on any thread but the main one.
    #[inline]
    pub(super) fn tell_pool(&self, node: &Node) {
        if is_watched(self, node.name()) {
            announce_change();
        }
    }

    /// Called before a stage or an event begins, on any thread but the main one.
    #[inline]
    pub(super) fn note_begin(&self, node: &'static Node) {
        if node.figures.timer.count.get() <= TELLING_CALLS && self.pool_size.get() > 0 {
            self.learn_from_begin(node);
        }
    }

    #[cold]
    fn learn_from_begin(&self, node: &'static Node) {
        let (name, timer) = (node.name(), &node.figures.timer);
        let has_tasks = (platform::get().has_waiting_tasks)();
        self.learn_from_site(node.back.get(), Site::of_name(name), has_tasks);
        self.helper.had_tasks.set(has_tasks.into());
        node.figures.site.set(0);
        if has_tasks && !node.nesting().is_recursive {
            name.learn(Habit::Task);
        }
        match timer.count.get() {
            CALLS_OF_A_LEADER => name.learn(Habit::Repeated),
            CALLS_OF_A_SHORT_ONE if timer.ticks(0).0 < CALLS_OF_A_SHORT_ONE * SHORT_CALL => {
                name.learn(Habit::LoopBody)
            }
            _ => {}
        }
    }

    /// Called for flops or bytes that a worker logs with something open.
    #[inline]
    pub(super) fn note_amount(&self, site: Site) {
        let node = self.current();
        if node.figures.site.get() != site.0 {
            node.figures.site.set(site.0);
            if node.figures.timer.count.get() <= TELLING_CALLS
                || node.find_child(site.key()).is_none()
            {
                self.child(node, site.key(), &MAIN);
                self.learn_from_site(node.shared(), site, (platform::get().has_waiting_tasks)());
            }
        }
    }

    #[cold]
    fn learn_from_site(&self, frame: &'static Node, site: Site, has_tasks: bool) {
        let Some(call) = frame.path().next() else { return };
        let is_telling = frame.is_real() && frame.figures.timer.count.get() <= TELLING_CALLS;
        if has_tasks && is_telling && self.helper.had_tasks.get() == 0 {
            call.name().learn(Habit::Forks);
        }
        evidence::note_met(call.name(), site);
    }

    /// Called as a stage or an event ends, on any thread but the main one.
    #[inline]
    pub(super) fn note_end(&self, main: &Lane, node: &'static Node, is_outermost: bool) {
        self.tell_pool(node);
        if self.pool_size.get() == 0 {
            return note_own_work(node);
        }
        // What was waiting as the call around this one began is not known any more.
        self.helper.had_tasks.set(1);
        if is_outermost
            && u64::from(main.current.get().known_origin().0) != self.helper.main_origin.get()
            && node.nesting().head == Head::Pool
            && self.helper.driver.get().is_some_and(|driver| driver.is(main))
            && main.moved_at.get() > node.figures.timer.start.get()
            && main.pool_size.get() == 0
        {
            node.name().learn(Habit::Detached);
        }
    }
}

#[inline]
fn note_own_work(node: &Node) {
    let is_new = node.role() == Role::Event && !node.name().has_habit(Habit::WorksItself);
    if is_new && node.figures.sums.iter().any(|sum| !sum.is_zero()) {
        node.name().learn(Habit::WorksItself);
    }
}

/// An event must know its stage as it begins, so that can't wait for the report. If the pool's
/// workers have pushed one stage, and not as one task among others, their work is in it.
fn with_stage_of_pool(base: Origin, others: &[Open]) -> Origin {
    let is_task =
        |scope: &Scope| scope.name.has_habit(Habit::Task) || scope.name.has_habit(Habit::LoopBody);
    let workers = others.iter().filter(|open| open.lane.pool_size.get() > 0);
    let paths = workers.filter_map(|open| {
        let leading = open.scopes.split(is_task).next()?;
        Some(&leading[..=leading.iter().rposition(|scope| scope.name.kind == Kind::Stage)?])
    });
    let paths: Vec<_> = paths.collect();
    let longest = paths.iter().max_by_key(|path| path.len()).copied().unwrap_or_default();
    if paths.iter().all(|path| longest.starts_with(path)) {
        base.followed_by(longest)
    } else {
        base
    }
}
