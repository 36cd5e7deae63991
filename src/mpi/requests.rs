//! What requests stand for: the work of a persistent one, and the peer of one that is waited on.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use mpi::ffi::MPI_Request;
use parking_lot::RwLock;

use super::{HandleCache, forget_handles};
use crate::record::lanes;
use crate::record::mpi_call::{Effect, PackedPeer};

/// Filled whether or not logging is on, since it may be by the time that a request is started.
static PERSISTENT: RwLock<BTreeMap<usize, Effect>> = RwLock::new(BTreeMap::new());
static ANY_PERSISTENT: AtomicBool = AtomicBool::new(false);

thread_local! {
    static STARTS: HandleCache<Effect> = const { HandleCache::new() };
    /// The latest requests only. One that has dropped out has no known peer.
    static PEERS: HandleCache<PackedPeer> = const { HandleCache::new() };
}

/// # Safety
/// The pointer is null or valid, here and below.
#[inline]
unsafe fn handle(request: *const MPI_Request) -> Option<usize> {
    // SAFETY: passed on to the caller.
    unsafe { request.as_ref() }.map(|request| request.0 as usize)
}

pub(super) unsafe fn remember(request: *const MPI_Request, effect: Effect) {
    // SAFETY: passed on to the caller.
    if let Some(handle) = unsafe { handle(request) } {
        lanes::unobserved(|| PERSISTENT.write().insert(handle, effect));
        ANY_PERSISTENT.store(true, Relaxed);
        forget_handles();
    }
}

/// Called before the request is freed, when no other thread can have been given its handle yet.
#[inline]
pub(super) unsafe fn forget(request: *const MPI_Request) {
    if !ANY_PERSISTENT.load(Relaxed) {
        return;
    }
    // SAFETY: passed on to the caller.
    if let Some(handle) = unsafe { handle(request) }
        && lanes::unobserved(|| PERSISTENT.write().remove(&handle)).is_some()
    {
        forget_handles();
    }
}

/// What starting these persistent requests does.
#[inline]
pub(super) unsafe fn started(requests: *const MPI_Request, count: i32) -> Effect {
    let look_up = |handle| PERSISTENT.read().get(&handle).copied().unwrap_or_default();
    // SAFETY: the call succeeded, so there are that many requests.
    let handles = (0..count as usize).filter_map(|at| unsafe { handle(requests.add(at)) });
    STARTS.with(|starts| {
        handles.map(|handle| starts.get_or(handle, || look_up(handle))).fold(
            Effect::default(),
            |sum, one| Effect {
                messages: sum.messages + one.messages,
                message_bytes: sum.message_bytes.wrapping_add(one.message_bytes),
                reductions: sum.reductions + one.reductions,
                class: 0,
            },
        )
    })
}

#[inline]
pub(super) unsafe fn note_peer(request: *const MPI_Request, peer: PackedPeer) {
    // SAFETY: passed on to the caller.
    if let Some(handle) = unsafe { handle(request) } {
        PEERS.with(|peers| peers.slot(handle).set(Some((handle, 0, peer))));
    }
}

/// The peer of the one request that a call waits for.
#[inline]
pub(super) unsafe fn peer_of(requests: *const MPI_Request, count: i32) -> PackedPeer {
    // SAFETY: passed on to the caller.
    let handle = (count == 1).then(|| unsafe { handle(requests) }).flatten();
    match handle.and_then(|handle| PEERS.with(|peers| peers.slot(handle).get())) {
        Some((known, _, peer)) if Some(known) == handle => peer,
        _ => PackedPeer::NONE,
    }
}
