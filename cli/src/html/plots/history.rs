//! How the large events fare in the course of a run.

use flopsheet_report::Metric::Time;
use flopsheet_report::{Report, Row, Slice};

use super::row_label;
use crate::html::svg::chart::{Chart, Layer, Mark, Style};
use crate::html::svg::{Axis, Canvas, Plot};
use crate::output::number::{percent, seconds};
use crate::output::safe;

const MOST_ROWS: usize = 5;
const LEAST_PERCENT: f64 = 5.0;
/// Where the rows' calls differ by more than this factor, only a logarithmic axis shows them all.
const WIDEST_RANGE: f64 = 20.0;
/// Fewer slices show no course.
const FEWEST_SLICES: usize = 4;

/// From a row's slice, the whole run's, and the row's time a call: a figure, and the words for it.
type Figure<'a> = &'a dyn Fn(&Slice, &Slice, Option<f64>) -> Option<(f64, String)>;

/// Each row's time a call and share of the time, and for several ranks its balance and the time in MPI.
pub fn plots(run: &Report) -> Vec<Plot> {
    let Some(whole) = run.whole().history().filter(|whole| whole.len() >= FEWEST_SLICES) else {
        return Vec::new();
    };
    let rows = leading(run);
    let course = |(at, &(row, slices)): (usize, &(Row, &[Slice])), name: String, figure: Figure| {
        let time_a_call = row.time_a_call();
        let mark = |(slice, (own, whole)): (usize, (&Slice, &Slice))| {
            let x = run.history.width * slice as f64 + whole.time.max / 2.0;
            let (y, words) =
                figure(own, whole, time_a_call[slice]).filter(|figure| figure.0.is_finite())?;
            Some(Mark {
                x,
                y,
                tip: format!("{} at {}: {words}", label(row), seconds(x)),
                ..Mark::default()
            })
        };
        let marks = Vec::from_iter(slices.iter().zip(whole).enumerate().filter_map(mark));
        (marks.len() >= FEWEST_SLICES).then_some(Layer { name, style: Style::Course(at), marks })
    };
    let each = |figure: Figure| -> Vec<Layer> {
        rows.iter().enumerate().filter_map(|row| course(row, label(row.1.0), figure)).collect()
    };
    let plot = |name: &str, title: &str, layers: Vec<Layer>, axis: &dyn Fn(Vec<f64>) -> Axis| {
        let y = axis(layers.iter().flat_map(|layer| &layer.marks).map(|mark| mark.y).collect());
        let x = Axis::linear("Time since the start of the run (s)", run.time());
        (!layers.is_empty()).then(|| Chart { x, y, layers }.plot(name, title, Canvas::HALF))
    };
    let in_percent = |label: &'static str| move |_| Axis::stepped(label, 0.0, 100.0, 20.0);
    let part =
        |part: f64, whole: f64| Some((100.0 * (part / whole).min(1.0), percent(part / whole)));

    let calls = each(&|_, _, time_a_call| {
        time_a_call.filter(|&time| time > 0.0).map(|time| (1e3 * time, seconds(time)))
    });
    let peaks =
        || calls.iter().map(|layer| layer.marks.iter().map(|mark| mark.y).fold(0.0, f64::max));
    let is_wide = peaks().fold(0.0, f64::max) > WIDEST_RANGE * peaks().fold(f64::MAX, f64::min);
    let of_calls = if is_wide { Axis::logarithmic } else { Axis::linear };
    let mut shares = each(&|own, whole, _| part(own.time.sum, whole.time.sum));
    shares.retain(|layer| layer.name != label(run.whole()));
    let mut balance = Vec::new();
    if run.present.len() > 1 {
        let in_mpi: Figure = &|own, _, _| part(own.time.sum - own.compute.sum, own.time.sum);
        shares.extend(course((MOST_ROWS, &(run.whole(), whole)), "all of MPI".to_owned(), in_mpi));
        balance = each(&|own, whole, _| {
            // The balance of next to no work is noise.
            let (figure, words) = part(run.mean(own.compute.sum), own.compute.max)?;
            (own.compute.max > 0.02 * whole.time.max)
                .then(|| (figure, format!("{words}, with rank {} busiest", own.busiest)))
        });
    }
    let plots = [
        plot("history", "Time a call", calls, &|times| of_calls("Mean time of a call (ms)", times)),
        plot(
            "history-share",
            "Share of the time",
            shares,
            &in_percent("Mean share, with the events inside (%)"),
        ),
        plot(
            "history-balance",
            "Load balance",
            balance,
            &in_percent("Time outside MPI, mean / max (%)"),
        ),
    ];
    plots.into_iter().flatten().collect()
}

fn label(row: Row) -> String {
    match row {
        _ if row.is_event() => row_label(row),
        _ if row == row.report.whole() => "whole run (a call: one MPI call to the next)".to_owned(),
        _ => safe::name(row.name()) + " (stage)",
    }
}

/// The rows in which something changes, and then the longest events. With none, the whole run.
fn leading(run: &Report) -> Vec<(Row<'_>, &[Slice])> {
    let kept = run.history.series.iter().filter_map(|series| series.row(run));
    let mut events: Vec<_> = kept
        .filter(|row| row.is_event() && row.get(Time.of_run()) >= Some(LEAST_PERCENT))
        .collect();
    events.sort_by(|a, b| b.time().unwrap_or(0.0).total_cmp(&a.time().unwrap_or(0.0)));
    let has_own_events = events.iter().any(|event| !event.is_mpi_function());
    let changing = run.leading_changes().into_iter().map(|change| change.row);
    let mut rows: Vec<(Row, &[Slice])> = Vec::new();
    for row in changing.chain((!has_own_events).then(|| run.whole())).chain(events) {
        if rows.len() < MOST_ROWS && rows.iter().all(|other| other.0 != row) {
            rows.extend(row.history().map(|slices| (row, slices)));
        }
    }
    rows
}
