//! Timing loops, and the floor that they are held against.

use std::hint::black_box;
use std::time::Instant;

/// In one timed batch.
pub const CALLS: usize = 20_000;
const BATCHES: usize = 101;

pub fn median(mut values: Vec<f64>) -> f64 {
    values.sort_by(f64::total_cmp);
    values[values.len() / 2]
}

pub fn milliseconds(work: impl FnOnce()) -> f64 {
    let start = Instant::now();
    work();
    1e3 * start.elapsed().as_secs_f64()
}

/// Runs `work` `CALLS` times.
#[inline(always)]
pub fn repeat(mut work: impl FnMut()) {
    for _ in 0..CALLS {
        work();
    }
}

/// The median nanoseconds of a call in each of two batches, which take turns so that both meet the
/// same state of the machine.
pub fn side_by_side(
    batches: usize,
    mut first: impl FnMut(),
    mut second: impl FnMut(),
) -> (f64, f64) {
    let per_call = |batch: &mut dyn FnMut()| 1e6 * milliseconds(batch) / CALLS as f64;
    let (first, second) =
        (0..batches).map(|_| (per_call(&mut first), per_call(&mut second))).unzip();
    (median(first), median(second))
}

#[inline(always)]
fn raw_clock() -> u64 {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: every x86-64 processor has the instruction.
    return unsafe { std::arch::x86_64::_rdtsc() };
    #[cfg(target_arch = "aarch64")]
    {
        let ticks;
        // SAFETY: programs may read this register.
        unsafe { std::arch::asm!("mrs {}, cntvct_el0", out(reg) ticks) };
        ticks
    }
}

/// Two raw reads of the clock around `body`: the least that any profiler must do.
#[inline(always)]
pub fn clocked(body: impl FnOnce()) {
    let start = raw_clock();
    body();
    black_box(raw_clock().wrapping_sub(start));
}

/// Prints the nanoseconds of a call in `batch` as `key`, and those of the floor as `key-floor`.
pub fn print_beside_floor(key: &str, batch: impl FnMut()) {
    print_pair(key, "floor", BATCHES, batch, || repeat(|| clocked(|| {})));
}

pub fn print_pair(
    key: &str,
    other: &str,
    batches: usize,
    batch: impl FnMut(),
    other_batch: impl FnMut(),
) {
    let (own, others) = side_by_side(batches, batch, other_batch);
    println!("{key} {own}\n{key}-{other} {others}");
}

pub fn peak_megabytes() -> f64 {
    let status = std::fs::read_to_string("/proc/self/status").unwrap();
    let line = status.lines().find_map(|line| line.strip_prefix("VmHWM:")).unwrap();
    line.trim().trim_end_matches(" kB").parse::<f64>().unwrap() * 1024.0 / 1e6
}
