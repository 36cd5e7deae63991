//! From the rows of each lane to those of the rank.
//!
//! Amounts add up, and so does busy time. A time is wall time: the union of the calls on all threads.

use rustc_hash::FxHashMap;

use super::threads;
use crate::record::names::Name;
use crate::record::tally::{Row, Rows, Tally, Wanted};
use crate::record::threads::union::Cover;
use crate::record::{Scope, clock, lanes};

/// How the lanes were read.
#[derive(Clone, Copy)]
pub(crate) struct Reading {
    /// The clock as the main thread's lane was read.
    pub now: u64,
    /// Whether no two threads can be inside MPI at once.
    pub mpi_takes_turns: bool,
    /// The process's CPU time in this run, in ticks. Zero if it was not read.
    pub cpu_ticks: f64,
}

/// The lanes' tallies, with the main thread's first.
pub(super) fn read(wanted: Option<Wanted>, mpi_takes_turns: bool) -> (Vec<Tally>, Reading) {
    // Each lane is read at a time of its own, so that its thread has no time to get ahead of it.
    let (now, mut all) = (clock::now(), lanes::all());
    let main = all.next().map(|main| main.tally(wanted, now));
    let tallies = main.into_iter().chain(all.map(|lane| lane.tally(wanted, clock::now())));
    (tallies.collect(), Reading { now, mpi_takes_turns, cpu_ticks: 0.0 })
}

pub(super) fn rows(mut rows: Rows, workers: &[Tally], reading: Reading) -> Rows {
    // Where a stage was taken over, this is the least that it keeps.
    let waits = threads::waits(&rows, workers, reading.now);
    threads::add_waits(&mut rows, &waits, |wait| wait.of_main_thread);
    let mut busiest = FxHashMap::default();
    for tally in workers {
        for lane in &tally.rows.rows {
            if let Some(at) = rows.position(lane.stage, lane.event) {
                let rank = &mut rows.rows[at];
                busiest.entry(at).or_insert_with(|| Busiest::of(rank)).raise_to(Busiest::of(lane));
                rank.add(lane);
                threads::add_lane(rank, lane, &tally.rows.teamwork);
            }
        }
    }
    let busy_times = busiest.iter().map(|(&at, busiest)| (at, busiest.busy_time)).collect();
    for (at, busiest) in busiest {
        busiest.make_wall_times(&mut rows.rows[at], reading);
    }
    threads::add_waits(&mut rows, &waits, |wait| wait.of_others);
    threads::finish(&mut rows, workers, &waits, &busy_times, reading.cpu_ticks);
    rows
}

/// The greatest of each time over the lanes.
struct Busiest {
    time: f64,
    busy_time: f64,
    mpi_time: f64,
    mpi_time_in_stage: f64,
    sync_time: f64,
    /// That of the lane with the most time. It is the process's, so lanes side by side saw the same.
    resident_growth: f64,
}

impl Busiest {
    fn of(row: &Row) -> Self {
        Self {
            time: row.work.time,
            busy_time: row.threads.busy,
            mpi_time: row.work.mpi_time,
            mpi_time_in_stage: row.in_stage.mpi_time,
            sync_time: row.sync_time,
            resident_growth: row.memory.resident_growth,
        }
    }

    fn raise_to(&mut self, lane: Self) {
        if lane.time > self.time {
            (self.time, self.resident_growth) = (lane.time, lane.resident_growth);
        }
        self.busy_time = self.busy_time.max(lane.busy_time);
        self.mpi_time = self.mpi_time.max(lane.mpi_time);
        self.mpi_time_in_stage = self.mpi_time_in_stage.max(lane.mpi_time_in_stage);
        self.sync_time = self.sync_time.max(lane.sync_time);
    }

    /// `row` holds sums over the lanes.
    fn make_wall_times(self, row: &mut Row, Reading { now, mpi_takes_turns, .. }: Reading) {
        let summed = row.work;
        let untracked = row.threads.untracked;
        let covered = |cover: Cover| cover.ticks(now) as f64 + untracked;
        let time = match row.event {
            // The row of a function of MPI has no union.
            Some(_) if row.sparse().is_mpi && mpi_takes_turns => summed.time,
            Some(_) if row.sparse().is_mpi => self.time,
            // The lanes were read one after another, while their threads may have gone on.
            Some(name) => covered(Cover::Event(Scope { name, home: row.stage }))
                .min(summed.time)
                .max(self.time),
            None => self.time_of_stage(row.stage, covered(Cover::Stage(row.stage)), now),
        };
        let share = if summed.time > 0.0 { (time / summed.time).min(1.0) } else { 0.0 };
        let mpi_share = if mpi_takes_turns { 1.0 } else { share };
        let growth = &mut row.memory.resident_growth;
        *growth = if time > self.time { share * *growth } else { self.resident_growth };
        row.threads.summed_time = summed.time;
        row.work.time = time;
        row.in_stage.time =
            if row.in_stage.time == summed.time { time } else { share * row.in_stage.time };
        for (sum, busiest) in [
            (&mut row.work.mpi_time, self.mpi_time),
            (&mut row.in_stage.mpi_time, self.mpi_time_in_stage),
            (&mut row.sync_time, self.sync_time),
        ] {
            *sum = busiest.max(mpi_share * *sum);
        }
    }

    /// A stage that a worker pushes takes over from the one that it works for, as it would on one
    /// thread, except as far as some thread was still busy in that one.
    fn time_of_stage(&self, stage: &'static Name, covered: f64, now: u64) -> f64 {
        let covered = covered.max(self.time);
        (covered - Cover::Away(stage).ticks(now) as f64).max(self.busy_time.min(covered))
    }
}
