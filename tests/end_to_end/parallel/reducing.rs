//! The reduction: ranks that differ, and reports in mid-run.

use flopsheet::report::{MAIN_STAGE as MAIN, NoticeKind, Stat};
use flopsheet::{Event, Report, Stage, log_event, log_flops, log_stage};
use mpi::topology::Color;
use mpi::traits::*;

use super::{is_open_mpi, sum};
use crate::Test;
use crate::runner::{SUMMARY, assert_has, case};

tests![
    rows_are_matched_by_name,
    reports_come_in_mid_run_and_on_a_communicator,
    finalize_may_come_at_any_time,
    a_rank_that_leaves_early_adds_no_deadlock,
    our_traffic_never_meets_the_programs,
    every_ranks_figures_can_be_kept,
    the_start_of_mpi_is_no_part_of_the_run,
];

fn rows_are_matched_by_name(test: &Test) {
    let launch = test.ranks(|world| {
        let rank = world.rank();
        let mut names = ["A", "B", "C"];
        names.rotate_left(rank as usize % 3);
        for name in names {
            log_stage!(
                Stage::named(&format!("Stage {name}")),
                log_event!(name, log_flops(i32::from(name.as_bytes()[0]) + rank))
            );
        }
        if rank == world.size() - 1 {
            log_stage!("Last only", log_event!("Output", log_flops(5)));
        }
    });
    let ranks = if is_open_mpi() { 32 } else { 5 };
    let outcome = launch.args(&[SUMMARY]).on(ranks).succeed();
    let (report, last) = (outcome.report(), f64::from(ranks - 1));
    for (name, least) in [("A", 65.0), ("B", 66.0), ("C", 67.0)] {
        let (stage, flops) = (
            format!("Stage {name}"),
            Stat { min: least, max: least + last, sum: (last + 1.0) * (least + last / 2.0) },
        );
        assert_eq!(
            (outcome.event(&stage, name).work.flops, report.stage(&stage).unwrap().work.flops),
            (flops, flops)
        );
    }
    assert_eq!(
        report.stage("Last only").unwrap().work.flops,
        Stat { min: 0.0, max: 5.0, sum: 5.0 }
    );
    assert!(outcome.rows("Output")[0].starts_with("Output 1 inf "));
    assert_eq!(outcome.rows("Ranks:"), [format!("Ranks: {ranks}, with 1 thread each")]);
    assert!(
        report.run.mpi_library.is_some()
            && report.costs.barrier > Some(0.0)
            && report.costs.empty_message > Some(0.0)
    );
}

fn reports_come_in_mid_run_and_on_a_communicator(test: &Test) {
    let launch = test.ranks(|world| {
        let rank = world.rank();
        log_event!("Step", log_flops(1 << rank));
        let report = flopsheet::report();
        assert_eq!(
            report.map(|report| report.profile.totals.work.flops.sum),
            (rank == 0).then_some(15.0)
        );
        let half = world.split_by_color(Color::with_value(rank % 2)).unwrap();
        flopsheet::report_on(&half)
            .inspect(|report| report.save(format!("half-{rank}.json")).unwrap());
        log_event!("Step", log_flops(100));
    });
    let outcome = launch.args(&[SUMMARY]).on(4).succeed();
    let odd = Report::from_json(&outcome.file("half-1.json")).unwrap();
    assert_eq!(odd.event(MAIN, "Step").unwrap().work.flops, Stat { min: 2.0, max: 8.0, sum: 10.0 });
    assert_eq!(
        (odd.ranks, odd.present.to_string(), odd.is_partial()),
        (2, "1,3".to_owned(), false)
    );
    assert_eq!(outcome.files(), ["half-0.json", "half-1.json", "report.json"]);
    let totals = outcome.report().profile.totals.work;
    assert_eq!((totals.flops.sum, totals.messages.sum, totals.reductions.sum), (415.0, 0.0, 0.0));
}

