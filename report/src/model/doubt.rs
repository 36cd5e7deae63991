//! Reasons to distrust a run's times.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::{Binding, Report, Warning};

/// A reason to distrust a run's times. It prints as a sentence with the evidence and the remedy.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Doubt {
    /// A host has more ranks or busy threads than the cores that they may use.
    Oversubscribed {
        /// The worst host.
        host: String,
        /// Its ranks.
        ranks: u32,
        /// Their busy threads.
        threads: u32,
        /// The cores that they may use.
        cores: u32,
    },
    /// A rank is bound to fewer cores than it has busy threads.
    Bound {
        /// Its host.
        host: String,
        /// The worst such rank.
        binding: Binding,
    },
    /// The ranks were off the CPU for much of the run.
    OffCpu {
        /// CPU time over wall time.
        share: f64,
    },
    /// Events are so short, and called so often, that the probes' cost matters.
    ShortEvents {
        /// The one called most often.
        name: String,
        /// The mean seconds of its calls.
        mean: f64,
        /// How many more there are.
        others: usize,
    },
}

impl Report {
    /// The reasons to distrust this run's times, other than a debug build.
    pub fn doubts(&self) -> Vec<Doubt> {
        self.doubts_among(&[Self::bound, Self::oversubscribed, Self::off_cpu, Self::short_events])
    }

    fn doubts_among(&self, measured: &[fn(&Self) -> Option<Doubt>]) -> Vec<Doubt> {
        let measured =
            measured.iter().filter(|_| self.is_measured()).filter_map(|doubt| doubt(self));
        let printed = self.origin.warnings.iter().filter_map(|warning| match warning {
            Warning::Doubt(doubt) => Some(doubt.clone()),
            _ => None,
        });
        measured.chain(printed).collect()
    }

    /// The worst host's name, `ranks` or `threads`, how many of those, and its fewer cores.
    pub fn crowding(&self) -> Option<(String, &'static str, u32, u32)> {
        self.doubts_among(&[Self::bound, Self::oversubscribed]).into_iter().find_map(|doubt| {
            match doubt {
                Doubt::Oversubscribed { host, ranks, threads, cores } => {
                    Some((host, crowd(ranks, threads), ranks.max(threads), cores))
                }
                Doubt::Bound { host, binding } => {
                    Some((host, "threads", binding.threads, binding.cores))
                }
                _ => None,
            }
        })
    }

    /// The estimated share of the run, from 0 to 1, that went to the profiler's probes.
    pub fn profiler_share(&self) -> f64 {
        let totals = &self.profile.totals;
        (totals.probe_time.sum / totals.work.time.sum.max(f64::MIN_POSITIVE)).min(1.0)
    }

    /// CPU time over wall time. A text tells it only where it is low.
    pub fn cpu_share(&self) -> Option<f64> {
        let totals = &self.profile.totals;
        let measured = totals.cpu_time.sum / (totals.work.time.sum + totals.paused_time.sum);
        let printed = self.origin.warnings.iter().find_map(|warning| match warning {
            Warning::Doubt(Doubt::OffCpu { share }) => Some(*share),
            _ => None,
        });
        printed.or(Some(measured).filter(|share| self.is_measured() && share.is_finite()))
    }

    fn bound(&self) -> Option<Doubt> {
        let bound = self.hosts.listed.iter().filter_map(|host| Some((host, host.binding?)));
        let (host, binding) = bound.max_by_key(|(_, binding)| binding.severity())?;
        Some(Doubt::Bound { host: host.name.clone(), binding })
    }

    fn oversubscribed(&self) -> Option<Doubt> {
        // Where a wider binding would do, that is the one thing to say.
        let known = self.hosts.listed.iter().filter(|host| {
            host.cores() > 0 && host.binding.is_none_or(|rank| host.busy_threads > rank.host_cores)
        });
        let host = known.max_by_key(|host| host.busy_threads.saturating_sub(host.cores()))?;
        (host.busy_threads > host.cores()).then(|| Doubt::Oversubscribed {
            host: host.name.clone(),
            ranks: host.ranks,
            threads: host.busy_threads,
            cores: host.cores(),
        })
    }

