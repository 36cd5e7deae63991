//! What flopsheet's text has that PETSc's lacks: its header, and the sections under the events.
//!
//! The words here are the library's. The test `our_text_says_what_our_json_says` holds them to it.

mod call_tree;
mod header;
mod tables;

pub use header::banner;

use flopsheet::render::escape;

use super::figures::{after_words, figure};
use super::head;
use super::lines::{Line, joined, single_spaced};
use crate::run::warnings::{PARTIAL, STANDINGS};
use crate::run::{Run, Setting};

/// The last line of a table that `show` wrote.
pub const END: &str = "End of the summary.";
const COSTS: &str = "Measured seconds for";
const PROBES: &str = "The profiler's probes took an estimated";

/// A section's first words, enough to tell it from an event's name, and what reads its lines.
type Section = (&'static str, fn(&mut Run, &[Line]));

const SECTIONS: [Section; 19] = [
    (PARTIAL, partial),
    ("Merged from the ranks' own", skip),
    (STANDINGS, standings),
    ("Call tree: mean seconds", call_tree::read),
    ("Call tree of the other threads:", skip),
    ("Imbalance: the events that", tables::imbalance),
    ("Communication: mean seconds", tables::communication),
    ("Efficiency: parallel =", tables::efficiency),
    ("Single calls: seconds,", tables::single_calls),
    ("Counters: by stage and", skip),
    ("Objects by class:", skip),
    ("Never destroyed, or not", skip),
    ("Memory: bytes, the greatest", skip),
    ("Reasons to distrust this run", doubts),
    ("Notices", notices),
    ("Built:", built),
    (COSTS, costs),
    (PROBES, probes),
    (END, skip),
];

fn section(line: &Line) -> Option<Section> {
    // A title of one plain word is a likely start of a name, so it must be all of its line.
    SECTIONS.into_iter().find(|(title, _)| {
        after_words(&line.text, title).is_some_and(|rest| rest.is_empty() || *title != "Notices")
    })
}

/// Reads from the banner down to the totals, and says how many lines that is.
pub fn header(run: &mut Run, lines: &[Line]) -> usize {
    let ends = |line: &Line| {
        let starts = ["Max Max/Min", "Summary of Stages:", "Event Count", "--- Event Stage"];
        starts.iter().any(|words| after_words(&line.text, words).is_some())
            || head::total(&line.text).is_some()
    };
    let lines = &lines[..lines.iter().position(ends).unwrap_or(lines.len()).max(1)];
    let items = lines.iter().skip(1).take_while(|line| section(line).is_none()).count();
    header::read(run, &lines[..=items]);
    read_sections(run, &lines[1 + items..]);
    lines.len()
}

/// Reads the sections under the event table, and says how many lines they take.
pub fn sections(run: &mut Run, lines: &[Line]) -> usize {
    // The last sentence ends in a full stop, however it was wrapped.
    let end_of = |title: &str| {
        let start = lines.iter().position(|line| after_words(&line.text, title).is_some())?;
        (start..lines.len()).find(|&at| lines[at].text.ends_with('.')).map(|at| at + 1)
    };
    let length = [END, PROBES, COSTS].into_iter().find_map(end_of).unwrap_or(lines.len());
    read_sections(run, &lines[..length]);
    length
}

fn read_sections(run: &mut Run, lines: &[Line]) {
    for lines in lines.chunk_by(|_, next| section(next).is_none()) {
        if let Some((_, read)) = section(&lines[0]) {
            read(run, lines);
        }
    }
}

fn skip(_: &mut Run, _: &[Line]) {}

/// The items under a title, however they were wrapped. `begins` is given the text on both sides
/// of a space.
fn items(section: &[Line], begins: impl Fn(&str, &str) -> bool) -> Vec<String> {
    let text = single_spaced(&joined(&section[1..]));
    let spaces = text.match_indices(' ').map(|(at, _)| at);
    let ends = spaces.filter(|&at| begins(&text[..at], &text[at + 1..])).chain([text.len()]);
    let mut start = 0;
    ends.map(|end| text[std::mem::replace(&mut start, end + 1)..end].to_owned()).collect()
}

fn partial(run: &mut Run, section: &[Line]) {
    run.warnings.push(format!("{PARTIAL}: {}", single_spaced(&joined(&section[1..]))));
}

fn standings(run: &mut Run, section: &[Line]) {
    // As in `ranks 0-3:` or `rank 2, another thread:`. A peer's rank has no colon after it.
    let begins = |_: &str, after: &str| {
        let mut words = after.split(' ');
        matches!(words.next(), Some("rank" | "ranks"))
            && words.next().is_some_and(|ranks| {
                ranks.ends_with(':') || ranks.ends_with("...") || words.next() == Some("another")
            })
    };
    // Ranks that saved their own figures at a normal end stood nowhere of note.
    if run.is_partial() {
        run.warnings.push(format!("{STANDINGS}: {}", items(section, begins).join("; ")));
    }
}

fn doubts(run: &mut Run, section: &[Line]) {
    let begins = |before: &str, after: &str| {
        before.ends_with('.') && (after.starts_with("CPU time") || after.starts_with("Calls of"))
    };
    run.warnings.extend(items(section, begins));
}

fn notices(run: &mut Run, section: &[Line]) {
    run.warnings.extend(items(section, |before, _| before.ends_with('.')));
}

fn built(run: &mut Run, section: &[Line]) {
    run.about.build.extend(pair(&single_spaced(&joined(section)["Built:".len()..])));
}

/// Reads `name = value`.
fn pair(text: &str) -> Option<Setting> {
    text.split_once(" =").map(|(name, value)| Setting::new(name, value.trim_start()))
}

/// The figure that follows `words` in a sentence.
fn figure_after(section: &[Line], words: &str) -> Option<f64> {
    let text = single_spaced(&joined(section));
    figure(text.split_once(words)?.1.split(' ').nth(1)?.trim_end_matches([',', '.', '%']))?
}

fn costs(run: &mut Run, section: &[Line]) {
    run.latency.clock = figure_after(section, "a clock read");
    run.latency.probe = figure_after(section, "an event");
    run.latency.barrier = figure_after(section, "a barrier");
    run.latency.empty_message = figure_after(section, "an empty message");
}

fn probes(run: &mut Run, section: &[Line]) {
    run.profiler_share = figure_after(section, PROBES).map(|percent| percent / 100.0);
}

/// Gives stages and events back the names that the table shows with escapes.
pub fn unescape_names(run: &mut Run) {
    for stage in &mut run.stages {
        for name in stage.events.iter_mut().map(|event| &mut event.name).chain([&mut stage.name]) {
            *name = escape::unescape(name).into_owned();
        }
    }
}
