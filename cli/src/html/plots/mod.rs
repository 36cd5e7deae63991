//! The plots, each a function from plain values to a picture.

pub mod changes;
pub mod flame;
pub mod heat;
pub mod roofline;
pub mod scaling;
pub mod times;

use crate::output::safe;

/// An event's name, with its stage where there are several `stages`.
fn event_label(stages: usize, stage: &str, event: &str) -> String {
    match stages {
        1 => safe::name(event),
        _ => format!("{} · {}", safe::name(event), safe::name(stage)),
    }
}