    fn off_cpu(&self) -> Option<Doubt> {
        let totals = &self.profile.totals;
        let wall = totals.work.time.sum + totals.paused_time.sum;
        let share = self.cpu_share()?;
        // In a shorter run, one lost time slice would be enough.
        (self.mean(wall) >= 0.1 && share < 0.75).then_some(Doubt::OffCpu { share })
    }

    fn short_events(&self) -> Option<Doubt> {
        let (probe, run) = (self.costs.probe, self.profile.totals.work.time.max);
        let events = self.profile.stages.iter().flat_map(|stage| &stage.events);
        // Polls are timed only as often as costs nothing, and no other call of MPI can be left out.
        let short = events
            .filter(|event| event.count.max * probe > 0.005 * run)
            .filter(|event| !event.is_mpi && event.call_times.mean() < 20.0 * probe);
        let worst = short.clone().max_by(|a, b| a.count.max.total_cmp(&b.count.max))?;
        let (name, mean) = (worst.name.clone(), worst.call_times.mean());
        Some(Doubt::ShortEvents { name, mean, others: short.count() - 1 })
    }
}

fn crowd(ranks: u32, threads: u32) -> &'static str {
    if threads > ranks { "threads" } else { "ranks" }
}

impl Doubt {
    /// The lack of cores that printed as `sentence`, for a log that has it in no other form.
    pub(super) fn of_crowding(sentence: &str) -> Option<Self> {
        if let Some(rest) = sentence.strip_prefix("CPU time is ") {
            return Some(Self::OffCpu {
                share: rest.split_once('%')?.0.parse::<f64>().ok()? / 100.0,
            });
        }
        Self::of_oversubscription(sentence).or_else(|| Self::of_binding(sentence))
    }

    fn of_binding(sentence: &str) -> Option<Self> {
        let (rank, rest) = sentence.strip_prefix("Rank ")?.split_once(" has ")?;
        let (threads, rest) = rest.split_once(" threads at work but is bound to ")?;
        let (cores, rest) = rest.split_once(" of the ")?;
        let (host_cores, rest) = rest.split_once(" cores on ")?;
        let [rank, threads, cores, host_cores] =
            [rank, threads, cores, host_cores].map(|number| number.parse().ok());
        let binding =
            Binding { rank: rank?, threads: threads?, cores: cores?, host_cores: host_cores? };
        Some(Self::Bound { host: rest.split_once(": ")?.0.to_owned(), binding })
    }

    fn of_oversubscription(sentence: &str) -> Option<Self> {
        let (what, rest) = sentence.strip_prefix("More ")?.split_once(" (")?;
        let (threads, rest) = rest.split_once(") than cores (")?;
        let (cores, rest) = rest.split_once(") on ")?;
        let (host, threads) = (rest.split_once(": ")?.0.to_owned(), threads.parse().ok()?);
        let ranks = if what == "ranks" { threads } else { 0 };
        Some(Self::Oversubscribed { host, ranks, threads, cores: cores.parse().ok()? })
    }
}

impl fmt::Display for Doubt {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Oversubscribed { host, ranks, threads, cores } => {
                let (count, what) = (ranks.max(threads), crowd(*ranks, *threads));
                write!(
                    f,
                    "More {what} ({count}) than cores ({cores}) on {host}: times may include waiting for a core. Use fewer, or check the binding."
                )
            }
            Self::Bound { host, binding: Binding { rank, threads, cores, host_cores } } => write!(
                f,
                "Rank {rank} has {threads} threads at work but is bound to {cores} of the {host_cores} cores on {host}: times include waiting for a core. Bind it to more, or use fewer threads."
            ),
            Self::OffCpu { share } => write!(
                f,
                "CPU time is {:.0}% of wall time: the program slept, waited for I/O or shared its cores.",
                100.0 * share
            ),
            Self::ShortEvents { name, mean, others } => {
                write!(
                    f,
                    "Calls of {name} take {:.0} ns, so the probes' own cost matters",
                    1e9 * mean
                )?;
                if *others > 0 {
                    write!(f, " (and {others} more like it)")?;
                }
                write!(f, ". Time the loop around them.")
            }
        }
    }
}
