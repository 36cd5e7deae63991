//! The recorder beside a naive model, which adds each tick and each flop to all that is open.

use std::collections::{BTreeMap, BTreeSet};
use std::mem::take;

use proptest::prelude::*;

use super::clock::ORIGIN;
use super::epoch::Epoch;
use super::names::{Kind, MAIN, Name};
use super::tally::{Tally, Wanted};
use super::{Detail, Lane, Measure, Origin, Own, Quantity, Scope, Share, Site, Tag};

#[derive(Clone, Debug)]
enum Step {
    Begin(u8),
    Push(u8),
    /// Drops the guard this far from the latest.
    End(usize),
    /// Drops the oldest guard.
    EndOldest,
    Reset,
    Flops(u64),
    Wait(u64),
    TakeContext,
    /// A worker logs flops inside these nested events, in the context or with nothing open.
    Task {
        events: Vec<u8>,
        flops: u64,
        in_context: bool,
    },
}

/// With many `events`, more calls begin than end, and pile up.
fn step(events: u8) -> impl Strategy<Value = Step> {
    let task = (prop::collection::vec(0..4u8, 0..3), 1..9u64, any::<bool>());
    prop_oneof![
        4 + u32::from(events) / 2 => (0..events).prop_map(Step::Begin),
        1 + u32::from(events) / 8 => Just(Step::EndOldest),
        1 => prop_oneof![Just(Step::Reset), Just(Step::Wait(1))],
        2 => (0..3u8).prop_map(Step::Push),
        5 => Just(Step::End(0)),
        2 => (0..9usize).prop_map(Step::End),
        3 => (1..9u64).prop_map(Step::Flops),
        4 => (1..9u64).prop_map(Step::Wait),
        1 => Just(Step::TakeContext),
        2 => task.prop_map(|(events, flops, in_context)| Step::Task { events, flops, in_context }),
    ]
}

#[derive(Clone, Debug, Default, PartialEq)]
struct Figures {
    count: f64,
    time: f64,
    flops: f64,
    time_in_stage: f64,
    flops_in_stage: f64,
    /// The shortest and longest call, and the sum of their squares.
    calls: Option<(f64, f64, f64)>,
}

/// A stage and, unless this is the stage itself, an event.
type RowKey = (&'static str, Option<&'static str>);
type Table = BTreeMap<RowKey, Figures>;

fn stage_of(open: &[Scope]) -> &'static Name {
    open.iter().rev().find(|scope| scope.name.kind == Kind::Stage).map_or(&MAIN, |scope| scope.name)
}

fn events_of(open: &[Scope]) -> BTreeSet<RowKey> {
    let events = open.iter().filter(|scope| scope.name.kind == Kind::Event);
    events.map(|scope| (scope.home.text, Some(scope.name.text))).collect()
}

fn spend(table: &mut Table, open: &[Scope], time: f64, flops: f64) {
    let stage = stage_of(open).text;
    for key in events_of(open).into_iter().chain([(stage, None)]) {
        let row = table.entry(key).or_default();
        row.time += time;
        row.flops += flops;
        if key.0 == stage && key.1.is_some() {
            row.time_in_stage += time;
            row.flops_in_stage += flops;
        }
    }
}

fn time_call(row: &mut Figures, ticks: u64) {
    let ticks = ticks as f64;
    let (shortest, longest, squares) = row.calls.unwrap_or((ticks, ticks, 0.0));
    row.calls = Some((shortest.min(ticks), longest.max(ticks), squares + ticks * ticks));
}

fn epoch(number: u64, start: u64) -> Epoch {
    Epoch { number, run: 2, start, heap_level: 0, resident_bytes: 0 }
}

fn new_lane(follows: Option<&'static Lane>, most_paths: u64) -> Own<Lane> {
    let lane = Own::plant(Lane { most_paths, ..Lane::vacant() });
    lane.join_run(follows, Detail::default(), &epoch(2, ORIGIN));
    lane
}

/// Also checks that the call tree adds up, and that each event is the same when read alone.
fn recorded(lane: Own<Lane>, epoch: Epoch, now: u64) -> Table {
    let tally = lane.tally_in(|| epoch, None, now);
    let in_tree = tally.paths.root_self_time
        + tally.paths.paths.iter().map(|path| path.self_time).sum::<f64>();
    assert_eq!(in_tree, if lane.is_main() { (now - epoch.start) as f64 } else { 0.0 });
    let table = table_of(&tally);
    for row in &tally.rows.rows {
        let Some(event) = row.event else { continue };
        let alone =
            table_of(&lane.tally_in(|| epoch, Some(Wanted { stage: row.stage, event }), now));
        let key = (row.stage.text, Some(event.text));
        assert_eq!(alone.get(&key), table.get(&key));
        let stage_time = |table: &Table| table.get(&(key.0, None)).map_or(0.0, |row| row.time);
        assert_eq!(stage_time(&alone), stage_time(&table));
    }
    table
}

