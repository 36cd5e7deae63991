//! A report's rows as tables for people, in the columns that the text report has.

use flopsheet_report::render::functions::{Listing, listings};
use flopsheet_report::render::layout::{self, Cell, Naming, SECTIONS, Style};
use flopsheet_report::render::mpi;
use flopsheet_report::{Column, Metric, Report, Row, Unit};

use super::number::{count, known, share, short};
use super::{Table, safe};

/// A figure of `column`.
pub fn figure(column: Column, value: Option<f64>) -> String {
    known(value, |value| match column.unit() {
        Unit::Seconds => short(value),
        Unit::Percent => share(value),
        Unit::Ratio => format!("{value:.1}"),
        _ => count(value),
    })
}

/// The name of `column`, with its unit.
pub fn heading(column: Column) -> String {
    let label = column.label();
    match column.unit() {
        Unit::Seconds => label + " (s)",
        Unit::Bytes if !label.to_lowercase().contains("bytes") => label + " (B)",
        _ => label,
    }
}

/// A column of names.
pub type Names = (&'static str, fn(Row) -> Option<&str>);

pub const STAGE: Names = ("Stage", |row| Some(row.stage().name()));
pub const EVENT: Names = ("Event", |row| row.is_event().then(|| row.name()));
const CLASS: Names = ("Class", |row| row.class_name());

/// `rows` by their `names`, with those of `cells` that any of them has a figure for.
pub fn table(names: &[Names], rows: &[Row], mut cells: Vec<Cell>) -> Table {
    let names: Vec<_> =
        names.iter().filter(|name| rows.iter().any(|&row| name.1(row).is_some())).collect();
    cells.retain(|cell| {
        cell.column.0 != Metric::StageNumber
            && rows.iter().any(|row| row.get(cell.column).is_some())
    });
    let headings = cells.iter().map(|cell| match cell.style {
        Style::Slowest | Style::CounterName => cell.heading.to_string(),
        _ => heading(cell.column),
    });
    let mut table =
        Table::new(names.iter().map(|name| name.0.to_owned()).chain(headings)).left(0..names.len());
    for &row in rows {
        let names = names.iter().map(|name| name.1(row).map(safe::name).unwrap_or_default());
        let cell = |cell: &Cell| {
            cell.words(row).unwrap_or_else(|| figure(cell.column, row.get(cell.column)))
        };
        table.row(names.chain(cells.iter().map(cell)));
    }
    table.in_one_notation()
}

/// The summary of stages.
pub fn stages(run: &Report) -> Table {
    let timed: Vec<_> = run.stages().filter(|stage| stage.time().is_some()).collect();
    table(&[STAGE], &timed, layout::stages().into_iter().flat_map(|group| group.1).collect())
}

/// All that the text has after the main columns of its events, each under its title.
pub fn further(run: &Report) -> Vec<(&'static str, Table)> {
    let cells: Vec<_> = layout::after_events().into_iter().flat_map(|group| group.1).collect();
    let has_any = |row: &Row| cells.iter().any(|cell| row.get(cell.column).is_some());
    let rows: Vec<_> = run.events().filter(has_any).collect();
    let columns = ("Further columns of the events", table(&[EVENT, STAGE], &rows, cells));
    let all = layout::Candidates::all(run);
    let mut sections = SECTIONS.iter().map(|section| {
        let (rows, cells) = section.of(&all);
        let names = match section.naming {
            Naming::Events | Naming::MpiFunctions => [EVENT, STAGE],
            Naming::Classes => [CLASS, STAGE],
            Naming::Nested | Naming::Numbered => [STAGE, EVENT],
        };
        (section.title, table(&names, &rows, cells))
    });
    let listed = |listing: Listing| {
        let words = listing.headings.len() - listing.words..listing.headings.len();
        let mut table = Table::new(listing.headings).left([0].into_iter().chain(words));
        listing.rows.into_iter().for_each(|row| table.row(row));
        (listing.title, table)
    };
    let functions = listings(run, 100, 10).into_iter().map(listed);
    let mut changes = Table::new(["What changes"]).left([0]);
    mpi::changes(run).into_iter().for_each(|sentence| changes.row([sentence]));
    let messages = mpi::listings(run, mpi::Room::PAGE).into_iter().map(listed);
    // The first section is that of MPI's functions, which its listings follow.
    functions
        .chain([columns])
        .chain(sections.next())
        .chain(messages)
        .chain([(mpi::CHANGES, changes)])
        .chain(sections)
        .filter(|part| !part.1.is_empty())
        .collect()
}
