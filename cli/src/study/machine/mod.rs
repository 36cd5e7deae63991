//! What a machine can do: measuring it, its file, and holding a run's events against it.

mod command;
mod measure;
pub mod roofline;

pub use command::{Args, MachineOption};
pub use roofline::cores_kept_busy;

use std::io::Read;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};

use super::fit::SizeRange;
use super::formulas::memory::Roofline;
use super::formulas::messages::{Link, LogGp, reduction_steps};

/// What `flopsheet machine` measured. Times are in seconds, and rates in bytes or flops a second.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Machine {
    /// The version of the file.
    #[serde(rename = "flopsheet_machine")]
    pub version: u32,
    /// The processor's model.
    pub cpu: String,
    /// The instructions with which the peak was measured.
    pub vectors: String,
    /// The size of all of a host's data caches.
    pub cache_bytes: Option<u64>,
    /// The size of each of the triad's three arrays.
    pub array_bytes: u64,
    /// Whether the tool that measured was not optimised, so that its figures are far too low.
    pub debug_build: bool,
    /// What did the work.
    pub workers: Workers,
    /// One host's roofs, by rising numbers of workers.
    pub levels: Vec<Level>,
    /// The network, where it was measured under a launcher.
    pub network: Option<Network>,
}

/// What runs side by side.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Workers {
    /// Threads of one process.
    #[default]
    Threads,
    /// MPI ranks.
    Ranks,
}

/// The roofs of some workers of one host, together.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Level {
    /// Threads or ranks.
    pub workers: u32,
    /// STREAM's triad.
    pub bandwidth: f64,
    /// Multiply-adds in registers.
    pub peak: f64,
}

/// Messages between two ranks, and reductions.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Network {
    /// Whether the two were on different hosts.
    pub between_hosts: bool,
    /// s + r n, by rising size.
    pub ranges: Vec<SizeRange>,
    /// LogGP's parameters, for short messages of [`Network::WORD_BYTES`].
    pub log_gp: LogGp,
    /// The time of a reduction of one number, by rising rank count.
    pub reductions: Vec<ReductionTime>,
    /// The measurements behind `ranges`.
    #[serde(default)]
    pub messages: Vec<MessageTime>,
}

/// The median time of a message, one way.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct MessageTime {
    /// Its size.
    pub bytes: f64,
    /// Its time.
    pub seconds: f64,
}

/// The median time of an `MPI_Allreduce` of one number.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct ReductionTime {
    /// The ranks in it.
    pub ranks: u32,
    /// Its time.
    pub seconds: f64,
}

impl Machine {
    /// The version of the files that this tool writes and reads.
    pub const VERSION: u32 = 1;

    /// Reads and checks a file, and warns of what makes its figures doubtful.
    pub fn load(path: &Path) -> Result<Self> {
        const MOST_BYTES: u64 = 1 << 20;
        let name = path.display();
        let file = std::fs::File::open(path).with_context(|| format!("can't open {name}"))?;
        let text =
            std::io::BufReader::new(encoding_rs_io::DecodeReaderBytes::new(file).take(MOST_BYTES));
        let checked = serde_json::from_reader(text).map_err(Into::into).and_then(Self::checked);
        let machine =
            checked.with_context(|| format!("{name} is not a good file of `flopsheet machine`"))?;
        for doubt in machine.doubts() {
            crate::output::warn(&format!("{name}: {doubt}"));
        }
        Ok(machine)
    }