fn table_of(tally: &Tally) -> Table {
    let rows = tally.rows.rows.iter().map(|row| {
        let times = row.call_times;
        let figures = Figures {
            count: row.count,
            time: row.work.time,
            flops: row.work.flops,
            time_in_stage: row.in_stage.time,
            flops_in_stage: row.in_stage.flops,
            calls: (times.calls > 0.0).then_some((
                times.shortest,
                times.longest,
                times.sum_of_squares,
            )),
        };
        ((row.stage.text, row.event.map(|event| event.text)), figures)
    });
    without_empty_rows(rows.collect())
}

fn without_empty_rows(mut table: Table) -> Table {
    table.retain(|_, row| *row != Figures::default());
    table
}

/// As the probes do it: the inlined path first.
fn begin(lane: Own<Lane>, name: &'static Name, now: u64) -> Tag {
    let quick = match name.kind {
        Kind::Event => lane.try_begin(name.quick_key(), || now),
        _ => lane.try_push(name, || now),
    };
    quick.unwrap_or_else(|| {
        lane.make_room(|| now);
        lane.begin(name, || now)
    })
}

fn end(lane: Own<Lane>, tag: Tag, now: u64) {
    if tag != Tag::NONE && !lane.try_end(tag, || now) {
        lane.make_room(|| now);
        assert!(lane.end(tag, || now));
    }
}

fn add_flops(lane: Own<Lane>, flops: u64) {
    if !lane.try_add(Measure::Flops, Quantity::Whole(flops), Site::UNKNOWN) {
        lane.add(Measure::Flops, Quantity::Whole(flops), Site::UNKNOWN);
    }
}

fn event(number: u8) -> &'static Name {
    Name::of(Kind::Event, &format!("E{number}"))
}

