//! Threads that share events, stages and contexts, come and go, and act as a pool's workers, while
//! another reads all that they have.

use std::cell::Cell;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::thread;

use flopsheet_probes::record::names::{Kind, MAIN, Name};
use flopsheet_probes::record::platform::{self, Platform};
use flopsheet_probes::record::threads::{started::Start, union::Cover};
use flopsheet_probes::record::{Detail, Scope, Share, clock, lanes, probe, recorder, runs};
use flopsheet_probes::{log_event, log_flops, log_stage};

const CALLS: usize = 3000;

thread_local!(static POOL_SIZE: Cell<u32> = const { Cell::new(0) });

static PLATFORM: Platform = Platform {
    without_signals: |work| work(),
    without_float_traps: |work| work(),
    resident_bytes: || None,
    resident_bytes_quickly: || None,
    unadjusted_time: Default::default,
    watch_thread: || {},
    pool_size: || POOL_SIZE.get(),
    has_waiting_tasks: || false,
    does_main_go_on: |_| false,
    read_meters: |_| false,
};

fn calls() {
    for _ in 0..CALLS {
        log_event!("Kernel", log_flops(1));
        log_flops(1);
    }
}

fn flops() -> f64 {
    let kernel = Scope { name: Name::of(Kind::Event, "Kernel"), home: &MAIN };
    std::hint::black_box(Cover::Event(kernel).ticks(clock::now()));
    let rows = lanes::all().flat_map(|lane| lane.tally(None, clock::now()).rows.rows);
    rows.filter(|row| row.event.is_none()).map(|row| row.work.flops).sum()
}

fn round() {
    log_event!("Step");
    let (origin, start) = (probe::context(), Start::here());
    let ways: [&(dyn Fn() + Sync); 5] = [
        &calls,
        &|| (start.arrive(), calls()).1,
        &|| (POOL_SIZE.set(2), calls(), log_event!("Task", calls())).1,
        &|| log_stage!("Apart", calls()),
        &|| {
            let share = probe::enter(origin, Share::Member(2));
            calls();
            probe::end(share);
        },
    ];
    thread::scope(|scope| {
        let threads = ways.map(|way| scope.spawn(move || (way(), lanes::release())));
        calls();
        threads.into_iter().for_each(|thread| _ = thread.join().unwrap());
    });
}

fn main() {
    platform::set(&PLATFORM);
    recorder::look_with(|| None);
    runs::start(clock::Source::Counter, Detail::default(), false);
    static IS_DONE: AtomicBool = AtomicBool::new(false);
    let reader = thread::spawn(|| {
        while !IS_DONE.load(Relaxed) {
            flops();
            thread::yield_now();
        }
    });
    round();
    runs::reset();
    round();
    round();
    IS_DONE.store(true, Relaxed);
    reader.join().unwrap();
    assert_eq!(flops(), (2 * 7 * 2 * CALLS) as f64);
    println!("every flop is there");
}
