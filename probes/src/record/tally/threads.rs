//! What a tally holds of a lane's work with other threads. Times are in ticks.

use rustc_hash::{FxBuildHasher, FxHashMap};

use super::{Reading, Tally};
use crate::record::names::Kind;
use crate::record::node::Node;
use crate::record::role::Role;
use crate::record::threads::evidence::{Answer, Habit};
use crate::record::threads::helpers::Head;
use crate::record::{Lane, Origin, Scope};

/// What no single row of a lane holds.
#[derive(Clone)]
pub struct Teamwork {
    /// The largest team or pool of which it was a part.
    pub team: u32,
    /// Whether an adapter has told it of a team, and whether of a pool.
    pub was_member: bool,
    pub ran_pool_task: bool,
    pub has_forked: bool,
    pub is_in_pool: bool,
    pub by_path: FxHashMap<Origin, OnPath>,
}

/// What a lane did directly on one path.
#[derive(Clone, Default)]
pub struct OnPath {
    /// While the path was its own. It may have waited for helpers then.
    pub own_time: f64,
    pub own_flops: f64,
    /// As a member of a team, in no event.
    pub bare_flops: f64,
    /// The events that it began as a member of a team.
    pub events: FxHashMap<Scope, InTeam>,
}

#[derive(Clone, Copy, Default)]
pub struct InTeam {
    pub flops: f64,
    pub barriers: f64,
}

impl Teamwork {
    pub(super) const fn new() -> Self {
        let by_path = FxHashMap::with_hasher(FxBuildHasher);
        Self {
            team: 0,
            was_member: false,
            ran_pool_task: false,
            has_forked: false,
            is_in_pool: false,
            by_path,
        }
    }
}

/// What a node takes from those above it on its path.
#[derive(Clone, Copy, Default)]
pub(super) struct Lineage {
    /// A position in [`Adoptions`].
    adopted: u32,
    /// Whether it is in a task that plain rayon ran.
    is_in_task: bool,
    /// The innermost event around the task or the team that it is in, or else around itself.
    around: Option<Scope>,
}

/// The events that work under some question is a part of, though they are not on its path.
pub(super) struct Adoptions(Vec<Vec<Scope>>);

impl Adoptions {
    pub fn new() -> Self {
        Self(vec![Vec::new()])
    }

    pub fn of(&self, lineage: Lineage) -> &[Scope] {
        &self.0[lineage.adopted as usize]
    }
}

impl Node {
    /// Whether its calls inside each other may be tasks that its thread stole while it waited.
    pub(super) fn may_be_stolen(&self) -> bool {
        let nesting = self.nesting();
        nesting.head == Head::Pool && !nesting.is_in_share && self.name().has_habit(Habit::Task)
    }
}

