//! Ordinary programs with rayon or plain threads. Work is sleep, and each time is compared with what
//! the program itself measured.

use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::sync::{Arc, Barrier, Mutex};
use std::thread;
use std::time::{Duration, Instant};

use flopsheet::report::findings::Rule;
use flopsheet::report::{MAIN_STAGE as MAIN, Metric, Report, Row};
use flopsheet::{Event, Options, log_event, log_flops, log_stage};

use crate::Test;
use crate::runner::{SUMMARY, assert_has, case, sleep};

tests![
    a_loop_inside_install_works_for_its_event,
    recursion_counts_the_same_inside_install,
    joined_kernels_are_exact_or_marked,
    a_slow_task_that_moves_keeps_its_wall_time,
    serial_and_parallel_calls_of_one_event_add_up,
    frequent_calls_keep_their_wall_time_and_their_parent,
    a_writer_thread_keeps_its_flops,
    a_lopsided_loop_keeps_fewer_threads_busy,
    one_kernel_in_and_outside_a_task_s_event_is_told_apart,
    loops_inside_tasks_work_for_those_tasks,
    work_that_the_main_thread_does_not_wait_for_is_exact_or_marked,
    a_task_that_a_waiting_worker_steals_is_exact_or_marked,
    a_helper_that_both_halves_of_a_join_call_is_exact_or_marked,
    a_started_thread_may_drive_the_pool,
    threads_work_for_the_call_that_started_them,
    every_kind_of_loop_carries_its_context,
];

/// Runs the program with rayon itself, and with our stand-in, on four threads.
fn with_both(test: &Test, program: fn()) {
    let launch = test.program(|| {
        Options::new().record().start().unwrap();
        rayon::ThreadPoolBuilder::new().num_threads(4).build_global().unwrap();
        program();
    });
    for import in ["plain", "ours"] {
        launch.case(import).succeed();
    }
}

fn is_ours() -> bool {
    case() == "ours"
}

fn tasks(count: u64, task: impl Fn(u64) + Send + Sync) {
    if is_ours() {
        use flopsheet::rayon::prelude::*;
        (0..count).into_par_iter().for_each(task);
    } else {
        use rayon::prelude::*;
        (0..count).into_par_iter().for_each(task);
    }
}

/// Four tasks, each on a thread of its own.
fn side_by_side(task: impl Fn(u64) + Send + Sync) {
    let all = Barrier::new(4);
    tasks(4, |number| {
        all.wait();
        task(number);
    });
}

fn install(task: impl FnOnce() + Send) {
    rayon::ThreadPoolBuilder::new().num_threads(4).build().unwrap().install(task);
}

fn work(milliseconds: u64, flops: u64) {
    sleep(milliseconds);
    log_flops(flops);
}

fn row<'a>(report: &'a Report, stage: &str, event: &str) -> Row<'a> {
    report.stages().find(|row| row.name() == stage).and_then(|stage| stage.event(event)).unwrap()
}

/// The calls and the flops, of a row that is not marked.
fn certain(report: &Report, stage: &str, event: &str) -> [f64; 2] {
    let row = row(report, stage, event);
    assert!(!row.is_uncertain(), "{row:?} is marked\n{report}");
    [Metric::Count, Metric::Flops].map(|metric| row.get(metric).unwrap())
}

/// Which tasks plain rayon runs together is chance, and some orders leave their flops in doubt.
fn assert_exact_or_marked(report: &Report, stage: &str, event: &str, expected: [f64; 2]) {
    if is_ours() || !row(report, stage, event).is_uncertain() {
        assert_eq!(certain(report, stage, event), expected, "{event} in {stage}");
    }
}

/// The calls of one event: the moments before and after each begin, and those of each end.
#[derive(Default)]
struct Stopwatch(Mutex<Vec<[Instant; 4]>>);

impl Stopwatch {
    fn event(&self, name: &str, body: impl FnOnce()) {
        let event = Event::named(name);
        let (before, call, begun) = (Instant::now(), event.begin(), Instant::now());
        body();
        let (ending, (), ended) = (Instant::now(), call.end(), Instant::now());
        self.0.lock().unwrap().push([before, begun, ending, ended]);
    }

    fn union(&self, from: usize, to: usize) -> f64 {
        let mut calls = self.0.lock().unwrap().clone();
        calls.sort_by_key(|call| call[from]);
        let (mut seconds, mut reached) = (0.0, calls[0][from]);
        for call in calls {
            seconds += call[to].saturating_duration_since(call[from].max(reached)).as_secs_f64();
            reached = reached.max(call[to]);
        }
        seconds
    }

