//! The time-stamp counter.
#![allow(unsafe_code)]

pub(super) const NAME: &str = "tsc";

/// Linux keeps its own time by the counter only after checking that it is steady on all cores.
pub(super) fn is_reliable(kernel_source: impl FnOnce() -> Option<String>) -> bool {
    kernel_source().is_some_and(|source| source.trim() == NAME)
}

#[inline(always)]
pub(super) fn read() -> u64 {
    // SAFETY: every x86-64 processor has the instruction, and it touches no memory.
    unsafe { std::arch::x86_64::_rdtsc() }
}

/// Waits until all earlier instructions are done, and starts no later one before.
#[inline(always)]
pub(super) fn fence() {
    // SAFETY: every x86-64 processor has the instruction, and it changes nothing.
    unsafe { std::arch::x86_64::_mm_lfence() }
}
