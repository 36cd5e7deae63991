//! Wrappers that count the program's MPI calls, and the means of our own traffic.
//!
//! Our own calls are all `PMPI_` ones, so neither we nor another tool counts them.
#![allow(unsafe_code)]

#[macro_use]
pub(crate) mod wrap;

mod board;
mod callers;
pub(crate) mod channel;
mod collectives;
mod communicators;
pub(crate) mod company;
mod effects;
pub(crate) mod fortran;
pub(crate) mod libraries;
mod lifecycle;
mod python;
mod requests;
mod roll_call;
mod sizes;
pub(crate) mod sync;
mod waits;
mod wrappers;

use std::cell::Cell;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Acquire, Ordering::Release};

pub(crate) use lifecycle::*;
pub(crate) use roll_call::{Occasion, Time};

/// Grows whenever a handle may have come to mean something else.
static EPOCH: AtomicU64 = AtomicU64::new(1);

fn forget_handles() {
    EPOCH.fetch_add(1, Release);
}

/// Whether all ranks are known to share this one's host.
static IS_ON_ONE_HOST: AtomicBool = AtomicBool::new(false);

fn is_on_one_host() -> bool {
    IS_ON_ONE_HOST.load(Acquire)
}

/// A handle's place among so many `slots`, a power of two. Handles are addresses in Open MPI and
/// serial numbers in MPICH.
#[inline(always)]
fn scatter(handle: usize, slots: usize) -> usize {
    ((handle as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> (u64::BITS - slots.ilog2())) as usize
}

/// A thread's memory of what some MPI handles stand for, so that a wrapper takes no lock.
struct HandleCache<V>([Cell<Option<(usize, u64, V)>>; 64]);

impl<V: Copy> HandleCache<V> {
    const fn new() -> Self {
        Self([const { Cell::new(None) }; _])
    }

    #[inline]
    fn slot(&self, handle: usize) -> &Cell<Option<(usize, u64, V)>> {
        &self.0[scatter(handle, self.0.len())]
    }

    #[inline]
    fn get_or(&self, handle: usize, look_up: impl FnOnce() -> V) -> V {
        let epoch = EPOCH.load(Acquire);
        match self.slot(handle).get() {
            Some((known, then, value)) if (known, then) == (handle, epoch) => value,
            _ => {
                let value = look_up();
                self.slot(handle).set(Some((handle, epoch, value)));
                value
            }
        }
    }
}