    fn assert_time_of(&self, row: Row) {
        let (time, range) =
            (row.get(Metric::Time).unwrap(), 0.999 * self.union(1, 2)..1.001 * self.union(0, 3));
        assert!(range.contains(&time), "{row:?} took {time} s, and not {range:?}");
    }
}

fn assert_stages_add_up(report: &Report) {
    let share: f64 = report.stages().map(|stage| stage.get(Metric::Time.of_run()).unwrap()).sum();
    assert!((share - 100.0).abs() < 0.01, "the stages add up to {share}%\n{report}");
}

fn a_loop_inside_install_works_for_its_event(test: &Test) {
    with_both(test, || {
        let stopwatch = Stopwatch::default();
        install(|| {
            log_stage!("Solve");
            log_event!("Step");
            stopwatch.event("Kernel", || tasks(100, |_| work(1, 1_000_000)));
            log_event!("Blocks", tasks(20, |_| log_event!("Block", work(1, 10))));
        });
        let report = flopsheet::finalize().unwrap();
        let figures =
            ["Kernel", "Blocks", "Block", "Step"].map(|event| certain(&report, "Solve", event));
        assert_eq!(figures, [[1.0, 1e8], [1.0, 200.0], [20.0, 200.0], [1.0, 1e8 + 200.0]]);
        assert_eq!(report.stage("Solve").unwrap().work.flops.max, 1e8 + 200.0);
        stopwatch.assert_time_of(row(&report, "Solve", "Kernel"));
        assert_stages_add_up(&report);
    });
}

fn recursion_counts_the_same_inside_install(test: &Test) {
    fn cycle(levels: u32) {
        log_event!("VCycle");
        log_event!("Smooth", tasks(8, |_| work(1, 1000)));
        if levels > 1 {
            cycle(levels - 1);
        }
    }
    with_both(test, || {
        log_stage!("Outside", cycle(5));
        log_stage!("Inside", install(|| cycle(5)));
        let report = flopsheet::finalize().unwrap();
        for stage in ["Outside", "Inside"] {
            let figures = ["VCycle", "Smooth"].map(|event| certain(&report, stage, event));
            assert_eq!(figures, [[1.0, 40_000.0], [5.0, 40_000.0]], "{stage}");
        }
    });
}

fn joined_kernels_are_exact_or_marked(test: &Test) {
    let launch = test.program(|| {
        flopsheet::init();
        rayon::ThreadPoolBuilder::new().num_threads(4).build_global().unwrap();
        let both = Barrier::new(2);
        let kernel = |name, count| {
            log_event!(name);
            both.wait();
            tasks(count, |_| work(2, 1_000_000));
        };
        let (fluid, solid) = (|| kernel("Fluid", 90), || kernel("Solid", 30));
        if is_ours() {
            flopsheet::rayon::join(fluid, solid)
        } else {
            rayon::join(fluid, solid)
        };
    });
    let ours = launch.case("ours").args(&[SUMMARY]).succeed();
    assert_eq!(["Fluid", "Solid"].map(|event| certain(&ours.report(), MAIN, event)[1]), [9e7, 3e7]);
    assert!(!ours.stdout.contains("ncertain"));

    let plain = launch.case("plain").args(&[SUMMARY]).succeed();
    let report = plain.report();
    assert_eq!(report.profile.totals.work.flops.max, 12e7);
    for event in ["Fluid", "Solid"].map(|event| row(&report, MAIN, event)) {
        assert!(event.is_uncertain() && event.get(Metric::Mflops).is_none(), "{}", plain.stdout);
    }
    assert_has(&plain.stdout, "flopsheet::rayon::prelude");
}

fn a_slow_task_that_moves_keeps_its_wall_time(test: &Test) {
    with_both(test, || {
        let stopwatch = Stopwatch::default();
        for step in 0..12 {
            log_event!("Step");
            let length = |patch| if patch == step % 4 { 20 } else { 1 };
            tasks(4, |patch| stopwatch.event("Patch", || work(length(patch), 1_000_000)));
        }
        let report = flopsheet::finalize().unwrap();
        assert_eq!(
            ["Patch", "Step"].map(|event| certain(&report, MAIN, event)),
            [[48.0, 48e6], [12.0, 48e6]]
        );
        stopwatch.assert_time_of(row(&report, MAIN, "Patch"));
    });
}

