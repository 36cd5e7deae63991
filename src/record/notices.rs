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

/// Sorted by kind, with those of `others` that are of further kinds.
pub(crate) fn all_with(others: &[Notice]) -> Vec<Notice> {
    let notice = |&kind: &NoticeKind| Notice {
        kind,
        count: COUNTS[kind as usize].load(Relaxed),
        example: EXAMPLES[kind as usize].get().cloned().unwrap_or_default(),
    };
    let other = |kind| others.iter().find(|other| other.kind == kind).cloned();
    let noted = NoticeKind::ALL.iter().map(notice);
    noted.filter_map(|own| if own.count > 0 { Some(own) } else { other(own.kind) }).collect()
}
