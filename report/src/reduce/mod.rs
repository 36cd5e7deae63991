//! From snapshots to a report.
//!
//! There is one merge. It matches rows by name and its result does not depend on the order, so it
//! serves both the tree of MPI ranks and a folder of saved snapshots.

pub mod arrival;
mod by_rank;
mod call_tree;
mod folder;
mod history;
mod lift;
mod rows;
mod samples;

use std::cmp::Ordering;

use crate::model::{Host, Hosts, Measured, Notice, RankProfile, Report, ThreadGroup};
use rows::Merge;

impl Report {
    /// Adds the figures of other ranks of the same run. `Report::default()` holds no rank.
    ///
    /// ```
    /// use flopsheet_report::{Report, Snapshot};
    /// let mut report = Report::default();
    /// for rank in 0..3 {
    ///     let mut snapshot = Snapshot { rank, ranks: 3, ..Snapshot::default() };
    ///     snapshot.profile.totals.work.flops = f64::from(rank + 1);
    ///     report.merge(&snapshot.into());
    /// }
    /// assert_eq!(report.profile.totals.work.flops.ratio(), 3.0);
    /// ```
    pub fn merge(&mut self, other: &Report) {
        if other.present.is_empty() {
            return;
        }
        if self.present.is_empty() {
            return self.clone_from(other);
        }
        self.merge_descriptions(other);
        self.ranks = self.ranks.max(other.ranks);
        self.present.extend(&other.present);
        merge_hosts(&mut self.hosts, &other.hosts);
        self.measured = Measured {
            mpi: self.measured.mpi && other.measured.mpi,
            heap: self.measured.heap && other.measured.heap,
            resident: self.measured.resident && other.measured.resident,
            sync: self.measured.sync && other.measured.sync,
            call_classes: self.measured.call_classes && other.measured.call_classes,
        };
        self.profile.merge(&other.profile);
        samples::merge(&mut self.samples, other.samples.as_ref());
        merge_sorted(
            &mut self.least_times,
            &other.least_times,
            |a, b| a.class.cmp(&b.class),
            |a, b| a.time = a.time.min(b.time),
        );
        self.history.merge(&other.history);
        if self.present.len() == self.ranks {
            self.history.settle();
        }
        by_rank::merge_traffic(&mut self.traffic, &other.traffic);
        by_rank::merge_blocks(&mut self.rank_blocks, &other.rank_blocks);
        self.add_notices(&other.notices);
        merge_sorted(
            &mut self.causes,
            &other.causes,
            |a, b| a.0.cmp(&b.0),
            |a, b| a.1.extend(&b.1),
        );
        merge_thread_states(&mut self.thread_states, &other.thread_states);
        let by_rank = |a: &RankProfile, b: &RankProfile| a.place.rank.cmp(&b.place.rank);
        merge_sorted(&mut self.per_rank, &other.per_rank, by_rank, |_, _| {});
    }

    /// The lowest rank describes the run, but what only a higher one knows is not lost.
    fn merge_descriptions(&mut self, other: &Report) {
        let displaced;
        let higher = if other.present.first() < self.present.first() {
            self.costs = other.costs;
            displaced = std::mem::replace(&mut self.run, other.run.clone());
            &displaced
        } else {
            &other.run
        };
        self.run.debug_build |= higher.debug_build;
        self.run.problem_size = self.run.problem_size.or(higher.problem_size);
        for (key, value) in &higher.metadata {
            if !self.run.metadata.contains_key(key) {
                self.run.metadata.insert(key.clone(), value.clone());
            }
        }
    }

    pub(crate) fn add_notices(&mut self, notices: &[Notice]) {
        let join = |ours: &mut Notice, theirs: &Notice| {
            ours.count = ours.count.saturating_add(theirs.count);
            if theirs.example < ours.example {
                ours.example.clone_from(&theirs.example);
            }
        };
        merge_sorted(&mut self.notices, notices, |a, b| a.kind.cmp(&b.kind), join);
    }
}

/// Adds `theirs` to the sorted list `ours`, joining the items that compare equal.
fn merge_sorted<T: Clone>(
    ours: &mut Vec<T>,
    theirs: &[T],
    compare: impl Fn(&T, &T) -> Ordering,
    join: impl Fn(&mut T, &T),
) {
    for item in theirs {
        match ours.binary_search_by(|ours| compare(ours, item)) {
            Ok(at) => join(&mut ours[at], item),
            Err(at) => ours.insert(at, item.clone()),
        }
    }
}

/// A host among the first names of all is among the first of every subset, so its sums are exact.
fn merge_hosts(ours: &mut Hosts, theirs: &Hosts) {
    let join = |ours: &mut Host, theirs: &Host| {
        ours.ranks = ours.ranks.saturating_add(theirs.ranks);
        ours.first_ranks = ours.first_ranks.saturating_add(theirs.first_ranks);
        ours.busy_threads = ours.busy_threads.saturating_add(theirs.busy_threads);
        ours.binding =
            ours.binding.into_iter().chain(theirs.binding).max_by_key(|rank| rank.severity());
        ours.core_mask.resize(ours.core_mask.len().max(theirs.core_mask.len()), 0);
        ours.core_mask.iter_mut().zip(&theirs.core_mask).for_each(|(ours, theirs)| *ours |= theirs);
    };
    merge_sorted(&mut ours.listed, &theirs.listed, |a, b| a.name.cmp(&b.name), join);
    ours.more |= theirs.more || ours.listed.len() > Hosts::MOST_LISTED;
    ours.listed.truncate(Hosts::MOST_LISTED);
    ours.first_ranks = ours.first_ranks.saturating_add(theirs.first_ranks);
}

fn merge_thread_states(ours: &mut Vec<ThreadGroup>, theirs: &[ThreadGroup]) {
    let by_place = |a: &ThreadGroup, b: &ThreadGroup| {
        (!a.main_thread, &a.path, &a.function).cmp(&(!b.main_thread, &b.path, &b.function))
    };
    merge_sorted(ours, theirs, by_place, |ours, theirs| {
        ours.ranks.extend(&theirs.ranks);
        ours.least_seconds = ours.least_seconds.min(theirs.least_seconds);
        ours.most_seconds = ours.most_seconds.max(theirs.most_seconds);
        merge_sorted(&mut ours.peers, &theirs.peers, |a, b| a.0.cmp(&b.0), |_, _| {});
        ours.peers.truncate(ThreadGroup::MOST_PEERS);
    });
}