fn serial_and_parallel_calls_of_one_event_add_up(test: &Test) {
    with_both(test, || {
        let stopwatch = Stopwatch::default();
        for _ in 0..5 {
            stopwatch.event("Smooth", || work(10, 1));
            tasks(4, |_| stopwatch.event("Smooth", || work(5, 1)));
        }
        let report = flopsheet::finalize().unwrap();
        assert_eq!(certain(&report, MAIN, "Smooth"), [25.0, 25.0]);
        stopwatch.assert_time_of(row(&report, MAIN, "Smooth"));
    });
}

/// From some hundreds of calls on, an event on several threads takes a shorter path.
fn frequent_calls_keep_their_wall_time_and_their_parent(test: &Test) {
    with_both(test, || {
        let stopwatch = Stopwatch::default();
        let cell = || {
            stopwatch.event("Cell", || {
                thread::sleep(Duration::from_micros(50));
                log_flops(1);
            })
        };
        let cells = || (0..400).for_each(|_| cell());
        for _ in 0..2 {
            log_event!("Pool", side_by_side(|_| cells()));
            log_event!("Started", thread::scope(|scope| _ = (scope.spawn(cells), cells())));
        }
        let report = flopsheet::finalize().unwrap();
        let figures = ["Cell", "Pool", "Started"].map(|event| certain(&report, MAIN, event));
        assert_eq!(figures, [[4800.0, 4800.0], [2.0, 3200.0], [2.0, 1600.0]]);
        stopwatch.assert_time_of(row(&report, MAIN, "Cell"));
    });
}

fn a_writer_thread_keeps_its_flops(test: &Test) {
    with_both(test, || {
        let edge = Barrier::new(2);
        thread::scope(|scope| {
            scope.spawn(|| {
                edge.wait();
                (0..5).for_each(|_| log_event!("Compress", work(4, 10_000_000)));
                edge.wait();
            });
            log_event!("MatMult");
            edge.wait();
            tasks(20, |_| work(2, 50_000));
            edge.wait();
        });
        let report = flopsheet::finalize().unwrap();
        assert_eq!(
            ["MatMult", "Compress"].map(|event| certain(&report, MAIN, event)[1]),
            [1e6, 5e7]
        );
        assert_stages_add_up(&report);
    });
}

fn a_lopsided_loop_keeps_fewer_threads_busy(test: &Test) {
    with_both(test, || {
        // For each event, the seconds of its tasks: from their own starts, and from those of their loops.
        let seconds = Mutex::new([[0.0; 2]; 2]);
        let events = [("Balanced", [20; 4]), ("Lopsided", [60, 1, 1, 1])];
        for (at, (name, lengths)) in events.into_iter().enumerate().cycle().take(8) {
            let forked = Instant::now();
            log_event!(name);
            side_by_side(|task| {
                let started = Instant::now();
                sleep(lengths[task as usize]);
                let own = started.elapsed();
                log_flops(1000);
                let sums = &mut seconds.lock().unwrap()[at];
                *sums = [sums[0] + own.as_secs_f64(), sums[1] + forked.elapsed().as_secs_f64()];
            });
        }
        let report = flopsheet::finalize().unwrap();
        for ((name, _), [least, most]) in events.into_iter().zip(seconds.into_inner().unwrap()) {
            let figure = |metric| row(&report, MAIN, name).get(metric).unwrap();
            let (time, busy) = (figure(Metric::Time), figure(Metric::BusyTime));
            // Whatever else ran in the loop's time can have done so only between the tasks' ends and its own.
            assert!(
                0.99 * least <= busy && busy <= most + 0.5 * time,
                "{name}: {least} {most}\n{report}"
            );
            assert_eq!((figure(Metric::Threads), figure(Metric::KeptBusy)), (4.0, busy / time));
        }
        let diagnosis = report.diagnose();
        let mut findings = diagnosis.findings.iter().chain(&diagnosis.held_back);
        let finding = findings.find(|finding| finding.rule == Rule::ThreadImbalance).unwrap();
        assert_eq!(finding.event.as_deref(), Some("Lopsided"));
    });
}

fn one_kernel_in_and_outside_a_task_s_event_is_told_apart(test: &Test) {
    with_both(test, || {
        let dot = || log_event!("VecDot", work(1, 1));
        let solve = || {
            log_event!("Solve");
            tasks(40, |_| {
                dot();
                work(1, 100);
                log_event!("Block", (dot(), work(1, 10_000)));
            });
        };
        log_stage!("Outside", solve());
        log_stage!("Inside", install(solve));
        let report = flopsheet::finalize().unwrap();
        for stage in ["Outside", "Inside"] {
            assert_eq!(certain(&report, stage, "Solve"), [1.0, 404_080.0], "{stage}");
            assert_exact_or_marked(&report, stage, "VecDot", [80.0, 80.0]);
            assert_exact_or_marked(&report, stage, "Block", [40.0, 400_040.0]);
        }
    });
}

