//! The sections on MPI's functions, the ranks, the messages and the history, in text and read back.

use flopsheet::Report;
use flopsheet::report::Metric::{BusiestRank, Count, Time, Waiting};
use flopsheet::report::findings::Rule;
use flopsheet::report::{
    CallSite, Change, History, Location, MAIN_STAGE, RankSlice, Series, SizeBin, Traffic, Volume,
};

use crate::reports::{reduction, snapshot, work};
use crate::{assert_near, assert_same, event, flopsheet, mail, read};

/// `Sweep` grows, and takes a fifth longer on rank 1, for which rank 0 waits in two call sites.
fn run() -> Report {
    let rank = |rank: u32| {
        let seconds = 5.0 + f64::from(rank);
        let spent =
            [work("Sweep", 40.0, seconds, 1e9), reduction("MPI_Allreduce", 40.0, 6.001 - seconds)];
        let mut snapshot = snapshot(rank, 2, &spent);
        snapshot.measured.call_classes = true;
        let function = &mut snapshot.profile.stages[0].events[1];
        let site = |line: u32| {
            let mut mpi_calls = function.mpi_calls.clone();
            (mpi_calls[0].calls, mpi_calls[0].time) = (20.0, function.work.time / 2.0);
            let (function, file) = ("dot".to_owned(), "/src/blas.c".to_owned());
            let location = Location {
                library: "/bin/heat".to_owned(),
                function,
                file,
                line,
                ..Location::default()
            };
            CallSite { location, count: 20.0, time: mpi_calls[0].time, mpi_calls }
        };
        (function.is_mpi, function.sites) = (true, vec![site(7), site(8 + rank)]);

        let series = |event: Option<&str>| {
            let slice = |at: u32| {
                let calls = if event.is_some() { 10.0 / f64::from(1 + at) } else { 1.0 };
                RankSlice { calls, call_time: 0.5, time: 0.5, compute: 0.5 }
            };
            let (stage, event) = (event.map(|_| MAIN_STAGE.to_owned()), event.map(str::to_owned));
            Series { stage, event, slices: (0..12).map(slice).collect(), coarser: Vec::new() }
        };
        snapshot.history =
            History { width: 0.5, series: vec![series(None), series(Some("Sweep"))] };
        let volume = Volume { messages: 10.0, bytes: 3e4 + 1e4 * f64::from(rank) };
        let sizes = vec![SizeBin { from_bytes: 2048, volume }];
        snapshot.traffic = Traffic::of_rank((rank, 2), sizes, &[(1 - rank, volume)], Some(volume));
        Report::from(snapshot)
    };
    let mut report = rank(0);
    report.merge(&rank(1));
    report
}

#[test]
fn the_text_keeps_mpi_out_of_the_event_table_and_says_who_waits_and_sends() {
    let text = run().to_string();
    let lines = Vec::from_iter(
        text.lines().map(|line| line.split_whitespace().collect::<Vec<_>>().join(" ")),
    );
    assert!(!text.contains("\nMPI_Allreduce") && text.contains("\nSweep"), "{text}");
    for start in [
        "MPI_Allreduce 40 1.00 s 1001.0 0.501 s 8.3% 0.501 s 40",
        "0: Main Stage 5.00 s 0 5.50 s 6.00 s 1",
        "dot 40 0 B 0.251 s 0.501 s 0.250 s heat blas.c:7",
        "dot 20 0 B 250 us 500 us 240 us heat blas.c:9",
        "2 KiB to under 4 KiB 20 100% 70.0 kB 100%",
        "rank 1 to rank 0 10 50% 40.0 kB 57%",
        "all that leaves a host 20 100% 70.0 kB 100%",
        "Sweep: grows from 50.0 ms to 0.595 s a call.",
    ] {
        assert!(lines.iter().any(|line| line.starts_with(start)), "no {start} in\n{text}");
    }
    let shown = |format| flopsheet(&["show", "-", "-f", format], &run().to_json()).out;
    assert!(shown("csv").contains(",Main Stage,MPI_Allreduce,40,"));
    assert!(
        ["blas.c:7", "rank 1 to rank 0", "grows from"]
            .iter()
            .all(|words| shown("md").contains(words))
    );
}

