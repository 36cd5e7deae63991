//! The roofs for one rank of a host, two, and so on; and then the network.

use std::time::Duration;

use anyhow::{Context, Result, ensure};
use mpi::collective::SystemOperation;
use mpi::topology::{Color, SimpleCommunicator};
use mpi::traits::*;

use super::{Machine, Plan, Team, Workers, describe, measure_level, network, team_sizes};

impl Team for SimpleCommunicator {
    fn size(&self) -> u32 {
        Communicator::size(self) as u32
    }

    fn wait(&self) {
        self.barrier();
    }

    fn max(&self, value: f64) -> f64 {
        let mut greatest = 0.0;
        self.all_reduce_into(&value, &mut greatest, SystemOperation::max());
        greatest
    }
}

/// Runs `work` on the ranks that `take_part`. The others sleep, where MPI would have them spin and
/// take power, or cores, from those at work.
pub fn among<T>(
    world: &SimpleCommunicator,
    take_part: bool,
    work: impl FnOnce(&SimpleCommunicator) -> T,
) -> Option<T> {
    let color = if take_part { Color::with_value(0) } else { Color::undefined() };
    let result = world.split_by_color(color).map(|team| work(&team));
    let mut barrier = world.immediate_barrier();
    while let Err(pending) = barrier.test() {
        barrier = pending;
        std::thread::sleep(Duration::from_millis(2));
    }
    result
}

/// `None` where MPI has one rank, so that threads should be measured. Otherwise rank 0's result.
pub fn measure(
    plan: &Plan,
    launched: u32,
    may_start: &dyn Fn() -> Result<()>,
) -> Result<Option<Option<Machine>>> {
    let universe = mpi::initialize().context("MPI could not be started")?;
    let world = universe.world();
    if Team::size(&world) == 1 {
        ensure!(
            launched <= 1,
            "the launcher started {launched} ranks but MPI sees one; use the launcher of the MPI \
             that this flopsheet was built with"
        );
        return Ok(None);
    }
    ensure!(
        plan.threads.is_none(),
        "under a launcher ranks are measured, so leave out `--threads`"
    );

    // Hosts are taken to be alike, so only rank 0's is measured.
    let host = world.split_shared(world.rank());
    let on_first_host = host.max(f64::from(world.rank() == 0)) > 0.0;
    let of_root = |value: f64| world.max(if world.rank() == 0 { value } else { 0.0 });
    let described = match world.rank() {
        0 => may_start().and_then(|()| describe(Workers::Ranks, plan)),
        _ => Ok(Machine::default()),
    };
    // All ranks must leave together, or the others would wait for ever.
    let any_failed = world.max(f64::from(described.is_err())) > 0.0;
    let mut machine = described?;
    if any_failed {
        return Ok(Some(None));
    }
    let array_bytes = of_root(machine.array_bytes as f64) as u64;
    let sizes = team_sizes(of_root(f64::from(Team::size(&host))) as u32);
    let bar = match world.rank() {
        0 => crate::output::progress(sizes.len() as u64 + 1, "Measuring"),
        _ => indicatif::ProgressBar::hidden(),
    };
    for size in bar.wrap_iter(sizes.into_iter()) {
        let take_part = on_first_host && (host.rank() as u32) < size;
        let level =
            among(&world, take_part, |team| measure_level(team, array_bytes, plan.duration));
        machine.levels.extend(level);
    }
    let last_elsewhere =
        world.max(if on_first_host { 0.0 } else { f64::from(world.rank()) }) as i32;
    machine.network =
        network::measure(&world, (last_elsewhere > 0).then_some(last_elsewhere), plan.duration);
    bar.finish_and_clear();
    Ok(Some((world.rank() == 0).then_some(machine)))
}
