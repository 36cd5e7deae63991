//! Which call forked the work that a pool's worker did with nothing open.
//!
//! A worker that forks a loop always runs a share of it itself. So a call site that it meets directly
//! under its open call marks that call as the parent of the same site's work on other workers. A
//! thief may come to the site first, so the question is only answered for the report.
//!
//! What is learned here is true of the program, so it outlasts resets and runs.

use std::panic::Location;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use super::origin::{ORIGIN_BITS, Origin, Scope};
use super::{bucket, pool};
use crate::record::cells::Chain;
use crate::record::names::{Kind, Name};
use crate::record::platform;
use crate::record::role::Role;

/// A place in the program that logs an amount, or else the name of a stage or an event. Never zero.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Site(pub(in crate::record) u64);

impl Site {
    /// Stands for all that have no place of their own, as in other languages.
    pub const UNKNOWN: Self = Self(1);
    const OF_NAME: u64 = 1 << 49;

    /// It is a constant once inlined. The location's address would differ between copies of one line.
    #[inline(always)]
    pub fn of(location: &Location) -> Self {
        let (line, column) = (u64::from(location.line()), u64::from(location.column()));
        Self(
            (line + 1) & 0xf_ffff
                | (column & 0x3ff) << 20
                | (location.file().len() as u64 & 0x3ff) << 30,
        )
    }

    #[inline]
    pub(super) fn of_name(name: &Name) -> Self {
        Self(Self::of_event(name).0 | u64::from(name.kind == Kind::Stage) << 48)
    }

    #[inline(always)]
    pub(super) fn of_event(event: &Name) -> Self {
        Self(Self::OF_NAME | u64::from(event.id) & ((1 << ORIGIN_BITS) - 1))
    }

    fn is_amount(self) -> bool {
        self.0 & Self::OF_NAME == 0
    }

    /// The key of its shortcut.
    #[inline]
    pub(super) fn key(self) -> u64 {
        let low = self.0 as u32 & ((1 << ORIGIN_BITS) - 1);
        Role::Shortcut.key(low | 3 << ORIGIN_BITS) | (self.0 >> ORIGIN_BITS) << 32
    }
}

/// What calls of a stage or an event have been seen to do, on threads other than the main one.
#[derive(Clone, Copy)]
pub(in crate::record) enum Habit {
    /// Begins while its worker has other tasks waiting.
    Task = 1,
    /// Is open on several workers at once, or is too short to fork.
    LoopBody = 2,
    /// Makes tasks.
    Forks = 4,
    /// Has been called often enough to tell that it is no `Task`.
    Repeated = 8,
    /// Logs amounts directly, on a thread that is in no pool.
    WorksItself = 16,
    /// Goes on after the main thread has moved, so nobody waits for it.
    Detached = 32,
    /// Is kept open by one member of a team for all of them.
    KeptForTeam = 64,
}

impl Name {
    #[inline]
    pub(in crate::record) fn has_habit(&self, habit: Habit) -> bool {
        self.habits.load(Relaxed) & habit as u8 != 0
    }

    /// Whether a call has outlasted the block that only one member of its team ran.
    pub fn is_kept_for_team(&self) -> bool {
        self.has_habit(Habit::KeptForTeam)
    }

    pub fn note_kept_for_team(&self) {
        self.learn(Habit::KeptForTeam);
    }

