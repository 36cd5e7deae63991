//! The call tree, indented or folded.

use anyhow::{Result, ensure};
use flopsheet::render::escape;

use crate::output::number::{count, known, percent, short};
use crate::output::{Table, safe};
use crate::run::{OTHER_THREADS, Run, UNKNOWN_STAGE, depth_first};

/// Deeper rows give their depth as a number.
const DEEPEST_INDENT: usize = 32;

fn share(run: &Run, seconds: Option<f64>) -> String {
    let whole =
        run.totals.time.mean.or(run.calls.first().map(|root| root.time)).filter(|&time| time > 0.0);
    known(seconds.zip(whole).map(|(seconds, whole)| seconds / whole), percent)
}

pub fn render(run: &Run) -> String {
    if run.calls.is_empty() {
        return flat(run);
    }
    let mut table = Table::new(["Call path", "Calls", "Time (s)", "%Run", "Self (s)", "%Run"]);
    for (at, depth) in depth_first(&run.calls) {
        let call = &run.calls[at];
        let stated = if depth > DEEPEST_INDENT { format!("[{depth}] ") } else { String::new() };
        let name = "  ".repeat(depth.min(DEEPEST_INDENT)) + &stated + &safe::name(&call.name);
        let times = [call.time, call.self_time]
            .into_iter()
            .flat_map(|time| [short(time), share(run, Some(time))]);
        table.row([name, call.count.map(count).unwrap_or_default()].into_iter().chain(times));
    }
    table.text()
}

fn flat(run: &Run) -> String {
    let mut table = Table::new(["Stage and event", "Calls", "Time (s)", "%Run"]);
    for stage in &run.stages {
        let time = stage.work.time.mean;
        table.row([safe::name(&stage.name), String::new(), known(time, short), share(run, time)]);
        let mut events: Vec<_> = stage.events.iter().collect();
        events.sort_by(|a, b| {
            b.work.time.max.unwrap_or(0.0).total_cmp(&a.work.time.max.unwrap_or(0.0))
        });
        for event in events {
            let (work, name) = (&event.work, safe::name(&event.name));
            let share = known(event.of_run.time, |share| format!("{share:.0}%"));
            table.row([
                format!("  {name}"),
                known(work.count.max, count),
                known(work.time.max, short),
                share,
            ]);
        }
    }
    table.text()
        + "\nThis log has no call tree. Its events include one another, so their times don't add up.\n"
}

pub fn folded(run: &Run) -> Result<String> {
    ensure!(
        !run.calls.is_empty(),
        "{} has no call tree, and stacks of its rows would count nested events twice; \
         save the run as JSON, or with PETSc's -log_view :FILE:ascii_flamegraph",
        run.origin.label
    );
    let (mut text, mut path) = (String::new(), Vec::new());
    let (mut exact, mut written) = (0.0, 0.0);
    for (at, depth) in depth_first(&run.calls) {
        let call = &run.calls[at];
        path.truncate(depth);
        path.push(escape::name_without(&call.name, |c| c == ';'));
        // The other threads ran beside the main one, so their time is no part of the whole.
        if path[0] == OTHER_THREADS {
            continue;
        }
        // Rounding the running sum keeps the total right.
        exact += 1e6 * call.self_time;
        let microseconds = f64::round(exact) - written;
        if microseconds > 0.0 {
            written += microseconds;
            let known = &path[usize::from(path.len() > 1 && path[0] == UNKNOWN_STAGE)..];
            text += &format!("{} {microseconds}\n", known.join(";"));
        }
    }
    Ok(text)
}
