//! Where time in MPI goes: waiting for other ranks, moving data, polling, or files.

use serde::{Deserialize, Serialize};

use super::{Location, Report, Stat, Volume, Work};

/// What a call of MPI does, which decides what its time counts as.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
#[serde(rename_all = "snake_case")]
pub enum Purpose {
    /// A collective that is alike on all its ranks, so that the last to arrive waits for nobody.
    #[default]
    Synchronising,
    /// Any other collective, or a wait for a non-blocking one.
    Collective,
    /// A blocking send or receive, or a wait for messages.
    Message,
    /// It returns whatever other ranks do, as `MPI_Isend` does. All its time is transfer.
    Local,
    /// It moves no data, as a loop that only polls does. All its time is waiting.
    Idle,
    /// A test or a probe that returns at once, between pieces of other work.
    Poll,
    /// It reads a file.
    FileRead,
    /// It writes a file.
    FileWrite,
    /// Any other call of MPI-IO, or a wait for one.
    File,
}

impl Purpose {
    /// Whether it is MPI-IO.
    pub fn is_io(self) -> bool {
        matches!(self, Self::FileRead | Self::FileWrite | Self::File)
    }
}

/// Calls of MPI that should take the same time when nobody is late.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct CallClass {
    /// Such as `MPI_Allreduce`.
    pub function: String,
    /// For a collective, the size of the communicator.
    pub ranks: u32,
    /// For a collective, the bits in the distance between the world ranks of its first and last
    /// member. For large messages, 1 if any may be between hosts.
    pub spread: u8,
    /// The size of the data in flight, in four classes for each doubling.
    pub size_class: u8,
    /// What the calls do.
    #[serde(default)]
    pub purpose: Purpose,
    /// Whether the caller is the collective's root.
    #[serde(default)]
    pub is_root: bool,
    /// Tells apart the places in the program that wait for large messages, since more or less of
    /// the transfer may be over before the wait begins. Zero for other calls.
    #[serde(default)]
    pub place: u16,
}

impl CallClass {
    /// The least size in its class, in bytes.
    pub fn bytes(&self) -> f64 {
        match i32::from(self.size_class) {
            class @ ..8 => class.into(),
            class => f64::from(4 + class % 4) * 2f64.powi(class / 4 - 1),
        }
    }
}

/// A row's calls of one class, summed over ranks.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct ClassUse {
    /// The class.
    pub class: CallClass,
    /// Calls.
    pub calls: f64,
    /// Seconds in them.
    pub time: f64,
    /// The bytes that they gave to collectives, or read or wrote. Messages' bytes are not here.
    #[serde(default)]
    pub bytes: f64,
    /// Those of the calls that were made in no event inside the row.
    #[serde(default)]
    pub own_calls: f64,
    /// Seconds in those.
    #[serde(default)]
    pub own_time: f64,
    /// The messages that those sent.
    #[serde(default)]
    pub own_sent: Volume,
    /// The calls that were counted but not timed, so that their part of `time` is an estimate.
    #[serde(default)]
    pub untimed_calls: f64,
}

/// The calls of one function of MPI from one place in the program.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct CallSite<T> {
    /// The caller's function and line.
    pub location: Location,
    /// Calls.
    pub count: T,
    /// Seconds in them.
    pub time: T,
    /// The calls, sorted by class.
    pub mpi_calls: Vec<ClassUse>,
}

impl CallSite<Stat> {
    /// The bytes that all ranks sent, gave to collectives, read or wrote here.
    pub fn bytes(&self) -> f64 {
        self.mpi_calls.iter().map(|used| used.bytes + used.own_sent.bytes).sum()
    }

    /// Its mean time in parts.
    pub fn split(&self, report: &Report) -> TimeSplit {
        report.split_calls(self.mpi_calls.iter().map(|used| (&used.class, used.calls, used.time)))
    }
}

/// How long a call of a class takes at best: the mean of the calls that are nearly as short as the
/// shortest, on the rank where that is least.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct LeastTime {
    /// The class.
    pub class: CallClass,
    /// Seconds.
    pub time: f64,
}

/// A row's mean seconds over ranks, in parts that add up to its time.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct TimeSplit {
    /// Outside MPI.
    pub compute: f64,
    /// Waiting for other ranks.
    pub waiting: f64,
    /// Moving data, with MPI's own work on each message.
    pub transfer: f64,
    /// In tests and probes between pieces of other work. A loop that only polls is `waiting`.
    pub polling: f64,
    /// In MPI-IO.
    pub io: f64,
    /// In the start of MPI. In a report of version 0.1, in all but synchronising collectives.
    pub unsplit: f64,
}

impl TimeSplit {
    /// All but `compute`.
    pub fn in_mpi(&self) -> f64 {
        self.waiting + self.transfer + self.polling + self.io + self.unsplit
    }
}

/// The POP efficiencies, each from 0 to 1.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Efficiency {
    /// Mean over maximum of the time outside MPI.
    pub load_balance: f64,
    /// The maximum time outside MPI, over the time.
    pub communication: f64,
    /// Their product.
    pub parallel: f64,
}

