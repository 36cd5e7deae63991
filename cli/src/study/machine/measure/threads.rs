//! The roofs for one thread, two, and so on.

use std::sync::Barrier;
use std::sync::atomic::{AtomicU64, Ordering::SeqCst};

use anyhow::Result;

use super::{Machine, Plan, Team, Workers, describe, hardware, measure_level, team_sizes};

struct Threads {
    size: u32,
    barrier: Barrier,
    /// The bits of a float that isn't negative sort as the float does.
    greatest: AtomicU64,
}

impl Team for Threads {
    fn size(&self) -> u32 {
        self.size
    }

    fn wait(&self) {
        self.barrier.wait();
    }

    fn max(&self, value: f64) -> f64 {
        self.greatest.fetch_max(value.to_bits(), SeqCst);
        self.barrier.wait();
        let greatest = f64::from_bits(self.greatest.load(SeqCst));
        if self.barrier.wait().is_leader() {
            self.greatest.store(0, SeqCst);
        }
        self.barrier.wait();
        greatest
    }
}

/// The threads are not pinned: the system spreads them over sockets and cores, which gives each
/// count its best rate, and a roof should be the best.
pub fn measure(plan: &Plan) -> Result<Machine> {
    let mut machine = describe(Workers::Threads, plan)?;
    let sizes = team_sizes(plan.threads.unwrap_or_else(hardware::cores));
    let bar = crate::output::progress(sizes.len() as u64, "Measuring");
    for size in bar.wrap_iter(sizes.into_iter()) {
        let team =
            Threads { size, barrier: Barrier::new(size as usize), greatest: AtomicU64::new(0) };
        let member = || measure_level(&team, machine.array_bytes, plan.duration);
        let level = std::thread::scope(|scope| {
            for _ in 1..size {
                scope.spawn(member);
            }
            member()
        });
        machine.levels.push(level);
    }
    bar.finish_and_clear();
    Ok(machine)
}
