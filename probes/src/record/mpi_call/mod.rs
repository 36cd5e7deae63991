//! Recording a call of MPI. Nothing here calls MPI itself.

pub(super) mod book;
pub(super) mod poll;
pub(super) mod sent;

use std::ffi::c_int;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, AtomicU32, Ordering::Relaxed, Ordering::SeqCst};

use book::{Entry, Like};
pub use poll::{Counted, Poller, Untimed, poll_with_care, try_count};
pub use sent::{OUTSIDER, all_sent};

use super::names::{Flag, Kind, Name};
use super::node::Node;
pub use super::pending::PackedPeer;
use super::pending::PendingCall;
use super::{Lane, Own, clock, gate, lanes, meters};

/// Whether each MPI function has a row of its own.
pub(super) static AS_EVENTS: AtomicBool = AtomicBool::new(false);
/// Runs the barrier of an event marked collective.
pub static BARRIER: OnceLock<fn(&Name) -> Effect> = OnceLock::new();

// A call's class is a word of the wrappers' making. The recorder knows only these of its values and bits.
/// A call that waits for nobody.
pub const LOCAL: u64 = 0;
/// One that only waits.
pub const IDLE: u64 = 1;
pub const POLL: u64 = 2;
/// Calls from different places in the program are not alike.
pub const HAS_PLACE: u64 = 1 << 30;
/// The call is in no row of its function's.
const UNLISTED: u64 = 1 << 31;

/// What the start of MPI is shown as.
pub const START: &str = "MPI_Init";

/// An MPI function.
pub struct Function {
    pub(super) name: &'static str,
    last_poll: poll::Last,
}

impl Function {
    pub const fn new(name: &'static str) -> Self {
        Self { name, last_poll: poll::Last::new() }
    }
}

/// What a call did.
#[derive(Clone, Copy, Default)]
pub struct Effect {
    pub messages: u64,
    pub message_bytes: u64,
    /// The world rank of its one message's receiver. Several are told to [`note_message`].
    pub to: Option<u32>,
    pub reductions: u64,
    /// Given to a collective, or read or written.
    pub bytes: u64,
    pub class: u64,
}

/// Whether each MPI function has a row of its own.
#[inline]
pub fn has_rows() -> bool {
    AS_EVENTS.load(Relaxed)
}

/// The name of the row of a function that a thread is in, if it has one.
pub(super) fn row_of(function: &str) -> Option<&'static Name> {
    let has_row = has_rows() && function.starts_with("MPI_") && function != START;
    has_row.then(|| Name::of(Kind::Event, function))
}