/// Seconds that no message needs for its latency alone, unless the run measured a slower network.
const LONG_LATENCY: f64 = 50e-6;
/// Bytes a second that no call reaches, unless the data moved before it began.
const IMPOSSIBLE_RATE: f64 = 5e10;
/// Bytes a second that any message reaches, inside a host and between hosts.
const LEAST_RATES: [f64; 2] = [1e8, 1e7];
/// How many times as long as another function's a call may take for the same bytes.
const LEEWAY: f64 = 3.0;

impl Report {
    /// The seconds of a call of `class` that waits for nobody.
    ///
    /// That is its least time, unless every call was kept waiting, as a receive is whose sender is
    /// always late. Then the calls on the other side tell how long the data takes.
    pub fn transfer_time(&self, class: &CallClass) -> f64 {
        let found = self.least_times.binary_search_by(|least| least.class.cmp(class));
        let least = found.map_or(0.0, |at| self.least_times[at].time);
        let latency = self.costs.empty_message.unwrap_or(0.0);
        let allowance = LONG_LATENCY + LEEWAY * latency;
        // A small send is buffered, so if all are slow, that is not for want of a receive.
        let is_buffered = class.size_class == 0 && class.function == "MPI_Send";
        if least <= allowance || is_buffered || class.purpose == Purpose::Synchronising {
            return least;
        }
        let is_message = class.purpose == Purpose::Message;
        let is_witness = |LeastTime { class: other, time }: &&LeastTime| {
            let is_alike = match is_message {
                true => other.place != 0 && (0.25..=4.0).contains(&(other.bytes() / class.bytes())),
                false => other.function == class.function,
            };
            (other.purpose, other.ranks, other.spread) == (class.purpose, class.ranks, class.spread)
                && is_alike
                && other.bytes() < IMPOSSIBLE_RATE * time
        };
        let scaled = |other: &LeastTime| {
            let share = class.bytes().max(1.0) / other.class.bytes().max(1.0);
            // A small collective is bound by latency, and takes no less for being smaller.
            other.time * if is_message { share } else { share.max(1.0) }
        };
        let witnessed =
            self.least_times.iter().filter(is_witness).map(scaled).fold(least, f64::min);
        // A wait for very many receives goes by their room, which no message of the run may have filled.
        let largest = self.traffic.sizes.last().map(|bin| bin.from_bytes.max(1024) as f64);
        let most =
            largest.filter(|_| class.place != 0).map_or(f64::INFINITY, |largest| 64.0 * largest);
        // A call that ends one-sided transfers has a place, but no size of its own.
        let is_unsized = class.place != 0 && class.size_class == 0;
        let slowest = if is_unsized { most } else { class.bytes().min(most) }
            / LEAST_RATES[usize::from(class.spread > 0 && self.hosts.count() != Some(1))];
        if is_message && least > allowance + slowest {
            latency + witnessed.min(slowest / 10.0)
        } else if least > allowance + LEEWAY * witnessed {
            latency + witnessed
        } else {
            least
        }
    }

    /// Splits the time of a stage or an event, given its `work` and its `mpi_calls`.
    pub fn time_split<'a>(
        &self,
        work: &Work<Stat>,
        mpi_calls: impl IntoIterator<Item = &'a ClassUse>,
    ) -> TimeSplit {
        let parts = self
            .split_calls(mpi_calls.into_iter().map(|used| (&used.class, used.calls, used.time)));
        // What is left by rounding alone is nothing.
        let rest = self.mean(work.mpi_time.sum) - parts.in_mpi();
        TimeSplit {
            compute: self.mean(work.time.sum - work.mpi_time.sum).max(0.0),
            unsplit: if rest > 1e-9 * parts.in_mpi() { rest } else { 0.0 },
            ..parts
        }
    }

    /// The parts of the time in some calls of MPI, each given as its class, count and seconds.
    pub fn split_calls<'a>(
        &self,
        calls: impl IntoIterator<Item = (&'a CallClass, f64, f64)>,
    ) -> TimeSplit {
        let mut split = TimeSplit::default();
        for (class, calls, time) in calls {
            let (calls, time) = (self.mean(calls), self.mean(time));
            match class.purpose {
                Purpose::Local => split.transfer += time,
                Purpose::Idle => split.waiting += time,
                Purpose::Poll => split.polling += time,
                Purpose::FileRead | Purpose::FileWrite | Purpose::File => split.io += time,
                Purpose::Synchronising | Purpose::Collective | Purpose::Message => {
                    let transfer = time.min(calls * self.transfer_time(class));
                    split.transfer += transfer;
                    split.waiting += time - transfer;
                }
            }
        }
        split
    }

    /// The efficiencies of a stage or the whole run, given its `work` and its `compute_time`.
    /// `None` where it took no time outside MPI.
    pub fn efficiency(&self, work: &Work<Stat>, compute_time: &Stat) -> Option<Efficiency> {
        (compute_time.max > 0.0).then(|| {
            let load_balance = self.mean(compute_time.sum) / compute_time.max;
            let communication = compute_time.max / work.time.max;
            Efficiency { load_balance, communication, parallel: load_balance * communication }
        })
    }
}
