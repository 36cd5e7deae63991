//! The small tables under the events, and which rows each has.

use std::borrow::Cow;

use super::Style::{self, Amount, Fixed, Percent, Scientific, Seconds};
use super::candidates::{Candidates, with_stages};
use super::cells::{Cell, cell, in_use, labelled, optional, rare};
use crate::model::Metric::{self, *};
use crate::model::{Column, Row, Unit};
use crate::words::escape;

/// What the rows of a section stand for.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Naming {
    /// Events, whose first cell is their stage.
    Events,
    /// Functions of MPI, likewise. They are in no other table.
    MpiFunctions,
    /// Classes of objects, likewise.
    Classes,
    /// The whole run, stages by number and name, and under each its events.
    Nested,
    /// The same, with the stage's number before each event too.
    Numbered,
}

/// A small table under the events.
pub struct Section {
    /// Its subject, a colon, and what its figures are.
    pub title: &'static str,
    /// What its rows stand for.
    pub naming: Naming,
    /// All the columns that it may have.
    pub cells: fn() -> Vec<Cell>,
    rows: for<'a> fn(&Candidates<'a>) -> Vec<Row<'a>>,
    /// Whether a row says enough to be in the text. A page has room for them all.
    notable: fn(Row) -> bool,
}

impl Section {
    /// Its rows, and the columns that they have. With no rows it is left out.
    pub fn of<'a>(&self, all: &Candidates<'a>) -> (Vec<Row<'a>>, Vec<Cell>) {
        let rows = (self.rows)(all);
        let cells = in_use((self.cells)(), rows.iter().copied());
        (rows, cells)
    }

    /// As [`Section::of`], but only what is worth a line of the text.
    pub(in crate::render) fn in_text<'a>(&self, all: &Candidates<'a>) -> (Vec<Row<'a>>, Vec<Cell>) {
        let mut rows = (self.rows)(all);
        match self.naming {
            Naming::Nested => rows = with_stages(&rows, self.notable),
            _ => rows.retain(|&row| (self.notable)(row)),
        }
        let mut cells = in_use((self.cells)(), rows.iter().copied());
        let is_all_zero = |cell: &Cell| rows.iter().all(|row| row.get(cell.column) == Some(0.0));
        cells.retain(|cell| !(cell.is_optional && is_all_zero(cell)));
        cells.retain(|cell| cell.style != Style::Stage || all.stages().count() > 1);
        (rows, cells)
    }

    /// What the first column says of `row`.
    pub fn label<'a>(&self, row: Row<'a>) -> Cow<'a, str> {
        let name = escape::name(row.class_name().unwrap_or(row.name()));
        match (self.naming, row.stage_number()) {
            (Naming::Events | Naming::MpiFunctions | Naming::Classes, _) | (_, None) => name,
            (Naming::Nested, _) if row.is_event() => format!("      {name}").into(),
            (_, Some(number)) if row.is_event() => format!("{number:2}:   {name}").into(),
            (_, Some(number)) => format!("{number:2}: {name}").into(),
        }
    }
}

