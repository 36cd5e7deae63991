//! From the lanes' tallies to one rank's profile, in seconds.

use super::{join, mpi, threads};
use crate::record::meters::Metered;
use crate::record::names::Flag;
use crate::record::tally::{self, AT_ROOT, Paths, Placement, Row, Rows, Tally};
use crate::report::calls::in_order;
use crate::report::{
    CallKind, CallNode, CallTimes, CounterRow, EventRow, LeastTime, Memory, ObjectRow, Place,
    Profile, StageRow, Totals, Work,
};

/// What turns raw figures into a rank's rows.
pub(crate) struct Conversion {
    pub ticks_per_second: f64,
    pub place: Place,
    pub has_memory: bool,
    /// If not, only the times of the stages were read.
    pub has_whole_stages: bool,
    pub metered: Metered,
    pub reading: join::Reading,
}

impl Conversion {
    /// `main` is the main thread's tally, and `probe_cost` is in seconds. The totals that only the OS knows are left at zero.
    pub fn profile(
        &self,
        main: Tally,
        workers: &[Tally],
        probe_cost: f64,
    ) -> (Profile<f64>, Vec<LeastTime>) {
        let lanes = || std::iter::once(&main).chain(workers);
        let least_times = mpi::least_times(lanes(), self.ticks_per_second);
        let mut totals = Totals {
            threads: 1.0 + workers.iter().filter(|tally| tally.has_logged()).count() as f64,
            probe_time: probe_cost * lanes().map(|tally| tally.probes).fold(0.0, f64::max),
            ..Totals::default()
        };
        let mpi_ticks = lanes().map(mpi_ticks);
        let mpi_time = self.seconds(if self.reading.mpi_takes_turns {
            mpi_ticks.sum()
        } else {
            mpi_ticks.fold(0.0, f64::max)
        });

        // The rows go first, so that the tree can reuse their memory.
        let stages = self.stages(main.rows, workers, |_| true);
        let mut calls = Vec::new();
        let (mut main_paths, other_paths) = (main.paths, joined(workers));
        add_lent_flops(&mut main_paths, &other_paths);
        self.add_tree(&mut calls, CallKind::MainThread, &main_paths);
        if workers.iter().any(|tally| tally.probes > 0.0) {
            self.add_tree(&mut calls, CallKind::OtherThreads, &other_paths);
        }

        threads::hide_uncertain_flops(&mut calls, &stages);

        let work =
            stages.iter().fold(Work::default(), |sum, stage| stage.work.zip(&sum, |a, b| a + b));
        let time = calls[0].time;
        totals.work = Work { time, mpi_time: mpi_time.min(time), ..work };
        totals.metrics = self.metered.metrics(None, time);
        totals.thread_use = threads::of_run(&stages, time).map(Box::new);
        totals.compute_time = time - totals.work.mpi_time;
        totals.flop_rate = if time > 0.0 { work.flops / time } else { 0.0 };
        totals.objects =
            stages.iter().flat_map(|stage| &stage.objects).fold(0.0, |sum, row| sum + row.created);
        (Profile { totals, stages, calls: in_order(calls) }, least_times)
    }

    fn seconds(&self, ticks: f64) -> f64 {
        ticks / self.ticks_per_second
    }

    /// A worker's MPI time may be credited to a row that took less.
    fn work(&self, raw: tally::Work) -> Work<f64> {
        Work {
            time: self.seconds(raw.time),
            mpi_time: self.seconds(raw.mpi_time.min(raw.time)),
            flops: raw.flops,
            bytes: raw.bytes,
            messages: raw.messages,
            message_bytes: raw.message_bytes,
            reductions: raw.reductions,
        }
    }

    /// A worker's event may go on after the main thread has left the stage.
    fn part_of(&self, raw: tally::Work, stage: &Work<f64>) -> Work<f64> {
        let part = self.work(raw);
        let time = part.time.min(stage.time);
        let most_in_mpi = if self.has_whole_stages { stage.mpi_time } else { stage.time };
        Work { time, mpi_time: part.mpi_time.min(most_in_mpi), ..part }
    }

    fn add_tree(&self, calls: &mut Vec<CallNode<f64>>, kind: CallKind, paths: &Paths) {
        let root = calls.len();
        let node = |parent, kind, name: &str, count, ticks| CallNode {
            parent,
            kind,
            name: name.to_owned(),
            count,
            time: ticks,
            self_time: ticks,
            flops: None,
        };
        calls.reserve_exact(1 + paths.paths.len());
        calls.push(node(None, kind, "", 1.0, paths.root_self_time));
        calls.extend(paths.paths.iter().map(|path| {
            let kind = super::call_kind(path.name.kind);
            let parent = root as u32 + path.parent.map_or(0, |parent| parent + 1);
            let flops = Some(path.flops).filter(|&flops| flops > 0.0);
            CallNode {
                flops,
                ..node(Some(parent), kind, path.name.text, path.count, path.self_time)
            }
        }));
        for at in (root..calls.len()).rev() {
            let CallNode { parent, time, self_time, .. } = calls[at];
            parent.into_iter().for_each(|parent| calls[parent as usize].time += time);
            (calls[at].time, calls[at].self_time) = (self.seconds(time), self.seconds(self_time));
        }
    }

