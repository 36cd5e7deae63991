//! Filters and sorts a run's rows.

use std::collections::HashSet;

use regex::{Regex, RegexBuilder};

use crate::run::{Call, Event, Run, Stage, stages_of, warnings};

/// Stands in the call tree for what the filters took out, so that the times still add up.
const FILTERED: &str = "(filtered out)";

/// Which rows to show, and in which order.
#[derive(Debug, Default, clap::Args)]
#[command(next_help_heading = "Rows")]
pub struct Selection {
    /// Sort each stage's events, the greatest first [default: the log's order; time with --top]
    #[arg(long, value_enum, value_name = "KEY")]
    pub sort: Option<SortKey>,
    /// Only the first N events of the whole run, by the sort key
    #[arg(long, value_name = "N")]
    pub top: Option<usize>,
    /// Only stages whose name holds this text or matches this regular expression, in any case
    #[arg(long, value_name = "PATTERN")]
    pub stage: Vec<String>,
    /// The same for events
    #[arg(long, value_name = "PATTERN")]
    pub event: Vec<String>,
    /// Only events that take at least this share of the run, such as 1%
    #[arg(long, value_name = "PERCENT", value_parser = crate::command::percentage)]
    pub min_share: Option<f64>,
}

/// What events can be sorted by.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum SortKey {
    /// Seconds on the slowest rank
    Time,
    /// Calls
    Count,
    /// Flops on the rank with most
    #[value(alias = "flop")]
    Flops,
    /// Mflop/s
    #[value(alias = "mflops")]
    Rate,
    /// Messages
    Messages,
    /// Reductions
    Reductions,
    /// Seconds by which the slowest rank exceeds the mean
    Imbalance,
    /// The name, from A to Z
    Name,
}

impl SortKey {
    /// The figure to sort by. Those that are unknown come last.
    pub(super) fn of(self, run: &Run, stage: &Stage, event: &Event) -> f64 {
        let work = &event.work;
        let figure = match self {
            Self::Time => work.time.largest().or_else(|| run.mean_time(stage, event)),
            Self::Count => work.count.max,
            Self::Flops => work.flops.max,
            Self::Rate => event.mflops,
            Self::Messages => work.messages,
            Self::Reductions => work.reductions,
            Self::Imbalance => {
                work.time.max.zip(run.mean_time(stage, event)).map(|(max, mean)| max - mean)
            }
            Self::Name => None,
        };
        figure.unwrap_or(f64::NEG_INFINITY)
    }
}

/// Tells whether a name fits any of `patterns`, or whether there are none.
fn matcher(patterns: &[String]) -> impl Fn(&str) -> bool + use<> {
    let compile = |pattern: &str| RegexBuilder::new(pattern).case_insensitive(true).build().ok();
    // Names hold brackets and dots, so a pattern is tried as plain text too.
    let both = |pattern: &String| [compile(&regex::escape(pattern)), compile(pattern)];
    let regexes: Vec<Regex> = patterns.iter().flat_map(both).flatten().collect();
    let any_name = patterns.is_empty();
    move |name| any_name || regexes.iter().any(|regex| regex.is_match(name))
}

impl Selection {
    /// Whether it may take rows out.
    pub(crate) fn filters(&self) -> bool {
        self.top.is_some()
            || self.min_share.is_some()
            || !self.stage.is_empty()
            || !self.event.is_empty()
    }

    /// Filters and sorts `run`. Its totals stay those of the whole run.
    pub fn apply(&self, run: &mut Run) {
        if !self.filters() && self.sort.is_none() {
            return;
        }
        let (stage_fits, event_fits) = (matcher(&self.stage), matcher(&self.event));
        let key = self.sort.or(self.top.map(|_| SortKey::Time));
        let is_large = |stage: &Stage, event: &Event| {
            let share = run.time().map(|time| SortKey::Time.of(run, stage, event) / time);
            self.min_share
                .is_none_or(|least| share.or(event.of_run.time.map(|t| t / 100.0)) >= Some(least))
        };
        let mut kept = Vec::new();
        for (at, stage) in
            run.stages.iter().enumerate().filter(|(_, stage)| stage_fits(&stage.name))
        {
            let events = stage
                .events
                .iter()
                .filter(|event| event_fits(&event.name) && is_large(stage, event));
            kept.extend(events.map(|event| {
                (key.map_or(0.0, |key| key.of(run, stage, event)), at, event.clone())
            }));
        }
        match key {
            Some(SortKey::Name) => kept.sort_by_cached_key(|row| row.2.name.to_lowercase()),
            _ => kept.sort_by(|a, b| b.0.total_cmp(&a.0)),
        }
        kept.truncate(self.top.unwrap_or(usize::MAX));
        let (shown, all) = (kept.len(), run.events().count());
        run.stages.iter_mut().for_each(|stage| stage.events.clear());
        kept.into_iter().for_each(|(_, at, event)| run.stages[at].events.push(event));
        run.stages.retain(|stage| stage_fits(&stage.name));
        if shown < all {
            run.warnings.push(warnings::filtered(shown, all));
            run.calls = pruned(run);
        }
        run.report = None;
    }
}

/// The calls of the events that `run` still has, with their callers.
fn pruned(run: &Run) -> Vec<Call> {
    let rows: HashSet<(&str, &str)> =
        run.events().map(|(stage, event)| (&*stage.name, &*event.name)).collect();
    let stages = stages_of(&run.calls);
    let is_row = |(call, stage): (&Call, &&str)| {
        call.parent.is_none() || rows.contains(&(*stage, &*call.name))
    };
    let mut is_kept: Vec<bool> = run.calls.iter().zip(&stages).map(is_row).collect();
    for (at, call) in run.calls.iter().enumerate().rev() {
        if let Some(parent) = call.parent {
            is_kept[parent] |= is_kept[at];
        }
    }
    let (mut calls, mut positions) = (Vec::new(), vec![None; is_kept.len()]);
    let mut dropped = vec![0.0; is_kept.len()];
    for (at, call) in run.calls.iter().enumerate() {
        if is_kept[at] {
            positions[at] = Some(calls.len());
            calls.push(Call {
                parent: call.parent.and_then(|parent| positions[parent]),
                ..call.clone()
            });
        } else if let Some(parent) = call.parent {
            dropped[parent] += call.time;
        }
    }
    for (parent, time) in
        positions.into_iter().zip(dropped).filter(|(parent, time)| parent.is_some() && *time > 0.0)
    {
        calls.push(Call {
            parent,
            name: FILTERED.to_owned(),
            time,
            self_time: time,
            ..Call::default()
        });
    }
    calls
}
