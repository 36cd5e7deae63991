//! The words for a comparison's values, which all its formats share.

use super::{CONFIDENCE, Cause, Change, Comparison, Factor, Presence, Row, Verdict};
use crate::output::number::{count, known, percent, seconds, short};
use crate::output::safe;

/// What a sentence calls an event, a stage or the whole run.
pub fn row_name(stage: Option<&str>, event: Option<&str>) -> String {
    match (event, stage) {
        (Some(event), Some(stage)) => format!("{} in {}", safe::name(event), safe::name(stage)),
        (None, Some(stage)) => format!("stage {}", safe::name(stage)),
        _ => "the whole run".to_owned(),
    }
}

/// Such as `+25%`, or `x239` for a great change.
pub fn signed_percent(fraction: f64) -> String {
    match fraction {
        10.0.. => format!("x{}", short(1.0 + fraction)),
        -5e-4..5e-4 => percent(0.0),
        _ => format!("{}{}", if fraction > 0.0 { "+" } else { "" }, percent(fraction)),
    }
}

/// Such as `+12.3 ms`.
pub fn signed_seconds(change: f64) -> String {
    format!("{}{}", if change > 0.0 { "+" } else { "" }, seconds(change))
}

/// Such as `1.2 s to 1.5 s (+25%)`, for the side at `later` among the later ones.
pub fn from_to(row: &Row, later: usize) -> String {
    let time = |side: usize| known(row.times[side].map(|time| time.mean), seconds);
    let fraction =
        row.changes[later].fraction.map(|fraction| format!(" ({})", signed_percent(fraction)));
    format!("{} to {}{}", time(0), time(later + 1), fraction.unwrap_or_default())
}

impl Change {
    /// Such as `0.33 s faster (95% interval: 0.25 s to 0.41 s)`. `None` without repeats.
    pub(crate) fn judgement(&self) -> Option<String> {
        let ([least, most], by) = self.interval.zip(self.seconds)?;
        let interval = format!("{} interval", percent(CONFIDENCE));
        Some(match self.verdict {
            Verdict::Faster | Verdict::Slower => {
                let (near, far) = if by > 0.0 { (least, most) } else { (-most, -least) };
                let ([by, near, far], way) =
                    ([by.abs(), near, far].map(seconds), self.verdict.words());
                format!("{by} {way} ({interval}: {near} to {far})")
            }
            _ => {
                let [least, most] = [least, most].map(signed_seconds);
                format!("within the noise ({interval}: {least} to {most})")
            }
        })
    }
}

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
        row_name(self.stage.as_deref(), self.event.as_deref())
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
            // Counts have no noise, but a change in speed that may be noise needs no reason.
            let is_counted = matches!(cause.factor, Factor::Calls | Factor::Flops);
            (is_counted || change.verdict != Verdict::CantTell)
                && cause.seconds.abs() >= 0.2 * whole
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
                Factor::Speed if cause.is_waiting && !has_flops => {
                    format!("{} waiting (time x{ratio})", pick("more", "less"))
                }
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