/// Times `call`, which returns to the address `site`. `plan` runs before it, and gives what works
/// out its effect if it succeeds.
#[inline(always)]
pub fn observe<E: FnOnce() -> Effect>(
    (function, site): (&'static Function, u64),
    peer: PackedPeer,
    call: impl FnOnce() -> c_int,
    plan: impl FnOnce() -> E,
) -> c_int {
    let mut lane = lanes::quick();
    let is_quick = gate::state() == lane.epoch.get();
    // A call inside another, by MPI itself or a callback, is part of the outer one.
    if lane.call.function.get().is_some() {
        return call();
    } else if !is_quick {
        let Some(prepared) = prepare(|lane| lane) else { return call() };
        lane = prepared;
    }

    let effect = plan();
    let start = if is_quick { clock::quick() } else { now() };
    lane.call.site.set(site);
    lane.call.begin(&function.name, peer, start);
    let code = guarded(call);
    // What comes before the clock is read runs while the processor waits for that.
    let effect = if code == 0 { effect() } else { Effect::default() };
    let (node, like) = (lane.current.get(), Like { function, site, class: effect.class });
    let is_quick = is_quick && gate::state() == lane.epoch.get();
    let entry = lane.find_entry(node, like).filter(|_| is_quick);
    if let Some(to) = effect.to {
        lane.call.sent.add(to, effect.message_bytes);
    }
    let end = if is_quick { clock::quick() } else { now() };
    lane.call.end();
    lane.call.calls.add(1);
    match entry {
        Some(entry) => entry.add(node, clock::span(start, end), effect),
        None => {
            let amounts = [effect.messages, effect.message_bytes, effect.reductions, effect.bytes];
            record_with_care(like, start, end, amounts)
        }
    }
    code
}

/// The clock in any of its forms, kept out of line since there are hundreds of wrappers.
#[inline(never)]
fn now() -> u64 {
    clock::now()
}

/// Notes one of several messages of the call whose effect is being worked out.
#[inline]
pub fn note_message(to: u32, bytes: u64) {
    let lane = lanes::quick();
    if lane.call.function.get().is_some() {
        lane.call.sent.add(to, bytes);
    }
}

#[inline(always)]
fn guarded(call: impl FnOnce() -> c_int) -> c_int {
    struct Unwinding;
    impl Drop for Unwinding {
        fn drop(&mut self) {
            abandon();
        }
    }
    let unwinding = Unwinding;
    let code = call();
    std::mem::forget(unwinding);
    code
}

/// Ends this thread's MPI call, if it is in one. An error handler may leave by `throw` or `longjmp`.
#[cold]
pub fn abandon() {
    let lane = lanes::quick();
    if lane.call.function.get().is_some() {
        lane.call.end();
    }
}

/// Runs communication of our own, which a snapshot shows as the call that the main thread is in.
pub fn shown_as<R>(what: &'static &'static str, f: impl FnOnce() -> R) -> R {
    let main = lanes::main();
    main.inspect(|main| main.call.begin(what, PackedPeer::NONE, clock::now()));
    let result = f();
    main.inspect(|main| main.call.end());
    result
}

/// Runs a collective of our own in mid-run. Its time is waiting, or a slow rank
/// would look like work, but it counts as no message or reduction.
pub fn own_collective<R>(f: impl FnOnce() -> R) -> R {
    let start = clock::now();
    static REDUCTION: Function = Function::new("flopsheet's reduction");
    let result = shown_as(&REDUCTION.name, f);
    if gate::is_recording() {
        lanes::with_lane(|lane| {
            lane.record_own(&REDUCTION, IDLE, clock::span_in_epoch(start, clock::now()))
        });
    }
    result
}

/// Grows as [`starting_mpi`] begins and as it ends. While it is odd, the run's time may yet be taken back.
pub static START_EDGES: AtomicU32 = AtomicU32::new(0);

/// Runs the start of MPI, and says whether its time was left out of the run's.
///
/// It is, as in PETSc, so that the figures are the same whether `init` comes before or after it.
/// But if anything is being timed, it counts as that thing's time in MPI.
pub fn starting_mpi(start_mpi: impl FnOnce()) -> bool {
    if !gate::is_recording() {
        start_mpi();
        return false;
    }
    START_EDGES.fetch_add(1, SeqCst);
    let is_idle = || lanes::all().all(|lane| lane.frames().next().is_none());
    let (start, was_idle) = (clock::now(), is_idle());
    if was_idle {
        meters::leave_out(true);
    }
    shown_as(&START, start_mpi);
    if was_idle {
        meters::leave_out(false);
    }
    let ticks = clock::span_in_epoch(start, clock::now());
    let is_left_out = lanes::with_lane(|lane| {
        let is_left_out = was_idle && is_idle();
        if is_left_out {
            lane.follows.get().unwrap_or(&lane).root.get().figures.timer.skip(ticks)
        } else {
            lane.work_node().figures.mpi.ticks.add(ticks)
        }
        is_left_out
    });
    START_EDGES.fetch_add(1, SeqCst);
    is_left_out.unwrap_or(false)
}

/// Runs `f` on this thread's lane, unless calls are not being recorded.
#[inline(never)]
fn prepare<R>(f: impl FnOnce(Own<Lane>) -> R) -> Option<R> {
    (gate::is_recording() && !clock::is_frozen()).then(|| lanes::with_lane(f))?
}

#[cold]
fn record_with_care(like: Like, start: u64, end: u64, amounts: [u64; 4]) {
    let [messages, message_bytes, reductions, bytes] = amounts;
    let effect = Effect { messages, message_bytes, reductions, bytes, ..Effect::default() };
    // Cut short by a reset, it would pass for the quickest of its class.
    let like =
        if start < clock::beginning() && bytes == 0 { Like { class: IDLE, ..like } } else { like };
    lanes::with_lane(|lane| {
        let (node, entry) = lane.entry_here(like);
        entry.add(node, clock::span_in_epoch(start, end), effect);
        lane.add_span(entry, start, end);
    });
}

impl PendingCall {
    #[inline(always)]
    fn begin(&self, function: &'static &'static str, peer: PackedPeer, now: u64) {
        self.start.set(now);
        self.peer.set(peer.0);
        self.function.set(Some(function));
    }

    #[inline(always)]
    fn end(&self) {
        self.function.set(None);
    }
}

impl Own<Lane> {
    /// The node that a call made now belongs to, and its entry there.
    fn entry_here(&self, like: Like) -> (&'static Node, &'static Entry) {
        let node = self.work_node().shared();
        let class = like.class | if node.stage().has(Flag::Off) { UNLISTED } else { 0 };
        (node, self.entry(node, Like { class, ..like }))
    }

    fn add_span(&self, entry: &Entry, start: u64, end: u64) {
        let name = entry.row.get().filter(|name| name.is_active());
        if let Some((timeline, name)) = self.timeline().zip(name) {
            timeline.push_call(name, clock::with_pauses(start), clock::with_pauses(end));
        }
    }

    /// Records communication of our own.
    fn record_own(&self, function: &'static Function, class: u64, ticks: u64) {
        let (node, entry) = self.entry_here(Like { function, site: 0, class: class | UNLISTED });
        entry.add(node, ticks, Effect::default());
    }

    /// Runs the event's barrier, if it has one, and gives its ticks. They count as waiting in
    /// whatever is around the event.
    pub(super) fn synchronise(&self, name: &Name) -> u64 {
        let Some(barrier) = BARRIER.get().filter(|_| name.has(Flag::Collective)) else { return 0 };
        let start = clock::now();
        self.call.begin(&"the barrier of --log-sync", PackedPeer::NONE, start);
        let effect = barrier(name);
        self.call.end();
        let ticks = clock::span_in_epoch(start, clock::now());
        if !clock::is_frozen() {
            static FUNCTION: Function = Function::new("MPI_Barrier");
            self.record_own(&FUNCTION, effect.class, ticks);
        }
        ticks
    }
}
