//! The calls that GCC makes, since version 4.9. LLVM's and Intel's runtimes answer them too.
//!
//! Each takes a function and a pointer to its data. We pass our own function, and data of ours that
//! leads to those. The runtime reads and writes the first words of the data, so ours repeats them.

use std::ffi::c_void;
use std::mem::MaybeUninit;
use std::ptr;

use super::hook::Runtime;
use super::locks;
use super::places::Places;
use super::team::{self, Team};
use crate::record::{Origin, lanes, probe};

/// An argument or a result that we only pass on. All are integers or pointers.
type Word = usize;
type Body = unsafe extern "C-unwind" fn(data: *mut c_void);
type Copier = unsafe extern "C-unwind" fn(to: *mut c_void, from: *mut c_void);

// Flags of tasks, from GCC's `gomp-constants.h`.
const NO_GROUP: Word = 1 << 11;
const REDUCTION: Word = 1 << 12;
const DETACH: Word = 1 << 13;

hooks! {
    c"GOMP_parallel":
    (body: Body, data: *mut c_void, threads: Word, flags: Word) -> (), |real, runtime|
        region(runtime, body, data, 0, |body, data| real(body, data, threads, flags));

    c"GOMP_parallel_reductions":
    (body: Body, data: *mut c_void, threads: Word, flags: Word) -> Word, |real, runtime|
        region(runtime, body, data, data.cast::<Word>().read(), |body, data| real(body, data, threads, flags));

    c"GOMP_parallel_sections" c"GOMP_teams_reg":
    (body: Body, data: *mut c_void, a: Word, b: Word, flags: Word) -> (), |real, runtime|
        region(runtime, body, data, 0, |body, data| real(body, data, a, b, flags));

    c"GOMP_parallel_loop_runtime" c"GOMP_parallel_loop_nonmonotonic_runtime"
    c"GOMP_parallel_loop_maybe_nonmonotonic_runtime":
    (body: Body, data: *mut c_void, threads: Word, start: Word, end: Word, step: Word, flags: Word)
    -> (), |real, runtime|
        region(runtime, body, data, 0, |body, data| real(body, data, threads, start, end, step, flags));

    c"GOMP_parallel_loop_static" c"GOMP_parallel_loop_dynamic" c"GOMP_parallel_loop_guided"
    c"GOMP_parallel_loop_nonmonotonic_dynamic" c"GOMP_parallel_loop_nonmonotonic_guided":
    (body: Body, data: *mut c_void, threads: Word, start: Word, end: Word, step: Word, chunk: Word,
     flags: Word) -> (), |real, runtime|
        region(runtime, body, data, 0, |body, data| real(body, data, threads, start, end, step, chunk, flags));

    // An older compiler passes fewer arguments, and its flags say that the rest are not to be read.
    c"GOMP_task":
    (body: Body, data: *mut c_void, copier: Option<Copier>, size: usize, align: usize,
     may_defer: Word, flags: Word, depend: Word, priority: Word, event: Word) -> (), |real, _| {
        let make = |task: Task| {
            let Task { body, data, copier, size, align } = task;
            real(body, data, copier, size, align, may_defer, flags, depend, priority, event)
        };
        let task = Task { body, data, copier, size, align };
        let has_event = flags & DETACH != 0 && !data.is_null();
        match may_defer as u8 {
            0 => make(task), // It runs here and now.
            _ => task.with_label(if has_event { Head::Event } else { Head::Unused }, make),
        }
    };

    c"GOMP_taskloop" c"GOMP_taskloop_ull":
    (body: Body, data: *mut c_void, copier: Option<Copier>, size: usize, align: usize, flags: Word,
     tasks: Word, priority: Word, start: Word, end: Word, step: Word) -> (), |real, _| {
        let head = if flags & REDUCTION == 0 { Head::Bounds } else { Head::BoundsAndReductions };
        Task { body, data, copier, size, align }.with_label(head, |task| {
            let Task { body, data, copier, size, align } = task;
            let make = || real(body, data, copier, size, align, flags, tasks, priority, start, end, step);
            if flags & NO_GROUP == 0 { team::waiting(make) } else { make() }
        })
    };

    c"GOMP_barrier" c"GOMP_loop_end" c"GOMP_sections_end": () -> (), |real, _| team::at_barrier(|| real());

    c"GOMP_barrier_cancel" c"GOMP_loop_end_cancel" c"GOMP_sections_end_cancel":
    () -> Word, |real, _| team::at_barrier(|| real());

    c"GOMP_single_start": () -> Word, |real, _| {
        let is_chosen = real();
        team::at_single(is_chosen as u8 != 0);
        is_chosen
    };

    c"GOMP_single_copy_start": () -> Word, |real, _| team::waiting(|| real());

    c"GOMP_taskwait" c"GOMP_taskgroup_end": () -> (), |real, _| team::waiting(|| real());

    c"GOMP_taskwait_depend" c"GOMP_single_copy_end" c"GOMP_workshare_task_reduction_unregister":
    (argument: Word) -> (), |real, _| team::waiting(|| real(argument));

    c"GOMP_critical_start" c"GOMP_ordered_start": () -> (), |real, _| locks::waiting_for_turn(|| real());

    // It has an argument for each loop of the nest. Any further words are not read.
    c"GOMP_doacross_wait" c"GOMP_doacross_ull_wait":
    (a: Word, b: Word, c: Word, d: Word, e: Word, f: Word, g: Word, h: Word, i: Word, j: Word, k: Word,
     l: Word, m: Word, n: Word, o: Word, p: Word) -> (), |real, _|
        locks::waiting_for_turn(|| real(a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p));

    c"GOMP_critical_name_start": (lock: Word) -> (), |real, _| locks::waiting_for_turn(|| real(lock));
}

