//! The plots, each a function from plain values to a picture.

pub mod flame;
pub mod heat;
pub mod roofline;
pub mod scaling;
pub mod times;

use crate::output::safe;
use crate::run::Run;

/// An event's name, with its stage where the run has several.
fn event_label(run: &Run, stage: &str, event: &str) -> String {
    match run.stages.len() {
        1 => safe::name(event),
        _ => format!("{} · {}", safe::name(event), safe::name(stage)),
    }
}