    pub(super) fn learn(&self, habit: Habit) {
        if !self.has_habit(habit) {
            self.habits.fetch_or(habit as u8, Relaxed);
            pool::announce_change();
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Fact {
    /// A worker met the site directly under a call of this name.
    Met(&'static Name, Site),
    /// A worker with nothing open met it while nothing but this path was open anywhere.
    Alone(Origin, Site),
    /// Such a worker met it while the main thread was not waiting for the pool.
    Unawaited(Site),
    /// That has been looked into thoroughly.
    Examined(Site),
}

const MOST_FACTS: u32 = 1 << 18;
static FACTS: [Chain<Fact>; 1 << 14] = [const { Chain::new() }; 1 << 14];
/// The facts of the first kind again, by their site.
static MEETINGS: [Chain<(Site, &'static Name)>; 1 << 10] = [const { Chain::new() }; 1 << 10];

impl Fact {
    fn holds(self) -> bool {
        bucket(&FACTS, self).iter().any(|fact| *fact == self)
    }

    /// Past the limit nothing more is learned, and so more rows are marked.
    fn note(self) {
        static COUNT: AtomicU32 = AtomicU32::new(0);
        let count = |count| (count < MOST_FACTS).then_some(count + 1);
        if !self.holds() && COUNT.fetch_update(Relaxed, Relaxed, count).is_ok() {
            bucket(&FACTS, self).find_or_add(|fact| *fact == self, || self);
            if let Self::Met(name, site) = self {
                bucket(&MEETINGS, site).add((site, name));
            }
            pool::announce_change();
        }
    }
}

pub(super) fn note_met(name: &'static Name, site: Site) {
    Fact::Met(name, site).note();
}

pub(super) fn note_alone(base: Origin, site: Site) {
    Fact::Alone(base, site).note();
}

/// A task of `spawn`, or a loop of another thread, has nothing to do with what the main thread has open.
#[cold]
pub(super) fn note_if_unawaited(site: Site, is_in_event: bool) {
    const MOST_EXAMINED: u32 = 32;
    static EXAMINED: AtomicU32 = AtomicU32::new(0);
    if is_unawaited(site) {
        return;
    }
    let is_new = is_in_event && !Fact::Examined(site).holds();
    let count = |count| (count < MOST_EXAMINED).then_some(count + 1);
    let thorough = is_new && EXAMINED.fetch_update(Relaxed, Relaxed, count).is_ok();
    thorough.then(|| Fact::Examined(site).note());
    (platform::get().does_main_go_on)(thorough).then(|| Fact::Unawaited(site).note());
}

pub(super) fn is_unawaited(site: Site) -> bool {
    Fact::Unawaited(site).holds()
}

/// Finds the loops' bodies among what other workers have open, as this one comes to `site`.
pub(super) fn note_side_by_side<'a>(site: Site, open: impl Iterator<Item = &'a [Scope]>) {
    // Further out, a worker may only have a copy of another's call.
    let mut innermost = open.filter_map(|scopes| scopes.last());
    innermost
        .find(|scope| Site::of_name(scope.name) == site)
        .inspect(|scope| scope.name.learn(Habit::LoopBody));
}

/// Whether the loops' bodies that are open can make no difference to where the site's work goes.
pub(super) fn is_settled<'a>(
    base: Origin,
    site: Site,
    open: impl Iterator<Item = &'a [Scope]>,
) -> bool {
    const MOST_LOOKED_AT: usize = 256;
    let is_body = |name: &Name| name.has_habit(Habit::LoopBody);
    let may_fork = |(at, &(met, name)): (usize, &(Site, &Name))| {
        at == MOST_LOOKED_AT || met == site && is_body(name) && name.has_habit(Habit::Forks)
    };
    let mut leading =
        open.flat_map(|scopes| scopes.iter().take_while(|scope| !is_body(scope.name)));
    !bucket(&MEETINGS, site).iter().enumerate().any(may_fork)
        && (Fact::Alone(base, site).holds()
            || leading.any(|scope| Fact::Met(scope.name, site).holds()))
}

/// What another thread had open beyond the certain path, outermost first.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(in crate::record) enum Rival {
    /// A worker of a pool.
    Worker(Vec<Scope>),
    /// A thread in no pool, while the main thread was at work too.
    Thread(Vec<Scope>),
    /// A thread that may have forked the work, for all that we can ever tell.
    Starter(Vec<Scope>),
}

/// Work at a site, and the calls that may have forked it.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(in crate::record) struct Question {
    site: Site,
    base: Origin,
    /// Whether the base is another thread's than the main one's.
    is_base_a_guess: bool,
    rivals: Vec<Rival>,
}

#[derive(Default)]
pub(in crate::record) struct Answer {
    /// Further events that the work is a part of, outermost first.
    pub adopted: Vec<Scope>,
    /// Those that may lack the work, or may have it wrongly.
    pub doubtful: Vec<Scope>,
    /// Those that may have any amount of each other's.
    pub mixed: Vec<Scope>,
}

impl Question {
    /// `None` if there is nothing to ask.
    pub fn new(
        site: Site,
        base: Origin,
        is_base_a_guess: bool,
        mut rivals: Vec<Rival>,
    ) -> Option<Self> {
        rivals.sort_by_cached_key(|rival| {
            let (Rival::Worker(scopes) | Rival::Thread(scopes) | Rival::Starter(scopes)) = rival;
            Vec::from_iter(scopes.iter().map(|scope| (scope.name.key(), scope.home.id)))
        });
        rivals.dedup();
        (is_base_a_guess || !rivals.is_empty()).then_some(Self {
            site,
            base,
            is_base_a_guess,
            rivals,
        })
    }

    pub fn answer(&self) -> Answer {
        let workers = self.rivals.iter().filter_map(|rival| match rival {
            Rival::Worker(scopes) => Some(&scopes[..]),
            _ => None,
        });
        let workers = Vec::from_iter(workers);
        let mut answer = among_workers(self.site, self.base, &workers);
        // A stage can't be changed any more.
        if answer.adopted.iter().any(|scope| scope.name.kind == Kind::Stage) {
            answer.doubtful.append(&mut answer.adopted);
        }
        // A thread that hands a loop to the pool waits, and logs nothing of it itself.
        let works_itself = |scopes: &[Scope]| {
            scopes.last().is_some_and(|scope| scope.name.has_habit(Habit::WorksItself))
        };
        let mut base = self.base.scopes();
        let mut is_base_doubtful = self.is_base_a_guess && works_itself(&base);
        for rival in &self.rivals {
            match rival {
                Rival::Thread(scopes) if !works_itself(scopes) => {
                    answer.doubtful.extend(scopes);
                    is_base_doubtful = true;
                }
                Rival::Starter(scopes) => answer.doubtful.extend(scopes),
                _ => {}
            }
        }
        base.retain(|scope| is_base_doubtful && scope.name.kind == Kind::Event);
        answer.doubtful.extend(base);
        // An event has its own work, whatever it is a part of.
        answer.doubtful.retain(|scope| {
            Site::of_name(scope.name) != self.site && !answer.adopted.contains(scope)
        });
        answer.mark_theft(&workers);
        answer
    }
}

impl Answer {
    /// A worker that waits for its own loop steals from any other. If two halves of a `join` have
    /// both met some site, one may have the other's work there.
    fn mark_theft(&mut self, open: &[&[Scope]]) {
        let Some(helped) = self.adopted.last().map(|scope| scope.name) else { return };
        let is_beside = |other: &Name| {
            let is_in_loop = [helped, other].iter().any(|name| name.has_habit(Habit::LoopBody));
            !is_in_loop && !Fact::Met(helped, Site::of_name(other)).holds()
        };
        let shares_site = |other: &'static Name| {
            let mut meetings = MEETINGS.iter().flat_map(Chain::iter);
            meetings.any(|&(site, name)| {
                name == helped && site.is_amount() && Fact::Met(other, site).holds()
            })
        };
        let apart = open.iter().filter(|scopes| scopes.iter().all(|scope| scope.name != helped));
        let others =
            apart.filter_map(|scopes| scopes.last()).filter(|scope| !self.adopted.contains(scope));
        self.mixed = others
            .filter(|other| is_beside(other.name) && shares_site(other.name))
            .copied()
            .collect();
        self.mixed.extend(self.adopted.last().filter(|_| !self.mixed.is_empty()).copied());
    }
}

fn among_workers(site: Site, base: Origin, open: &[&[Scope]]) -> Answer {
    let any_is = |habit| move |path: &[Scope]| path.iter().any(|scope| scope.name.has_habit(habit));
    let paths = open.iter().flat_map(|scopes| (1..=scopes.len()).map(|depth| &scopes[..depth]));
    let name_of = |path: &[Scope]| path[path.len() - 1].name;
    let (recursive, claims): (Vec<_>, Vec<_>) = (paths
        .filter(|path| Fact::Met(name_of(path), site).holds()))
    .partition(|path| Site::of_name(name_of(path)) == site);
    let (in_loops, leading): (Vec<_>, Vec<_>) =
        claims.into_iter().partition(|path| any_is(Habit::LoopBody)(path));
    let is_alone = Fact::Alone(base, site).holds();

    let mut answer = Answer::default();
    if let Some(deepest) = leading.iter().max_by_key(|path| path.len()) {
        let common =
            |path: &&[Scope]| deepest.iter().zip(*path).take_while(|(a, b)| a == b).count();
        let apart = leading.iter().filter(|path| !deepest.starts_with(path));
        let mut certain = apart.map(common).min().unwrap_or(deepest.len());
        // One task among others can't claim a site that is also met outside it.
        if let Some(task) = deepest.iter().position(|scope| scope.name.has_habit(Habit::Task)) {
            if is_alone || leading.iter().any(|path| path.len() <= task) {
                certain = certain.min(task);
            }
        }
        // Nor can one that was never seen to fork. It may be the half of a `join` that is stolen.
        let is_serial = |scope: &Scope| !scope.name.has_habit(Habit::Forks);
        if is_alone && deepest.iter().all(is_serial) {
            certain = 0;
        }
        answer.adopted = deepest[..certain].to_vec();
        answer.doubtful = leading.concat();
    }
    if is_alone || !leading.is_empty() {
        let forking = in_loops.iter().filter(|path| name_of(path).has_habit(Habit::Forks));
        answer.doubtful.extend(forking.copied().flatten());
    } else if let Some(deepest) = in_loops.iter().max_by_key(|path| path.len()) {
        // A thief has only the body open, and not the call that forked the loop.
        let body =
            deepest.iter().position(|scope| scope.name.has_habit(Habit::LoopBody)).unwrap_or(0);
        let outer: Vec<_> = open.iter().filter_map(|scopes| before_loop(scopes)).collect();
        answer = among_workers(Site::of_name(deepest[body].name), base, &outer);
        if in_loops.iter().all(|path| path.ends_with(&deepest[body..])) {
            answer.adopted.extend(&deepest[body..]);
        } else {
            answer.doubtful.extend(in_loops.concat());
        }
    } else {
        answer = unclaimed(open);
    }
    // Under itself an event is recursive, unless it is a task that its worker stole while it waited.
    if let Some(path) = recursive.first().filter(|path| !name_of(path).has_habit(Habit::Task)) {
        answer.adopted.extend(path.last().filter(|scope| !answer.adopted.contains(scope)));
    }
    answer
}

fn before_loop(scopes: &[Scope]) -> Option<&[Scope]> {
    scopes
        .split(|scope| scope.name.has_habit(Habit::LoopBody))
        .next()
        .filter(|outer| !outer.is_empty())
}

/// No open call has met the site, as where it is in the half of a `join` that is always stolen.
fn unclaimed(open: &[&[Scope]]) -> Answer {
    let leads = |scope: &&Scope| {
        let has = |habit| scope.name.has_habit(habit);
        has(Habit::Repeated) && has(Habit::Forks) && !has(Habit::Task) && !has(Habit::LoopBody)
    };
    let led = open.iter().map(|scopes| &scopes[..scopes.iter().take_while(leads).count()]);
    let led: Vec<_> = led.filter(|path| !path.is_empty()).collect();
    let adopted = led.first().filter(|first| led.iter().all(|path| path == *first));
    let may_fork = |scope: &&Scope| {
        let has = |habit| scope.name.has_habit(habit);
        // Beside one task of a call that leads, any other is most likely its sibling.
        has(Habit::Forks) || !(has(Habit::LoopBody) || has(Habit::Task) && adopted.is_some())
    };
    Answer {
        adopted: adopted.map(|path| path.to_vec()).unwrap_or_default(),
        doubtful: open.iter().copied().flatten().filter(may_fork).copied().collect(),
        mixed: Vec::new(),
    }
}