#[test]
fn the_functions_the_busiest_rank_and_the_changes_are_read_back() {
    let (exact, printed) = (run(), read(&run().to_string()));
    assert_eq!(printed.origin.notes, []);
    let function = event(&printed, "MPI_Allreduce");
    assert!(function.is_mpi_function());
    for column in [Count, Time, Waiting] {
        assert_near(
            function.get(column),
            event(&exact, "MPI_Allreduce").get(column).unwrap(),
            5e-3,
        );
    }
    assert_eq!(event(&printed, "Sweep").get(BusiestRank), Some(1.0));
    let [Change { row, seconds, .. }] = &printed.changes()[..] else {
        panic!("{:?}", printed.changes())
    };
    assert_eq!(row.name(), "Sweep");
    assert_near(Some(*seconds), exact.changes()[0].seconds, 5e-3);
    for (name, form) in mail::forms(&exact.to_string()) {
        assert_same(&read(&form), &printed, name);
    }
}

/// Rank 1 works in `Sweep` for 6 s, and rank 0 for the first `share` of each of its `calls`.
fn uneven(calls: u32, share: f64) -> Report {
    const SLICES: u32 = 48;
    let rank = |rank: u32| {
        let (share, width) = (if rank == 0 { share } else { 1.0 }, 6.0 / f64::from(SLICES));
        let (calls, each) = (f64::from(calls), 6.0 / f64::from(calls));
        let spent =
            [work("Sweep", calls, 6.0 * share, 0.0), reduction("Dot", calls, 6.001 - 6.0 * share)];
        let mut snapshot = snapshot(rank, 2, &spent);
        snapshot.measured.call_classes = true;
        let worked = |at: f64| (at / each).floor() * share * each + (at % each).min(share * each);
        let ended = |at: f64| (at / each + 1.0 - share).floor();
        let series = |event: Option<&str>| {
            let slice = |at: u32| {
                let [from, to] = [at, at + 1].map(|edge| f64::from(edge) * width);
                let (calls, compute) = (ended(to) - ended(from), worked(to) - worked(from));
                let time = if event.is_some() { compute } else { width };
                RankSlice { calls, call_time: calls * share * each, time, compute }
            };
            let (stage, event) = (event.map(|_| MAIN_STAGE.to_owned()), event.map(str::to_owned));
            Series { stage, event, slices: (0..SLICES).map(slice).collect(), coarser: Vec::new() }
        };
        let kept =
            [None, Some("Sweep")].into_iter().filter(|event| share > 0.001 || event.is_none());
        snapshot.history = History { width, series: kept.map(series).collect() };
        Report::from(snapshot)
    };
    let mut report = rank(0);
    report.merge(&rank(1));
    report
}

#[test]
fn a_rank_with_far_less_to_do_in_each_call_makes_no_serial_part() {
    for (calls, share) in [(1, 0.25), (4, 0.25), (384, 0.0625)] {
        let first = uneven(calls, share).diagnose().findings.remove(0);
        assert_eq!((first.rule, first.ranks), (Rule::Imbalance, vec![1]), "{calls} calls");
    }
}

#[test]
fn the_time_a_call_is_the_mean_over_all_ranks() {
    for share in [0.25, 0.0001] {
        let run = uneven(6, share);
        let times = Vec::from_iter(event(&run, "Sweep").time_a_call().into_iter().flatten());
        assert_eq!(times.len(), 6);
        times.into_iter().for_each(|time| assert_near(Some(time), (1.0 + share) / 2.0, 1e-3));
    }
}

#[test]
fn a_wait_is_a_symptom_in_texts_too() {
    let serial =
        Report::from(snapshot(0, 1, &[work("Sweep", 4.0, 7.5, 0.0), reduction("Dot", 4.0, 1e-4)]));
    let text = [serial, uneven(4, 0.25)].map(|run| run.to_string()).concat();
    let compared = flopsheet(&["compare", "-"], &text).out;
    assert!(compared.contains("more waiting"), "{compared}");
    let study = flopsheet(&["scale", "--strong", "-"], &text).out;
    assert_eq!(
        (study.contains("Sweep in stage"), study.contains("Dot in stage")),
        (true, false),
        "{study}"
    );
}
