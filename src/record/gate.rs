//! The one byte that every probe reads first, and the switches that decide it.

use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicU8};

use parking_lot::Mutex;

use super::clock;

/// Probes do nothing.
pub(crate) const CLOSED: u8 = 0;
/// Probes may take their inlined path, which reads the hardware counter.
pub(crate) const QUICK: u8 = 1;
/// Probes take their general path. It is also the state until we know which copy records.
pub(crate) const GENERAL: u8 = 2;

/// The C header reads it too, and relies on `CLOSED` being zero.
pub(crate) static GATE: AtomicU8 = AtomicU8::new(GENERAL);
static RECORDING: AtomicBool = AtomicBool::new(false);

struct Switches {
    /// Whether the clock and the options allow the inlined path.
    plain: bool,
    pauses: u32,
    stages_off: u32,
}

static SWITCHES: Mutex<Switches> = Mutex::new(Switches { plain: false, pauses: 0, stages_off: 0 });

#[inline(always)]
pub(crate) fn state() -> u8 {
    if cfg!(feature = "off") { CLOSED } else { GATE.load(Relaxed) }
}

/// Whether this copy of the library records, paused or not.
#[inline]
pub(crate) fn is_recording() -> bool {
    RECORDING.load(Acquire)
}

fn change(change: impl FnOnce(&mut Switches)) {
    let mut switches = SWITCHES.lock();
    change(&mut switches);
    let quick = switches.plain && switches.pauses == 0 && switches.stages_off == 0;
    GATE.store(
        if !is_recording() {
            CLOSED
        } else if quick {
            QUICK
        } else {
            GENERAL
        },
        Release,
    );
}

/// This copy is the one that would record, so its probes can rest until it does.
pub(crate) fn settle() {
    change(|_| {});
}

pub(crate) fn open(plain: bool) {
    change(|switches| {
        switches.plain = plain;
        if switches.pauses > 0 {
            clock::freeze();
        }
        RECORDING.store(true, Release);
    });
}

/// Takes no lock, so that a forked child can call it.
pub(crate) fn close() {
    RECORDING.store(false, Release);
    GATE.store(CLOSED, Release);
}

pub(crate) fn count_stage_off(off: bool) {
    change(|switches| {
        switches.stages_off = switches.stages_off.saturating_add_signed(if off { 1 } else { -1 })
    });
}

pub(crate) fn pause() {
    // The inlined path knows nothing of a frozen clock, so it is shut first and opened last.
    change(|switches| switches.pauses = switches.pauses.saturating_add(1));
    change(|switches| {
        if switches.pauses > 0 && is_recording() {
            clock::freeze();
        }
    });
}

pub(crate) fn resume() {
    change(|switches| {
        switches.pauses = switches.pauses.saturating_sub(1);
        if switches.pauses == 0 {
            clock::thaw();
        }
    });
}
