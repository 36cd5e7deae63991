//! Reads, compares and diagnoses profiles, and turns them into scaling studies and models.
//!
//! The `flopsheet` command is a thin [`main`] over this library. The way of the data:
//!
//! | Module | Job |
//! |---|---|
//! | [`input`] | Reads any report or log into a [`run::Run`] |
//! | [`run`] | One run as plain values, whatever it was read from |
//! | [`show`], [`compare`], [`diagnose`] | What the commands of those names make of runs |
//! | [`study`] | Scaling laws, fits and performance models |

mod command;
pub mod compare;
pub mod diagnose;
mod html;
pub mod input;
mod nesting;
mod output;
mod preload;
pub mod run;
pub mod show;
pub mod study;

pub use command::main;
