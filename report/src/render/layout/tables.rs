//! The three parts that PETSc has too.

use super::Style::{Amount, Fixed, Megabytes, Percent, Scientific, ScientificMegabytes};
use super::cells::{Cell, cell, labelled, optional};
use crate::model::Metric::{self, *};
use crate::model::{Column, Part};

/// The totals: each one's label, and its columns under `Max`, `Max/Min`, `Avg` and `Total`.
pub fn totals() -> [(&'static str, Vec<Column>); 8] {
    let first = |count: usize, metric: Metric| {
        // The mean size is that of a message, not of a rank's messages.
        let mean = if metric == MessageBytes { MessageLength.into() } else { metric.mean() };
        [metric.greatest(), metric.ratio(), mean, metric.sum()][..count].to_vec()
    };
    [
        ("Time (sec):", first(3, Time)),
        ("Objects:", first(3, Created)),
        ("Flops:", first(4, Flops)),
        ("Flops/sec:", first(4, FlopRate)),
        ("MPI Msg Count:", first(4, Messages)),
        ("MPI Msg Len (bytes):", first(4, MessageBytes)),
        ("MPI Reductions:", first(2, Reductions)),
        ("Peak RSS (bytes):", first(4, PeakMemory)),
    ]
}

/// Columns under one heading.
pub type Group = (&'static str, Vec<Cell>);

/// The summary of stages.
pub fn stages() -> Vec<Group> {
    let pair = |heading, column: Column, decimals, metric: Metric| {
        vec![cell(heading, column, Scientific(decimals)), cell("%Total", metric.of_run(), Percent)]
    };
    vec![
        ("----- Time ------", pair("Avg", Time.mean(), 4, Time)),
        ("----- Flop ------", pair("Sum", Flops.sum(), 4, Flops)),
        ("--- Messages ---", pair("Count", Messages.sum(), 3, Messages)),
        ("-- Message Lengths --", pair("Avg", MessageLength.into(), 3, MessageBytes)),
        ("-- Reductions --", pair("Count", Reductions.mean(), 3, Reductions)),
    ]
}

/// The event table, as far as every log has it.
pub fn events() -> Vec<Group> {
    let with_ratio = |metric: Metric, style| {
        vec![cell("Max", metric, style), cell("Ratio", metric.ratio(), Fixed(1))]
    };
    let shares = |part| {
        let shares = ["  %T", "%F", "%M", "%L", "%R"].into_iter().zip(Metric::SHARED);
        shares.map(|(heading, metric)| cell(heading, Column(metric, part), Fixed(0))).collect()
    };
    let traffic = [("Mess", Messages), ("AvgLen", MessageLength), ("Reduct", Reductions)];
    vec![
        ("Count", with_ratio(Count, Fixed(0))),
        ("Time (sec)", with_ratio(Time, Scientific(4))),
        ("Flop", with_ratio(Flops, Scientific(2))),
        ("", traffic.map(|(heading, metric)| cell(heading, metric, Scientific(1))).into()),
        ("--- Global ---", shares(Part::OfRun)),
        ("--- Stage ----", shares(Part::OfStage)),
        ("Total", labelled([Mflops], Fixed(0))),
    ]
}

/// The main columns of the event table, for a format that has no room for all.
pub fn overview() -> Vec<Cell> {
    let time = [Time.into(), Time.mean(), Time.ratio(), Time.of_run()];
    let work = [Flops.into(), Flops.ratio(), Mflops.into(), Messages.into(), MessageLength.into()];
    let columns = [Count.into()].into_iter().chain(time).chain(work).chain([Reductions.into()]);
    optional(columns.map(|column: Column| cell(column.label(), column, Amount)).collect())
}

/// The groups that may follow `Mflop/s`: `--log-sync`'s, and PETSc's on memory, the GPU and its energy.
pub fn after_events() -> [Group; 4] {
    let memory = [
        ("Kept", Malloc),
        ("Extra", ExtraMalloc),
        ("Peak", PeakMalloc),
        ("Resident", ResidentIncrease),
    ];
    let gpu = vec![
        cell("Mflop/s", GpuMflops, Fixed(0)),
        cell("CopiesIn", CopiesIn, Fixed(0)),
        cell("MB", BytesIn, ScientificMegabytes),
        cell("CopiesOut", CopiesOut, Fixed(0)),
        cell("MB", BytesOut, ScientificMegabytes),
        cell("%F", GpuShare, Fixed(0)),
    ];
    let energy = [GpuEnergy, SecondGpuEnergy].map(|metric| cell("Joules", metric, Scientific(2)));
    [
        ("Sync", vec![cell("(sec)", SyncTime, Scientific(4))]),
        ("Malloc (MB)", memory.map(|(heading, metric)| cell(heading, metric, Megabytes)).into()),
        ("GPU", gpu),
        ("Energy", optional(energy.into())),
    ]
}
