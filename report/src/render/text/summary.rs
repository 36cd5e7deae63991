//! The three parts that PETSc has too, with its labels, column order and numbers' formats.

use super::Table;
use crate::model::{Metric, Report};
use crate::render::layout::{self, Candidates, Cell, Group, Style, shown_stages};
use crate::words::escape;

const LEGEND: &str = "
An event includes all that happens inside it. A stage excludes the stages pushed inside it. n/a: not measured.
  Max, Ratio: the greatest over ranks, and greatest / least (inf: some rank had none). Mflop/s: all flops / Max time.
  Mess, AvgLen: messages sent by all ranks, and their mean size in bytes. Reduct: collectives on each rank.
  %T %F %M %L %R: share of the time, flops, messages, message bytes and reductions of the run, and of the stage.
";

pub(super) fn write(report: &Report, notable: &Candidates, out: &mut String) {
    for table in [totals(report), stages(report)].into_iter().filter(Table::has_rows) {
        out.push('\n');
        table.write(out);
    }
    out.extend([LEGEND, "\n"]);
    events(report, notable).write(out);
}

fn totals(report: &Report) -> Table {
    let mut table = Table::at_margin(&[], ["       Max", "  Max/Min", "       Avg", "     Total"]);
    let run = report.whole();
    for (label, columns) in layout::totals() {
        if report.is_ours() || columns.iter().any(|&column| run.get(column).is_some()) {
            // PETSc's figure is what it allocated itself.
            let is_petscs = !report.is_ours() && columns[0].0 == Metric::PeakMemory;
            table.row(if is_petscs { "Memory (bytes):" } else { label });
            for (at, column) in columns.into_iter().enumerate() {
                let style = if at == 1 { Style::Fixed(3) } else { Style::Scientific(3) };
                table.figure(run.get(column), style);
            }
        }
    }
    table
}

/// A table with `title` above its names, and all its cells.
fn grouped(title: &'static str, groups: Vec<Group>) -> (Table, Vec<Cell>) {
    let spans = groups.iter().map(|(heading, cells)| (*heading, cells.len()));
    let spans: Vec<_> = [(title, 1)].into_iter().chain(spans).collect();
    let cells: Vec<_> = groups.into_iter().flat_map(|group| group.1).collect();
    (Table::at_margin(&spans, cells.iter().map(|cell| &*cell.heading)), cells)
}

fn stages(report: &Report) -> Table {
    let (mut table, cells) = grouped("Summary of Stages:", layout::stages());
    for stage in shown_stages(report).filter(|stage| stage.get(Metric::Time.mean()).is_some()) {
        let number = stage.stage_number().unwrap_or(0);
        table.row(&format!("{number:2}: {}:", escape::name(stage.name()))).cells(stage, &cells);
    }
    table
}

fn events(report: &Report, notable: &Candidates) -> Table {
    let further = layout::after_events().into_iter().filter_map(|(heading, cells)| {
        let is_used = notable.events().any(|row| layout::has(row, &cells[0]));
        is_used.then(|| (heading, layout::in_use(cells, notable.events())))
    });
    let (mut table, cells) =
        grouped("Event", layout::events().into_iter().chain(further).collect());
    table.reserve(shown_stages(report).map(|stage| stage.events().len()).sum());
    table.rule();
    for stage in shown_stages(report) {
        if let Some(number) = stage.stage_number() {
            let gap = if stage.own_events().next().is_none() { "" } else { "\n" };
            table.aside(format!("\n--- Event Stage {number}: {}{gap}", escape::name(stage.name())));
        }
        table.events(stage, &cells);
    }
    table.rule();
    table
}
