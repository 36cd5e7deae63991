//! The run in slices of time. Our thread reads the recorder at each slice's edge, so probes pay nothing.

use std::collections::BTreeMap;
use std::sync::atomic::Ordering::SeqCst;
use std::time::{Duration, Instant};

use parking_lot::Mutex;

use crate::os;
use crate::record::clock::{self, Source};
use crate::record::names::Kind;
use crate::record::{gate, lanes, mpi_call};
use crate::report::{
    History, MAIN_STAGE, MOST_SLICES, Purpose, RankSlice, Series, StageRow, without_float_traps,
};

/// Seconds. It is a power of two, so that doubling it is exact and all ranks' edges meet.
const FIRST_WIDTH: f64 = 1.0 / 64.0;
/// A row is followed once it has this share of the run so far.
const LEAST_SHARE: f64 = 0.002;
const MOST_FOLLOWED: usize = 512;
/// How many stages and events a snapshot has the history of.
const MOST_KEPT: usize = 24;
/// Reading may take this share of a core, beyond its first so many seconds. Unoptimised, it takes far longer.
const BUDGET: f64 = 0.002;
const FIRST_BUDGET: f64 = if cfg!(debug_assertions) { 1.0 } else { 0.01 };

/// A stage and an event, as in [`Series`].
type Key = (Option<String>, Option<String>);

/// Each row's figures from the start of the run up to `at` seconds.
struct Reading {
    at: f64,
    rows: BTreeMap<Key, RankSlice>,
}

/// The figures of a row from the start of the run.
#[derive(Clone, Default)]
struct Followed {
    at_edges: Vec<RankSlice>,
    latest: RankSlice,
}

#[derive(Clone)]
struct Slices {
    width: f64,
    edges: usize,
    latest_at: f64,
    rows: BTreeMap<Key, Followed>,
}

struct Kept {
    /// Tells this run, since its last reset, from all others.
    started: Option<Instant>,
    slices: Slices,
    due: Option<Instant>,
    cpu_seconds: f64,
    last_cost: f64,
}

static KEPT: Mutex<Kept> = Mutex::new(Kept::since(None));

impl Kept {
    const fn since(started: Option<Instant>) -> Self {
        Self { started, slices: Slices::new(), due: None, cpu_seconds: 0.0, last_cost: 0.0 }
    }
}

/// Our thread sleeps by the system's clock, which says nothing of a clock of the program's own.
fn is_kept() -> bool {
    !matches!(clock::source(), Source::Custom(_))
}

/// Reads the recorder if a slice has ended, and gives the time until the next does.
pub(crate) fn read_if_due(mpi_takes_turns: bool) -> Duration {
    without_float_traps(|| {
        if !gate::is_recording() {
            return Duration::from_secs_f64(FIRST_WIDTH); // Our thread starts before the recorder.
        } else if !is_kept() {
            return Duration::MAX;
        }
        let (mut kept, started) = (KEPT.lock(), clock::started());
        if kept.started != started {
            *kept = Kept::since(started);
        }
        if kept.due.is_none_or(|due| due <= Instant::now()) {
            let began = Instant::now();
            let rest = kept.read(mpi_takes_turns).unwrap_or(kept.slices.width / 2.0);
            kept.due = Some(began + Duration::from_secs_f64(rest));
        }
        kept.due.map_or(Duration::ZERO, |due| due.saturating_duration_since(Instant::now()))
    })
}

impl Kept {
    /// Gives the seconds to the next edge, unless the run's time stands still.
    fn read(&mut self, mpi_takes_turns: bool) -> Option<f64> {
        let edges = mpi_call::START_EDGES.load(SeqCst);
        if edges % 2 == 1 || clock::is_frozen() || !os::machine::has_memory_left() {
            return None;
        }
        let cpu_before = os::machine::thread_cpu_seconds();
        let (at, stages) = os::machine::without_resident(|| super::stages_now(mpi_takes_turns));
        if mpi_call::START_EDGES.load(SeqCst) != edges {
            return None;
        }
        self.slices.add(Reading::of(at, &stages));
        let cost = os::machine::thread_cpu_seconds() - cpu_before;
        self.cpu_seconds += cost;
        // One reading may be slow by chance.
        let cost = cost.min(std::mem::replace(&mut self.last_cost, cost));
        while self.cpu_seconds > FIRST_BUDGET + BUDGET * at && cost > BUDGET * self.slices.width {
            self.slices.coarsen();
        }
        // A little more, so as not to wake just before the edge.
        Some(((self.slices.edges + 1) as f64 * self.slices.width - at).max(0.0) + 1e-4)
    }
}

