//! Stages and events.

use serde::{Deserialize, Serialize};

use super::Figure;

/// The name given to the stage of rows that were pasted without their `Event Stage` line.
pub const UNKNOWN_STAGE: &str = "(unknown stage)";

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
    /// Where its time went, if flopsheet measured that on several ranks. Its text has this for
    /// the stages, and for the events with most time in MPI.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub split: Option<Split>,
}

/// Mean seconds over ranks, in four parts.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Split {
    /// Outside MPI.
    pub compute: f64,
    /// In collectives, waiting for other ranks to arrive.
    pub waiting: f64,
    /// In collectives, moving data.
    pub transfer: f64,
    /// In point-to-point and all other MPI calls.
    pub other: f64,
}

/// The two factors of a stage's parallel efficiency, each from 0 to 1.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Efficiency {
    /// Mean over maximum of the time outside MPI.
    pub load_balance: f64,
    /// The maximum time outside MPI, over the time.
    pub communication: f64,
}

/// The seconds of an event's single calls, over all ranks and threads.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct CallLengths {
    /// The shortest.
    pub shortest: f64,
    /// Their mean.
    pub mean: f64,
    /// The longest.
    pub longest: f64,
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
    pub(crate) fn from_columns(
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
    /// Its efficiencies, where `work` has a split.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub efficiency: Option<Efficiency>,
    /// Its events. An event includes those inside it, so their times don't add up.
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
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sync_time: Option<f64>,
    /// The rank with the most time, in a run of several.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub slowest: Option<flopsheet::report::Place>,
    /// The lengths of its single calls.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub call_lengths: Option<CallLengths>,
    /// Its memory columns.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub memory: Option<Memory>,
    /// Its GPU columns.
    #[serde(skip_serializing_if = "Option::is_none")]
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
