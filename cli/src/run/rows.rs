//! Stages and events.

use serde::{Deserialize, Serialize};

/// The name given to the stage of rows that were pasted without their `Event Stage` line.
pub const UNKNOWN_STAGE: &str = "(unknown stage)";

/// One figure over ranks.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Figure {
    /// The greatest on any rank.
    pub max: Option<f64>,
    /// `max / min`: infinite where some rank had none, and zero where all had none.
    #[serde(with = "ratio")]
    pub ratio: Option<f64>,
    /// The mean over ranks.
    pub mean: Option<f64>,
    /// The sum over ranks.
    pub sum: Option<f64>,
}

impl Figure {
    /// A figure as a table prints it. PETSc's ratio of `0.0`, some rank had none, becomes infinite.
    pub fn printed(max: Option<f64>, ratio: Option<f64>) -> Self {
        let some_had_none = ratio == Some(0.0) && max.is_some_and(|max| max > 0.0);
        let ratio = if some_had_none { Some(f64::INFINITY) } else { ratio };
        Self { max, ratio, ..Self::default() }
    }

    /// A figure known in full, over `ranks` ranks.
    pub fn exact(stat: &flopsheet::report::Stat, ranks: u32) -> Self {
        let mean = stat.sum / f64::from(ranks.max(1));
        let (max, ratio) = (Some(stat.max), Some(stat.ratio()));
        Self { max, ratio, mean: Some(mean), sum: Some(stat.sum) }
    }

    /// The least on any rank, to the digits of the ratio.
    pub fn min(&self) -> Option<f64> {
        let (max, ratio) = self.max.zip(self.ratio)?;
        Some(if ratio > 0.0 { max / ratio } else { 0.0 })
    }

    /// The maximum or, where the source lacks it, the mean.
    pub fn largest(&self) -> Option<f64> {
        self.max.or(self.mean)
    }
}

/// JSON has no infinity, so an infinite ratio is the string `"inf"` there.
mod ratio {
    use serde::{Deserialize, Deserializer, Serialize, Serializer};

    #[derive(Serialize, Deserialize)]
    enum Infinite {
        #[serde(rename = "inf")]
        Inf,
    }

    #[derive(Serialize, Deserialize)]
    #[serde(untagged)]
    enum Ratio {
        Finite(f64),
        Infinite(Infinite),
    }

    pub fn serialize<S: Serializer>(ratio: &Option<f64>, to: S) -> Result<S::Ok, S::Error> {
        let wrap = |ratio: f64| match ratio.is_infinite() {
            true => Ratio::Infinite(Infinite::Inf),
            false => Ratio::Finite(ratio),
        };
        ratio.map(wrap).serialize(to)
    }

    pub fn deserialize<'a, D: Deserializer<'a>>(from: D) -> Result<Option<f64>, D::Error> {
        Ok(Option::deserialize(from)?.map(|ratio| match ratio {
            Ratio::Finite(ratio) => ratio,
            Ratio::Infinite(_) => f64::INFINITY,
        }))
    }
}

/// Time and what was done in it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Work {
    /// Calls.
    pub count: Figure,
    /// Seconds. A table gives an event's maximum, and a stage's mean.
    pub time: Figure,
    /// Flops. A table gives an event's maximum, and a stage's sum.
    pub flops: Figure,
    /// Memory traffic from `log_bytes`, summed over ranks.
    pub bytes: Option<f64>,
    /// Point-to-point messages, summed over ranks.
    pub messages: Option<f64>,
    /// The mean bytes of a message.
    pub message_length: Option<f64>,
    /// Reductions, as a mean over ranks.
    pub reductions: Option<f64>,
}

impl Work {
    /// The bytes of all messages.
    pub fn message_bytes(&self) -> Option<f64> {
        Some(self.messages? * self.message_length?)
    }
}

/// A row's sums over ranks, as percentages of the run's or of its stage's.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Shares {
    /// `%T`.
    pub time: Option<f64>,
    /// `%F`.
    pub flops: Option<f64>,
    /// `%M`.
    pub messages: Option<f64>,
    /// `%L`.
    pub message_bytes: Option<f64>,
    /// `%R`.
    pub reductions: Option<f64>,
}

impl Shares {
    /// From the five columns, in the table's order.
    pub fn from_columns(
        [time, flops, messages, message_bytes, reductions]: [Option<f64>; 5],
    ) -> Self {
        Self { time, flops, messages, message_bytes, reductions }
    }

    /// The five columns, in the table's order.
    pub fn columns(&self) -> [Option<f64>; 5] {
        [self.time, self.flops, self.messages, self.message_bytes, self.reductions]
    }
}

/// A stage, less the stages pushed inside it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Stage {
    /// Its name.
    pub name: String,
    /// Its number in the source.
    pub number: Option<u32>,
    /// Its time and work.
    pub work: Work,
    /// Its share of the run.
    pub of_run: Shares,
    /// Its events. An event includes those inside it: see [`crate::nesting`].
    pub events: Vec<Event>,
    /// Objects created and destroyed in it.
    pub objects: Vec<Objects>,
}

impl Stage {
    /// The first event of this name.
    pub fn event(&self, name: &str) -> Option<&Event> {
        self.events.iter().find(|event| event.name == name)
    }
}

/// An event in one stage, with all that happened inside it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Event {
    /// Its name.
    pub name: String,
    /// Its time and work.
    pub work: Work,
    /// Its share of the run.
    pub of_run: Shares,
    /// Its share of its stage.
    pub of_stage: Shares,
    /// Millions of flops summed over ranks, over the greatest time.
    pub mflops: Option<f64>,
    /// The greatest seconds in the barriers that `--log-sync` put before it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub sync_time: Option<f64>,
    /// Its memory columns.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub memory: Option<Memory>,
    /// Its GPU columns.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub gpu: Option<Gpu>,
}

/// PETSc's memory columns, in bytes summed over ranks.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Memory {
    /// `Malloc`: allocated and kept.
    pub kept: Option<f64>,
    /// `EMalloc`: allocated and freed again within a call.
    pub temporary: Option<f64>,
    /// `MMalloc`: growth of the heap's high-water mark.
    pub peak_growth: Option<f64>,
    /// `RMI`: growth of resident memory.
    pub resident_growth: Option<f64>,
}

/// PETSc's GPU columns. Copies are means over ranks.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Gpu {
    /// The rate of the GPU's own flops.
    pub mflops: Option<f64>,
    /// Copies to the GPU.
    pub copies_in: Option<f64>,
    /// Their bytes.
    pub bytes_in: Option<f64>,
    /// Copies from the GPU.
    pub copies_out: Option<f64>,
    /// Their bytes.
    pub bytes_out: Option<f64>,
    /// The percentage of the event's flops that ran on the GPU.
    pub flop_share: Option<f64>,
    /// Any further columns, as printed.
    pub further: Vec<Option<f64>>,
}

/// The objects of one class in one stage. PETSc counts rank 0's.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Objects {
    /// The class's name.
    pub class: String,
    /// Objects created.
    pub created: f64,
    /// Objects destroyed.
    pub destroyed: f64,
}
