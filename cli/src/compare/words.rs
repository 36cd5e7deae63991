//! The words for a comparison's values, which all its formats share.

use super::{Cause, Comparison, Factor, Presence, Row, Verdict};
use crate::output::number::{count, known, short};
use crate::output::safe;

impl Verdict {
    /// The verdict in words.
    pub(crate) fn words(self) -> &'static str {
        match self {
            Self::Faster => "faster",
            Self::Slower => "slower",
            Self::CantTell => "can't tell",
            Self::NoiseUnknown => "noise unknown",
        }
    }
}

impl Comparison {
    /// What tables call a side: `Before` and `After`, or letters where there are more.
    pub(crate) fn side_name(&self, side: usize) -> String {
        match (self.sides.len(), side) {
            (2, 0) => "Before".to_owned(),
            (2, _) => "After".to_owned(),
            (..=26, _) => char::from(b'A' + side as u8).to_string(),
            _ => format!("#{}", side + 1),
        }
    }
}

impl Row {
    /// Such as `MatMult in Solve`.
    pub fn name(&self) -> String {
        match (&self.event, &self.stage) {
            (Some(event), Some(stage)) => format!("{} in {}", safe::name(event), safe::name(stage)),
            (None, Some(stage)) => format!("stage {}", safe::name(stage)),
            _ => "the whole run".to_owned(),
        }
    }

    /// The main causes of its largest change, in words.
    pub fn why(&self) -> String {
        let (side, change) = self.largest_change();
        let calls = |side: usize| known(self.counts[side], count);
        let whole = change.seconds.unwrap_or(0.0).abs();
        // A table's digits can hide a percent, and an estimated mean can make two factors that
        // cancel out of five.
        let matters = |cause: &&Cause| {
            let cancels = cause.factor != Factor::Calls && cause.seconds.abs() > 2.0 * whole;
            cause.seconds.abs() >= 0.2 * whole
                && (cause.ratio - 1.0).abs() >= if cancels { 0.05 } else { 0.01 }
        };
        let has_flops =
            change.causes.iter().any(|cause| cause.factor == Factor::Flops && matters(&cause));
        let words = |cause: &Cause| {
            let pick = |worse, better| if cause.ratio > 1.0 { worse } else { better };
            let ratio = short(cause.ratio);
            match cause.factor {
                Factor::Calls => {
                    format!("{} calls ({} to {})", pick("more", "fewer"), calls(0), calls(side + 1))
                }
                Factor::Flops => format!("{} flops a call (x{ratio})", pick("more", "fewer")),
                Factor::Speed if has_flops => {
                    format!(
                        "{} calls (flop rate x{})",
                        pick("slower", "faster"),
                        short(1.0 / cause.ratio)
                    )
                }
                Factor::Speed => format!("{} calls (time x{ratio})", pick("slower", "faster")),
                Factor::Balance => {
                    format!("{} balance (max/mean x{ratio})", pick("worse", "better"))
                }
            }
        };
        match change.presence {
            Presence::Appeared => "appeared".to_owned(),
            Presence::Vanished => "vanished".to_owned(),
            _ if change.seconds.is_none() && self.counts[0] != self.counts[side + 1] => {
                format!("calls: {} to {}", calls(0), calls(side + 1))
            }
            _ => change.causes.iter().filter(matters).map(words).collect::<Vec<_>>().join(", "),
        }
    }
}
