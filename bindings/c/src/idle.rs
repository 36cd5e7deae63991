//! Events while logging is off, which `flopsheet.h` begins and ends with no call to us.
//!
//! An end must still find its own thread's begin, so that the codes are the same with logging on
//! and off, and logging may start in between. So a thread has a row with a mark for each event,
//! which the header turns from `READY` to `OPEN` and back. In any other case it calls us: for a first
//! call, a recursive one, a bad handle, or a thread whose row is another's.

use std::ffi::c_int;
use std::ptr;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicPtr, AtomicU8, AtomicUsize};

use flopsheet::__private::{LabelKind, own_gate, recorders_gate};

use crate::probes::{
    flopsheet_event_begin, flopsheet_event_end, flopsheet_log_bytes, flopsheet_log_flops,
};

const READY: u8 = 1;
const OPEN: u8 = 2;
const ROW_BYTES: usize = 4096;

/// `flopsheet_row_`. Only its thread touches the marks.
#[repr(C, align(64))]
struct Row {
    thread: AtomicUsize,
    marks: [AtomicU8; ROW_BYTES - 8],
}

/// A row that is never used takes no memory.
static ROWS: [Row; 256] =
    [const { Row { thread: AtomicUsize::new(0), marks: [const { AtomicU8::new(0) }; _] } }; _];

/// Points to a byte that is zero while logging is off. It is our own copy's until the first begin.
static GATE: AtomicPtr<AtomicU8> = AtomicPtr::new(ptr::from_ref(own_gate()).cast_mut());

/// `flopsheet_inline_`. Programs are compiled against all of this file, so a change needs a new name.
#[repr(C)]
struct Inline {
    gate: &'static AtomicPtr<AtomicU8>,
    rows: &'static [Row; 256],
    begin_and_end: [unsafe extern "C" fn(c_int) -> c_int; 2],
    flops_and_bytes: [unsafe extern "C" fn(f64) -> c_int; 2],
}

#[unsafe(export_name = "flopsheet_inline_v1")]
static INLINE: Inline = Inline {
    gate: &GATE,
    rows: &ROWS,
    begin_and_end: [flopsheet_event_begin, flopsheet_event_end],
    flops_and_bytes: [flopsheet_log_flops, flopsheet_log_bytes],
};

/// Begins a call of a registered event, if logging is off and its mark is free, and says whether.
#[inline(always)]
pub fn begin(event: c_int) -> bool {
    // No lock, since the search allocates, and the program's allocator may begin an event.
    static HAS_ASKED: AtomicBool = AtomicBool::new(false);
    if !HAS_ASKED.load(Relaxed) && !HAS_ASKED.swap(true, Relaxed) {
        GATE.store(ptr::from_ref(recorders_gate()).cast_mut(), Relaxed);
    }
    is_off() && turn(event, OPEN).is_some()
}

/// Ends such a call, whether logging is on or off by now, and says whether there was one.
#[inline(always)]
pub fn end(event: c_int) -> bool {
    turn(event, READY).is_some()
}

#[inline(always)]
pub fn is_off() -> bool {
    // SAFETY: it is a static of ours or of the copy that records, which is never unloaded.
    unsafe { &*GATE.load(Relaxed) }.load(Relaxed) == 0
}

#[inline(always)]
fn turn(event: c_int, to: u8) -> Option<()> {
    let thread = thread_pointer()?;
    // Stacks lie an odd number of pages apart, for their guards, so threads get rows in turn.
    let row = &ROWS[thread / ROW_BYTES % ROWS.len()];
    if row.thread.load(Relaxed) != thread {
        (row.thread.load(Relaxed) == 0).then_some(())?;
        row.thread.compare_exchange(0, thread, Relaxed, Relaxed).ok()?;
    }
    let mark = row.marks.get((event - LabelKind::Event.first_number()) as usize)?;
    ((mark.load(Relaxed) == OPEN) != (to == OPEN)).then(|| mark.store(to, Relaxed))
}

/// Unlike a thread-local variable, it costs a shared library no call.
fn thread_pointer() -> Option<usize> {
    #[allow(unused_macros, reason = "the header has no inline probes elsewhere")]
    macro_rules! read {
        ($instruction:literal) => {{
            let pointer;
            // SAFETY: the processor's ELF ABI keeps the pointer there.
            unsafe { std::arch::asm!($instruction, out(reg) pointer, options(nostack, readonly)) };
            Some(pointer)
        }};
    }
    cfg_select! {
        all(target_os = "linux", target_arch = "x86_64") => { read!("mov {}, fs:0") }
        all(target_os = "linux", target_arch = "aarch64") => { read!("mrs {}, tpidr_el0") }
        _ => { None }
    }
}
