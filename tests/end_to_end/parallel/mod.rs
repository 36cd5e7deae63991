//! Programs of several ranks.

pub const MODULES: &[crate::Tests] = &[];