fn loops_inside_tasks_work_for_those_tasks(test: &Test) {
    with_both(test, || {
        let step =
            || log_event!("Step", tasks(3, |_| log_event!("Patch", tasks(30, |_| work(1, 1)))));
        log_stage!("Outside", step());
        log_stage!("Inside", install(step));
        let report = flopsheet::finalize().unwrap();
        for stage in ["Outside", "Inside"] {
            assert_eq!(certain(&report, stage, "Step"), [1.0, 90.0], "{stage}");
            assert_exact_or_marked(&report, stage, "Patch", [3.0, 90.0]);
        }
    });
}

fn join(first: impl FnOnce() + Send, second: impl FnOnce() + Send) {
    if is_ours() {
        flopsheet::rayon::join(first, second)
    } else {
        rayon::join(first, second)
    };
}

/// Waits as `pause` does, and so for no lock.
fn wait_for(flag: &AtomicBool, pause: fn()) {
    while !flag.load(SeqCst) {
        pause();
    }
}

fn work_that_the_main_thread_does_not_wait_for_is_exact_or_marked(test: &Test) {
    with_both(test, || {
        let beside = |name, pause: fn(), log: fn()| {
            let flags = Arc::new([const { AtomicBool::new(false) }; 2]);
            let task = {
                let flags = flags.clone();
                move || {
                    wait_for(&flags[0], || sleep(1));
                    (0..40).for_each(|_| (sleep(1), log()).1);
                    flags[1].store(true, SeqCst);
                }
            };
            if is_ours() {
                flopsheet::rayon::spawn(task)
            } else {
                rayon::spawn(task)
            }
            log_event!(name);
            log_flops(7);
            flags[0].store(true, SeqCst);
            wait_for(&flags[1], pause);
        };
        beside("Computes", std::hint::spin_loop, || log_flops(1000));
        beside("Sleeps", || sleep(100), || log_flops(1000));
        beside("Beside an event", || sleep(100), || log_event!("Write", log_flops(1000)));
        log_event!("Awaits", tasks(400, |_| log_flops(1)));
        let report = flopsheet::finalize().unwrap();
        for event in ["Computes", "Sleeps", "Beside an event"] {
            assert_exact_or_marked(&report, MAIN, event, [1.0, 7.0]);
        }
        assert_eq!(certain(&report, MAIN, "Write"), [40.0, 40_000.0]);
        assert_eq!(certain(&report, MAIN, "Awaits"), [1.0, 400.0]);
    });
}

fn a_task_that_a_waiting_worker_steals_is_exact_or_marked(test: &Test) {
    with_both(test, || {
        // Solid's worker waits for two long tasks, and only then does Fluid fork.
        let (all, is_waiting) = (Barrier::new(3), AtomicBool::new(false));
        let solid = || {
            log_event!("Solid");
            let own = thread::current().id();
            tasks(3, |_| {
                all.wait();
                let is_own = thread::current().id() == own;
                (0..if is_own { 1 } else { 50 }).for_each(|_| (sleep(2), log_flops(1)).1);
                is_waiting.fetch_or(is_own, SeqCst);
            });
        };
        let fluid = || {
            log_event!("Fluid");
            wait_for(&is_waiting, || sleep(1));
            tasks(20, |_| work(2, 1000));
        };
        join(fluid, solid);
        let report = flopsheet::finalize().unwrap();
        assert_exact_or_marked(&report, MAIN, "Solid", [1.0, 101.0]);
        assert_exact_or_marked(&report, MAIN, "Fluid", [1.0, 20_000.0]);
    });
}

fn a_helper_that_both_halves_of_a_join_call_is_exact_or_marked(test: &Test) {
    with_both(test, || {
        let helper = |calls| (0..calls).for_each(|_| work(1, 1));
        join(|| helper(60), || log_event!("Second", helper(10)));
        join(|| log_event!("First", helper(10)), || helper(60));
        let report = flopsheet::finalize().unwrap();
        assert_exact_or_marked(&report, MAIN, "Second", [1.0, 10.0]);
        assert_exact_or_marked(&report, MAIN, "First", [1.0, 10.0]);
    });
}

fn a_started_thread_may_drive_the_pool(test: &Test) {
    with_both(test, || {
        let solve = || log_stage!("Solve", log_event!("Kernel", tasks(40, |_| work(1, 5))));
        thread::spawn(solve).join().unwrap();
        let report = flopsheet::finalize().unwrap();
        assert_eq!(certain(&report, "Solve", "Kernel"), [1.0, 200.0]);
        assert_stages_add_up(&report);
    });
}

