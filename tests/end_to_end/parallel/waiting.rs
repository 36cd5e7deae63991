//! Who waits for whom, who sends what to whom, and what changes in the course of a run.

use std::cell::Cell;
use std::ffi::{CStr, CString, c_char};

use flopsheet::report::{ChangeKind, Metric, Report, Row, Volume};
use flopsheet::{Event, EventGuard, log_event};
use mpi::topology::Color;
use mpi::traits::*;

use super::sections::despite_noise;
use super::{compile, compiled, sum};
use crate::Test;
use crate::runner::{Launch, SUMMARY, case, sleep};

tests![
    a_late_rank_shows_as_waiting_in_any_call,
    collectives_and_files_have_their_bytes,
    messages_over_tcp_are_no_io,
    messages_are_placed_by_their_ranks_in_the_world,
    every_poll_is_counted_and_few_are_timed,
    a_wait_by_polling_is_counted_once,
    the_history_tells_growth_from_a_rank_that_works_alone,
];

/// Runs a function of `waits.c`.
fn in_c(test: &Test, function: &'static CStr) -> Launch {
    type Begin = extern "C" fn(*const c_char);
    thread_local!(static OPEN: Cell<Option<EventGuard>> = const { Cell::new(None) });
    extern "C" fn begin(name: *const c_char) {
        OPEN.take();
        OPEN.set(Some(Event::named(unsafe { CStr::from_ptr(name) }.to_str().unwrap()).begin()));
    }
    let launch = test.ranks(|_| unsafe {
        let path = CString::new(compiled("waits.c").to_str().unwrap()).unwrap();
        let found = libc::dlsym(libc::dlopen(path.as_ptr(), libc::RTLD_NOW), function.as_ptr());
        std::mem::transmute::<*mut libc::c_void, Option<extern "C" fn(Begin)>>(found).unwrap()(
            begin,
        );
        OPEN.take();
    });
    static COMPILED: std::sync::Once = std::sync::Once::new();
    COMPILED.call_once(|| _ = compile("tests/c/waits.c", &["-shared", "-fPIC"]));
    launch.args(&[SUMMARY]).on(2)
}

fn event<'a>(report: &'a Report, name: &str) -> Row<'a> {
    report.events().find(|event| event.name() == name).unwrap()
}

fn a_late_rank_shows_as_waiting_in_any_call(test: &Test) {
    let launch = std::panic::AssertUnwindSafe(in_c(test, c"late_ranks"));
    despite_noise(|| {
        let outcome = launch.succeed();
        let report = outcome.report();
        assert_eq!(report.events().count(), 19);
        for row in report.events().filter(|row| row.name() != "Between") {
            let spent = outcome.rows(&format!("spent {} ", row.name()));
            let spent =
                spent.iter().map(|line| line.rsplit(' ').next().unwrap().parse::<f64>().unwrap());
            let (split, mean) = (row.split().unwrap(), spent.sum::<f64>() / 2.0);
            assert!((split.waiting / mean - 1.0).abs() < 0.1, "{row:?}: {split:?}, not {mean}");
            assert_eq!((split.unsplit, row.own_split().unwrap().waiting), (0.0, split.waiting));
            let times = row.by_rank().unwrap();
            assert_eq!([times.own_compute.greatest[0].rank, times.compute.least.rank], [0, 1]);
        }
        assert_eq!(report.whole().by_rank().unwrap().compute.greatest[0].rank, 0);
    });
}

fn collectives_and_files_have_their_bytes(test: &Test) {
    let report = in_c(test, c"known_bytes").succeed().report();
    assert_eq!(report.events().count(), 13);
    for row in report.events() {
        let bytes = row.get(Metric::CollectiveBytes).unwrap_or(0.0);
        assert!(row.name().ends_with(&format!(" {bytes}")), "{row:?} has {bytes}");
        assert_eq!(row.get(Metric::MessageBytes), Some(0.0));
    }
    let file = event(&report, "file 0");
    let bytes = [Metric::MpiIoWritten, Metric::MpiIoRead].map(|metric| file.get(metric));
    assert_eq!(bytes, [Some(524_288.0), Some(2400.0)]);
    let split = file.split().unwrap();
    assert!(split.io > 0.0 && split.io == split.in_mpi(), "{split:?}");
}

fn messages_over_tcp_are_no_io(test: &Test) {
    let launch = test.ranks(|world| {
        let mut block = vec![0u8; 20_000_000];
        world.process_at_rank(0).broadcast_into(&mut block[..]);
        std::fs::write("/dev/null", &block[..3_000_000]).unwrap();
    });
    let launch = launch.env("OMPI_MCA_btl", "self,tcp").env("OMPI_MCA_btl_tcp_if_include", "lo");
    let report = launch.args(&[SUMMARY]).on(2).succeed().report();
    let [read, written] =
        [Metric::BytesRead, Metric::BytesWritten].map(|metric| report.whole().get(metric.sum()));
    assert!(read < Some(1e6) && (6e6..7e6).contains(&written.unwrap()), "{read:?}, {written:?}");
}