/// The history up to a moment at which the run had taken `time` seconds and had these `stages`.
pub(super) fn up_to(time: f64, stages: &[StageRow<f64>]) -> History<RankSlice> {
    // Never waited for long, since our thread may be stuck behind one that a signal has stopped.
    let kept = KEPT.try_lock_for(Duration::from_millis(250));
    let Some(kept) = kept.filter(|_| is_kept()) else { return History::default() };
    let mut slices =
        if kept.started == clock::started() { kept.slices.clone() } else { Slices::new() };
    drop(kept);
    slices.add(Reading::of(time, stages));
    slices.into_history()
}

impl Reading {
    fn of(at: f64, stages: &[StageRow<f64>]) -> Self {
        let open = open_calls();
        let mut rows = BTreeMap::new();
        let mut add = |key: (&str, Option<&str>), [calls, call_time, time, mpi_time]: [f64; 4]| {
            if time >= LEAST_SHARE / 4.0 * at {
                let (open_calls, open_time) = open.get(&key).copied().unwrap_or_default();
                let (calls, call_time) = (calls - open_calls, call_time - open_time);
                let key = (Some(key.0.to_owned()), key.1.map(str::to_owned));
                rows.insert(key, RankSlice { calls, call_time, time, compute: time - mpi_time });
            }
        };
        for stage in stages {
            let time = stage.work.time;
            let (calls, call_time) =
                if stage.order == 0 { (0.0, 0.0) } else { (stage.count, time) };
            add((&stage.name, None), [calls, call_time, time, stage.work.mpi_time]);
            for event in &stage.events {
                let (timed, work) = (event.call_times, event.work);
                add(
                    (&stage.name, Some(&event.name)),
                    [timed.calls, timed.sum, work.time, work.mpi_time],
                );
            }
        }
        let uses = stages.iter().flat_map(|stage| &stage.mpi_calls);
        let steps =
            uses.filter(|used| !matches!(used.class.purpose, Purpose::Poll | Purpose::Idle));
        let calls = steps.map(|used| used.calls).sum();
        let compute = at - stages.iter().map(|stage| stage.work.mpi_time).sum::<f64>();
        rows.insert((None, None), RankSlice { calls, call_time: at, time: at, compute });
        Self { at, rows }
    }
}

/// By stage and event: the calls that are open on any thread, and their seconds so far.
fn open_calls() -> BTreeMap<(&'static str, Option<&'static str>), (f64, f64)> {
    let (mut open, ticks_per_second) =
        (BTreeMap::<_, (f64, f64)>::new(), clock::ticks_per_second());
    for lane in lanes::all() {
        let (now, mut stage, mut outermost) = (clock::now(), MAIN_STAGE, BTreeMap::new());
        for (name, ticks) in lane.open_scopes(now) {
            stage = if name.kind == Kind::Stage { name.text } else { stage };
            outermost
                .entry((stage, (name.kind == Kind::Event).then_some(name.text)))
                .or_insert(ticks);
        }
        let in_mpi = lane.pending_call(now).filter(|call| call.2 > 0);
        outermost.extend(in_mpi.map(|(function, _, ticks)| ((stage, Some(function)), ticks)));
        for (key, ticks) in outermost {
            let sums = open.entry(key).or_default();
            *sums = (sums.0 + 1.0, sums.1 + ticks as f64 / ticks_per_second);
        }
    }
    open
}

fn zip(a: RankSlice, b: RankSlice, f: impl Fn(f64, f64) -> f64) -> RankSlice {
    RankSlice {
        calls: f(a.calls, b.calls),
        call_time: f(a.call_time, b.call_time),
        time: f(a.time, b.time),
        compute: f(a.compute, b.compute),
    }
}

impl Slices {
    const fn new() -> Self {
        Self { width: FIRST_WIDTH, edges: 0, latest_at: 0.0, rows: BTreeMap::new() }
    }

