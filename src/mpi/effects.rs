//! What each kind of call counts as.
//!
//! These run before the call, and each gives a function that runs only if it has succeeded. Its
//! handles and arrays are valid then, which is all that the `unsafe` here asks.

use std::ffi::c_int;
use std::sync::atomic::Ordering::Relaxed;

use mpi::ffi::{self, MPI_Comm, MPI_Datatype, MPI_Status, MPI_Win};

use super::communicators::{rank_in_world, target_in_world, world};
use super::lifecycle::ALLOWS_THREADS_AT_ONCE;
use super::sizes::bytes;
use crate::record::classes::Class;
use crate::record::mpi_call::{Effect, OUTSIDER, PackedPeer};
use crate::record::{hosts, notices, peers};
use crate::report::{NoticeKind, Peer, Purpose};

/// Messages under this size take about as long as an empty one.
const SMALL_BYTES: u64 = 4096;
/// What such a message weighs beside others that are waited for with it.
const WEIGHT_OF_SMALL: u64 = 1024;
/// From this size on, much depends on how far a transfer has come before the wait for it.
const LARGE_BYTES: u64 = 65_536;

#[inline(always)]
pub(super) fn of_class(class: Class) -> Effect {
    Effect { class: class.0, ..Effect::default() }
}

#[inline(always)]
pub(super) fn only(purpose: Purpose) -> impl FnOnce() -> Effect {
    move || of_class(Class::of(purpose))
}

/// A call that returns whatever other ranks do.
#[inline(always)]
pub(super) fn local() -> impl FnOnce() -> Effect {
    only(Purpose::Local)
}

/// One that all ranks of a group make alike.
#[inline(always)]
pub(super) fn together() -> impl FnOnce() -> Effect {
    only(Purpose::Synchronising)
}

/// One that waits for other ranks, and for data whose size it doesn't say.
#[inline(always)]
pub(super) fn completing() -> impl FnOnce() -> Effect {
    || of_class(Class::of(Purpose::Message).with_place(true))
}

/// The same, where all ranks of a group make it.
#[inline(always)]
pub(super) fn completing_together() -> impl FnOnce() -> Effect {
    || of_class(Class::of(Purpose::Synchronising).with_place(true))
}

pub(super) fn spawning() -> impl FnOnce() -> Effect {
    || {
        notices::note(NoticeKind::RanksSpawned, "");
        together()()
    }
}

/// Gives what `ask` learns from a call's handles.
///
/// Another thread may free them while the call is under way, so where threads may call at once they
/// are asked first. Otherwise they are asked after, when a bad handle can raise no error of ours.
#[inline(always)]
pub(super) fn asking<T>(ask: impl FnOnce() -> T + Copy) -> impl FnOnce() -> T {
    #[cold]
    fn first<T>(ask: impl FnOnce() -> T) -> Option<T> {
        Some(ask())
    }
    let early = if ALLOWS_THREADS_AT_ONCE.load(Relaxed) { first(ask) } else { None };
    #[inline(always)]
    move || match early {
        Some(answer) => answer,
        None => ask(),
    }
}

#[inline(always)]
pub(super) fn is_nobody(rank: c_int) -> bool {
    // SAFETY: a constant of rsmpi's C shim.
    rank < 0 && rank == unsafe { ffi::RSMPI_PROC_NULL }
}

/// The messages that a call waits for.
#[derive(Clone, Copy, Default)]
pub(super) struct InFlight {
    bytes: u64,
    is_large: bool,
    leaves_host: bool,
}

impl InFlight {
    /// One message, to or from the world rank that `peer` gives.
    #[inline(always)]
    fn one(bytes: u64, peer: impl FnOnce() -> u32) -> Self {
        if bytes < SMALL_BYTES {
            return Self::default();
        }
        let leaves_host = match peer() {
            OUTSIDER => !super::is_on_one_host(),
            rank => hosts::is_elsewhere(rank).unwrap_or(true),
        };
        Self { bytes, is_large: bytes >= LARGE_BYTES, leaves_host }
    }

    /// The message of a request whose class this is.
    #[inline(always)]
    pub fn of(class: Class) -> Self {
        let bytes = class.bytes();
        Self { bytes, is_large: bytes >= LARGE_BYTES, leaves_host: class.spread() > 0 }
    }

    /// By the same route.
    #[inline(always)]
    pub fn emptied(self) -> Self {
        Self { leaves_host: self.leaves_host, ..Self::default() }
    }

    /// What has really come by its route, since programs often post far more room than a message needs.
    ///
    /// # Safety
    /// A receive has filled the status.
    #[inline(never)]
    pub unsafe fn arrived(self, status: *const MPI_Status) -> Self {
        let mut count = 0;
        // SAFETY: passed on to the caller. Any data may be counted in single bytes.
        unsafe { ffi::PMPI_Get_elements_x(status, ffi::RSMPI_UINT8_T, &raw mut count) };
        let bytes = u64::try_from(count).unwrap_or(self.bytes);
        Self { bytes, is_large: bytes >= LARGE_BYTES, ..self }
    }

