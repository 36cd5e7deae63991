//! The text report: a header, PETSc's three parts, the sections that explain them, and an ending.

mod call_tree;
mod ending;
mod header;
mod summary;
mod table;

use std::collections::BTreeMap;

use super::layout::{Candidates, Naming, SECTIONS, Style};
use super::number::Scientific;
use super::{escape, mpi};
use crate::model::{Metric, Report, Topic, Warning};
use table::Table;

/// The words by which a reader finds its way in the text.
pub mod title {
    /// Of why a run is partial.
    pub const PARTIAL: &str = "PARTIAL REPORT";
    /// Of the same where nothing is amiss.
    pub const MERGED: &str = "Merged from the ranks' own snapshots";
    /// Of where the ranks stood.
    pub const PLACES: &str = "Where the ranks stood";
    /// Of the main thread's calls.
    pub const CALL_TREE: &str =
        "Call tree: mean times over ranks. The self times add up to the run's time";
    /// Of the other threads'.
    pub const OTHER_CALL_TREE: &str =
        "Call tree of the other threads: times summed over threads, mean over ranks";
    /// Of the objects that are still there.
    pub const NEVER_DESTROYED: &str = "Never destroyed, or not before this report";
    /// Of the doubts.
    pub const DOUBTS: &str = "Reasons to distrust this run";
    /// Of the notices.
    pub const NOTICES: &str = "Notices";
    /// The start of a line on how PETSc was built.
    pub const BUILT: &str = "Built:";
    /// The start of the sentence on costs.
    pub const COSTS: &str = "Measured seconds for";
    /// The start of the ending.
    pub const IN_SHORT: &str = "In short, this run";
    /// The start of the last sentence.
    pub const PROBES: &str = "The profiler's probes took an estimated";
    /// The last sentence of another profiler's run.
    pub const END: &str = "End of the summary.";
}

pub(super) fn render(report: &Report) -> String {
    let (mut out, warnings) = (String::new(), report.warnings());
    header::write(report, &warnings, &mut out);
    let (ending, saved) = match report.is_partial() {
        true => (title::PARTIAL, &warnings),
        false => (title::MERGED, &report.how_it_was_saved()),
    };
    sentences(&mut out, ending, saved, Topic::Unfinished);
    sentences(&mut out, title::PLACES, saved, Topic::Place);
    let notable = Candidates::for_text(report);
    summary::write(report, &notable, &mut out);
    call_tree::write(report, &mut out);
    for listing in super::functions::listings(report, 20, 5) {
        section(&mut out, listing.title, Table::of_functions(&listing));
    }
    for part in SECTIONS {
        let (rows, cells) = part.in_text(&notable);
        let mut table = Table::of(&cells);
        rows.iter().for_each(|&row| table.row(&part.label(row)).cells(row, &cells));
        section(&mut out, part.title, table);
        if part.naming == Naming::Classes && report.is_ours() && !rows.is_empty() {
            never_destroyed(report, &mut out);
        }
        if part.naming == Naming::MpiFunctions {
            for listing in mpi::listings(report, mpi::Room::TEXT) {
                section(&mut out, listing.title, Table::of_functions(&listing));
            }
            lines(&mut out, mpi::CHANGES, mpi::changes(report));
        }
    }
    sentences(&mut out, title::DOUBTS, &warnings, Topic::Doubt);
    sentences(&mut out, title::NOTICES, &warnings, Topic::Notice);
    footer(report, &mut out);
    out
}

/// Writes a table under its title, unless it has no rows.
fn section(out: &mut String, title: &str, table: Table) {
    if table.has_rows() {
        out.extend(["\n", title, "\n"]);
        table.write(out);
    }
}

/// Writes the warnings of one topic under its title, unless there are none.
fn sentences(out: &mut String, title: &str, warnings: &[Warning], topic: Topic) {
    let of_topic = warnings.iter().filter(|warning| warning.topic() == topic);
    lines(out, title, of_topic.map(|warning| escape::line(&warning.to_string()).into_owned()));
}

/// Writes safe lines under a title, unless there are none.
fn lines(out: &mut String, title: &str, lines: impl IntoIterator<Item = String>) {
    for (index, line) in lines.into_iter().enumerate() {
        if index == 0 {
            out.extend(["\n", title, "\n"]);
        }
        out.extend(["  ", &line, "\n"]);
    }
}

fn never_destroyed(report: &Report, out: &mut String) {
    let mut alive: BTreeMap<&str, (f64, f64)> = BTreeMap::new();
    for row in report.profile.stages.iter().flat_map(|stage| &stage.objects) {
        let (count, bytes) = alive.entry(&row.class).or_default();
        *count += row.created.sum - row.destroyed.sum;
        *bytes += row.created_bytes.sum - row.destroyed_bytes.sum;
    }
    // With a stage left out, objects that were destroyed in it would seem to be alive.
    let is_whole = report.is_measured() && !report.may_lack_rows();
    let mut table = Table::indented(["Objects", "Bytes"]);
    for (class, (count, bytes)) in
        alive.into_iter().filter(|(_, (count, _))| is_whole && *count > 0.0)
    {
        table.row(&escape::name(class)).figure(count, Style::Amount).figure(bytes, Style::Amount);
    }
    section(out, title::NEVER_DESTROYED, table);
}

fn footer(report: &Report, out: &mut String) {
    out.push('\n');
    for setting in &report.run.configuration {
        let setting = format!("{} = {}", setting.name, setting.value);
        out.extend([title::BUILT, " ", &escape::line(&setting), "\n"]);
    }
    let costs = report.costs.known().map(|(what, cost)| format!("{what} {}", Scientific(cost, 2)));
    let costs = costs.collect::<Vec<_>>().join(", ");
    if !costs.is_empty() {
        out.extend([title::COSTS, " ", &costs, ".\n"]);
    }
    ending::write(report, out);
    out.push_str(&match report.whole().get(Metric::ProbeShare) {
        Some(share) => format!("{} {share:.3}% of the run.\n", title::PROBES),
        None => format!("{}\n", title::END),
    });
}
