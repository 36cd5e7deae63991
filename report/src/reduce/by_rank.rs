//! Naming the ranks with the most and the least time, and merging those names.

use rustc_hash::{FxBuildHasher, FxHashMap};

use super::history::merge_with_rank;
use super::merge_sorted;
use super::rows::Merge;
use crate::model::calls::stages_of;
use crate::model::{
    CallKind, ClassUse, OnRank, Profile, RankBlock, RankTimes, Ranking, Stat, Traffic, Work,
};

/// Fills in the `by_rank` of each row of one rank's profile.
pub(super) fn name_rank(profile: &mut Profile<Stat>, rank: u32) {
    let Profile { totals, stages, calls } = profile;
    // By stage and event: the self time on the main thread, and on the others.
    let mut self_times =
        FxHashMap::<_, [f64; 2]>::with_capacity_and_hasher(calls.len(), FxBuildHasher);
    let mut is_worker = false;
    // Where MPI's functions are in the tree, their time is put back in their callers'.
    let functions = stages.iter().flat_map(|stage| &stage.events).filter(|event| event.is_mpi);
    let functions = Vec::from_iter(functions.map(|event| event.name.clone()));
    let stage_names = stages_of(calls);
    let key = |at: usize| {
        (stage_names[at], (calls[at].kind == CallKind::Event).then_some(&*calls[at].name))
    };
    for (at, call) in calls.iter().enumerate() {
        is_worker |= call.kind == CallKind::OtherThreads;
        let caller = call.parent.filter(|_| !call.is_stage() && functions.contains(&call.name));
        let owner = key(caller.map_or(at, |parent| parent as usize));
        self_times.entry(owner).or_default()[usize::from(is_worker)] += call.self_time.sum;
    }
    let times = |work: &Work<Stat>, own: f64| {
        let compute = (work.time.sum - work.mpi_time.sum).max(0.0);
        Some(RankTimes {
            compute: Ranking::of(rank, compute),
            own_compute: Ranking::of(rank, own.max(0.0).min(compute)),
        })
    };

    let own = |stage: &str, event: Option<&str>, uses: &[ClassUse]| {
        let [main, others] = self_times.get(&(stage, event)).copied().unwrap_or_default();
        let in_mpi: f64 = uses.iter().map(|used| used.own_time).sum();
        (if main > 0.0 { main } else { others }) - in_mpi
    };
    let mut all_own = 0.0;
    for stage in stages {
        for event in &mut stage.events {
            event.by_rank =
                times(&event.work, own(&stage.name, Some(&event.name), &event.mpi_calls));
        }
        let own = own(&stage.name, None, &stage.mpi_calls);
        stage.by_rank = times(&stage.work, own);
        all_own += own.max(0.0);
    }
    totals.by_rank = times(&totals.work, all_own);
}

impl Merge for Ranking {
    #[inline]
    fn merge(&mut self, other: &Self) {
        self.sum += other.sum;
        if (other.least.seconds, other.least.rank) < (self.least.seconds, self.least.rank) {
            self.least = other.least;
        }
        for theirs in &other.greatest {
            let is_behind =
                |ours: &OnRank| (ours.seconds, theirs.rank) < (theirs.seconds, ours.rank);
            let at = self.greatest.iter().position(is_behind).unwrap_or(self.greatest.len());
            if at < Self::MOST_NAMED {
                self.greatest.truncate(Self::MOST_NAMED - 1);
                self.greatest.insert(at, *theirs);
            }
        }
    }
}

impl Merge for Option<RankTimes> {
    fn merge(&mut self, other: &Self) {
        match (self.as_mut(), other) {
            (Some(ours), Some(theirs)) => {
                super::rows::merge_fields!(RankTimes, ours, theirs; compute, own_compute);
            }
            (None, _) => self.clone_from(other),
            (_, None) => {}
        }
    }
}

pub(super) fn merge_blocks(ours: &mut Vec<RankBlock>, theirs: &[RankBlock]) {
    let join = |ours: &mut RankBlock, theirs: &RankBlock| {
        ours.ranks = ours.ranks.saturating_add(theirs.ranks);
        merge_with_rank(&mut ours.compute, &mut ours.busiest, (&theirs.compute, theirs.busiest));
    };
    merge_sorted(ours, theirs, |a, b| a.block.cmp(&b.block), join);
}

/// A pair of ranks is its sender's alone, so the heaviest of all are among each sender's heaviest.
pub(super) fn merge_traffic(ours: &mut Traffic, theirs: &Traffic) {
    merge_sorted(
        &mut ours.sizes,
        &theirs.sizes,
        |a, b| a.from_bytes.cmp(&b.from_bytes),
        |a, b| a.volume += b.volume,
    );
    merge_sorted(
        &mut ours.matrix,
        &theirs.matrix,
        |a, b| (a.from, a.to).cmp(&(b.from, b.to)),
        |a, b| a.volume += b.volume,
    );
    ours.heaviest.extend(&theirs.heaviest);
    ours.keep_heaviest();
    ours.blocks.ranks = ours.blocks.ranks.max(theirs.blocks.ranks);
    ours.off_host = [ours.off_host, theirs.off_host].into_iter().sum();
}
