//! Counts of what the recorder had to repair or leave out.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use once_cell::race::OnceBox;

use super::lanes;
use crate::report::{Notice, NoticeKind};

const KINDS: usize = NoticeKind::ALL.len();
static COUNTS: [AtomicU64; KINDS] = [const { AtomicU64::new(0) }; _];
/// Set with no lock, so that a thread stopped by a signal can't hold up a snapshot.
static EXAMPLES: [OnceBox<String>; KINDS] = [const { OnceBox::new() }; _];

#[cold]
pub(crate) fn note(kind: NoticeKind, example: &str) {
    if EXAMPLES[kind as usize].get().is_none() {
        let _ = lanes::unobserved(|| EXAMPLES[kind as usize].set(Box::new(example.to_owned())));
    }
    COUNTS[kind as usize].fetch_add(1, Relaxed);
}

/// Sorted by kind.
pub(crate) fn all() -> Vec<Notice> {
    let notice = |&kind: &NoticeKind| Notice {
        kind,
        count: COUNTS[kind as usize].load(Relaxed),
        example: EXAMPLES[kind as usize].get().cloned().unwrap_or_default(),
    };
    NoticeKind::ALL.iter().map(notice).filter(|notice| notice.count > 0).collect()
}