/// The sections, in order.
pub const SECTIONS: &[Section] = &[
    Section {
        title: "MPI functions: the longest first. Where polls come fast only some are timed, and the others are estimated",
        naming: Naming::MpiFunctions,
        cells: || {
            let times = vec![
                cell("Count", Count, Fixed(0)),
                cell("Max", Time, Seconds),
                cell("Ratio", Time.ratio(), Fixed(1)),
                cell("Mean", Time.mean(), Seconds),
                cell("%Run", Time.of_run(), Percent),
            ];
            let amounts = vec![
                cell("Mess", Messages, Amount),
                cell("AvgLen", MessageLength, Style::Bytes),
                cell("Reduct", Reductions, Amount),
                cell("CollBytes", CollectiveBytes, Style::Bytes),
                cell("Estimated", Untimed, Percent),
            ];
            after_stage([times, optional(labelled([Waiting], Seconds)), rare(amounts)].concat())
        },
        rows: |all| all.mpi_functions(),
        notable: |_| true,
    },
    Section {
        title: "Imbalance: the events that lose the most time, which is their greatest time less their mean",
        naming: Naming::Events,
        cells: || {
            after_stage(vec![
                cell("Lost", Lost, Seconds),
                cell("%Run", LostShare, Percent),
                cell("Max", Time, Seconds),
                cell("Mean", Time.mean(), Seconds),
                cell("Slowest", SlowestRank, Style::Slowest),
            ])
        },
        rows: |all| all.leading(5, |row| row.slowest().and(row.get(Lost))),
        notable: |row| reaches(row, Lost, 0.005),
    },
    Section {
        title: "Communication: mean times. The time in MPI is split into waiting for other ranks and moving data",
        naming: Naming::Events,
        cells: || {
            let given = rare(labelled([CollectiveBytes], Style::Bytes));
            after_stage([labelled([Compute], Seconds), mpi_parts(), given].concat())
        },
        rows: |all| all.leading(10, |row| Some(row.split()?.in_mpi())),
        notable: |_| true,
    },
    Section {
        title: "Efficiency: parallel = load balance x communication, with the mean time in each part",
        naming: Naming::Nested,
        cells: || {
            let shares =
                labelled([ParallelEfficiency, LoadBalance, CommunicationEfficiency], Percent);
            [shares, mpi_parts(), labelled([Compute], Seconds)].concat()
        },
        rows: |all| all.stages().filter(|stage| stage.efficiency().is_some()).collect(),
        notable: |_| true,
    },
    Section {
        title: "Time outside MPI: the others wait for the rank that has most",
        naming: Naming::Nested,
        cells: || {
            vec![
                cell("Least", LeastCompute, Seconds),
                cell("Idlest rank", IdlestRank, Fixed(0)),
                cell("Mean", Compute, Seconds),
                cell("Greatest", GreatestCompute, Seconds),
                cell("Busiest rank", BusiestRank, Fixed(0)),
            ]
        },
        rows: |all| {
            let uneven = all.leading(5, lag);
            let is_listed =
                |row: &Row| if row.is_event() { uneven.contains(row) } else { lag(*row).is_some() };
            all.nested().filter(is_listed).collect()
        },
        notable: |row| lag(row) >= row.report.time().map(|time| 0.02 * time),
    },
    Section {
        title: "File access through MPI: mean times, and the bytes of all ranks",
        naming: Naming::Nested,
        cells: || {
            [labelled([MpiIo], Seconds), labelled([MpiIoRead, MpiIoWritten], Style::Bytes)].concat()
        },
        rows: |all| {
            let has_files = |row: &Row| row.get(MpiIo) > Some(0.0) && row.get(MpiIoRead).is_some();
            all.nested().filter(has_files).collect()
        },
        notable: |row| {
            reaches(row, MpiIo, 0.001)
                || row.get(MpiIoRead) > Some(0.0)
                || row.get(MpiIoWritten) > Some(0.0)
        },
    },
    Section {
        title: "Single calls: how long they take, over all ranks and threads",
        naming: Naming::Events,
        cells: || {
            let seconds = labelled([ShortestCall, MeanCall, LongestCall, CallDeviation], Seconds);
            let traffic = [labelled([Bandwidth], Fixed(2)), labelled([Intensity], Fixed(3))];
            after_stage([seconds, optional(traffic.concat())].concat())
        },
        rows: |all| {
            let is_listed =
                |row: &Row| all.report.is_measured() || row.printed().get(MeanCall).is_some();
            all.events().filter(is_listed).collect()
        },
        // Calls that are all alike take the table's time over its count.
        notable: |row| {
            let times_mean = |factor: f64| row.get(MeanCall).map(|mean| factor * mean);
            let varies = || {
                row.get(CallDeviation) > times_mean(0.25) || row.get(LongestCall) > times_mean(10.0)
            };
            !row.is_mpi_function()
                && reaches(row, Time, 0.01)
                && (varies() || row.get(Bandwidth).is_some())
        },
    },
    Section {
        title: "Threads: how many were kept busy, and the time lost to idle ones on the worst rank",
        naming: Naming::Nested,
        cells: || {
            let busy = [cell("Busy", KeptBusy, Fixed(2)), cell("Of", Threads, Fixed(0))];
            let seconds =
                [("Busy time", BusyTime), ("Imbalance", UnevenLoss), ("Serial", SerialLoss)];
            let seconds = seconds.map(|(heading, metric)| cell(heading, metric, Seconds));
            [&busy[..], &seconds, &optional(labelled([BusyEstimated], Percent))].concat()
        },
        rows: |all| all.with_any(&[KeptBusy]),
        notable: |row| {
            let is_repeat = row == row.report.whole() && row.report.stages().len() == 1;
            row.get(KeptBusy).is_some()
                && (!row.is_event() || reaches(row, Time, 0.01))
                && !is_repeat
        },
    },
    Section {
        title: "Uncertain rows: flops of other threads that they may lack, or have wrongly",
        naming: Naming::Events,
        cells: || after_stage(labelled([UncertainFlops], Scientific(2))),
        rows: |all| all.events().filter(|row| row.is_uncertain()).collect(),
        notable: |_| true,
    },
    Section {
        title: "Counters: by stage and event",
        naming: Naming::Numbered,
        cells: || {
            vec![
                cell("Counter", Counter, Style::CounterName),
                cell("Max", Counter.greatest(), Amount),
                cell("Ratio", Counter.ratio(), Fixed(1)),
                cell("Total", Counter.sum(), Amount),
                cell("Total/sec", Counter.rate(), Scientific(3)),
            ]
        },
        rows: |all| all.nested().flat_map(Row::counters).map(|counter| counter.1).collect(),
        notable: |_| true,
    },
    Section {
        title: "Objects by class: sums over ranks",
        naming: Naming::Classes,
        cells: object_cells,
        rows: |all| all.classes().filter(|_| all.report.is_ours()).collect(),
        notable: |_| true,
    },
    Section {
        title: "Objects by class: on rank 0",
        naming: Naming::Classes,
        cells: object_cells,
        rows: |all| all.classes().filter(|_| !all.report.is_ours()).collect(),
        notable: |_| true,
    },
    Section {
        title: "Memory: bytes, the greatest over ranks",
        naming: Naming::Nested,
        cells: || labelled([Allocated, Kept, Peak, ResidentGrowth], Fixed(0)),
        rows: |all| all.with_any(&[Allocated, ResidentGrowth]),
        notable: |_| true,
    },
    Section {
        title: "Resources: the system's counts, over ranks",
        naming: Naming::Nested,
        cells: || {
            let style = |column: Column| match column.unit() {
                Unit::Seconds => Seconds,
                Unit::Bytes => Style::Bytes,
                _ => Amount,
            };
            let cells = stored_columns().map(|column| cell(column.label(), column, style(column)));
            optional(cells.collect())
        },
        rows: |all| all.with_any(&Vec::from_iter(Metric::stored())),
        notable: |row| {
            let is_large = |metric: Metric| match metric.sum().unit() {
                // With more ranks than cores, it is news that they hardly wait.
                Unit::Seconds if row.get(metric).is_some() && row.report.crowding().is_some() => {
                    reaches(row, Time, 0.05)
                }
                Unit::Seconds => reaches(row, metric, 0.05) && row.get(metric) >= Some(0.01),
                Unit::Bytes => row.get(metric) >= Some(1e6),
                _ => row.get(metric) > Some(0.0),
            };
            let is_repeat = row == row.report.whole() && row.report.stages().len() == 1;
            Metric::stored().any(is_large) && !is_repeat
        },
    },
];

