//! Reads, compares and diagnoses profiles, and turns them into scaling studies and models.

mod command;
pub mod compare;
pub mod diagnose;
pub mod html;
pub mod input;
pub mod nesting;
pub mod output;
pub mod preload;
pub mod run;
pub mod show;
pub mod study;

pub use command::main;
