//! Pages and plots.
//!
//! [`show`], [`compare`] and [`scale`] turn plain values into a [`page::Page`], which renders as one file
//! that needs no network, and whose plots can be saved as SVG.

mod compare;
mod page;
mod plots;
mod scale;
mod show;
mod svg;

pub use compare::compare;
pub use scale::scale;
pub use show::show;
