//! A call tree for a flat table: a good guess, fit for a picture and not for arithmetic.

use super::{Kind, Nesting, Row};
use crate::run::{Call, Run};

/// Only so many of a stage's events are placed, the longest first.
const MOST_PLACED: usize = 64;
/// An event may be trimmed to this share of its time, to fit under its caller.
const LEAST_KEPT: f64 = 0.8;

/// An event that has been placed.
struct Placed<'a> {
    row: Row<'a>,
    call: usize,
    /// Its flops that no event under it has.
    flops: f64,
}

/// Each event goes under the one that calls it most directly and still has room for its time and
/// flops. One that fits under no near caller is left out, so that it counts as their own time.
pub fn estimate_calls(run: &Run) -> Vec<Call> {
    let nesting = Nesting::new(run);
    let mut calls = Vec::new();
    for stage in &run.stages {
        let Some(time) = stage.work.time.mean else { continue };
        let root = calls.len();
        calls.push(Call {
            name: stage.name.clone(),
            is_stage: true,
            time,
            self_time: time,
            ..Call::default()
        });
        let mut events: Vec<_> = stage
            .events
            .iter()
            .filter_map(|event| {
                Some((event, run.mean_time(stage, event)?, event.work.time.largest()?))
            })
            .collect();
        events.sort_by(|a, b| b.1.total_cmp(&a.1).then(b.2.total_cmp(&a.2)));
        let mut placed: Vec<Placed> = Vec::new();
        for (event, mean, _) in events.into_iter().take(MOST_PLACED) {
            let (row, flops) = ((stage, event), run.total_flops(stage, event).unwrap_or(0.0));
            let steps =
                |outer: &Placed| Kind::of(&outer.row.1.name)?.steps_to(Kind::of(&event.name)?);
            let holders = placed.iter_mut().rev().filter(|outer| nesting.contains(outer.row, row));
            let mut holders: Vec<_> =
                holders.map(|outer| (steps(outer).unwrap_or(1), outer)).collect();
            holders.sort_by_key(|holder| holder.0);
            let has_room = |call: usize| calls[call].self_time >= LEAST_KEPT * mean;
            let parent = match holders.first().map(|holder| holder.0) {
                None => Some(root).filter(|&root| has_room(root)),
                Some(fewest) => {
                    let mut near = holders
                        .into_iter()
                        .take_while(|holder| holder.0 <= fewest + 1)
                        .map(|holder| holder.1);
                    near.find(|outer| has_room(outer.call) && outer.flops >= LEAST_KEPT * flops)
                        .map(|outer| {
                            outer.flops = (outer.flops - flops).max(0.0);
                            outer.call
                        })
                }
            };
            let Some(parent) = parent else { continue };
            let time = mean.min(calls[parent].self_time);
            calls[parent].self_time -= time;
            placed.push(Placed { row, call: calls.len(), flops });
            let (name, count) = (event.name.clone(), event.work.count.max);
            calls.push(Call {
                parent: Some(parent),
                name,
                is_stage: false,
                count,
                time,
                self_time: time,
            });
        }
    }
    calls
}