fn messages_are_placed_by_their_ranks_in_the_world(test: &Test) {
    let launch = test.ranks(|world| {
        let reversed = world.split_by_color_with_key(Color::with_value(0), -world.rank()).unwrap();
        if world.rank() == 0 {
            world.process_at_rank(1).send(&[0u8; 9][..]);
            flopsheet::reset();
            (0..3).for_each(|_| reversed.process_at_rank(0).send(&[0u8; 1000][..]));
            world.process_at_rank(1).send(&[0u8; 0][..]);
        } else {
            let (from, times) = if world.rank() == 2 {
                (reversed.process_at_rank(2), 3)
            } else {
                (world.process_at_rank(0), 2)
            };
            (0..times).for_each(|_| _ = from.receive_vec::<u8>());
        }
    });
    let traffic = launch.args(&[SUMMARY]).on(3).succeed().report().traffic;
    let plain =
        |flows: &[_]| Vec::from_iter(flows.iter().map(|&flow| <(u32, u32, f64, f64)>::from(flow)));
    assert_eq!(plain(&traffic.heaviest), [(0, 2, 3.0, 3000.0), (0, 1, 1.0, 0.0)]);
    assert_eq!(plain(&traffic.matrix), [(0, 1, 1.0, 0.0), (0, 2, 3.0, 3000.0)]);
    let sizes =
        Vec::from_iter(traffic.sizes.iter().map(|bin| (bin.from_bytes, bin.volume.messages)));
    assert_eq!((sizes, traffic.off_host), (vec![(0, 1.0), (512, 3.0)], Some(Volume::default())));
}

fn every_poll_is_counted_and_few_are_timed(test: &Test) {
    let launch = test.ranks(|world| {
        for _ in 0..3 {
            log_event!(
                "Poll",
                (0..100_000).for_each(|_| _ = world.any_process().immediate_probe())
            );
        }
    });
    let launch = launch.env("OMPI_MCA_mpi_yield_when_idle", "0");
    let report = launch.args(&[SUMMARY, "--log-mpi-calls"]).on(1).succeed().report();
    let (polls, around) = (event(&report, "MPI_Iprobe"), event(&report, "Poll"));
    assert_eq!((polls.get(Metric::Count), polls.is_mpi_function()), (Some(300_000.0), true));
    let untimed: f64 = polls.mpi_calls().map(|used| used.untimed_calls).sum();
    assert!((30_000.0..=300_000.0 * 2038.0 / 2039.0).contains(&untimed), "{untimed}");
    let share = polls.time().unwrap() / around.time().unwrap();
    assert!(share > 0.1 && share < 1.0, "{share}");
}

fn a_wait_by_polling_is_counted_once(test: &Test) {
    const WAITING: u32 = 300_000;
    let launch = test.ranks(|world| {
        log_event!("Poll");
        mpi::request::scope(|scope| {
            let mut sent = None;
            for poll in 0..WAITING + 5000 {
                if poll == WAITING {
                    sent = Some(world.this_process().immediate_send(scope, &1u8));
                }
                // All from here on find the message, and come slowly enough to be timed.
                if world.any_process().immediate_probe().is_some() {
                    std::thread::sleep(std::time::Duration::from_micros(1));
                }
            }
            world.this_process().receive::<u8>();
            sent.unwrap().wait();
        });
    });
    let launch = launch.env("OMPI_MCA_mpi_yield_when_idle", "0");
    let report = launch.args(&[SUMMARY, "--log-mpi-calls"]).on(1).succeed().report();
    let polls = event(&report, "MPI_Iprobe");
    assert_eq!(polls.mpi_calls().map(|used| used.calls).sum::<f64>(), f64::from(WAITING + 5000));
    assert!(polls.time() < event(&report, "Poll").time());
}

fn the_history_tells_growth_from_a_rank_that_works_alone(test: &Test) {
    let launch = test.ranks(|world| {
        for step in 0..30 {
            log_event!("Step");
            log_event!("Work", sleep(if case() == "grow" { 10 + step } else { 15 }));
            if case() == "alone" && step % 10 == 5 && world.rank() == 1 {
                log_event!("Save", sleep(300));
            }
            sum(world, 1.0);
        }
    });
    let launch = std::panic::AssertUnwindSafe(launch.args(&[SUMMARY]));
    despite_noise(|| {
        let report = launch.case("grow").on(2).succeed().report();
        let slices = event(&report, "Work").history().unwrap();
        assert_eq!(slices.iter().map(|slice| slice.calls.sum).sum::<f64>().round(), 60.0);
        let change = report.leading_changes().remove(0);
        let ChangeKind::Growth { first, last } = change.kind else { panic!("{change:?}") };
        assert!(change.row.name() == "Work" && last > 2.5 * first && last > 0.035, "{change:?}");
    });
    despite_noise(|| {
        let report = launch.case("alone").on(2).succeed().report();
        let is_alone =
            |kind: &_| matches!(kind, ChangeKind::OneRankAlone { rank: 1, times: 3, .. });
        let changes = report.leading_changes();
        let found = changes.iter().find(|change| is_alone(&change.kind));
        assert_eq!(found.map(|change| change.row.name()), Some("Save"), "{changes:?}");
    });
}