fn threads_work_for_the_call_that_started_them(test: &Test) {
    with_both(test, || {
        let both = Barrier::new(2);
        let kernel = |name, flops| {
            log_event!(name);
            both.wait();
            thread::scope(|scope| {
                scope.spawn(|| work(2, flops));
                scope.spawn(|| log_event!("Block", work(2, flops)));
            });
            both.wait();
        };
        thread::scope(|scope| {
            scope.spawn(|| kernel("Solid", 1));
            kernel("Fluid", 100);
        });
        let report = flopsheet::finalize().unwrap();
        let flops = ["Fluid", "Solid", "Block"].map(|event| certain(&report, MAIN, event)[1]);
        assert_eq!(flops, [200.0, 2.0, 101.0]);
    });
}

/// Each loop runs beside an event of the main thread, which would get any work that had no context.
fn every_kind_of_loop_carries_its_context(test: &Test) {
    use flopsheet::rayon::{self, prelude::*};
    fn one<T>(_: T) {
        log_flops(1);
    }
    fn slow<T>(item: T) {
        sleep(1); // So that other workers steal.
        one(item);
    }
    type Loop = fn(Vec<u32>);
    let loops: [(&str, Loop); 19] = [
        ("owned", |all| all.into_par_iter().for_each(one)),
        ("zipped", |mut all| {
            all.par_iter_mut().zip((0..64).into_par_iter()).enumerate().for_each(one)
        }),
        ("collected", |all| assert_eq!(all.par_iter().map(one).collect::<Vec<_>>().len(), 64)),
        ("filtered", |all| assert_eq!(all.par_iter().filter(|_| true).map(one).count(), 64)),
        ("reversed", |all| all.par_iter().rev().with_min_len(3).for_each(one)),
        ("chunks", |mut all| all.par_chunks_mut(8).for_each(|chunk| chunk.iter().for_each(one))),
        ("flattened", |all| all.par_chunks(8).flat_map(|chunk| chunk.par_iter()).for_each(one)),
        ("expanded", |all| {
            all.par_chunks(32).map(<[_]>::to_vec).flat_map(|half| half).for_each(slow)
        }),
        ("nested", |all| all.par_chunks(32).flatten().for_each(slow)),
        ("chained", |all| {
            all[..32].par_iter().copied().chain(all[32..].par_iter().cloned()).for_each(slow)
        }),
        ("repeated", |all| rayon::iter::repeat(0).take(all.len()).for_each(slow)),
        ("split", |all| {
            let halves = |part: Range<usize>| match part.start.midpoint(part.end) {
                middle if middle == part.start => (part, None),
                middle => (part.start..middle, Some(middle..part.end)),
            };
            rayon::iter::split(0..all.len(), halves).for_each(|part| part.for_each(slow))
        }),
        ("tree", |_| {
            let children = |&node: &u32| (2 * node..2 * node + 2).filter(|&child| child <= 64);
            rayon::iter::walk_tree(1, children).for_each(slow)
        }),
        ("bridged", |all| all.into_iter().par_bridge().for_each(one)),
        ("drained", |mut all| all.par_drain(..).for_each(one)),
        ("text", |all| rayon::InContext("x".repeat(all.len()).par_chars()).for_each(one)),
        ("scope", |all| rayon::scope(|scope| all.iter().for_each(|_| scope.spawn(|_| one(()))))),
        ("fifo", |all| {
            rayon::in_place_scope_fifo(|scope| {
                all.iter().for_each(|_| scope.spawn_fifo(|_| one(())))
            })
        }),
        ("broadcast", |_| _ = rayon::broadcast(|_| (0..16).for_each(one))),
    ];
    let outcome = test.mocked(|| {
        rayon::ThreadPoolBuilder::new().num_threads(4).build_global().unwrap();
        let edge = Barrier::new(2);
        thread::scope(|scope| {
            scope.spawn(|| {
                edge.wait();
                loops.iter().for_each(|&(name, run)| log_event!(name, run((0..64).collect())));
                edge.wait();
            });
            log_event!("Other", (edge.wait(), edge.wait()));
        });
    });
    let report = outcome.report();
    loops
        .iter()
        .for_each(|(name, _)| assert_eq!(certain(&report, MAIN, name), [1.0, 64.0], "{name}"));
    assert_eq!(certain(&report, MAIN, "Other"), [1.0, 0.0]);
}
