//! The barriers of `--log-sync`.

use std::collections::BTreeMap;

use mpi::ffi;
use once_cell::sync::Lazy;
use parking_lot::RwLock;

use super::channel::Channel;
use super::communicators::{Attribute, free_value, shape};
use super::effects::{synchronising, synchronising_function};
use super::lifecycle::{was_finalized, was_initialized};
use crate::record::gate;
use crate::record::mpi_call::{BARRIER, Effect};
use crate::record::names::{Flag, Name};
use crate::session::with_state;

/// By the event's id. These outlive the program's communicators, as the marks do.
static CHANNELS: RwLock<BTreeMap<u32, Channel>> = RwLock::new(BTreeMap::new());

/// Why a handle from C or Python must not be passed to MPI, which would end the job.
pub(crate) fn fault_of_communicator(communicator: i32) -> Option<&'static str> {
    if !was_initialized() || was_finalized() {
        return Some("MPI is not running; mark the event between its start and its end");
    }
    // SAFETY: MPI is running. Open MPI gives a null pointer for a number that it does not know.
    let is_unknown = unsafe { ffi::RSMPI_Comm_f2c(communicator).0 as usize == 0 };
    is_unknown.then_some("MPI knows no such communicator")
}

/// Collective over the communicator with this Fortran handle.
pub(crate) fn set_collective(event: &'static Name, communicator: i32) {
    static BESIDE: Lazy<Attribute> = Lazy::new(|| Attribute::new(free_value::<Channel>));
    let (wanted, local) = with_state(|state| (state.settings.sync, state.settings.local));
    // SAFETY: the handle is of a communicator that the program holds, and the key holds channels.
    let channel = unsafe {
        let comm = ffi::RSMPI_Comm_f2c(communicator);
        if local || comm == ffi::RSMPI_COMM_NULL || shape(comm).is_inter {
            return;
        }
        // A barrier on only some ranks would hang, so all must want it.
        let [any_declines] =
            Channel::on(comm).greatest([i64::from(!(wanted && gate::is_recording()))]);
        if any_declines > 0 {
            return;
        }
        BESIDE.get_or(comm, || Channel::beside(comm))
    };
    BARRIER.get_or_init(|| barrier);
    CHANNELS.write().insert(event.id, channel);
    event.set(Flag::Collective, true);
}

fn barrier(event: &Name) -> Effect {
    let channel = CHANNELS.read().get(&event.id).copied();
    channel.map_or_else(Effect::default, |channel| {
        channel.barrier();
        // SAFETY: the channel is never freed.
        unsafe {
            synchronising(const { synchronising_function("MPI_Barrier") }, channel.handle(), || {
                Some(0)
            })
        }
    })
}
