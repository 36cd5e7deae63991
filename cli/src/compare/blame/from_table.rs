//! The blame where a log has only times that include the events inside.

use flopsheet_report::Metric::{Flops, Time};
use flopsheet_report::nesting::Kind;
use flopsheet_report::{ChangeKind, Row};

use super::{Blame, Culprit, Loss, MOST_CANDIDATES};
use crate::study::fit::USUAL_NOISE;

/// An event is only a caller unless this share of its loss is outside the events inside it.
const LEAST_OWN: f64 = 0.4;
const LEAST_LEFT: f64 = 0.1;

/// Whether an event does no flops, and is long on most ranks but short on a few: the late ones.
pub fn is_waiting(event: Row) -> bool {
    let most_are_slow =
        event.mean_time().zip(event.get(Time)).is_some_and(|(mean, max)| mean > 0.6 * max);
    let communicates = match event.split().zip(event.mean_time()) {
        Some((split, mean)) => split.in_mpi() > 0.5 * mean,
        // Our text splits the time of each large event that has any in MPI.
        None if event.stage().split().is_some() => false,
        None => event.get(Flops).is_none_or(|flops| flops == 0.0),
    };
    event.get(Time.ratio()) >= Some(3.0) && most_are_slow && communicates
}

/// Whether a rank that comes late to an event makes the others' time in it longer.
fn can_wait(event: Row) -> bool {
    match event.split() {
        Some(split) => split.waiting > split.compute,
        None => Kind::of(event.name()).is_some_and(Kind::communicates) || is_waiting(event),
    }
}

impl<'a> Blame<'a> {
    pub(super) fn by_table(&self, least: f64) -> Vec<Culprit<'a>> {
        let is_large = |loss: &&Loss| loss.lost > least && loss.lost > USUAL_NOISE * loss.time;
        let mut culprits: Vec<_> =
            self.candidates().filter(is_large).filter_map(|loss| self.culprit(loss)).collect();
        // Where ranks wait is a symptom. The cause is the work around it that keeps the others busy,
        let is_cited = Vec::from_iter(culprits.iter().filter_map(|culprit| culprit.waiting_in));
        culprits.retain(|culprit| !is_cited.contains(&culprit.loss.last));
        let all = Vec::from_iter(culprits.iter().map(|culprit| culprit.loss));
        culprits.retain(|inner| {
            !is_waiting(inner.loss.last) || !all.iter().any(|outer| self.holds(outer, &inner.loss))
        });
        // or the work before it.
        let spread = |loss: &Loss<'a>| {
            self.growth(loss, |row| Some(row.get(Time)? - row.least(Time)?)).unwrap_or(0.0).max(0.0)
        };
        let (mut waits, mut works): (Vec<_>, Vec<_>) =
            culprits.into_iter().partition(|culprit| can_wait(culprit.loss.last));
        for wait in &mut waits {
            let waited = self.growth(&wait.loss, |row| {
                row.split().map_or(Some(0.0), |split| Some(split.waiting))
            });
            let mut left = spread(&wait.loss).max(waited.unwrap_or(0.0)).min(wait.own);
            wait.is_waiting = left > 0.5 * wait.own;
            let before =
                works.iter_mut().filter(|work| work.loss.last.shares_stage(wait.loss.last));
            for work in before.filter(|work| work.waiting_in.is_none()) {
                let moving = work.loss.last.report.changes().into_iter().filter(|change| {
                    change.row == work.loss.last
                        && matches!(change.kind, ChangeKind::MovingSlowRank { .. })
                });
                let explained = moving
                    .map(|change| change.seconds)
                    .fold(spread(&work.loss), f64::max)
                    .min(left);
                if explained > 0.25 * work.own {
                    (left, wait.own) = (left - explained, wait.own - explained);
                    work.waiting_in = Some(wait.loss.last);
                }
            }
        }
        // What is left of a wait that is nearly all explained is the error of that estimate.
        waits.retain(|wait| wait.own > LEAST_LEFT * wait.loss.lost);
        let in_no_event = |stage: &Loss<'a>| Culprit::new(*stage, self.outside_events(stage));
        works.into_iter().chain(waits).chain(self.stages.iter().map(in_no_event)).collect()
    }

    /// `None` if it only calls those that lose the time.
    fn culprit(&self, loss: &Loss<'a>) -> Option<Culprit<'a>> {
        let row = loss.last;
        // All waiting is inside an event that spans the run, so that tells nothing about it.
        let spans_run =
            row.split().is_none() && row.report.time().is_some_and(|run| loss.time > 0.9 * run);
        let (waits, works): (Vec<_>, Vec<_>) = self
            .candidates()
            .filter(|inner| self.holds(loss, inner))
            .partition(|inner| is_waiting(inner.last) && !spans_run);
        let mut inside = self.joint_loss(works.into_iter());
        if row.mean_time() > row.stage().mean_time().map(|stage| 1.01 * stage) {
            let others = self.stages.iter().filter(|stage| !stage.last.shares_stage(row));
            inside += others.map(|stage| stage.lost.max(0.0)).sum::<f64>();
        }
        let waiting_in =
            waits.iter().find(|inner| inner.lost >= 0.5 * loss.lost).map(|inner| inner.last);
        let own = loss.lost - inside;
        (own > LEAST_OWN * loss.lost).then(|| Culprit { waiting_in, ..Culprit::new(*loss, own) })
    }

    /// The least that a stage loses in none of its events.
    fn outside_events(&self, stage: &Loss<'a>) -> f64 {
        let is_timed = |row: Row| row.events().all(|event| event.time().is_some());
        if stage.rows.iter().flatten().any(|&row| row.report.may_lack_rows() || !is_timed(row)) {
            return 0.0;
        }
        let mut own = self.events.iter().filter(|loss| loss.last.shares_stage(stage.last));
        let largest = self.joint_loss(own.by_ref().take(MOST_CANDIDATES));
        stage.lost - largest - own.map(|loss| loss.lost.max(0.0)).sum::<f64>()
    }

    /// Whether `inner` runs inside `outer`. Two even events that together lose more than their
    /// stage does must lose the same seconds, even where nothing else shows how they nest.
    pub(super) fn holds(&self, outer: &Loss<'a>, inner: &Loss<'a>) -> bool {
        let is_even = |loss: &Loss| loss.last.get(Time.ratio()).is_some_and(|ratio| ratio < 1.2);
        let lose_the_same = || {
            let stage = self.stages.iter().find(|stage| stage.last.shares_stage(inner.last));
            stage.is_some_and(|stage| {
                stage.lost > 0.9 * outer.lost && outer.lost + 0.5 * inner.lost > stage.lost
            })
        };
        let are_unplaced =
            inner.last.report.profile.calls.is_empty() && Kind::of(outer.last.name()).is_none();
        inner.event.is_some()
            && (self.nesting.contains(outer.last, inner.last)
                || (are_unplaced
                    && outer.last.shares_stage(inner.last)
                    && outer.time > inner.time
                    && is_even(outer)
                    && is_even(inner)
                    && self.nesting.may_overlap(outer.last, inner.last)
                    && lose_the_same()))
    }

    /// The loss of some events, which come greatest first, less that of those inside others.
    fn joint_loss<'b>(&'b self, losses: impl Iterator<Item = &'b Loss<'a>>) -> f64 {
        let mut apart: Vec<&Loss> = Vec::new();
        for loss in losses.filter(|loss| loss.lost > 0.0) {
            if !apart.iter().any(|other| self.holds(other, loss) || self.holds(loss, other)) {
                apart.push(loss);
            }
        }
        apart.iter().map(|loss| loss.lost).sum()
    }
}
