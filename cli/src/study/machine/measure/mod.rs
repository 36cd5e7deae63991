//! Measures the machine, with threads or with MPI ranks.

mod hardware;
#[cfg(feature = "mpi")]
mod network;
mod peak;
#[cfg(feature = "mpi")]
mod ranks;
mod threads;
mod triad;

use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use flopsheet::__private::{cpu_model, launched_ranks};

use super::{Level, Machine, Workers};

/// What to measure. What is `None` is chosen to suit the machine.
#[derive(Clone, Copy, Debug)]
pub struct Plan {
    /// The most threads.
    pub threads: Option<u32>,
    /// The bytes in each of the triad's arrays, over all threads or ranks.
    pub array_bytes: Option<u64>,
    /// For how long to repeat each kernel.
    pub duration: Duration,
}

/// Measures this machine. Under a launcher it is collective, and only rank 0 gets the result.
/// That rank first asks `may_start`.
pub fn measure(plan: &Plan, may_start: &dyn Fn() -> Result<()>) -> Result<Option<Machine>> {
    let launched = launched_ranks();
    #[cfg(feature = "mpi")]
    if let Some(machine) = ranks::measure(plan, launched, may_start)? {
        return Ok(machine);
    }
    ensure!(
        launched <= 1,
        "the launcher started {launched} ranks, but this flopsheet was built without MPI; install \
         it with `--features mpi`, or run it with no launcher to measure threads"
    );
    may_start()?;
    threads::measure(plan).map(Some)
}

/// Threads or ranks that run a kernel together.
trait Team {
    /// How many they are.
    fn size(&self) -> u32;
    /// Returns when all have called it.
    fn wait(&self);
    /// The greatest of their values.
    fn max(&self, value: f64) -> f64;
}

/// The least seconds that the whole team took for one `pass`, as STREAM reports it: noise only adds.
fn best_time(team: &impl Team, duration: Duration, mut pass: impl FnMut()) -> f64 {
    const LEAST_PASSES: u32 = 5;
    let (mut best, mut spent, mut passes) = (f64::INFINITY, 0.0, 0);
    while passes < LEAST_PASSES || spent < duration.as_secs_f64() {
        team.wait();
        let start = Instant::now();
        pass();
        // A member that starts late, for want of a core, must count in the time of the others.
        team.wait();
        let seconds = team.max(start.elapsed().as_secs_f64());
        (best, spent, passes) = (best.min(seconds), spent + seconds, passes + 1);
    }
    best
}

/// One member's part in measuring a team's roofs.
fn measure_level(team: &impl Team, array_bytes: u64, duration: Duration) -> Level {
    let workers = team.size();
    let mut triad = triad::Triad::new(array_bytes / u64::from(workers));
    let triad_time = best_time(team, duration, || triad.pass());
    let vectors = peak::Vectors::widest();
    let peak_time = best_time(team, duration / 4, || _ = vectors.pass());
    Level {
        workers,
        bandwidth: f64::from(workers) * triad.bytes() / triad_time,
        peak: f64::from(workers) * vectors.flops() / peak_time,
    }
}

/// Every team size up to 16, and then steps of about an eighth of `most`, which is the last.
fn team_sizes(most: u32) -> Vec<u32> {
    let step = most.div_ceil(8);
    let wanted =
        |&size: &u32| most <= 16 || size.is_power_of_two() || size % step == 0 || size == most;
    (1..=most).filter(wanted).collect()
}

/// The size of each of the triad's arrays, from what is known of the caches and the free memory.
fn array_bytes(asked: Option<u64>, caches: Option<u64>, free: Option<u64>) -> Result<u64> {
    // STREAM's rule: each array is at least four times all the caches together.
    let bytes = asked.unwrap_or(caches.map_or(1 << 30, |caches| (4 * caches).max(1 << 27)));
    if let Some(free) = free {
        ensure!(
            bytes <= free / 4,
            "the triad's three arrays of {} MB each don't fit in the {} MB that are free; \
             give a smaller `--array-size`",
            bytes / 1_000_000,
            free / 1_000_000
        );
    }
    Ok(bytes)
}

/// This machine, with nothing measured yet.
fn describe(workers: Workers, plan: &Plan) -> Result<Machine> {
    let cache_bytes = hardware::cache_bytes();
    let array_bytes = array_bytes(plan.array_bytes, cache_bytes, hardware::available_memory())?;
    Ok(Machine {
        version: Machine::VERSION,
        cpu: cpu_model(),
        vectors: peak::Vectors::widest().name.to_owned(),
        cache_bytes,
        array_bytes,
        debug_build: cfg!(debug_assertions),
        workers,
        levels: Vec::new(),
        network: None,
    })
}

#[cfg(test)]
mod tests {
    use super::array_bytes;

    #[test]
    fn arrays_outgrow_the_caches_even_where_the_system_tells_nothing() {
        assert_eq!(array_bytes(None, Some(1 << 29), None).unwrap(), 1 << 31);
        assert_eq!(array_bytes(None, Some(1 << 20), Some(1 << 30)).unwrap(), 1 << 27);
        assert_eq!(array_bytes(None, None, None).unwrap(), 1 << 30);
        assert!(array_bytes(None, None, Some(1 << 31)).is_err());
    }

    #[test]
    fn large_machines_are_sampled_from_one_worker_to_all() {
        assert_eq!(super::team_sizes(3), [1, 2, 3]);
        assert_eq!(super::team_sizes(56), [1, 2, 4, 7, 8, 14, 16, 21, 28, 32, 35, 42, 49, 56]);
    }
}
