//! Which events lie inside which, so that no second is counted twice.
//!
//! A run with a call tree says so itself. A flat table doesn't, so there it is worked out from what
//! PETSc's events are known to call, and from shares that add up to more than their stage.

mod estimate;
mod kinds;

pub use estimate::estimate_calls;
pub use kinds::Kind;

use std::collections::HashMap;
use std::ops::Range;

use crate::run::{Event, Run, Stage, depth_first, stages_of};

/// An event in its stage, as [`Run::events`] gives them.
pub type Row<'a> = (&'a Stage, &'a Event);

/// The nesting of one run's events.
pub struct Nesting<'a> {
    /// For each stage and event, the spans of its calls and all under them, in depth-first order.
    spans: HashMap<(&'a str, &'a str), Vec<Range<usize>>>,
    kinds: HashMap<&'a str, Kind>,
}

impl<'a> Nesting<'a> {
    /// Prepares to answer for `run`.
    pub fn new(run: &'a Run) -> Self {
        let order = depth_first(&run.calls);
        let parent = |at: usize| run.calls[at].parent.filter(|&parent| parent < at);
        let mut sizes = vec![1; run.calls.len()];
        for &(at, _) in order.iter().rev() {
            if let Some(parent) = parent(at) {
                sizes[parent] += sizes[at];
            }
        }
        let stages = stages_of(&run.calls);
        let mut spans: HashMap<_, Vec<Range<usize>>> = HashMap::new();
        for (position, &(at, _)) in order.iter().enumerate() {
            let call = &run.calls[at];
            if !call.is_stage {
                let own = spans.entry((stages[at], call.name.as_str())).or_default();
                if own.last().is_none_or(|outer| outer.end <= position) {
                    own.push(position..position + sizes[at]);
                }
            }
        }
        let kind = |(_, event): Row<'a>| Some((&*event.name, Kind::of(&event.name)?));
        Self { spans, kinds: run.events().filter_map(kind).collect() }
    }

    /// Whether `inner` runs inside `outer`, in whole or in part. Of two events that call each
    /// other, the longer is the outer.
    pub fn contains(&self, outer: Row<'a>, inner: Row<'a>) -> bool {
        if std::ptr::eq(outer.1, inner.1) {
            return false;
        }
        let is_longer = time(outer) >= time(inner);
        if let Some(is_inside) = self.in_tree(outer, inner) {
            return is_inside && (is_longer || self.in_tree(inner, outer) == Some(false));
        }
        if !std::ptr::eq(outer.0, inner.0) {
            return false;
        }
        let kinds = self.kind(outer).zip(self.kind(inner));
        match kinds {
            Some((a, b)) if a.calls(b) && !b.calls(a) => {
                has_room_for(outer, inner) || must_overlap(outer, inner)
            }
            Some((a, b)) if b.calls(a) && !a.calls(b) => false,
            Some((a, b)) if a.calls(b) => time(outer) > time(inner),
            _ => {
                must_overlap(outer, inner) && has_all_of(outer, inner) && !has_all_of(inner, outer)
            }
        }
    }

    /// As [`Self::contains`], but sure enough to be said: a tree or the shares show it, or `outer`
    /// is known to call `inner` directly.
    pub fn surely_contains(&self, outer: Row<'a>, inner: Row<'a>) -> bool {
        let steps = || self.kind(outer)?.steps_to(self.kind(inner)?);
        self.contains(outer, inner)
            && (self.in_tree(outer, inner).is_some()
                || must_overlap(outer, inner)
                || steps() == Some(1))
    }

    /// Whether the two may share seconds. It errs towards yes: where it says no, times can be added.
    pub fn may_overlap(&self, a: Row<'a>, b: Row<'a>) -> bool {
        if std::ptr::eq(a.1, b.1) {
            return true;
        }
        if let Some(is_inside) = self.in_tree(a, b) {
            return is_inside || self.in_tree(b, a) == Some(true);
        }
        if !std::ptr::eq(a.0, b.0) {
            return spans_stages(a) || spans_stages(b);
        }
        let calls_nothing =
            |kind: Kind| matches!(kind, Kind::Vector | Kind::Reduction | Kind::Barrier);
        let are_halves = |a: Row, b: Row| a.1.name.ends_with("Begin") && b.1.name.ends_with("End");
        let are_halves = are_halves(a, b) || are_halves(b, a);
        must_overlap(a, b)
            || match (self.kind(a), self.kind(b)) {
                (Some(a), Some(b)) if a == b => !calls_nothing(a) && !are_halves,
                (Some(a), Some(b)) => a.calls(b) || b.calls(a),
                (Some(kind), None) if calls_nothing(kind) => could_hold(b, a),
                (None, Some(kind)) if calls_nothing(kind) => could_hold(a, b),
                _ => could_hold(a, b) || could_hold(b, a),
            }
    }

