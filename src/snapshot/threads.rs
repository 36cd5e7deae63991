//! How many of a rank's threads work at the same time.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::record::tally::Tally;
use crate::report::Totals;

/// The main thread usually waits for its workers. CPU time shows when it works too.
pub(super) fn busy(workers: &[Tally], totals: &Totals<f64>) -> u32 {
    let running = (totals.cpu_time / (totals.work.time + totals.paused_time)).round();
    largest_team(workers)
        .max(in_counted_calls(workers))
        .max(running.min(totals.threads) as u32)
        .max(1)
}

/// The most workers in any one stage or event, so that pools which take turns don't add up.
fn largest_team(workers: &[Tally]) -> u32 {
    let names = workers.iter().flat_map(|tally| &tally.works_uncounted_in);
    let teams = names.fold(FxHashMap::default(), |mut teams, name| {
        *teams.entry((name.kind as u8, name.id)).or_default() += 1;
        teams
    });
    teams.into_values().max().unwrap_or(0)
}

/// Of the workers that do all their work inside calls whose overlap is counted.
fn in_counted_calls(workers: &[Tally]) -> u32 {
    let counted =
        workers.iter().filter(|tally| tally.has_logged() && tally.works_uncounted_in.is_empty());
    let names = FxHashSet::from_iter(counted.clone().flat_map(|tally| &tally.outermost_counted))
        .into_iter();
    let at_once = names.map(|name| name.most_at_once().unwrap_or(u32::MAX));
    at_once.fold(0, u32::saturating_add).min(counted.count() as u32)
}
