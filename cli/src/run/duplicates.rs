//! Tells a run that was saved twice from a repeat of it.

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};

use super::{Event, Run, Stage};

/// The most by which a table's four digits of a run's time can differ from the exact figure.
const RUN_ROUNDING: f64 = 6e-4;
/// The same for the five digits of a stage's or an event's.
const ROW_ROUNDING: f64 = 6e-5;

/// For each run, whether to keep it: of the copies of a run, only the finished and fullest one.
pub(crate) fn originals(runs: &[&Run]) -> Vec<bool> {
    let worth = |run: &Run| (!run.is_partial(), run.report.is_some(), run.about.date.is_some());
    let mut order: Vec<_> = (0..runs.len()).collect();
    order.sort_by_cached_key(|&at| Reverse(worth(runs[at])));
    // Filed by time and by whether they have an id, so that each is held against only a few.
    let (mut ids, mut kept) = (HashSet::new(), HashMap::<_, Vec<&Run>>::new());
    let mut is_kept = vec![false; runs.len()];
    for at in order {
        let (run, id) = (runs[at], runs[at].about.id.as_ref());
        let step =
            run.time().unwrap_or(0.0).max(f64::MIN_POSITIVE).log(1.0 + 2.0 * RUN_ROUNDING) as i32;
        let files = (step - 1..=step + 1).flat_map(|step| [(step, false), (step, true)]);
        let files = files.filter(|&(_, has_id)| !has_id || id.is_none());
        let mut near = files.filter_map(|file| kept.get(&file)).flatten();
        if id.is_none_or(|id| ids.insert(id)) && !near.any(|other| run.has_times_of(other)) {
            is_kept[at] = true;
            kept.entry((step, id.is_some())).or_default().push(run);
        }
    }
    is_kept
}

impl Run {
    /// Whether the two agree to the digits of a table.
    fn has_times_of(&self, other: &Self) -> bool {
        if self.ranks.zip(other.ranks).is_some_and(|(a, b)| a != b) {
            return false;
        }
        let dates = self.about.date.as_ref().zip(other.about.date.as_ref());
        if !agree(self.time(), other.time(), RUN_ROUNDING) || dates.is_some_and(|(a, b)| a != b) {
            return false;
        }
        // The text leaves out hidden stages, so one may have only some of the other's.
        let mut both = [&self.stages, &other.stages];
        both.sort_by_key(|stages| stages.len());
        let mut more = both[1].iter();
        both[0].iter().all(|stage| {
            more.find(|other| other.name == stage.name).is_some_and(|it| stages_agree(stage, it))
        })
    }
}

fn stages_agree(a: &Stage, b: &Stage) -> bool {
    let time = |event: &Event| event.work.time.largest();
    agree(a.work.time.mean, b.work.time.mean, ROW_ROUNDING)
        && a.events.len() == b.events.len()
        && a.events.iter().zip(&b.events).all(|(a, b)| agree(time(a), time(b), ROW_ROUNDING))
}

fn agree(a: Option<f64>, b: Option<f64>, tolerance: f64) -> bool {
    a.zip(b).map_or(a == b, |(a, b)| (a - b).abs() <= tolerance * a.max(b))
}
