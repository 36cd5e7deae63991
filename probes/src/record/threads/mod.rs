//! All that the recorder does only because a program has several threads.
//!
//! Two questions are answered here. What does a thread's work count for? `sharing` has the cases in
//! which we are told, `helpers` those in which we are not, and `pool` and `evidence` the hardest of
//! them. And for how long was any call of an event open? `tracking` notes the calls, and `union`
//! joins them.

mod covered;
pub mod evidence;
pub(super) mod helpers;
pub(super) mod origin;
pub(super) mod pool;
mod quick;
pub(super) mod sharing;
pub mod started;
pub(super) mod tracking;
pub mod union;

use std::hash::{BuildHasher, Hash};

use rustc_hash::FxBuildHasher;

use super::cells::Chain;

/// The list in which a table that only grows keeps `key`.
fn bucket<T>(table: &'static [Chain<T>], key: impl Hash) -> &'static Chain<T> {
    &table[FxBuildHasher.hash_one(key) as usize % table.len()]
}