    #[inline(always)]
    pub fn and(self, other: Self) -> Self {
        Self {
            bytes: self.bytes.wrapping_add(other.bytes.max(WEIGHT_OF_SMALL)),
            is_large: self.is_large | other.is_large,
            leaves_host: self.leaves_host | other.leaves_host,
        }
    }

    #[inline(always)]
    pub fn class(self) -> Class {
        let class = Class::of(Purpose::Message);
        if self.bytes < SMALL_BYTES {
            return class;
        }
        class.sized(self.bytes).among(0, self.leaves_host.into(), false).with_place(self.is_large)
    }
}

/// A message of so many bytes to a rank of the world, counted by the rank that starts it.
#[inline(always)]
pub(super) fn sent(message_bytes: u64, to: u32) -> Effect {
    let class = InFlight::one(message_bytes, || to).class();
    Effect { messages: 1, message_bytes, to: Some(to), ..of_class(class) }
}

#[inline(always)]
pub(super) unsafe fn message(
    count: impl Into<i64>,
    of: MPI_Datatype,
    to: c_int,
    comm: MPI_Comm,
) -> impl FnOnce() -> Effect {
    let (count, is_sent) = (count.into(), !is_nobody(to));
    let asked = asking(move || {
        // SAFETY: see the module's note.
        if is_sent { unsafe { (bytes(count, of), rank_in_world(comm, to)) } } else { (0, 0) }
    });
    #[inline(always)]
    move || {
        let (bytes, to) = asked();
        if is_sent { sent(bytes, to) } else { Effect::default() }
    }
}

/// The same call, where it never waits for its data to arrive.
#[inline(always)]
pub(super) fn buffered(effect: impl FnOnce() -> Effect) -> impl FnOnce() -> Effect {
    || Effect { class: Class::of(Purpose::Local).0, ..effect() }
}

/// A one-sided call.
#[inline(always)]
pub(super) unsafe fn access(
    count: impl Into<i64>,
    of: MPI_Datatype,
    to: c_int,
    win: MPI_Win,
) -> impl FnOnce() -> Effect {
    let (count, is_sent) = (count.into(), !is_nobody(to));
    // SAFETY: see the module's note.
    let bytes = asking(move || if is_sent { unsafe { bytes(count, of) } } else { 0 });
    move || {
        // SAFETY: see the module's note. A window is freed only when no call on it is under way.
        if is_sent { sent(bytes(), unsafe { target_in_world(win, to) }) } else { Effect::default() }
    }
}

/// A receive into room for `count` of a type. A `status` that is not null tells how much came.
#[inline(always)]
pub(super) unsafe fn receive(
    (count, of): (impl Into<i64>, MPI_Datatype),
    (from, comm): (c_int, MPI_Comm),
    status: *const MPI_Status,
) -> impl FnOnce() -> Effect {
    let count = if is_nobody(from) { 0 } else { count.into() };
    // SAFETY: see the module's note.
    let posted =
        asking(move || unsafe { InFlight::one(bytes(count, of), || rank_in_world(comm, from)) });
    #[inline(always)]
    move || match posted() {
        _ if is_nobody(from) => Effect::default(),
        posted if posted.bytes > 0 && !status.is_null() => {
            // SAFETY: see the module's note.
            of_class(unsafe { posted.arrived(status) }.class())
        }
        posted => of_class(posted.class()),
    }
}

/// A send and a receive at once.
#[inline(always)]
pub(super) fn exchange(
    send: impl FnOnce() -> Effect,
    receive: impl FnOnce() -> Effect,
) -> impl FnOnce() -> Effect {
    #[inline(always)]
    || {
        let (send, receive) = (send(), receive());
        let class = match send.class | receive.class {
            small @ ..=0xff => Class(small),
            _ => InFlight::of(Class(send.class)).and(InFlight::of(Class(receive.class))).class(),
        };
        Effect { class: class.0, ..send }
    }
}

/// Reading or writing a file.
#[inline]
pub(super) unsafe fn in_file(
    purpose: Purpose,
    count: impl Into<i64>,
    of: MPI_Datatype,
) -> impl FnOnce() -> Effect {
    let count = count.into();
    // SAFETY: see the module's note.
    let bytes = asking(move || unsafe { bytes(count, of) });
    move || Effect { bytes: bytes(), ..of_class(Class::of(purpose)) }
}

pub(super) const NOBODY: PackedPeer = PackedPeer::NONE;

/// Needs no valid handle, since it runs before the call.
#[inline]
pub(super) fn peer(rank: c_int, comm: MPI_Comm) -> PackedPeer {
    if rank >= 0 && comm == world() { peers::pack(Peer::World(rank as u32)) } else { target(rank) }
}

/// A rank of a window, or of a communicator other than the world.
#[inline]
pub(super) fn target(rank: c_int) -> PackedPeer {
    match u32::try_from(rank) {
        Ok(rank) => peers::pack(Peer::Other(rank)),
        // SAFETY: a constant of rsmpi's C shim.
        Err(_) if rank == unsafe { ffi::RSMPI_ANY_SOURCE } => peers::pack(Peer::Any),
        Err(_) => NOBODY,
    }
}
