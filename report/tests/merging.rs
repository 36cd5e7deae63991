//! Properties of the merge, on made-up snapshots. Their figures are whole, so sums are exact.

use std::collections::BTreeMap;

use flopsheet_report::*;
use proptest::collection::{btree_map, vec};
use proptest::prelude::*;

/// By stage and event, each with the position at which this rank registered it, and a figure.
type Rows = BTreeMap<u8, (u32, BTreeMap<u8, (u32, u16)>)>;

fn rows() -> impl Strategy<Value = Rows> {
    btree_map(0..3u8, (0..3u32, btree_map(0..5u8, (0..4u32, 0..4u16), 0..5)), 0..3)
}

fn event(name: u8, order: u32, figure: f64, place: &Place) -> EventRow<f64> {
    let class = CallClass { ranks: figure as u32, ..CallClass::default() };
    EventRow {
        name: format!("E{name}"),
        order,
        ranks: 1,
        count: figure + 1.0,
        work: Work::<f64>::default().map(|_| figure),
        in_stage: Work::<f64>::default().map(|_| figure),
        slowest: place.clone(),
        call_times: CallTimes {
            calls: 1.0,
            shortest: figure,
            longest: figure,
            sum: figure,
            sum_of_squares: figure * figure,
        },
        sync_time: figure,
        memory: Some(Memory { kept: 1.0 - figure, ..Memory::default() }),
        mpi_calls: vec![ClassUse {
            class,
            calls: 1.0,
            time: figure,
            own_time: figure,
            ..ClassUse::default()
        }],
        counters: vec![CounterRow { name: format!("C{figure}"), value: figure }],
        ..EventRow::default()
    }
}

/// Ranks differ in the length and number of their slices, and in their rows.
fn history(rank: u32, rows: &Rows) -> History<RankSlice> {
    let series = |stage: Option<&u8>| {
        let slice = |at: u32| {
            let time = f64::from((at + rank) % 3);
            RankSlice { calls: 1.0, call_time: time, time, compute: f64::from(at * rank % 2) }
        };
        let slices = (0..1 + rank * 5 % 11).map(slice).collect();
        Series { stage: stage.map(|stage| format!("S{stage}")), slices, ..Series::default() }
    };
    let series = [None].into_iter().chain(rows.keys().map(Some)).map(series).collect();
    History { width: f64::from(1 << (rows.len() * 2)), series }
}

/// Each rank sends to the next, and to one far away.
fn traffic(rank: u32, ranks: u32) -> Traffic {
    let volume = Volume { messages: 1.0, bytes: f64::from(8 + rank % 8) };
    let peers = [1, ranks / 2].map(|ahead| ((rank + ahead) % ranks, volume));
    let sent = Vec::from_iter(BTreeMap::from(peers));
    let sizes = vec![SizeBin { from_bytes: 8, volume: sent.iter().map(|peer| peer.1).sum() }];
    Traffic::of_rank((rank, ranks), sizes, &sent, Some(volume))
}

fn snapshot(rank: u32, ranks: u32, rows: &Rows) -> Snapshot {
    let place = Place { rank, host: format!("node{}", rank * 7 % 19) };
    let mut profile = Profile { calls: vec![CallNode::default()], ..Profile::default() };
    for (stage, (order, events)) in rows {
        let (name, parent) = (format!("S{stage}"), Some(profile.calls.len() as u32));
        profile.calls.push(CallNode {
            parent: Some(0),
            kind: CallKind::Stage,
            name: name.clone(),
            count: 1.0,
            ..CallNode::default()
        });
        let mut events: Vec<_> = events
            .iter()
            .map(|(&name, &(order, figure))| event(name, order, figure.into(), &place))
            .collect();
        let call = |row: &EventRow<f64>| CallNode {
            parent,
            kind: CallKind::Event,
            name: row.name.clone(),
            count: row.count,
            time: row.work.time,
            self_time: 1.0,
            flops: None,
        };
        profile.calls.extend(events.iter().map(call));
        events.sort_by_key(|event| event.order);
        profile.stages.push(StageRow {
            name,
            order: *order,
            ranks: 1,
            count: 1.0,
            events,
            ..StageRow::default()
        });
    }
    profile.stages.sort_by_key(|stage| stage.order);
    let call = PendingCall {
        function: format!("MPI_{}", rank % 2),
        peer: Some(Peer::World(rank / 3)),
        seconds: rank.into(),
    };
    Snapshot {
        run: RunInfo { program: format!("program of rank {rank}"), ..RunInfo::default() },
        rank,
        ranks,
        host: Host {
            name: place.host,
            ranks: 1,
            first_ranks: rank % 2,
            busy_threads: 1,
            core_mask: vec![1 << (rank % 5)],
            binding: (rank % 3 == 1 || rank % 5 == 2).then_some(Binding {
                rank,
                threads: 2 + rank % 3,
                cores: 1,
                host_cores: 8,
            }),
        },
        measured: Measured { call_classes: true, ..Measured::default() },
        history: history(rank, rows),
        traffic: traffic(rank, ranks),
        profile,
        notices: vec![Notice {
            kind: NoticeKind::OutOfOrder,
            count: 2,
            example: format!("E{}", 9 - rank % 9),
        }],
        cause: Some(format!("cause {}", rank % 3)),
        thread_states: vec![ThreadState { thread: rank % 2, open: Vec::new(), call: Some(call) }],
        ..Snapshot::default()
    }
}

