//! Where a run's time goes, by stage and by event.

use super::event_label;
use crate::html::svg::bars::{Bar, Bars};
use crate::html::svg::{Ink, Plot};
use crate::output::number::{percent, seconds};
use crate::output::safe;
use crate::run::{Run, Stage};

const MOST_STAGES: usize = 24;
const MOST_EVENTS: usize = 12;

fn parts(names: &[&str]) -> Vec<(String, Ink)> {
    (0..).zip(names).map(|(at, &name)| (name.to_owned(), Ink::Series(at))).collect()
}

fn note(run: &Run, time: f64) -> String {
    let share = run
        .time()
        .filter(|&whole| whole > 0.0)
        .map(|whole| format!(" ({})", percent(time / whole)));
    seconds(time) + &share.unwrap_or_default()
}

/// The stages' mean times, split by what the ranks did where that is known.
pub fn stages(run: &Run) -> Option<Plot> {
    let is_split = run.ranks > Some(1) && run.stages.iter().any(|stage| stage.work.split.is_some());
    let mut timed: Vec<(&Stage, f64)> =
        run.stages.iter().filter_map(|stage| Some((stage, stage.work.time.mean?))).collect();
    let title = if timed.len() > MOST_STAGES {
        timed.sort_by(|a, b| b.1.total_cmp(&a.1));
        timed.truncate(MOST_STAGES);
        format!("The {MOST_STAGES} longest stages")
    } else {
        "Time by stage".to_owned()
    };
    let bar = |&(stage, time): &(&Stage, f64)| {
        let values = match stage.work.split.filter(|_| is_split) {
            Some(split) => vec![split.compute, split.waiting, split.transfer, split.other],
            None => vec![time],
        };
        Bar { name: safe::name(&stage.name), values, interval: None, note: note(run, time) }
    };
    let split = [
        "computing",
        "waiting in collectives",
        "transfer in collectives",
        "messages and other MPI",
    ];
    let parts = parts(if is_split { &split } else { &["time"] });
    let bars = Bars {
        label: "Mean time over ranks (s)",
        parts,
        stacked: true,
        rows: timed.iter().map(bar).collect(),
    };
    timed.iter().any(|stage| stage.1 > 0.0).then(|| bars.draw("stages", &title))
}

/// The longest events, each from its fastest rank's time to its slowest's.
pub fn events(run: &Run) -> Option<Plot> {
    let mut timed: Vec<_> = run
        .events()
        .filter_map(|(stage, event)| Some((stage, event, event.work.time.largest()?)))
        .collect();
    timed.sort_by(|a, b| b.2.total_cmp(&a.2));
    let rows = timed.into_iter().take(MOST_EVENTS).map(|(stage, event, time)| {
        let least = event.work.time.min().unwrap_or(time).min(time);
        Bar {
            name: event_label(run.stages.len(), &stage.name, &event.name),
            values: vec![least, time - least],
            interval: None,
            note: note(run, time),
        }
    });
    let rows: Vec<_> = rows.collect();
    let is_even = rows.iter().all(|row| row.values[1] == 0.0);
    let mut parts = vec![
        ("on the fastest rank".to_owned(), Ink::Series(0)),
        ("more on the slowest".to_owned(), Ink::Series(4)),
    ];
    parts.truncate(if is_even { 1 } else { 2 });
    let bars =
        Bars { label: "Time, with that of the events inside (s)", parts, stacked: true, rows };
    (!bars.rows.is_empty()).then(|| bars.draw("events", "The longest events"))
}
