//! What requests stand for: the work of a persistent one, and the peer and class of one that is waited on.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize, Ordering::Relaxed};

use mpi::ffi::{self, MPI_Comm, MPI_Datatype, MPI_Request};
use parking_lot::{RwLock, RwLockReadGuard};
use smallvec::SmallVec;

use super::collectives::{Load, collective};
use super::communicators::world;
use super::effects::{is_nobody, of_class, sent};
use super::sizes::bytes;
use super::{HandleCache, forget_handles, is_asked_for, scatter};
use crate::record::classes::Class;
use crate::record::mpi_call::{self, Effect, OUTSIDER, PackedPeer};
use crate::record::{lanes, notices};
use crate::report::{NoticeKind, Purpose};

/// What a persistent request does, as far as its arguments say with nothing asked of MPI.
#[derive(Clone, Copy)]
pub(super) enum Persistent {
    /// It counts as nothing but time.
    Only(Purpose),
    Send {
        count: i64,
        of: MPI_Datatype,
        /// A rank of the world.
        to: u32,
    },
    #[cfg_attr(not(mpi_persistent_collectives), expect(dead_code))]
    Collective(MPI_Comm),
}

// SAFETY: a handle is only a name.
unsafe impl Send for Persistent {}
// SAFETY: as above.
unsafe impl Sync for Persistent {}

impl Persistent {
    pub const RECEIVE: Self = Self::Only(Purpose::Message);

    pub fn send(count: impl Into<i64>, of: MPI_Datatype, to: i32, comm: MPI_Comm) -> Self {
        let in_world = if comm == world() { to as u32 } else { OUTSIDER };
        if is_nobody(to) {
            Self::Only(Purpose::Local)
        } else {
            Self::Send { count: count.into(), of, to: in_world }
        }
    }

    /// # Safety
    /// Its handles are still valid.
    unsafe fn effect(self) -> Effect {
        // SAFETY: passed on to the caller.
        unsafe {
            match self {
                Self::Only(purpose) => of_class(Class::of(purpose)),
                Self::Send { count, of, to } => sent(bytes(count, of), to),
                Self::Collective(comm) => collective(comm, |_| Load::default())(),
            }
        }
    }
}

#[derive(Clone, Copy)]
enum Known {
    Effect(Effect),
    /// Made with logging off, when we may ask MPI nothing, and after so many types had been freed.
    Unasked(Persistent, u64),
}

/// Filled whether or not logging is on, since it may be by the time that a request is started.
struct Requests {
    persistent: BTreeMap<usize, Known>,
    /// For each handle of a type that was freed, how many had been by then.
    freed_types: BTreeMap<usize, u64>,
    frees: u64,
}

static REQUESTS: RwLock<Requests> =
    RwLock::new(Requests { persistent: BTreeMap::new(), freed_types: BTreeMap::new(), frees: 0 });
static ANY_PERSISTENT: AtomicBool = AtomicBool::new(false);
static ANY_UNASKED: AtomicBool = AtomicBool::new(false);

thread_local! {
    static STARTS: HandleCache<Effect> = const { HandleCache::new() };
}

/// A request that was started.
#[repr(align(32))]
struct Started {
    handle: AtomicUsize,
    peer: AtomicU64,
    class: AtomicU64,
    only_receives: AtomicBool,
}

/// The latest requests only. One that has dropped out has no known peer, and counts as small.
static STARTED: [Started; 2048] = [const {
    Started {
        handle: AtomicUsize::new(0),
        peer: AtomicU64::new(0),
        class: AtomicU64::new(0),
        only_receives: AtomicBool::new(false),
    }
}; _];

impl Started {
    #[inline(always)]
    fn slot(handle: usize) -> &'static Self {
        &STARTED[scatter(handle, STARTED.len())]
    }

    #[inline(always)]
    fn of(handle: usize) -> Option<&'static Self> {
        Some(Self::slot(handle)).filter(|slot| slot.handle.load(Relaxed) == handle)
    }

    #[inline(always)]
    fn note(handle: usize, peer: PackedPeer, work: Effect) {
        let slot = Self::slot(handle);
        slot.handle.store(handle, Relaxed);
        slot.peer.store(peer.0, Relaxed);
        slot.class.store(work.class, Relaxed);
        slot.only_receives.store(work.messages == 0, Relaxed);
    }
}

/// # Safety
/// The pointer is null or valid, here and below.
#[inline]
unsafe fn handle(request: *const MPI_Request) -> Option<usize> {
    // SAFETY: passed on to the caller.
    unsafe { request.as_ref() }.map(|request| request.0 as usize)
}

/// `ask` gives its effect from the handles that the call which made it has just taken.
pub(super) unsafe fn remember(
    request: *const MPI_Request,
    peer: PackedPeer,
    work: Persistent,
    ask: impl FnOnce() -> Effect,
) {
    // SAFETY: passed on to the caller.
    let Some(handle) = (unsafe { handle(request) }) else { return };
    let effect = is_asked_for().then(ask);
    Started::note(handle, peer, Effect::default());
    lanes::unobserved(|| {
        let mut requests = REQUESTS.write();
        let known = effect.map_or(Known::Unasked(work, requests.frees), Known::Effect);
        requests.persistent.insert(handle, known);
    });
    ANY_UNASKED.fetch_or(effect.is_none(), Relaxed);
    ANY_PERSISTENT.store(true, Relaxed);
    forget_handles();
}

