//! The virtual counter.
#![allow(unsafe_code)]

pub(super) const NAME: &str = "virtual counter";

/// The architecture requires one counter, at a fixed rate, for all cores.
pub(super) fn is_reliable(_: impl FnOnce() -> Option<String>) -> bool {
    true
}

#[inline(always)]
pub(super) fn read() -> u64 {
    let ticks;
    // SAFETY: Linux and macOS let programs read this register, and doing so touches no memory.
    unsafe {
        std::arch::asm!("mrs {}, cntvct_el0", out(reg) ticks, options(nostack, preserves_flags))
    };
    ticks
}

/// Waits until all earlier instructions are done, and starts no later one before.
#[inline(always)]
pub(super) fn fence() {
    // SAFETY: any program may use the instruction, and it changes nothing.
    unsafe { std::arch::asm!("isb", options(nostack, preserves_flags)) };
}
