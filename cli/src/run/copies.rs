//! Tells a run that was saved twice from a repeat of it.

use std::collections::HashMap;

use super::{Run, Stage};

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
        // The text leaves out hidden stages, so only those that both have can be compared.
        let theirs: HashMap<_, _> = other.stages.iter().map(|stage| (&stage.name, stage)).collect();
        let mut shared =
            self.stages.iter().filter_map(|stage| Some((stage, *theirs.get(&stage.name)?)));
        shared.clone().next().is_some() && shared.all(|(a, b)| stages_agree(a, b))
    }
}

fn stages_agree(a: &Stage, b: &Stage) -> bool {
    let times = |stage: &Stage| -> Vec<_> {
        let events = stage.events.iter().map(|event| event.work.time.largest());
        events.chain([stage.work.time.mean]).collect()
    };
    a.events.len() == b.events.len()
        && times(a).into_iter().zip(times(b)).all(|(a, b)| agree(a, b, ROW_ROUNDING))
}

fn agree(a: Option<f64>, b: Option<f64>, tolerance: f64) -> bool {
    a.zip(b).map_or(a == b, |(a, b)| (a - b).abs() <= tolerance * a.max(b))
}
