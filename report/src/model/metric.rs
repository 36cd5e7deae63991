//! The table of metrics: everything that a row of a report can have a figure for.
//!
//! Formats, `compare` and the readers know a metric only from its line here.

use super::{Part, Purpose, Row, Stat};

/// What a metric counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Unit {
    /// Seconds.
    Seconds,
    /// Bytes.
    Bytes,
    /// Hundredths of a whole.
    Percent,
    /// The greatest on any rank over the least.
    Ratio,
    /// Anything else, which the metric's name tells.
    Number,
}

/// Where a metric's figures are.
#[derive(Clone, Copy)]
pub(super) enum Source {
    /// In a row's [`Metrics`](super::Metrics).
    Stored,
    /// In a field of the row.
    Field(for<'a> fn(&Row<'a>) -> Option<&'a Stat>),
    /// One number, which follows from the row's other figures.
    Derived(fn(&Row) -> Option<f64>),
    /// Only in other profilers' tables.
    Printed,
}

pub(super) struct Definition {
    pub key: &'static str,
    pub label: &'static str,
    pub unit: Unit,
    /// How its figures on the ranks become the one that goes by its name.
    pub over_ranks: Part,
    pub source: Source,
}

macro_rules! metrics {
    ($($(#[$doc:meta])* $metric:ident: $key:literal, $label:literal, $unit:ident, $part:ident, $source:expr;)*) => {
        /// Something that is measured for a run, a stage or an event, or that follows from what is.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[non_exhaustive]
        pub enum Metric {
            $($(#[$doc])* $metric,)*
        }

        impl Metric {
            /// Every metric.
            pub const ALL: &[Self] = &[$(Self::$metric),*];
        }

        static DEFINITIONS: &[Definition] = {
            use Source::*;
            &[$(Definition {
                key: $key,
                label: $label,
                unit: Unit::$unit,
                over_ranks: Part::$part,
                source: $source,
            }),*]
        };
    };
}

metrics! {
    /// Seconds for which the rank was ready to run, but had no core.
    CoreWait: "core_wait", "Core wait", Seconds, Max, Stored;
    /// Bytes that the program read from files.
    BytesRead: "bytes_read", "Bytes read", Bytes, Sum, Stored;
    /// Bytes that the program wrote to files.
    BytesWritten: "bytes_written", "Bytes written", Bytes, Sum, Stored;

    /// Calls of an event, or pushes of a stage.
    Count: "count", "Count", Number, Max, Field(|row| row.count());
    /// Wall time.
    Time: "time", "Time", Seconds, Max, Field(|row| Some(&row.work().time));
    /// From `log_flops`.
    Flops: "flop", "Flop", Number, Max, Field(|row| Some(&row.work().flops));
    /// Memory traffic, from `log_bytes`.
    Bytes: "bytes", "Memory traffic", Bytes, Max, Field(|row| Some(&row.work().bytes).filter(|bytes| bytes.sum > 0.0));
    /// Point-to-point messages sent.
    Messages: "messages", "Messages", Number, Sum, Field(|row| row.if_mpi(&row.work().messages));
    /// Their size.
    MessageBytes: "length", "Message bytes", Bytes, Sum, Field(|row| row.if_mpi(&row.work().message_bytes));
    /// Collectives that move data.
    Reductions: "reductions", "Reductions", Number, Mean, Field(|row| row.if_mpi(&row.work().reductions));
    /// Time inside MPI.
    MpiTime: "mpi_time", "Time in MPI", Seconds, Max, Field(|row| row.if_mpi(&row.work().mpi_time));
    /// Time in the barriers that `--log-sync` put before an event.
    SyncTime: "sync_time", "Sync", Seconds, Max, Field(|row| Some(&row.event?.sync_time).filter(|_| row.report.measured.sync));
    /// Asked of the heap, under `--log-memory`.
    Allocated: "allocated", "Allocated", Bytes, Max, Field(|row| Some(&row.heap()?.allocated));
    /// Allocated less freed.
    Kept: "kept", "Kept", Bytes, Max, Field(|row| Some(&row.heap()?.kept));
    /// The most by which the heap stood above its level at the start of a call.
    Peak: "peak", "Peak", Bytes, Max, Field(|row| Some(&row.heap()?.peak));
    /// Growth of the process's resident memory.
    ResidentGrowth: "resident_growth", "Resident growth", Bytes, Max, Field(|row| Some(&row.memory()?.resident_growth).filter(|_| row.report.measured.resident));
    /// The value of the counter that [`Row::counters`] gave with the row.
    Counter: "counter", "Counter", Number, Sum, Field(|row| Some(&row.counter?.value));
    /// Objects created, in the run or of the class that [`Row::classes`] gave with the row.
    Created: "created", "Created", Number, Sum, Field(|row| row.class.map(|class| &class.created).or(row.totals().map(|run| &run.objects)));
    /// Objects of that class destroyed.
    Destroyed: "destroyed", "Destroyed", Number, Sum, Field(|row| Some(&row.class?.destroyed));
    /// The size of those created.
    CreatedBytes: "created_bytes", "Bytes created", Bytes, Sum, Field(|row| Some(&row.class.filter(has_sizes)?.created_bytes));
    /// The size of those destroyed.
    DestroyedBytes: "destroyed_bytes", "Bytes destroyed", Bytes, Sum, Field(|row| Some(&row.class.filter(has_sizes)?.destroyed_bytes));
    /// A rank's flops over its time, for the whole run.
    FlopRate: "flop_rate", "Flop/s", Number, Max, Field(|row| Some(&row.totals()?.flop_rate));
    /// The most memory that a rank had in the run.
    PeakMemory: "peak_memory", "Peak memory", Bytes, Max, Field(|row| Some(&row.totals()?.peak_resident).filter(|peak| peak.min > 0.0));
    /// The threads that a rank had for it.
    Threads: "threads", "Threads", Number, Max, Field(|row| Some(&row.of_threads()?.threads));
    /// Time at work, summed over a rank's threads.
    BusyTime: "busy_time", "Busy time", Seconds, Max, Field(|row| Some(&row.of_threads()?.busy_time));
    /// Wall time that is lost because some threads wait for others to finish their shares.
    UnevenLoss: "uneven_loss", "Lost to imbalance", Seconds, Max, Field(|row| Some(&row.of_threads()?.uneven_loss));
    /// Wall time that is lost because one thread works alone.
    SerialLoss: "serial_loss", "Lost to serial work", Seconds, Max, Field(|row| row.serial_loss());
    /// Flops of other threads that may be wrongly in the row, or wrongly missing from it.
    UncertainFlops: "uncertain_flop", "Flop in doubt", Number, Sum, Field(|row| row.uncertain_flops());

    /// The number of the row's stage.
    StageNumber: "stage_number", "Stage", Number, Value, Derived(|row| row.stage_number().map(f64::from));
    /// The mean size of a message.
    MessageLength: "avg_len", "AvgLen", Bytes, Value, Derived(|row| row.quotient(Metric::MessageBytes, Metric::Messages));
    /// Millions of flops on all ranks, over the greatest time.
    Mflops: "mflops", "Mflop/s", Number, Value, Derived(|row| Some(1e-6 * row.get(Metric::Flops.rate())?));
    /// Gigabytes of memory traffic on all ranks, over the greatest time.
    Bandwidth: "gigabytes_per_second", "GB/s", Number, Value, Derived(|row| Some(1e-9 * row.get(Metric::Bytes.rate())?));
    /// Flops over memory traffic.
    Intensity: "flop_per_byte", "Flop/byte", Number, Value, Derived(|row| row.quotient(Metric::Flops.sum(), Metric::Bytes.sum()).filter(|_| !row.is_uncertain()));
    /// Busy time over wall time: how many threads it kept at work, on average.
    KeptBusy: "threads_busy", "Threads busy", Number, Value, Derived(|row| row.of_threads().map(|used| super::fraction(used.busy_time.sum, used.time.sum)));
    /// The share of its time for which that is only inferred.
    BusyEstimated: "threads_estimated_percent", "Estimated", Percent, Value, Derived(|row| row.of_threads().map(|used| 100.0 * super::fraction(used.estimated_time.sum, used.time.sum)).filter(|&share| share >= 1.0));
    /// The greatest time less the mean.
    Lost: "lost", "Lost", Seconds, Value, Derived(|row| Some(row.get(Metric::Time)? - row.get(Metric::Time.mean())?));
    /// That, as a share of the run.
    LostShare: "lost_percent", "Lost, of the run", Percent, Value, Derived(|row| Some(100.0 * super::fraction(row.get(Metric::Lost)?, row.report.time()?)));
    /// The rank with most time in an event.
    SlowestRank: "slowest_rank", "Slowest rank", Number, Value, Derived(|row| Some(row.slowest()?.rank.into()));
    /// The shortest call on any rank or thread.
    ShortestCall: "shortest_call", "Shortest", Seconds, Value, Derived(|row| Some(row.call_times()?.shortest));
    /// The mean call.
    MeanCall: "mean_call", "Mean", Seconds, Value, Derived(|row| Some(row.call_times()?.mean()));
    /// The longest call.
    LongestCall: "longest_call", "Longest", Seconds, Value, Derived(|row| Some(row.call_times()?.longest));
    /// The standard deviation of a call.
    CallDeviation: "call_deviation", "Std dev", Seconds, Value, Derived(|row| Some(row.call_times()?.deviation()));
    /// Mean time outside MPI.
    Compute: "compute", "Compute", Seconds, Value, Derived(|row| Some(row.measured_split()?.compute));
    /// Mean time in MPI, waiting for other ranks.
    Waiting: "waiting", "Waiting", Seconds, Value, Derived(|row| Some(row.measured_split()?.waiting));
    /// Mean time in MPI, moving data.
    Transfer: "transfer", "Transfer", Seconds, Value, Derived(|row| Some(row.measured_split()?.transfer));
    /// Mean time in tests and probes between pieces of other work.
    Polling: "polling", "Polling", Seconds, Value, Derived(|row| Some(row.measured_split()?.polling));
    /// Mean time in MPI-IO.
    MpiIo: "mpi_io", "MPI-IO", Seconds, Value, Derived(|row| Some(row.measured_split()?.io));
    /// Bytes that all ranks asked MPI-IO to read.
    MpiIoRead: "mpi_io_read", "MPI-IO read", Bytes, Value, Derived(|row| row.bytes_for(|purpose| purpose == Purpose::FileRead));
    /// Bytes that all ranks gave MPI-IO to write.
    MpiIoWritten: "mpi_io_written", "MPI-IO written", Bytes, Value, Derived(|row| row.bytes_for(|purpose| purpose == Purpose::FileWrite));
    /// Bytes that all ranks gave to collectives.
    CollectiveBytes: "collective_bytes", "Collective bytes", Bytes, Value, Derived(|row| row.bytes_for(|purpose| !purpose.is_io()));
    /// The share of an MPI function's calls that were not timed, so that their time is an estimate.
    Untimed: "untimed_percent", "Untimed calls", Percent, Value, Derived(|row| row.untimed_percent());
    /// The least time outside MPI on any rank.
    LeastCompute: "compute_min", "Least compute", Seconds, Value, Derived(|row| row.compute_by_rank().map(|_| row.idlest().map_or(0.0, |idlest| idlest.seconds)));
    /// The greatest.
    GreatestCompute: "compute_max", "Greatest compute", Seconds, Value, Derived(|row| Some(row.compute_by_rank()?.max()));
    /// The rank that has the least.
    IdlestRank: "idlest_rank", "Idlest rank", Number, Value, Derived(|row| Some(row.idlest()?.rank.into()));
    /// The rank that has the greatest, and that the others wait for.
    BusiestRank: "busiest_rank", "Busiest rank", Number, Value, Derived(|row| Some(row.compute_by_rank()?.greatest.first()?.rank.into()));
    /// Mean time in MPI that is in none of those parts.
    OtherMpi: "other_mpi", "Other MPI", Seconds, Value, Derived(|row| Some(row.measured_split()?.unsplit));
    /// Load balance times communication efficiency.
    ParallelEfficiency: "parallel_percent", "Parallel", Percent, Value, Derived(|row| Some(100.0 * row.measured_efficiency()?.parallel));
    /// Mean over maximum of the time outside MPI.
    LoadBalance: "load_balance_percent", "Load balance", Percent, Value, Derived(|row| Some(100.0 * row.measured_efficiency()?.load_balance));
    /// The maximum time outside MPI, over the time.
    CommunicationEfficiency: "communication_percent", "Communication", Percent, Value, Derived(|row| Some(100.0 * row.measured_efficiency()?.communication));
    /// The estimated share of the run that went to the profiler's probes.
    ProbeShare: "probe_percent", "Probes", Percent, Value, Derived(|row| row.report.is_measured().then(|| 100.0 * row.report.profiler_share()));

    /// PETSc's `Malloc`: allocated and kept, on all ranks.
    Malloc: "malloc_bytes", "Malloc", Bytes, Value, Printed;
    /// PETSc's `EMalloc`: allocated and freed again within a call.
    ExtraMalloc: "emalloc_bytes", "EMalloc", Bytes, Value, Printed;
    /// PETSc's `MMalloc`: growth of the heap's high-water mark.
    PeakMalloc: "mmalloc_bytes", "MMalloc", Bytes, Value, Printed;
    /// PETSc's `RMI`: growth of resident memory.
    ResidentIncrease: "rmi_bytes", "RMI", Bytes, Value, Printed;
    /// The rate of a GPU's own flops.
    GpuMflops: "gpu_mflops", "GPU Mflop/s", Number, Value, Printed;
    /// Copies to the GPU, as a mean over ranks.
    CopiesIn: "to_gpu_count", "Copies to GPU", Number, Value, Printed;
    /// Their size.
    BytesIn: "to_gpu_bytes", "Bytes to GPU", Bytes, Value, Printed;
    /// Copies from the GPU.
    CopiesOut: "from_gpu_count", "Copies from GPU", Number, Value, Printed;
    /// Their size.
    BytesOut: "from_gpu_bytes", "Bytes from GPU", Bytes, Value, Printed;
    /// The share of an event's flops that ran on the GPU.
    GpuShare: "gpu_flop_percent", "Flops on GPU", Percent, Value, Printed;
    /// The joules that the GPU used.
    GpuEnergy: "gpu_energy", "GPU energy (J)", Number, Value, Printed;
    /// A second column of energy, where a log has two.
    SecondGpuEnergy: "gpu_energy_2", "Second GPU energy (J)", Number, Value, Printed;
}

impl Metric {
    /// Those of `%T %F %M %L %R`.
    pub const SHARED: [Self; 5] =
        [Self::Time, Self::Flops, Self::Messages, Self::MessageBytes, Self::Reductions];

    /// The parts of a row's mean time.
    pub const SPLIT: [Self; 6] =
        [Self::Compute, Self::Waiting, Self::Transfer, Self::Polling, Self::MpiIo, Self::OtherMpi];

    pub(super) fn definition(self) -> &'static Definition {
        &DEFINITIONS[self as usize]
    }

    /// Its name in JSON and CSV.
    pub fn key(self) -> &'static str {
        self.definition().key
    }

    /// Its name for people.
    pub fn label(self) -> &'static str {
        self.definition().label
    }

    /// Those that a row keeps in its [`Metrics`](super::Metrics).
    pub fn stored() -> impl Iterator<Item = Self> {
        let is_stored = |metric: &Self| matches!(metric.definition().source, Source::Stored);
        Self::ALL.iter().copied().filter(is_stored)
    }
}

/// PETSc no longer tells the size of its objects.
fn has_sizes(class: &&super::ObjectRow<Stat>) -> bool {
    class.created_bytes.sum != 0.0 || class.destroyed_bytes.sum != 0.0
}
