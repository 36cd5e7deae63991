//! Which columns each part of a report has. Every format that has the part, and the reader of our
//! text, goes by this.

mod candidates;
mod cells;
mod sections;
mod tables;

pub use candidates::Candidates;
pub(super) use candidates::{shown_events, shown_stages};
pub use cells::{Cell, Style, has, in_use};
pub use sections::{Naming, SECTIONS, Section};
pub use tables::{Group, after_events, events, overview, stages, totals};

use crate::model::Metric::{self, *};
use crate::model::{Column, Unit};

/// The columns that every CSV begins with.
pub(super) fn always_listed() -> Vec<Column> {
    let table = events().into_iter().flat_map(|group| group.1).map(|cell| cell.column);
    let (first, shares): (Vec<_>, Vec<_>) = table
        .filter(|column| column.0 != Mflops)
        .partition(|column| column.unit() != Unit::Percent);
    let sums = [Time.mean(), Flops.sum(), Bytes.sum(), Mflops.into(), MpiTime.mean()];
    let more =
        [SyncTime, ShortestCall, LongestCall, SlowestRank, Allocated, Kept, Peak, ResidentGrowth];
    [first, sums.into(), more.map(Column::from).into(), shares].concat()
}

/// The columns of every section and further group, which a CSV has where they are in use.
pub(super) fn sometimes_listed() -> impl Iterator<Item = Column> {
    let sections = SECTIONS.iter().filter(|section| {
        matches!(section.naming, Naming::Events | Naming::MpiFunctions | Naming::Nested)
    });
    let cells = sections.flat_map(|section| (section.cells)());
    let cells = cells.chain(after_events().into_iter().flat_map(|group| group.1));
    cells.map(|cell| cell.column).filter(|column| column.0 != StageNumber)
}

/// What `compare` lists beside times and counts, where it changed.
pub fn compared() -> Vec<Column> {
    let printed = after_events().into_iter().flat_map(|group| group.1).map(|cell| cell.column);
    let memory = [Allocated, Kept, Peak, ResidentGrowth, PeakMemory];
    Metric::stored().chain(memory).map(Column::from).chain(printed).collect()
}
