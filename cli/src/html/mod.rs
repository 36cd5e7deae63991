//! Pages and plots.
//!
//! [`show`], [`compare`] and [`scale`] turn plain values into a page, which renders as one file
//! that needs no network. `plots` chooses what each picture shows, and `svg` draws it.

mod compare;
mod page;
mod plots;
mod scale;
mod show;
mod svg;

pub use compare::compare;
pub use scale::scale;
pub use show::show;