fn reports(ranks: &[Rows]) -> Vec<Report> {
    (0..).zip(ranks).map(|(rank, rows)| snapshot(rank, ranks.len() as u32, rows).into()).collect()
}

fn in_sequence(reports: &[Report]) -> Report {
    let mut all = Report::default();
    reports.iter().for_each(|report| all.merge(report));
    all
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 200,
        rng_seed: proptest::test_runner::RngSeed::Fixed(7),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn the_order_and_grouping_of_merges_do_not_matter(ranks in vec(rows(), 1..24), picks in vec(any::<(usize, usize)>(), 24)) {
        let mut pool = reports(&ranks);
        let expected = in_sequence(&pool);
        for (from, into) in picks.into_iter().take(ranks.len() - 1) {
            let taken = pool.swap_remove(from % pool.len());
            let into = into % pool.len();
            pool[into].merge(&taken);
        }
        prop_assert_eq!(pool, [expected]);
    }

    #[test]
    fn a_report_that_arrives_row_by_row_merges_as_a_whole_one(first in rows(), other in rows(), is_alike in any::<bool>()) {
        let mut second = if is_alike { first.clone() } else { other };
        second.values_mut().flat_map(|stage| stage.1.values_mut()).for_each(|event| event.1 += 2);
        let pair = reports(&[first, second]);
        for (mut ours, mut theirs) in [(pair[0].clone(), pair[1].clone()), (Report::default(), in_sequence(&pair))] {
            let outlines = [ours.outline(), theirs.outline()];
            let rows = theirs.take_rows();
            let mut arrival = arrival::Arrival::new(&mut ours, theirs, outlines);
            rows.events.iter().flatten().for_each(|event| arrival.add_event(event));
            rows.calls.iter().for_each(|call| arrival.add_call(call));
            arrival.finish();
            prop_assert_eq!(ours, in_sequence(&pair));
        }
    }

    #[test]
    fn a_rank_without_the_row_counts_as_zero(ranks in vec(rows(), 1..9)) {
        let report = in_sequence(&reports(&ranks));
        for (stage, event) in (0..3).flat_map(|stage| (0..5).map(move |event| (stage, event))) {
            let figures: Vec<_> = ranks.iter().map(|rows| Some(f64::from(rows.get(&stage)?.1.get(&event)?.1))).collect();
            let Some(row) = report.event(&format!("S{stage}"), &format!("E{event}")) else {
                prop_assert!(figures.iter().all(Option::is_none));
                continue;
            };
            let all = || figures.iter().map(|figure| figure.unwrap_or(0.0));
            let max = all().fold(0.0, f64::max);
            prop_assert_eq!(row.work.flops, Stat { min: all().fold(max, f64::min), max, sum: all().sum() });
            prop_assert_eq!(row.ranks as usize, figures.iter().flatten().count());
            prop_assert_eq!(Some(row.slowest.rank as usize), figures.iter().position(|&figure| figure == Some(max)));
        }
    }

    #[test]
    fn json_reads_back_exactly(ranks in vec(rows(), 1..4), figure in any::<f64>(), name in any::<String>()) {
        let mut report = in_sequence(&reports(&ranks));
        report.profile.totals.work.time.sum = figure;
        report.run.metadata.insert(name.clone(), name);
        prop_assert_eq!(Report::from_json(&report.to_json()), Ok(report));
    }
}

#[test]
fn the_report_does_not_grow_with_ranks() {
    let rows = Rows::from([(0, (0, BTreeMap::from([(0, (0, 3))])))]);
    let size = |ranks: u32| {
        let mut report = Report::default();
        for rank in 0..ranks {
            let mut snapshot =
                Snapshot { cause: None, thread_states: Vec::new(), ..snapshot(rank, ranks, &rows) };
            snapshot.host.name = format!("node{:05}", rank / 2);
            report.merge(&snapshot.into());
        }
        assert_eq!(report.hosts.count(), Some(ranks / 2));
        report.to_json().bytes().filter(|byte| !byte.is_ascii_digit()).count()
    };
    let (few, many) = (size(100), size(20_000));
    assert!(many.abs_diff(few) < few / 20, "{few} and {many}");
}
