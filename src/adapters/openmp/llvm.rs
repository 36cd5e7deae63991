//! The calls that Clang, Flang and Intel's compilers make.

use std::cell::Cell;
use std::ffi::{c_int, c_void};
use std::ptr;

use super::arguments::{Arguments, InRegisters, Word, variadic_entry};
use super::hook::{Addresses, Hook, Runtime};
use super::locks;
use super::places::{Address, PLACES, Places};
use super::team::{self, Team};
use crate::record::open_calls::SuspendedCalls;
use crate::record::{Origin, gate, probe};

/// Takes two pointers to the thread's numbers, and then a word for each variable that it shares.
type Body = *const c_void;
type Fork = unsafe extern "C-unwind" fn(place: Word, count: c_int, body: Body, ...);
type TaskBody = unsafe extern "C-unwind" fn(thread: c_int, task: *mut Task) -> c_int;

hooks! {
    // Flang's `if` clause. The body has one argument at most.
    c"__kmpc_fork_call_if":
    (place: Word, count: c_int, body: Body, is_parallel: Word, shared: Word) -> (), |real, runtime|
        region(runtime, body, Arguments::one(shared), |body, ours| real(place, 1, body, is_parallel, ours));

    c"__kmpc_omp_task_alloc":
    (place: Word, thread: c_int, flags: c_int, size: usize, shared: usize, body: TaskBody)
    -> *mut Task, |real, _| {
        let label = Label { origin: probe::context(), body, is_tied: flags & TIED != 0, calls: ptr::null_mut() };
        let task = real(place, thread, flags, size, LABEL_BYTES + shared, run_labelled);
        (*task).shared.cast::<Label>().write(label);
        (*task).shared = (*task).shared.byte_add(LABEL_BYTES);
        task
    };

    c"__kmpc_omp_task": (place: Word, thread: Word, task: *mut Task) -> Word, |real, _| {
        before_queueing(task);
        real(place, thread, task)
    };

    c"__kmpc_barrier" c"__kmpc_cancel_barrier" c"__kmpc_barrier_master" c"__kmpc_barrier_master_nowait":
    (place: Word, thread: Word) -> Word, |real, _| team::at_barrier(|| real(place, thread));

    c"__kmpc_single": (place: Word, thread: Word) -> c_int, |real, _| {
        let is_chosen = real(place, thread);
        team::at_single(is_chosen != 0);
        is_chosen
    };

    c"__kmpc_omp_taskwait" c"__kmpc_end_taskgroup":
    (place: Word, thread: Word) -> Word, |real, _| team::waiting(|| real(place, thread));

    c"__kmpc_end_reduce" c"__kmpc_task_reduction_modifier_fini":
    (place: Word, thread: Word, a: Word) -> (), |real, _| team::waiting(|| real(place, thread, a));

    c"__kmpc_copyprivate" c"__kmpc_omp_wait_deps":
    (place: Word, thread: Word, a: Word, b: Word, c: Word, d: Word) -> (), |real, _|
        team::waiting(|| real(place, thread, a, b, c, d));

    c"__kmpc_reduce" c"__kmpc_reduce_nowait" c"__kmpc_omp_taskwait_deps_51":
    (place: Word, thread: Word, a: Word, b: Word, c: Word, d: Word, e: Word) -> Word, |real, _|
        team::waiting(|| real(place, thread, a, b, c, d, e));

    c"__kmpc_ordered":
    (place: Word, thread: Word) -> (), |real, _| locks::waiting_for_turn(|| real(place, thread));

    c"__kmpc_critical" c"__kmpc_doacross_wait":
    (place: Word, thread: Word, lock: Word) -> (), |real, _|
        locks::waiting_for_turn(|| real(place, thread, lock));

    c"__kmpc_critical_with_hint":
    (place: Word, thread: Word, lock: Word, hint: Word) -> (), |real, _|
        locks::waiting_for_turn(|| real(place, thread, lock, hint));
}

static FORK_ORIGINALS: [Addresses; 2] = [const { Addresses::new() }; _];
pub static FORKS: [Hook; 2] = [
    Hook {
        name: c"__kmpc_fork_call",
        originals: &FORK_ORIGINALS[0],
        stand_ins: for_each_runtime!(fork_stand_in, 0),
    },
    Hook {
        name: c"__kmpc_fork_teams",
        originals: &FORK_ORIGINALS[1],
        stand_ins: for_each_runtime!(fork_stand_in, 1),
    },
];

#[unsafe(naked)]
unsafe extern "C-unwind" fn fork_stand_in<const FORK: usize, const RUNTIME: usize>() {
    variadic_entry!(fork::<FORK, RUNTIME>)
}