fn finalize_may_come_at_any_time(test: &Test) {
    let launch = test.program(|| {
        flopsheet::init();
        let universe = mpi::initialize().unwrap();
        let rank = universe.world().rank();
        log_flops(1);
        let is_early = case() == "before" || (case() == "before on one" && rank == 1);
        let early = is_early.then(flopsheet::finalize).flatten();
        drop(universe);
        let flops =
            early.or_else(flopsheet::finalize).map(|report| report.profile.totals.work.flops.sum);
        assert_eq!(flops, (rank == 0).then_some(3.0));
    });
    for case in ["before", "before on one", "after"] {
        let outcome = launch.case(case).args(&[SUMMARY]).on(3).succeed();
        assert_eq!(
            (
                outcome.rows("Flops:").len(),
                outcome.files().len(),
                outcome.stderr.contains("flopsheet")
            ),
            (1, 1, false)
        );
    }
}

fn a_rank_that_leaves_early_adds_no_deadlock(test: &Test) {
    let launch = test.ranks(|world| {
        log_event!("Work", log_flops(1));
        if world.rank() == 2 {
            return assert!(case() != "panic", "diverged");
        }
        flopsheet::report();
        log_event!("Work", log_flops(1));
        flopsheet::finalize();
    });
    for case in ["return", "panic"] {
        let outcome = launch.case(case).args(&[SUMMARY]).on(4).run();
        assert_eq!(outcome.event(MAIN, "Work").work.flops, Stat { min: 1.0, max: 2.0, sum: 7.0 });
        assert_eq!(outcome.status.success(), case == "return");
        assert_eq!(outcome.notices().contains(&(NoticeKind::Panicked, 1)), case == "panic");
    }
}

fn our_traffic_never_meets_the_programs(test: &Test) {
    let launch = test.ranks(|world| {
        let (mut received, mut total) = (0, 0.0);
        mpi::request::scope(|scope| {
            let anything = world.any_process().immediate_receive_into(scope, &mut received);
            flopsheet::finalize();
            total = sum(world, 1.5);
            world.process_at_rank(1 - world.rank()).send(&42);
            anything.wait();
        });
        assert_eq!((received, total), (42, 3.0));
    });
    launch.args(&[SUMMARY]).on(2).succeed();
    assert_eq!(launch.on(2).succeed().stdout, "");
}

fn every_ranks_figures_can_be_kept(test: &Test) {
    let launch = test.ranks(|world| {
        if world.rank() == 1 {
            log_event!(Event::named("Send"), {
                log_flops(7);
                world.process_at_rank(0).send(&1u64)
            });
        } else {
            world.process_at_rank(1).receive::<u64>();
        }
    });
    let kept = launch.args(&[SUMMARY, "--log-per-rank"]).on(2).succeed().report().per_rank;
    assert_eq!(
        kept.iter()
            .map(|rank| (rank.place.rank, rank.profile.totals.work.flops))
            .collect::<Vec<_>>(),
        [(0, 0.0), (1, 7.0)]
    );
    let csv = launch.args(&["-log_view", "::ascii_csv"]).on(2).succeed().stdout;
    [",e7,2\n", "\nMain Stage,Send,0,0,0,0,0,0,0\n", ",2,16,0,7\n"]
        .iter()
        .for_each(|part| assert_has(&csv, part));
}

fn the_start_of_mpi_is_no_part_of_the_run(test: &Test) {
    let launch = test.program(|| {
        flopsheet::init();
        let open = (case() == "in an event").then(|| Event::named("Start").begin());
        let start = std::time::Instant::now();
        let _universe = mpi::initialize().unwrap();
        let seconds = start.elapsed().as_secs_f64();
        let work = flopsheet::snapshot().unwrap().profile.totals.work;
        let whole = start.elapsed().as_secs_f64();
        assert!(
            if open.is_some() {
                work.mpi_time > 0.5 * seconds
            } else {
                work.time < whole - 0.5 * seconds
            },
            "{work:?} {seconds}"
        );
    });
    ["in an event", "in nothing"]
        .iter()
        .for_each(|case| _ = launch.case(case).args(&[SUMMARY]).on(2).succeed());
}