    fn checked(self) -> Result<Self> {
        ensure!(self.version != 0, "it has no `flopsheet_machine` version");
        ensure!(
            self.version <= Self::VERSION,
            "it is of version {}; use a newer flopsheet",
            self.version
        );
        let measured =
            |level: &Level| level.workers > 0 && level.bandwidth > 0.0 && level.peak > 0.0;
        ensure!(
            !self.levels.is_empty()
                && self.levels.iter().all(measured)
                && self.levels.is_sorted_by(|a, b| a.workers < b.workers),
            "`levels` must list workers in rising order, each with a bandwidth and a peak above zero"
        );
        if let Some(Network { ranges, log_gp, reductions, .. }) = &self.network {
            let takes_time = |link: &Link| {
                link.latency >= 0.0 && link.seconds_per_byte >= 0.0 && link.message_time(1.0) > 0.0
            };
            ensure!(
                !ranges.is_empty()
                    && ranges.is_sorted_by_key(|range| range.from_bytes)
                    && ranges.iter().all(|range| takes_time(&range.link)),
                "`ranges` must list sizes in rising order, with times above zero"
            );
            ensure!(
                takes_time(&log_gp.long_link()) && log_gp.gap > 0.0,
                "the times in `log_gp` must be above zero"
            );
            ensure!(
                reductions.is_sorted_by_key(|each| each.ranks)
                    && reductions.iter().all(|each| each.ranks > 1 && each.seconds > 0.0),
                "`reductions` must list 2 ranks or more in rising order, with times above zero"
            );
        }
        Ok(self)
    }

    /// Reasons to distrust the figures.
    pub fn doubts(&self) -> Vec<&'static str> {
        let in_cache =
            self.cache_bytes.is_some_and(|cache| (1..cache).contains(&(self.array_bytes / 4)));
        let doubts = [
            (
                self.debug_build,
                "a debug build of flopsheet measured this, so the roofs are far too low; use a release build",
            ),
            (
                in_cache,
                "the triad's arrays were under four times the caches, so its bandwidth may be the cache's",
            ),
        ];
        doubts.into_iter().filter_map(|(holds, doubt)| holds.then_some(doubt)).collect()
    }

    /// The most workers measured, which counts as a full host.
    pub fn most_workers(&self) -> u32 {
        self.levels.last().map_or(1, |level| level.workers)
    }

    /// The hosts that `workers` fill.
    pub fn hosts_for(&self, workers: u32) -> u32 {
        workers.div_ceil(self.most_workers())
    }

    /// The roofs of `workers` spread evenly over `hosts` like this one.
    pub fn roofline(&self, workers: u32, hosts: u32) -> Roofline {
        let on_a_host = f64::from(workers) / f64::from(hosts);
        let roof = |figure: fn(&Level) -> f64| {
            // More workers can always do what fewer did, so a dip in the curve is no roof.
            let (mut fewer, mut best) = (0.0, 0.0_f64);
            for level in &self.levels {
                let (more, next) = (f64::from(level.workers), best.max(figure(level)));
                if on_a_host <= more {
                    return best + (next - best) * (on_a_host - fewer) / (more - fewer);
                }
                (fewer, best) = (more, next);
            }
            best
        };
        let hosts = f64::from(hosts);
        Roofline {
            peak: hosts * roof(|level| level.peak),
            bandwidth: hosts * roof(|level| level.bandwidth),
        }
    }
}

impl Network {
    /// The size of a short message.
    pub const WORD_BYTES: f64 = 8.0;

    /// s + r n for messages of this size.
    pub fn link(&self, bytes: f64) -> Link {
        let range =
            self.ranges.iter().rfind(|range| range.from_bytes <= bytes).or(self.ranges.first());
        range.map_or(self.log_gp.long_link(), |range| range.link)
    }

    /// Seconds for a reduction of one number: the nearest measurement, scaled by ⌈log2 p⌉.
    pub fn reduction_time(&self, ranks: u32) -> f64 {
        match self.reductions.iter().find(|each| each.ranks >= ranks).or(self.reductions.last()) {
            Some(near) => {
                near.seconds * reduction_steps(ranks.into()) / reduction_steps(near.ranks.into())
            }
            None => self.link(Self::WORD_BYTES).reduction_time(ranks.into(), Self::WORD_BYTES),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::{Level, Machine};

    #[test]
    fn roofs_grow_with_hosts_and_never_dip() {
        let level = |workers, bandwidth| Level { workers, bandwidth, peak: f64::from(workers) };
        let mut machine =
            Machine { levels: vec![level(1, 20.0), level(2, 30.0)], ..Machine::default() };
        assert_eq!(machine.roofline(3, 2).bandwidth, 50.0);
        assert_eq!(machine.roofline(8, 1).peak, 2.0);
        machine.levels[1].bandwidth = 15.0;
        assert_eq!(machine.roofline(2, 1).bandwidth, 20.0);
    }
}