impl Tally {
    /// Called for each node in turn, with its parent's lineage. Gives its own.
    pub(super) fn add_teamwork(
        &mut self,
        lane: &Lane,
        reading: Reading,
        above: Lineage,
        adoptions: &mut Adoptions,
    ) -> Lineage {
        let Reading { node, figures, sums } = reading;
        let (role, nesting) = (node.role(), node.nesting());
        let mut lineage = if node.starts_path() { Lineage::default() } else { above };
        let teamwork = &mut self.rows.teamwork;
        teamwork.team = teamwork.team.max(figures.team.get() as u32);
        teamwork.was_member |= role == Role::Member;
        teamwork.ran_pool_task |= role == Role::Task && figures.team.get() > 0;
        teamwork.has_forked |= role == Role::Fork;
        teamwork.is_in_pool = lane.pool_size.get() > 0 || teamwork.is_in_pool;
        self.add_to_path(reading);

        if let Some(question) =
            (role == Role::Question).then(|| node.question_origin().question()).flatten()
        {
            let mut answer = question.answer();
            answer.adopted.retain(|scope| !adoptions.of(lineage).contains(scope));
            self.add_answer(reading, &answer);
            lineage.around = answer.adopted.last().copied().or(lineage.around);
            adoptions.0.push([adoptions.of(lineage), &answer.adopted].concat());
            lineage.adopted = adoptions.0.len() as u32 - 1;
        }
        if !role.is_scope() {
            return lineage;
        }
        let (name, scope) = (node.name(), Scope::of(node));
        let is_outermost = node.is_real() && node.back.get().refuses_work();
        if is_outermost && nesting.head == Head::Pool && name.has_habit(Habit::Detached) {
            let events = node.path().skip(1).filter(|above| above.role() == Role::Event);
            self.add_answer(
                reading,
                &Answer { doubtful: events.map(Scope::of).collect(), ..Answer::default() },
            );
        }
        lineage.is_in_task |= node.is_real()
            && nesting.head == Head::Pool
            && (name.has_habit(Habit::Task) || name.has_habit(Habit::LoopBody));
        if !nesting.is_in_share && !lineage.is_in_task {
            lineage.around = (role == Role::Event).then_some(scope);
        } else if node.is_real() && !nesting.is_recursive {
            let event = (role == Role::Event).then_some(name);
            if let Some(at) = self.rows.position(node.home(), event) {
                let row = &mut self.rows.rows[at];
                row.threads.in_tasks +=
                    if event.is_some() { sums.span.time } else { sums.span_in_stage.time };
                let around = &mut row.sparse_mut().around;
                if !around.contains(&lineage.around) {
                    around.push(lineage.around);
                }
            }
        }
        lineage
    }

    fn add_to_path(&mut self, Reading { node, figures, sums }: Reading) {
        let by_path = &mut self.rows.teamwork.by_path;
        let flops = || figures.sums[0].total();
        let in_team = |node: &Node| {
            let member = node.parent().filter(|parent| parent.role() == Role::Member)?;
            (node.role() == Role::Event).then(|| (member.known_origin(), Scope::of(node)))
        };
        if node.role() == Role::Member {
            by_path.entry(node.known_origin()).or_default().bare_flops += flops();
        } else if let Some((origin, event)) = in_team(node) {
            by_path.entry(origin).or_default().events.entry(event).or_default().flops += flops();
        } else if node.role() == Role::Idle {
            // One that ran tasks may well be a wait for tasks, and no barrier.
            if let Some((origin, event)) =
                node.parent().and_then(in_team).filter(|_| sums.in_frames == 0.0)
            {
                let event = by_path.entry(origin).or_default().events.entry(event).or_default();
                event.barriers += figures.timer.count.get() as f64;
            }
        }
        let is_own = node.is_real() || node.role() == Role::Root;
        let origin = if node.role() == Role::Root { Origin::ROOT } else { node.known_origin() };
        if is_own && origin != Origin::NONE && sums.span.time > 0.0 {
            let path = by_path.entry(origin).or_default();
            path.own_time += sums.own_busy_time(node);
            path.own_flops += flops();
        }
    }

    fn add_answer(&mut self, Reading { node, sums, .. }: Reading, answer: &Answer) {
        for scope in &answer.adopted {
            if let Some(at) = self.rows.position(scope.home, Some(scope.name)) {
                sums.done.add_to(&mut self.rows.rows[at]);
                if scope.home == node.stage() {
                    self.rows.rows[at].in_stage += sums.done_in_stage.work;
                }
            }
        }
        for scope in answer.mixed.iter().filter(|scope| scope.name.kind == Kind::Event) {
            if let Some(at) = self.rows.position(scope.home, Some(scope.name)) {
                self.rows.rows[at].threads.mixed += 1.0;
            }
        }
        let work = sums.done.work;
        for (_, scope) in answer.doubtful.iter().enumerate().filter(|(at, scope)| {
            work.flops + work.bytes > 0.0 && !answer.doubtful[..*at].contains(scope)
        }) {
            let event = (scope.name.kind == Kind::Event).then_some(scope.name);
            if let Some(at) = self.rows.position(scope.home, event) {
                self.rows.rows[at].threads.uncertain_flops += work.flops;
                self.rows.rows[at].threads.uncertain_bytes += work.bytes;
            }
        }
    }
}