    fn add(&mut self, Reading { at, mut rows }: Reading) {
        let at = at.max(self.latest_at);
        while at >= MOST_SLICES as f64 * self.width {
            self.coarsen();
        }
        for (key, now) in &rows {
            let is_new = now.time >= LEAST_SHARE * at && !self.rows.contains_key(key);
            if is_new && self.rows.len() < MOST_FOLLOWED {
                let at_edges = vec![RankSlice::default(); self.edges];
                self.rows.insert(key.clone(), Followed { at_edges, ..Followed::default() });
            }
        }
        let edges = (at / self.width) as usize;
        for (key, row) in &mut self.rows {
            // A call that ends while it is read may seem to take a figure back.
            let now = zip(rows.remove(key).unwrap_or_default(), row.latest, f64::max);
            for edge in self.edges + 1..=edges {
                let share = (edge as f64 * self.width - self.latest_at) / (at - self.latest_at);
                let then = zip(row.latest, now, |before, now| before + share * (now - before));
                // The reading is only just past its last edge, and calls are best left whole.
                let ended = if edge == edges { now } else { then };
                row.at_edges.push(RankSlice {
                    calls: ended.calls,
                    call_time: ended.call_time,
                    ..then
                });
            }
            row.latest = now;
        }
        (self.edges, self.latest_at) = (edges, at);
    }

    fn coarsen(&mut self) {
        (self.width, self.edges) = (2.0 * self.width, self.edges / 2);
        for row in self.rows.values_mut() {
            row.at_edges = row.at_edges.iter().copied().skip(1).step_by(2).collect();
        }
    }

    fn into_history(self) -> History<RankSlice> {
        let mut rows = Vec::from_iter(self.rows);
        if let [_whole_run, rows @ ..] = &mut rows[..] {
            rows.sort_by(|a, b| b.1.latest.time.total_cmp(&a.1.latest.time));
        }
        rows.truncate(1 + MOST_KEPT);
        rows.sort_by(|a, b| a.0.cmp(&b.0));
        let series = rows.into_iter().map(|((stage, event), Followed { at_edges, latest })| {
            let starts = [RankSlice::default()].into_iter().chain(at_edges.iter().copied());
            let ends = at_edges.iter().copied().chain([latest]);
            let slices =
                starts.zip(ends).map(|(start, end)| zip(end, start, |a, b| (a - b).max(0.0)));
            Series { stage, event, slices: slices.collect(), coarser: Vec::new() }
        });
        History { width: self.width, series: series.collect() }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// An event that takes half of the time, from 3 s on.
    fn reading(at: f64) -> Reading {
        let sums =
            |time: f64| RankSlice { calls: 8.0 * time, call_time: time, time, compute: time };
        let late =
            ((Some("S".to_owned()), Some("Late".to_owned())), sums((at - 3.0).max(0.0) / 2.0));
        Reading { at, rows: BTreeMap::from([((None, None), sums(at)), late]) }
    }

    #[test]
    fn slices_double_as_the_run_grows_and_lose_nothing() {
        let mut slices = Slices::new();
        (1..=100).for_each(|step| slices.add(reading(f64::from(step) / 8.0)));
        let History { width, series } = slices.into_history();
        assert_eq!((width, series[0].slices.len()), (0.25, 51));
        let times = |at: usize| Vec::from_iter(series[at].slices.iter().map(|slice| slice.time));
        assert_eq!(times(0), [vec![0.25; 50], vec![0.0]].concat());
        assert_eq!(times(1), [vec![0.0; 12], vec![0.125; 38], vec![0.0]].concat());
        assert_eq!(RankSlice::joined(&series[1].slices).calls, 38.0);
    }

    #[test]
    fn a_reading_that_comes_late_is_spread_over_the_slices_that_it_missed() {
        let mut slices = Slices::new();
        [0.01, 86_400.0 * 30.0].into_iter().for_each(|at| slices.add(reading(at)));
        let History { width, series } = slices.into_history();
        assert_eq!((width, series[0].slices.len()), (65_536.0, 40));
        assert!(series[0].slices[..39].iter().all(|slice| (slice.time - width).abs() < 1e-6));
    }
}
