//! No hardware counter is used on this architecture.

pub(super) const NAME: &str = "none";

pub(super) fn is_reliable(_: impl FnOnce() -> Option<String>) -> bool {
    false
}

pub(super) fn read() -> u64 {
    0
}

pub(super) fn fence() {}