    fn kind(&self, (_, event): Row) -> Option<Kind> {
        self.kinds.get(&*event.name).copied()
    }

    /// Whether some call of `inner` is under one of `outer`. `None` unless the tree has both.
    fn in_tree(&self, outer: Row<'a>, inner: Row<'a>) -> Option<bool> {
        let spans =
            |(stage, event): Row<'a>| self.spans.get(&(stage.name.as_str(), event.name.as_str()));
        let (outer, inner) = (spans(outer)?, spans(inner)?);
        Some(inner.iter().any(|inner| {
            let after = outer.partition_point(|outer| outer.start < inner.start);
            after > 0 && outer[after - 1].contains(&inner.start)
        }))
    }
}

fn time(row: Row) -> f64 {
    row.1.work.time.largest().unwrap_or(0.0)
}

/// Whether their shares of the stage add up to more than rounding can explain.
fn must_overlap(a: Row, b: Row) -> bool {
    let mut shares = a.1.of_stage.columns().into_iter().zip(b.1.of_stage.columns());
    shares.any(|(a, b)| a.zip(b).is_some_and(|(a, b)| a + b > 101.5))
}

/// Whether `outer` has at least as much of everything as `inner`.
fn has_all_of(outer: Row, inner: Row) -> bool {
    let amounts = |(_, event): Row| {
        let work = &event.work;
        [work.time.largest(), work.flops.max, work.messages, work.reductions]
            .map(|amount| amount.unwrap_or(0.0))
    };
    amounts(outer).into_iter().zip(amounts(inner)).all(|(outer, inner)| outer >= inner)
}

/// Whether `outer` has the time and the flops to hold nearly all of `inner`.
fn has_room_for(outer: Row, inner: Row) -> bool {
    let flops = |(_, event): Row| event.work.flops.max.unwrap_or(0.0);
    time(outer) >= 0.95 * time(inner) && flops(outer) >= 0.95 * flops(inner)
}

/// Whether `outer` shows some of each kind of work that `inner` does, as it would if it called it.
fn could_hold(outer: Row, inner: Row) -> bool {
    let amounts =
        |(_, event): Row| [event.work.flops.max, event.work.messages, event.work.reductions];
    let lacks =
        |(outer, inner): (Option<f64>, Option<f64>)| outer == Some(0.0) && inner > Some(0.0);
    !amounts(outer).into_iter().zip(amounts(inner)).any(lacks)
}

/// Whether the event is longer than its stage, so that other stages were pushed inside it.
fn spans_stages((stage, event): Row) -> bool {
    let is_blank = event.of_stage.time.is_none() && event.of_run.time.is_some();
    let shares = event.of_run.time.zip(stage.of_run.time);
    is_blank
        || event.of_stage.time > Some(101.0)
        || shares.is_some_and(|(event, stage)| event > stage + 1.0)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn nesting_comes_from_a_tree_from_names_or_from_shares() {
        let stacks = include_str!("../../tests/fixtures/stacks.folded");
        let table = include_str!("../../tests/fixtures/old-layout.txt");
        let row = |name: &str, flops: &str| {
            format!(
                "{name} 9 1.0 1.0000e+00 1.0 {flops} 1.0 0.0e+00 0.0e+00 0.0e+00 1 1 0 0 0 1 1 0 0 0 5\n"
            )
        };
        let pair = |flops| row("VecNormalize", "3.00e+06") + &row("VecScale", flops);
        for (log, outer, inner, contains) in [
            (&*pair("1.00e+06"), "VecNormalize", "VecScale", true),
            (&*pair("9.00e+06"), "VecNormalize", "VecScale", false),
            (stacks, "PC Apply 2", "MatMult", true),
            (stacks, "PC Apply 2", "KSPSolve", false),
            (table, "KSPSolve", "VecNorm", true),
            (table, "MatMult", "VecNorm", false),
            (table, "KSPSolve", "Level 2", true),
            (table, "MatMult", "Level 2", false),
        ] {
            let run = &crate::input::Reader::default().bytes(log.as_bytes(), "log").unwrap()[0];
            let row = |name: &str| run.events().find(|row| row.1.name == name).unwrap();
            let found = Nesting::new(run).contains(row(outer), row(inner));
            assert_eq!(found, contains, "{inner} in {outer}");
        }
    }
}