#[derive(Clone, Copy, PartialEq)]
#[allow(
    unpredictable_function_pointer_comparisons,
    reason = "equal addresses are all that matters"
)]
#[repr(C)]
struct Region {
    /// The first word of the program's data, where that is the list of a task reduction.
    reductions: Word,
    body: Body,
    data: *mut c_void,
    team: Team,
}

#[inline(always)]
unsafe fn region<R>(
    runtime: Runtime,
    body: Body,
    data: *mut c_void,
    reductions: Word,
    fork: impl FnOnce(Body, *mut c_void) -> R,
) -> R {
    unsafe extern "C-unwind" fn on_each_thread(region: *mut c_void) {
        // SAFETY: the region lives until all its threads have joined, and the body gets its own data.
        unsafe {
            let region = &*region.cast::<Region>();
            region.team.take_part(|| (region.body)(region.data));
        }
    }
    thread_local! {
        static REGIONS: Places<Region> = const { Places::new() };
    }
    let region = Region { reductions, body, data, team: Team::new(runtime) };
    let lead = |region: &Region, _| {
        region.team.lead(|| fork(on_each_thread, ptr::from_ref(region).cast_mut().cast()))
    };
    REGIONS.with(|places| places.lend(body as usize, region, lead))
}

/// What the runtime needs to make a task. It gives the task `size` bytes, and fills them from `data`
/// with `copier`, or else byte for byte. It may also run the task on `data` itself.
#[derive(Clone, Copy)]
struct Task {
    body: Body,
    data: *mut c_void,
    copier: Option<Copier>,
    size: usize,
    align: usize,
}

/// What the runtime does with the first words of a task's data.
#[derive(Clone, Copy, PartialEq)]
enum Head {
    Unused,
    /// It writes the event of a `detach` clause, before the data are copied.
    Event,
    /// It writes the two bounds of a task's share of a loop, before or after the copy.
    Bounds,
    /// It also reads the third.
    BoundsAndReductions,
}

/// What we put before a task's data.
#[repr(C)]
struct Labelled {
    head: [Word; 3],
    label: Label,
}

#[derive(Clone, Copy)]
struct Label {
    origin: Origin,
    body: Body,
    copier: Option<Copier>,
    /// The program's data, which last only while the task is being made.
    data: *mut c_void,
    /// Where the task's own copy of them starts.
    offset: u32,
    head: Head,
}

impl Task {
    /// Passes `make` a task that does the same, under what is open here.
    #[inline(always)]
    unsafe fn with_label(self, head: Head, make: impl FnOnce(Self)) {
        let align = self.align.max(align_of::<Labelled>());
        let offset = size_of::<Labelled>().next_multiple_of(align);
        let (size, mut near, mut far) =
            (offset + self.size, [MaybeUninit::uninit(); 192], Vec::new());
        let room: &mut [MaybeUninit<u8>] = if size + align <= near.len() {
            &mut near
        } else if lanes::unobserved(|| far.try_reserve_exact(size + align)).is_ok() {
            far.spare_capacity_mut()
        } else {
            return make(self);
        };
        let Self { body, data, copier, .. } = self;
        let label =
            Label { origin: probe::context(), body, copier, data, offset: offset as u32, head };
        // SAFETY: there is room for the label and the data at any alignment. With no copier the
        // program's data have the task's size, and their head is as its flags say.
        unsafe {
            let start = room.as_mut_ptr().add(room.as_ptr().align_offset(align));
            let word = |at, is_read| if is_read { data.cast::<Word>().add(at).read() } else { 0 };
            let head =
                [word(0, head == Head::Event), 0, word(2, head == Head::BoundsAndReductions)];
            start.cast::<Labelled>().write(Labelled { head, label });
            if copier.is_none() && self.size > 0 {
                start.add(offset).copy_from_nonoverlapping(data.cast(), self.size);
            }
            let copier = copier.map(|_| copy_labelled as Copier);
            make(Self { body: run_labelled, data: start.cast(), copier, size, align });
        }
        if far.capacity() > 0 {
            lanes::unobserved(|| drop(far));
        }
    }
}

unsafe extern "C-unwind" fn copy_labelled(to: *mut c_void, from: *mut c_void) {
    // SAFETY: the runtime passes room for a labelled task, and one that is still being made.
    unsafe {
        let Labelled { head, label } = from.cast::<Labelled>().read();
        (&raw mut (*to.cast::<Labelled>()).label).write(label);
        if label.head == Head::Event {
            label.data.cast::<Word>().write(head[0]);
        }
        label.copier.inspect(|copy| copy(to.byte_add(label.offset as usize), label.data));
    }
}

unsafe extern "C-unwind" fn run_labelled(task: *mut c_void) {
    // SAFETY: the runtime passes a labelled task, whose head it has filled.
    unsafe {
        let label = (*task.cast::<Labelled>()).label;
        let written = match label.head {
            Head::Unused => 0,
            Head::Event => label.copier.is_none().into(),
            Head::Bounds | Head::BoundsAndReductions => 2,
        };
        let data = task.byte_add(label.offset as usize);
        (0..written)
            .for_each(|at| data.cast::<Word>().add(at).write(task.cast::<Word>().add(at).read()));
        team::run_task(label.origin, || (label.body)(data));
    }
}