/// Called before the type is freed.
#[inline]
pub(super) unsafe fn forget_type(datatype: *const MPI_Datatype) {
    // SAFETY: passed on to the caller.
    if let Some(datatype) = unsafe { datatype.as_ref() }.filter(|_| ANY_UNASKED.load(Relaxed)) {
        lanes::unobserved(|| {
            let requests = &mut *REQUESTS.write();
            requests.frees += 1;
            requests.freed_types.insert(datatype.0 as usize, requests.frees);
        });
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
        && lanes::unobserved(|| REQUESTS.write().persistent.remove(&handle)).is_some()
    {
        forget_handles();
    }
}

#[cold]
fn effect_of(handle: usize) -> Effect {
    let requests = REQUESTS.read();
    let is_freed =
        |of: MPI_Datatype, frees| requests.freed_types.get(&(of.0 as usize)) > Some(&frees);
    // SAFETY: a constant of rsmpi's C shim.
    let may_be_freed = |comm| comm != world() && comm != unsafe { ffi::RSMPI_COMM_SELF };
    let guess = match requests.persistent.get(&handle).copied() {
        None => return Effect::default(),
        Some(Known::Effect(effect)) => return effect,
        Some(Known::Unasked(Persistent::Send { of, to, .. }, frees)) if is_freed(of, frees) => {
            sent(0, to)
        }
        Some(Known::Unasked(Persistent::Collective(comm), _)) if may_be_freed(comm) => {
            Effect { reductions: 1, ..of_class(Class::of(Purpose::Collective)) }
        }
        // SAFETY: its handles have not been freed.
        Some(Known::Unasked(work, _)) => return settle(requests, handle, unsafe { work.effect() }),
    };
    notices::note(NoticeKind::EarlyRequest, "");
    settle(requests, handle, guess)
}

fn settle(reading: RwLockReadGuard<Requests>, handle: usize, effect: Effect) -> Effect {
    drop(reading);
    REQUESTS.write().persistent.insert(handle, Known::Effect(effect));
    effect
}

/// Open MPI gives a new handle to a request whose last buffered send is still under way.
#[cold]
fn replace(old: usize, new: usize) {
    lanes::unobserved(|| {
        let persistent = &mut REQUESTS.write().persistent;
        persistent.remove(&old).map(|known| persistent.insert(new, known));
    });
    forget_handles();
}

/// The handles of some requests, as they were before a call. Their memory is not the program's.
struct Handles(SmallVec<[usize; 32]>);

impl Drop for Handles {
    #[inline]
    fn drop(&mut self) {
        if self.0.spilled() {
            lanes::unobserved(|| self.0 = SmallVec::new());
        }
    }
}

/// What starting these persistent requests does. As in [`effects`](super::effects).
#[inline]
pub(super) unsafe fn started(requests: *const MPI_Request, count: i32) -> impl FnOnce() -> Effect {
    let count = if requests.is_null() { 0 } else { count.max(0) as usize };
    // SAFETY: the standard asks for that many requests.
    let handles = move || (0..count).map(move |at| unsafe { (*requests.add(at)).0 as usize });
    let before = Handles(lanes::unobserved(|| handles().collect()));
    move || {
        let effects = before.0.iter().zip(handles()).map(|(&old, new)| {
            let effect = STARTS.with(|starts| starts.get_or(old, || effect_of(old)));
            if new != old {
                replace(old, new);
            }
            let peer = Started::of(old).map_or(0, |known| known.peer.load(Relaxed));
            Started::note(new, PackedPeer(peer), effect);
            effect.to.inspect(|&to| mpi_call::note_message(to, effect.message_bytes));
            effect
        });
        effects.fold(Effect::default(), |sum, one| Effect {
            messages: sum.messages + one.messages,
            message_bytes: sum.message_bytes.wrapping_add(one.message_bytes),
            reductions: sum.reductions + one.reductions,
            bytes: sum.bytes.wrapping_add(one.bytes),
            ..Effect::default()
        })
    }
}

/// Notes the request of a call that has started `work`, and gives the effect of that call itself.
#[inline(always)]
pub(super) unsafe fn note(request: *const MPI_Request, peer: PackedPeer, work: Effect) -> Effect {
    // SAFETY: passed on to the caller.
    if let Some(handle) = unsafe { handle(request) } {
        Started::note(handle, peer, work);
    }
    if Class(work.class).is_io() {
        work
    } else {
        Effect { class: Class::of(Purpose::Local).0, ..work }
    }
}

/// The peer of the one request that a call waits for.
#[inline(always)]
pub(super) unsafe fn peer_of(requests: *const MPI_Request, count: i32) -> PackedPeer {
    // SAFETY: passed on to the caller.
    let handle = (count == 1).then(|| unsafe { handle(requests) }).flatten();
    PackedPeer(handle.and_then(Started::of).map_or(0, |known| known.peer.load(Relaxed)))
}

/// The class of a request that was started, if that is known, and whether it only receives.
#[inline(always)]
pub(super) fn class_of(request: MPI_Request) -> Option<(Class, bool)> {
    let known = Started::of(request.0 as usize)?;
    Some((Class(known.class.load(Relaxed)), known.only_receives.load(Relaxed)))
}