unsafe extern "C-unwind" fn fork<const FORK: usize, const RUNTIME: usize>(
    place: Word,
    count: c_int,
    body: Body,
    in_registers: &InRegisters,
    on_stack: *const Word,
) {
    #[inline(never)]
    unsafe fn in_any_runtime(
        real: *mut c_void,
        runtime: Runtime,
        place: Word,
        body: Body,
        shared: Arguments,
    ) {
        // SAFETY: the original has this signature, and the caller keeps its rules.
        unsafe {
            if !gate::is_recording() {
                return shared.pass_after([place, shared.count(), body.expose_provenance()], real);
            }
            let real = std::mem::transmute::<*mut c_void, Fork>(real);
            region(runtime, body, shared, |body, region| real(place, 1, body, region));
        }
    }
    let shared = Arguments::new(count as usize, *in_registers, on_stack);
    let runtime = Runtime(RUNTIME);
    // SAFETY: passed on to the caller.
    unsafe { in_any_runtime(FORK_ORIGINALS[FORK].of(runtime), runtime, place, body, shared) }
}

#[derive(Clone, Copy, PartialEq)]
struct Region {
    body: Body,
    shared: Arguments,
    team: Team,
}

#[inline(always)]
unsafe fn region(runtime: Runtime, body: Body, shared: Arguments, fork: impl FnOnce(Body, Word)) {
    #[inline(never)]
    unsafe fn take_part(thread: Word, in_team: Word, region: &Region) {
        // SAFETY: these are the arguments that the program gave for this body.
        let share = || unsafe { region.shared.pass_after([thread, in_team], region.body) };
        region.team.take_part(share);
    }
    // The function tells the place. A worker fetches that anyway, but the argument only if it changes.
    type OnEachThread = unsafe extern "C-unwind" fn(Word, Word, *const Region);
    unsafe extern "C-unwind" fn at<const N: usize>(thread: Word, team: Word, first: *const Region) {
        // SAFETY: the region lives until all its threads have joined.
        unsafe { take_part(thread, team, &*Address { first, places: N }.get()) }
    }
    macro_rules! each {
        ($($place:literal)*) => { [$(at::<$place>),*] };
    }
    static AT_PLACE: [OnEachThread; PLACES] = each!(0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15);
    thread_local! {
        static REGIONS: Places<Region> = const { Places::new() };
    }
    let region = Region { body, shared, team: Team::new(runtime) };
    let lead = |region: &Region, Address { first, places }: Address<Region>| {
        region.team.lead(|| fork(AT_PLACE[places] as Body, first.expose_provenance()))
    };
    REGIONS.with(|places| places.lend(body.addr(), region, lead));
}

/// The start of `kmp_task_t`.
#[repr(C)]
struct Task {
    /// Room for the addresses of its shared variables. The copies that a `taskloop` makes keep
    /// its distance from the task.
    shared: *mut c_void,
}

/// What we put before a task's shared variables.
struct Label {
    origin: Origin,
    body: TaskBody,
    is_tied: bool,
    /// What an untied task has open while it waits in the queue, or null.
    calls: *mut SuspendedCalls,
}

const LABEL_BYTES: usize = size_of::<Label>().next_multiple_of(16);
/// The first bit of `kmp_tasking_flags_t`.
const TIED: c_int = 1;

thread_local! {
    /// The untied task that this thread runs, until that has queued its next part.
    static UNTIED: Cell<*mut Task> = const { Cell::new(ptr::null_mut()) };
}

unsafe fn label_of(task: *mut Task) -> *mut Label {
    // SAFETY: the caller passes a task that has one.
    unsafe { (*task).shared.byte_sub(LABEL_BYTES).cast() }
}

unsafe extern "C-unwind" fn run_labelled(thread: c_int, task: *mut Task) -> c_int {
    // SAFETY: only a task with a label has this body.
    unsafe {
        let Label { origin, body, is_tied, .. } = label_of(task).read();
        let run = || body(thread, task);
        team::run_task(origin, || if is_tied { run() } else { run_untied_part(task, run) })
    }
}

/// At each point where an untied task may change threads, it queues itself again and returns. Its
/// open events go with it.
#[cold]
unsafe fn run_untied_part(task: *mut Task, run: impl FnOnce() -> c_int) -> c_int {
    // SAFETY: the pointer is null or a box's, and one part of a task runs at a time.
    let carried = unsafe { (&raw mut (*label_of(task)).calls).replace(ptr::null_mut()).as_mut() };
    // SAFETY: as above.
    let mut calls =
        carried.map_or_else(SuspendedCalls::default, |calls| *unsafe { Box::from_raw(calls) });
    calls.resume();
    let outer = UNTIED.replace(task);
    let result = run();
    if UNTIED.replace(outer) == task {
        calls.suspend();
        calls.reopen();
    }
    result
}

/// Another thread may take the task as soon as it is queued.
unsafe fn before_queueing(task: *mut Task) {
    if UNTIED.get() == task {
        UNTIED.set(ptr::null_mut());
        let mut calls = Box::<SuspendedCalls>::default();
        calls.suspend();
        // SAFETY: it is the labelled task that this thread runs.
        unsafe { (*label_of(task)).calls = Box::into_raw(calls) };
    }
}