/// By how much the busiest rank's time outside MPI exceeds the mean.
fn lag(row: Row) -> Option<f64> {
    Some(row.get(GreatestCompute)? - row.get(Compute)?)
}

/// Whether a row's seconds in `column` are at least this share of the run.
fn reaches(row: Row, column: impl Into<Column>, share: f64) -> bool {
    row.get(column) >= Some(share * row.report.time().unwrap_or(0.0))
}

/// For each stored metric, the greatest on any rank, and the mean of a time or the sum of all else.
fn stored_columns() -> impl Iterator<Item = Column> {
    Metric::stored().flat_map(|metric| {
        let is_time = metric.greatest().unit() == Unit::Seconds;
        [metric.greatest(), if is_time { metric.mean() } else { metric.sum() }]
    })
}

fn after_stage(cells: Vec<Cell>) -> Vec<Cell> {
    [labelled([StageNumber], Style::Stage), cells].concat()
}

fn object_cells() -> Vec<Cell> {
    let sizes = optional(labelled([CreatedBytes, DestroyedBytes], Amount));
    after_stage([labelled([Created, Destroyed], Amount), sizes].concat())
}

/// The parts of the time in MPI.
fn mpi_parts() -> Vec<Cell> {
    [labelled([Waiting, Transfer], Seconds), rare(labelled([Polling, MpiIo, OtherMpi], Seconds))]
        .concat()
}
