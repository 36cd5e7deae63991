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

/// The size of the job, as Open MPI, MPICH's Hydra and Slurm's srun tell it.
fn launched_ranks() -> u32 {
    let size = |name| std::env::var(name).ok()?.parse().ok();
    ["OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "SLURM_STEP_NUM_TASKS"]
        .into_iter()
        .find_map(size)
        .unwrap_or(1)
}

/// Threads or ranks that run a kernel together.
trait Team {
    /// How many they are.
    fn size(&self) -> u32;
    /// The greatest of their values. It returns when all have called it.
    fn max(&self, value: f64) -> f64;
}

/// The least seconds that the whole team took for one `pass`, as STREAM reports it: noise only adds.
fn best_time(team: &impl Team, duration: Duration, mut pass: impl FnMut()) -> f64 {
    const LEAST_PASSES: u32 = 5;
    let (mut best, mut spent, mut passes) = (f64::INFINITY, 0.0, 0);
    while passes < LEAST_PASSES || spent < duration.as_secs_f64() {
        team.max(0.0);
        let start = Instant::now();
        pass();
        // A member that starts late, for want of a core, must count in the time of the others.
        team.max(0.0);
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
    let peak_time = best_time(team, duration / 4, || vectors.pass());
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

/// This machine, with nothing measured yet.
fn describe(workers: Workers, plan: &Plan) -> Result<Machine> {
    let cache_bytes = hardware::cache_bytes();
    // STREAM's rule: each array is at least four times all the caches together.
    let array_bytes =
        plan.array_bytes.unwrap_or(cache_bytes.map_or(1 << 30, |bytes| (4 * bytes).max(1 << 27)));
    if let Some(available) = hardware::available_memory() {
        ensure!(
            array_bytes <= available / 4,
            "the triad's three arrays of {} MB each don't fit in the {} MB that are free; \
             give a smaller `--array-size`",
            array_bytes / 1_000_000,
            available / 1_000_000
        );
    }
    Ok(Machine {
        version: Machine::VERSION,
        cpu: hardware::cpu_model().unwrap_or_default(),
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
    #[test]
    fn large_machines_are_sampled_from_one_worker_to_all() {
        assert_eq!(super::team_sizes(3), [1, 2, 3]);
        assert_eq!(super::team_sizes(56), [1, 2, 4, 7, 8, 14, 16, 21, 28, 32, 35, 42, 49, 56]);
    }
}