fn play(steps: &[Step], most_paths: u64) {
    let main = new_lane(None, most_paths);
    let worker = new_lane(Some(main.shared()), most_paths);
    let mut current = epoch(2, ORIGIN);
    let (mut on_main, mut on_worker) = (Table::new(), Table::new());
    let (mut now, mut open, mut tags) = (ORIGIN, Vec::new(), Vec::new());
    let mut outermost_starts = BTreeMap::new();
    let (mut context, mut open_at_context) = (Origin::ROOT, Vec::new());

    for step in steps {
        let step = match step {
            Step::EndOldest => &Step::End(open.len().saturating_sub(1)),
            other => other,
        };
        let probing = match step {
            Step::Wait(_) | Step::Reset => None,
            Step::Task { .. } => Some(worker),
            _ => Some(main),
        };
        if let Some(lane) = probing.filter(|lane| lane.epoch_number() != current.number) {
            lane.catch_up(&current);
        }
        match *step {
            Step::Reset => {
                assert_eq!(
                    recorded(worker, current, now),
                    without_empty_rows(take(&mut on_worker))
                );
                current = epoch(current.number + 1, now);
                on_main.clear();
                outermost_starts.values_mut().for_each(|start| *start = now);
                let stages = open.iter().filter(|scope: &&Scope| scope.name.kind == Kind::Stage);
                for key in
                    events_of(&open).into_iter().chain(stages.map(|scope| (scope.name.text, None)))
                {
                    on_main.entry(key).or_default().count += 1.0;
                }
            }
            Step::Begin(number) => {
                let scope = Scope { name: event(number), home: stage_of(&open) };
                let key = (scope.home.text, Some(scope.name.text));
                if !open.contains(&scope) {
                    on_main.entry(key).or_default().count += 1.0;
                    outermost_starts.insert(key, now);
                }
                open.push(scope);
                tags.push(begin(main, scope.name, now));
            }
            Step::Push(number) => {
                let name = Name::of(Kind::Stage, &format!("S{number}"));
                on_main.entry((name.text, None)).or_default().count += 1.0;
                open.push(Scope { name, home: name });
                tags.push(begin(main, name, now));
            }
            Step::End(back) if back < open.len() => {
                let at = open.len() - 1 - back;
                let scope = open.remove(at);
                end(main, tags.remove(at), now);
                let key = (scope.home.text, Some(scope.name.text));
                if scope.name.kind == Kind::Event && !open.contains(&scope) {
                    time_call(
                        on_main.get_mut(&key).unwrap(),
                        now - outermost_starts.remove(&key).unwrap(),
                    );
                }
            }
            Step::End(_) | Step::EndOldest => {}
            Step::Flops(flops) => {
                spend(&mut on_main, &open, 0.0, flops as f64);
                add_flops(main, flops);
            }
            Step::Wait(ticks) => {
                spend(&mut on_main, &open, ticks as f64, 0.0);
                now += ticks;
            }
            Step::TakeContext => (context, open_at_context) = (main.context(), open.clone()),
            Step::Task { ref events, flops, in_context } => {
                let stage = Scope { name: stage_of(&open), home: stage_of(&open) };
                let mut under = match (in_context, events.is_empty()) {
                    (true, _) => open_at_context.clone(),
                    (false, true) => open.clone(),
                    (false, false) => vec![stage],
                };
                let mut tags = vec![if in_context {
                    worker.enter(context, Share::Task(0), || now)
                } else {
                    Tag::NONE
                }];
                for &number in events {
                    under.push(Scope { name: event(number), home: stage_of(&under) });
                    let row = on_worker
                        .entry((stage_of(&under).text, Some(event(number).text)))
                        .or_default();
                    let (&call, outer) = under.split_last().unwrap();
                    row.count += f64::from(!outer.contains(&call));
                    time_call(row, 0);
                    tags.push(begin(worker, event(number), now));
                }
                spend(&mut on_worker, &under, 0.0, flops as f64);
                add_flops(worker, flops);
                tags.into_iter().rev().for_each(|tag| end(worker, tag, now));
            }
        }
    }

    for (key, start) in outermost_starts {
        time_call(on_main.get_mut(&key).unwrap(), now - start);
    }
    assert_eq!(recorded(main, current, now), without_empty_rows(on_main));
    assert_eq!(recorded(worker, current, now), without_empty_rows(on_worker));
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 1000,
        rng_seed: proptest::test_runner::RngSeed::Fixed(0xf10b5),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    /// A small limit on paths makes the lanes recycle their nodes all the time.
    #[test]
    fn any_sequence_of_calls_agrees_with_the_model(
        steps in prop_oneof![prop::collection::vec(step(4), 0..80), prop::collection::vec(step(40), 0..120)],
        most_paths in prop_oneof![Just(6), Just(20), Just(1 << 17)],
    ) {
        play(&steps, most_paths);
    }
}

#[test]
fn a_count_passes_32_bits() {
    let lane = new_lane(None, 1 << 17);
    let call = || end(lane, begin(lane, event(0), ORIGIN), ORIGIN);
    call();
    lane.last.get().figures.timer.count.set(u32::MAX.into());
    (0..2).for_each(|_| call());
    assert_eq!(
        recorded(lane, epoch(2, ORIGIN), ORIGIN)[&(MAIN.text, Some("E0"))].count,
        2f64.powi(32) + 1.0
    );
}

/// Each move of a call may make a node, so the nodes count the work.
#[test]
fn calls_that_end_oldest_first_are_seldom_moved() {
    const CALLS: usize = 3000;
    let events: Vec<_> =
        (0..CALLS).map(|number| Name::of(Kind::Event, &format!("Q{number}"))).collect();
    for (open_at_once, most_moves) in [(CALLS, 2), (1000, 12), (100, 12)] {
        let lane = new_lane(None, u64::MAX);
        let outer = begin(lane, event(0), ORIGIN);
        let mut tags = Vec::new();
        for step in 0..CALLS + open_at_once {
            let now = ORIGIN + step as u64;
            if let Some(oldest) = step.checked_sub(open_at_once) {
                end(lane, tags[oldest], now);
            }
            tags.extend(events.get(step).map(|event| begin(lane, event, now)));
            add_flops(lane, 1);
        }
        let now = ORIGIN + (CALLS + open_at_once) as u64;
        end(lane, outer, now);
        let moves = lane.len.get() as usize / CALLS;
        assert!(moves <= most_moves, "{moves} moves of each, with {open_at_once} open");
        let (tally, length) = (lane.tally_in(|| epoch(2, ORIGIN), None, now), open_at_once as f64);
        let table = table_of(&tally);
        for event in &events {
            let row = &table[&(MAIN.text, Some(event.text))];
            assert_eq!((row.count, row.time, row.flops), (1.0, length, length));
            assert_eq!(row.calls, Some((length, length, length * length)));
        }
    }
}
