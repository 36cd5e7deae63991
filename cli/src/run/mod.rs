//! One run as plain values, whatever it was read from.
//!
//! What a source doesn't hold is `None`, never zero. Times are in seconds and sizes in bytes.
//! Fields hold what the source printed; what can only be estimated from them is a method.

mod about;
mod calls;
pub(crate) mod duplicates;
mod figure;
mod rows;
pub(crate) mod warnings;

pub use about::{About, Latency, Note, Origin, Setting, Source};
pub use calls::{Call, OTHER_THREADS};
pub(crate) use calls::{depth_first, stages_of};
pub use figure::Figure;
pub use rows::{
    CallLengths, Efficiency, Event, Gpu, Memory, Objects, Shares, Split, Stage, UNKNOWN_STAGE, Work,
};

use serde::{Deserialize, Serialize};

/// One run of a program.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Run {
    /// Where it was read.
    pub origin: Origin,
    /// The program, its options and its build.
    pub about: About,
    /// How many ranks the job had.
    pub ranks: Option<u32>,
    /// The whole run.
    pub totals: Totals,
    /// The stages, in the source's order.
    pub stages: Vec<Stage>,
    /// The call tree, parents before their children. Empty where the source has none.
    pub calls: Vec<Call>,
    /// What the clock and the network cost.
    pub latency: Latency,
    /// The estimated share of the run, from 0 to 1, that went to flopsheet's own probes.
    pub profiler_share: Option<f64>,
    /// The warnings that the profiler itself printed.
    pub warnings: Vec<String>,
    /// What could not be read.
    pub notes: Vec<Note>,
    /// All that flopsheet recorded, where the source was its JSON or a `.ranks` folder.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub report: Option<Box<flopsheet::Report>>,
}

/// The figures of a whole run, each over ranks.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Totals {
    /// Seconds.
    pub time: Figure,
    /// Objects created.
    pub objects: Figure,
    /// Flops.
    pub flops: Figure,
    /// A rank's flops over its time.
    pub flop_rate: Figure,
    /// The most memory in use.
    pub memory: Figure,
    /// Point-to-point messages.
    pub messages: Figure,
    /// Their size. As in the table, `mean` is that of a message, not of a rank.
    pub message_bytes: Figure,
    /// Reductions.
    pub reductions: Figure,
}

impl Run {
    /// The run's seconds, on its slowest rank where that is known.
    pub fn time(&self) -> Option<f64> {
        self.totals.time.largest()
    }

    /// The threads that a rank kept busy. A main thread that only waits for its workers takes no core.
    pub(crate) fn busy_threads(&self) -> Option<u32> {
        let waiting = u32::from(self.about.is_ours());
        self.about.threads.map(|threads| threads.saturating_sub(waiting).max(1))
    }

    /// The first stage of this name.
    pub fn stage(&self, name: &str) -> Option<&Stage> {
        self.stages.iter().find(|stage| stage.name == name)
    }

    /// Every event's row, with its stage.
    pub fn events(&self) -> impl Iterator<Item = (&Stage, &Event)> {
        self.stages.iter().flat_map(|stage| stage.events.iter().map(move |event| (stage, event)))
    }

    /// An event's mean seconds over ranks.
    ///
    /// A table prints only whole percentages of this, so there it is an estimate, good to half a
    /// percent of the stage and kept between the event's least and greatest time.
    pub fn mean_time(&self, stage: &Stage, event: &Event) -> Option<f64> {
        let time = &event.work.time;
        if time.mean.is_some() {
            return time.mean;
        }
        if self.ranks == Some(1) && time.max.is_some() {
            return time.max;
        }
        let of_stage = event.of_stage.time.zip(stage.work.time.mean);
        let of_run = event.of_run.time.zip(self.totals.time.mean);
        // Our own stage percentages leave out what ran in an inner stage; the larger has it all.
        let (percent, whole) = match (of_stage, of_run) {
            (Some(stage), Some(run)) if (run.0 - 0.5) * run.1 > (stage.0 + 0.5) * stage.1 => run,
            _ => of_stage.or(of_run)?,
        };
        let mean = percent / 100.0 * whole;
        Some(time.max.map_or(mean, |max| mean.max(time.min().unwrap_or(0.0)).min(max)))
    }

    /// An event's flops summed over ranks. From a table this is its rate times its time, or, where
    /// the rate has too few digits, its share of the stage or the middle of its range.
    pub fn total_flops(&self, stage: &Stage, event: &Event) -> Option<f64> {
        let flops = &event.work.flops;
        if flops.sum.is_some() {
            return flops.sum;
        }
        if flops.max == Some(0.0) || self.ranks == Some(1) {
            return flops.max;
        }
        let by_rate = event.mflops.filter(|&rate| rate >= 50.0).zip(event.work.time.max);
        let by_share =
            event.of_stage.flops.filter(|&share| share >= 10.0).zip(stage.work.flops.sum);
        (by_rate.map(|(rate, time)| rate * 1e6 * time))
            .or(by_share.map(|(share, sum)| share / 100.0 * sum))
            .or_else(|| Some((flops.min()? + flops.max?) / 2.0 * f64::from(self.ranks?)))
    }
}
