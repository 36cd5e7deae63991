//! What our wrappers add to an MPI call: the `MPI_` function beside the `PMPI_` one.

use mpi::ffi;
use mpi::traits::*;

use crate::timing::{clocked, repeat, side_by_side};

pub fn added_to_mpi(words: &[String]) {
    crate::probes::start(&words[0]);
    let universe = mpi::initialize().unwrap();
    let (world, rank) = (universe.world().as_raw(), universe.world().rank());
    let (value, mut result, mut flag) = (1.0f64, 0.0f64, 0);
    let (value, result, flag) =
        ((&raw const value).cast(), (&raw mut result).cast(), &raw mut flag);
    flopsheet::log_event!("Calls");

    macro_rules! compare {
        ($key:literal, $wrapped:ident, $bare:ident, ($($argument:expr),*)) => {
            // SAFETY: the buffers hold one double each, and outlive these blocking calls.
            let (wrapped, bare) = unsafe {
                side_by_side(41, || repeat(|| _ = ffi::$wrapped($($argument),*)), || repeat(|| _ = ffi::$bare($($argument),*)))
            };
            if rank == 0 {
                println!("{} {}\n{}-bare {bare}", $key, wrapped - bare, $key);
            }
        };
    }
    // SAFETY: constants of rsmpi's C shim.
    let (double, sum, no_status) =
        unsafe { (ffi::RSMPI_DOUBLE, ffi::RSMPI_SUM, ffi::RSMPI_STATUS_IGNORE) };
    compare!(
        "sendrecv",
        MPI_Sendrecv,
        PMPI_Sendrecv,
        (value, 1, double, rank, 0, result, 1, double, rank, 0, world, no_status)
    );
    compare!("iprobe", MPI_Iprobe, PMPI_Iprobe, (rank, 1, world, flag, no_status));
    // With nothing to add up it returns at once, which shows the wrapper with no other rank's noise.
    compare!(
        "empty-allreduce",
        MPI_Allreduce,
        PMPI_Allreduce,
        (value, result, 0, double, sum, world)
    );
    compare!("allreduce", MPI_Allreduce, PMPI_Allreduce, (value, result, 1, double, sum, world));
    let (floor, _) = side_by_side(41, || repeat(|| clocked(|| {})), || {});
    if rank == 0 {
        println!("floor {floor}");
    }
}