    /// `wanted` picks the rows. With an event's it must pick its stage's.
    pub fn stages(
        &self,
        main: Rows,
        workers: &[Tally],
        wanted: impl Fn(&Row) -> bool,
    ) -> Vec<StageRow<f64>> {
        let mut rows = join::rows(main, workers, self.reading);
        // An event can outlive every node of its stage on the lanes that were read.
        for at in 0..rows.rows.len() {
            let stage = rows.rows[at].stage;
            if at == 0 || rows.rows[at - 1].stage != stage {
                rows.position(stage, None);
            }
        }
        let rows = rows.sorted(wanted);
        let by_stage = rows.chunk_by(|row, next| row.stage == next.stage);
        // Side by side in the heap, these leave room for a report's larger rows when they go.
        let lists = Vec::from_iter(by_stage.map(|rows| (rows, Vec::with_capacity(rows.len() - 1))));
        let stage = |(rows, mut events): (&[&Row], Vec<_>)| {
            let stage = self.stage(rows[0]);
            events.extend(rows[1..].iter().map(|event| self.event(event, &stage.work)));
            StageRow { events, ..stage }
        };
        lists.into_iter().map(stage).collect()
    }

    fn stage(&self, row: &Row) -> StageRow<f64> {
        let work = self.work(row.work);
        StageRow {
            name: row.stage.text.to_owned(),
            order: row.stage.id,
            hidden: row.stage.has(Flag::Hidden),
            ranks: 1,
            count: row.count + f64::from(row.stage.id == 0),
            work,
            compute_time: work.time - work.mpi_time,
            memory: self.has_memory.then(|| memory(row)),
            mpi_calls: mpi::uses(row, self.ticks_per_second),
            counters: counters(row),
            objects: objects(row),
            thread_use: threads::of_row(row, |ticks| self.seconds(ticks)).map(Box::new),
            metrics: self.metered.metrics(Some(row.stage), work.time),
            ..StageRow::default()
        }
    }

    fn event(&self, row: &Row, stage: &Work<f64>) -> EventRow<f64> {
        let event = row.event.unwrap_or(row.stage);
        EventRow {
            name: event.text.to_owned(),
            order: event.id,
            is_mpi: row.sparse().is_mpi,
            sites: mpi::sites(row, self.ticks_per_second),
            ranks: 1,
            count: row.count,
            work: self.work(row.work),
            in_stage: self.part_of(row.in_stage, stage),
            slowest: self.place.clone(),
            call_times: self.call_times(row.call_times),
            sync_time: self.seconds(row.sync_time),
            memory: self.has_memory.then(|| memory(row)),
            mpi_calls: mpi::uses(row, self.ticks_per_second),
            counters: counters(row),
            thread_use: threads::of_row(row, |ticks| self.seconds(ticks)).map(Box::new),
            ..EventRow::default()
        }
    }

    fn call_times(&self, raw: tally::CallTimes) -> CallTimes {
        CallTimes {
            calls: raw.calls,
            // A call that ends while the lane is read may have no length yet.
            shortest: self.seconds(raw.shortest.min(raw.longest)),
            longest: self.seconds(raw.longest),
            sum: self.seconds(raw.sum),
            sum_of_squares: self.seconds(self.seconds(raw.sum_of_squares)),
        }
    }
}

fn memory(row: &Row) -> Memory<f64> {
    let tally::Memory { allocated, kept, peak, resident_growth } = row.memory;
    Memory { allocated, kept, peak, resident_growth }
}

fn counters(row: &Row) -> Vec<CounterRow<f64>> {
    row.sparse()
        .counters
        .iter()
        .map(|(&name, &value)| CounterRow { name: name.to_owned(), value })
        .collect()
}

fn objects(row: &Row) -> Vec<ObjectRow<f64>> {
    let object =
        |(&class, &[created, created_bytes, destroyed, destroyed_bytes]): (&&str, &[f64; 4])| {
            ObjectRow {
                class: class.to_owned(),
                created,
                destroyed,
                created_bytes,
                destroyed_bytes,
            }
        };
    row.sparse().objects.iter().map(object).collect()
}

fn mpi_ticks(tally: &Tally) -> f64 {
    tally.rows.rows.iter().filter(|row| row.event.is_none()).map(|row| row.work.mpi_time).sum()
}

fn joined(workers: &[Tally]) -> Paths {
    let mut joined = Paths::new();
    for tally in workers {
        let mut placements: Vec<Placement> = Vec::with_capacity(tally.paths.paths.len());
        for path in &tally.paths.paths {
            let parent = path.parent.map_or(AT_ROOT, |parent| placements[parent as usize]);
            let placement = joined.add(parent, path.name, path.count, path.self_time);
            placements.push(joined.add_flops(placement, path.flops, path.lent_flops));
        }
        joined.root_self_time += tally.paths.root_self_time;
    }
    joined
}

/// Gives the main thread's calls the flops that other threads did for them.
fn add_lent_flops(main: &mut Paths, others: &Paths) {
    let mut twins: Vec<Option<u32>> = Vec::with_capacity(others.paths.len());
    for path in &others.paths {
        let parent = path.parent.map_or(Some(None), |parent| twins[parent as usize].map(Some));
        twins.push(parent.and_then(|parent| main.find(parent, path.name)));
        main.add_flops((twins[twins.len() - 1], true), path.lent_flops, 0.0);
    }
}
