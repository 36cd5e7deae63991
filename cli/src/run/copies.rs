//! Tells a run that was saved twice from a repeat of it.

use super::{Event, Run, Stage};

/// The most by which a table's four digits of a run's time can differ from the exact figure.
const RUN_ROUNDING: f64 = 6e-4;
/// The same for the five digits of a stage's or an event's.
const ROW_ROUNDING: f64 = 6e-5;

impl Run {
    /// Whether the two have one id or, lacking that, times that agree to the digits of a table.
    pub(crate) fn is_same_run(&self, other: &Self) -> bool {
        if let (Some(ours), Some(theirs)) = (&self.about.id, &other.about.id) {
            return ours == theirs;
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
