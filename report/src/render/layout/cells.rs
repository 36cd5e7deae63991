//! A column in its place, and how the text writes it.

use std::borrow::Cow;

use crate::model::{Column, Metric, Row};
use crate::words::escape;

/// How the text writes a cell.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Style {
    /// As C's `%.Nf`.
    Fixed(usize),
    /// As C's `%.Ne`.
    Scientific(usize),
    /// With one decimal and `%`.
    Percent,
    /// In full where it is whole, and else with an exponent.
    Amount,
    /// Bytes, as whole millions.
    Megabytes,
    /// Bytes, as millions with an exponent.
    ScientificMegabytes,
    /// A time with its unit, such as `12.3 ms`.
    Seconds,
    /// A size with its unit, such as `4.20 GB`.
    Bytes,
    /// The number and name of the row's stage, such as `2: Solve`.
    Stage,
    /// `rank 3 on node7`, and how many ranks call the event if not all do.
    Slowest,
    /// The name of the row's counter.
    CounterName,
}

impl Style {
    /// Whether it writes words, and no figure.
    pub fn is_words(self) -> bool {
        matches!(self, Self::Stage | Self::Slowest | Self::CounterName)
    }
}

/// A column in its place.
#[derive(Clone, Debug)]
pub struct Cell {
    /// What the text has above it.
    pub heading: Cow<'static, str>,
    /// Its figure.
    pub column: Column,
    /// How the text writes it.
    pub style: Style,
    /// Whether it is left out where no row has a figure for it.
    pub is_optional: bool,
    /// Whether it is left out, too, where all its figures are zero.
    pub is_rare: bool,
}

pub(super) fn cell(
    heading: impl Into<Cow<'static, str>>,
    column: impl Into<Column>,
    style: Style,
) -> Cell {
    Cell {
        heading: heading.into(),
        column: column.into(),
        style,
        is_optional: false,
        is_rare: false,
    }
}

/// Cells that are headed by their metrics' own labels.
pub(super) fn labelled<const N: usize>(metrics: [Metric; N], style: Style) -> Vec<Cell> {
    metrics.map(|metric| cell(metric.label(), metric, style)).into()
}

pub(super) fn optional(cells: Vec<Cell>) -> Vec<Cell> {
    cells.into_iter().map(|cell| Cell { is_optional: true, ..cell }).collect()
}

pub(super) fn rare(cells: Vec<Cell>) -> Vec<Cell> {
    cells.into_iter().map(|cell| Cell { is_rare: true, ..cell }).collect()
}

impl Cell {
    /// What it says of `row`, if that is words and no figure.
    pub fn words(&self, row: Row) -> Option<String> {
        match self.style {
            Style::Slowest => {
                let place = row.slowest()?;
                let (callers, ranks) = (row.ranks(), row.report.present.len());
                let few =
                    (callers < ranks).then(|| format!(" (called on {callers} of {ranks} ranks)"));
                let host = escape::line(&place.host);
                Some(format!("rank {} on {host}{}", place.rank, few.unwrap_or_default()))
            }
            Style::Stage => {
                Some(format!("{}: {}", row.stage_number()?, escape::name(row.stage().name())))
            }
            Style::CounterName => Some(escape::name(&row.counter?.name).into_owned()),
            _ => None,
        }
    }
}

/// `cells`, less the optional ones for which none of `rows` has a figure.
pub fn in_use<'a>(mut cells: Vec<Cell>, rows: impl Iterator<Item = Row<'a>> + Clone) -> Vec<Cell> {
    cells.retain(|cell| !cell.is_optional || rows.clone().any(|row| has(row, cell)));
    cells.retain(|cell| !cell.is_rare || rows.clone().any(|row| row.get(cell.column) > Some(0.0)));
    cells
}

/// Whether `row` has the cell's column, if only as `n/a`.
pub fn has(row: Row, cell: &Cell) -> bool {
    row.printed().get(cell.column).is_some() || row.get(cell.column).is_some()
}
