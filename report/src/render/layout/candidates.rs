//! The rows that a report shows.

use crate::model::Metric::{self, Time};
use crate::model::{Report, Row};

/// Less than this share of the run is not worth a row.
const NEGLIGIBLE: f64 = 0.001;

/// The stages and events among which the sections choose.
pub struct Candidates<'a> {
    pub(super) report: &'a Report,
    /// Each stage, and under it its events.
    rows: Vec<Row<'a>>,
}

impl<'a> Candidates<'a> {
    /// All that are not hidden.
    pub fn all(report: &'a Report) -> Self {
        Self::those(report, |_| true)
    }

    /// Those that may be worth a line of the text, which in a large report are few.
    pub(in crate::render) fn for_text(report: &'a Report) -> Self {
        let floor = NEGLIGIBLE * report.time().unwrap_or(0.0);
        Self::those(report, |event| !event.is_plain_and_under(floor))
    }

    fn those(report: &'a Report, is_wanted: impl Fn(&Row) -> bool) -> Self {
        let mut rows = Vec::new();
        for stage in shown_stages(report) {
            rows.push(stage);
            rows.extend(stage.events().filter(&is_wanted));
        }
        Self { report, rows }
    }

    pub(super) fn nested(&self) -> impl Iterator<Item = Row<'a>> + Clone {
        self.rows.iter().copied()
    }

    pub(super) fn stages(&self) -> impl Iterator<Item = Row<'a>> + use<'a> {
        shown_stages(self.report)
    }

    pub(in crate::render) fn events(&self) -> impl Iterator<Item = Row<'a>> + Clone {
        self.nested().filter(|row| row.is_event())
    }

    pub(super) fn classes(&self) -> impl Iterator<Item = Row<'a>> + use<'a> {
        self.stages().flat_map(Row::classes).map(|class| class.1)
    }

    /// The rows of MPI's functions, the longest first.
    pub(in crate::render) fn mpi_functions(&self) -> Vec<Row<'a>> {
        let mut rows = Vec::from_iter(self.events().filter(|row| row.is_mpi_function()));
        let mean = |row: &Row| row.get(Time.mean()).unwrap_or(0.0);
        rows.sort_by(|a, b| mean(b).total_cmp(&mean(a)));
        rows
    }

    /// The rows that have any of `metrics`. A stage is there for the sake of the run or its events too.
    pub(super) fn with_any(&self, metrics: &[Metric]) -> Vec<Row<'a>> {
        let has_any = |row: Row| metrics.iter().any(|&metric| row.get(metric).is_some());
        let whole = Some(self.report.whole()).filter(|&whole| has_any(whole));
        let rows =
            with_stages(&self.rows, |row| has_any(row) || whole.is_some() && !row.is_event());
        whole.into_iter().chain(rows).collect()
    }

    /// The program's events with the most `seconds`, the greatest first.
    pub(super) fn leading(&self, most: usize, seconds: fn(Row) -> Option<f64>) -> Vec<Row<'a>> {
        let floor = NEGLIGIBLE * self.report.time().unwrap_or(0.0);
        let large = |row| Some((seconds(row).filter(|&seconds| seconds > floor)?, row));
        let is_long =
            |row: &Row| !row.is_mpi_function() && row.time().is_none_or(|time| time > floor);
        let mut events = Vec::from_iter(self.events().filter(is_long).filter_map(large));
        events.sort_by(|a, b| b.0.total_cmp(&a.0));
        events.into_iter().take(most).map(|event| event.1).collect()
    }
}

/// The wanted ones of nested rows, and the line that names the stage of each.
pub(super) fn with_stages<'a>(rows: &[Row<'a>], is_wanted: impl Fn(Row) -> bool) -> Vec<Row<'a>> {
    let mut kept = Vec::new();
    for stage in rows.chunk_by(|row, next| next.is_event() && row.shares_stage(*next)) {
        let mut events = stage[1..].iter().filter(|&&event| is_wanted(event)).peekable();
        if is_wanted(stage[0]) || !stage[0].is_event() && events.peek().is_some() {
            kept.push(stage[0]);
        }
        kept.extend(events);
    }
    kept
}

pub(in crate::render) fn shown_stages(report: &Report) -> impl Iterator<Item = Row<'_>> + Clone {
    report.stages().filter(|stage| !stage.is_hidden())
}

pub(in crate::render) fn shown_events(report: &Report) -> impl Iterator<Item = Row<'_>> + Clone {
    shown_stages(report).flat_map(Row::events)
}
