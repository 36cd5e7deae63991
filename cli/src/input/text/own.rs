//! What flopsheet's table has that PETSc's lacks: its header, and the sections under the events.

use flopsheet::render::escape;

use super::figures::{after_words, figure, split_at_words};
use super::lines::{Line, joined, single_spaced};
use super::{head, own_tree};
use crate::run::{Run, Setting};

const LABELS: [&str; 12] = [
    "Program:",
    "Started:",
    "Ranks:",
    "Hosts:",
    "User:",
    "CPU:",
    "MPI:",
    "Build:",
    "Size:",
    "Metadata:",
    "Profiler:",
    "Note:",
];

/// The titles of the sections that hold warnings.
const WARNINGS: [&str; 4] =
    ["PARTIAL REPORT", "Where the ranks stood", "Reasons to distrust this run", "Notices"];

/// How the other sections begin.
const TITLES: [&str; 13] = [
    "Merged from the ranks'",
    "Call tree:",
    "Call tree of the other",
    "Imbalance:",
    "Communication:",
    "Efficiency:",
    "Single calls:",
    "Counters:",
    "Objects by class:",
    "Never destroyed,",
    "Memory:",
    "Measured seconds for",
    END,
];

/// The last line of a table that `show` wrote from another profiler's log.
pub const END: &str = "End of the summary.";

/// What stands before `--- flopsheet 1.2.3 performance summary ---`, and the version in it.
pub fn banner(line: &str) -> Option<(&str, &str)> {
    let (before, rest) = split_at_words(line, "--- flopsheet")?;
    Some((before, split_at_words(rest, "performance summary")?.0.trim()))
}

fn title(line: &Line) -> Option<&'static str> {
    let whole = WARNINGS.into_iter().find(|title| after_words(&line.text, title) == Some(""));
    whole.or_else(|| TITLES.into_iter().find(|title| after_words(&line.text, title).is_some()))
}

/// Reads from the banner down to the totals, and says how many lines that is.
pub fn header(run: &mut Run, lines: &[Line]) -> usize {
    run.about.version = banner(&lines[0].text).map(|(_, version)| format!("flopsheet {version}"));
    let ends = |line: &Line| {
        let starts = ["Max Max/Min", "Summary of Stages:", "Event Count", "--- Event Stage"];
        starts.iter().any(|words| after_words(&line.text, words).is_some())
            || head::total(&line.text).is_some()
    };
    let length = lines.iter().position(ends).unwrap_or(lines.len());
    read_items(run, &lines[1..length.max(1)], &LABELS);
    length.max(1)
}

/// Reads sections, and lines that begin with one of `labels`.
fn read_items(run: &mut Run, lines: &[Line], labels: &[&str]) {
    let label = |line: &Line| labels.iter().find(|label| line.text.starts_with(*label));
    let is_box = |line: &Line| line.text.starts_with("####") || line.text.starts_with("# ");
    let goes_on = |line: &Line| label(line).is_none() && title(line).is_none() && !is_box(line);
    for item in lines.chunk_by(|_, next| goes_on(next)) {
        match label(&item[0]) {
            Some(label) => read_item(run, label, &single_spaced(&joined(item)[label.len()..])),
            None if item[0].text.contains("DEBUG BUILD") => run.about.debug_build = Some(true),
            None => read_section(run, item),
        }
    }
}

fn read_item(run: &mut Run, label: &str, text: &str) {
    let about = &mut run.about;
    let known = Some(text.to_owned()).filter(|text| !text.is_empty());
    let pair = || text.split_once(" =").map(|(name, value)| Setting::new(name, value.trim_start()));
    match label {
        "Program:" => {
            // `#` begins a comment for a shell, but a program's arguments have none.
            let words = shlex::split(&text.replace(" #", r" \#"));
            let words = words.unwrap_or_else(|| text.split(' ').map(str::to_owned).collect());
            about.program = words.first().cloned();
            about.set_arguments(words.get(1..).unwrap_or_default());
        }
        "Started:" => about.date = known,
        "User:" => about.user = known,
        "Profiler:" => about.version = known,
        "Ranks:" => {
            let (ranks, threads) = text.split_once(',').unwrap_or((text, ""));
            run.ranks = ranks.parse().ok().filter(|&ranks| ranks > 0);
            about.threads = threads.split(' ').rev().find_map(|word| word.parse().ok());
        }
        "Hosts:" => {
            let names = text.split_once('(').map_or(text, |split| split.1);
            about.host =
                names.split([',', ')']).next().filter(|name| !name.is_empty()).map(str::to_owned);
        }
        "CPU:" | "MPI:" | "Build:" => {
            let value = text.rsplit_once("; clock:").map_or(text, |split| split.0);
            let name = if label == "Build:" { "profile" } else { label.trim_end_matches(':') };
            about.debug_build = about.debug_build.or((label == "Build:").then_some(false));
            if !matches!(value, "" | "none") {
                about.build.push(Setting::new(name, value));
            }
        }
        "Built:" => about.build.extend(pair()),
        "Metadata:" => about.metadata.extend(pair()),
        "Size:" => about.problem_size = figure(text).flatten(),
        _ => run.warnings.extend(known),
    }
}

/// Reads the sections under the event table, and says how many lines they take.
pub fn sections(run: &mut Run, lines: &[Line]) -> usize {
    let costs = lines.iter().position(|line| title(line) == Some("Measured seconds for"));
    // The last sentence ends in a full stop, however it was wrapped.
    let last =
        |at: usize| (at..lines.len()).find(|&at| lines[at].text.ends_with('.')).map(|at| at + 1);
    let end = lines.iter().position(|line| line.text == END).map(|at| at + 1);
    let length = end.or(costs.and_then(last)).unwrap_or(lines.len());
    read_items(run, &lines[..length], &["Built:"]);
    length
}

fn read_section(run: &mut Run, section: &[Line]) {
    match title(&section[0]) {
        Some("Call tree:") => own_tree::read(run, section),
        Some("Measured seconds for") => {
            let text = single_spaced(&joined(section));
            let cost = |what: &str| {
                figure(text.split_once(what)?.1.split(' ').next()?.trim_end_matches([',', '.']))?
            };
            run.latency.clock = cost("a clock read ");
            run.latency.barrier = cost("a barrier ");
            run.latency.empty_message = cost("an empty message ");
        }
        Some(title) if WARNINGS.contains(&title) => {
            let text = single_spaced(&joined(&section[1..]));
            run.warnings.push(if WARNINGS[..2].contains(&title) {
                format!("{title}: {text}")
            } else {
                text
            });
        }
        _ => {}
    }
}

/// Gives stages and events back the names that the table shows with escapes.
pub fn unescape_names(run: &mut Run) {
    for stage in &mut run.stages {
        for name in stage.events.iter_mut().map(|event| &mut event.name).chain([&mut stage.name]) {
            *name = escape::unescape(name).into_owned();
        }
    }
}
