//! The banner of flopsheet's text, and the labelled lines under it.

use super::pair;
use crate::input::text::figures::{figure, split_at_words};
use crate::input::text::lines::{Line, joined, single_spaced};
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

/// What stands before `--- flopsheet 1.2.3 performance summary ---`, and the version in it.
pub fn banner(line: &str) -> Option<(&str, &str)> {
    let (before, rest) = split_at_words(line, "--- flopsheet")?;
    Some((before, split_at_words(rest, "performance summary")?.0.trim()))
}

/// Reads `lines`, the first of which is the banner.
pub fn read(run: &mut Run, lines: &[Line]) {
    run.about.version = banner(&lines[0].text).map(|(_, version)| format!("flopsheet {version}"));
    let label = |line: &Line| LABELS.into_iter().find(|label| line.text.starts_with(label));
    let is_box = |line: &Line| line.text.starts_with("####") || line.text.starts_with("# ");
    for item in lines[1..].chunk_by(|_, next| label(next).is_none() && !is_box(next)) {
        match label(&item[0]) {
            Some(label) => read_item(run, label, &single_spaced(&joined(item)[label.len()..])),
            None if item[0].text.contains("DEBUG BUILD") => run.about.debug_build = Some(true),
            None => {}
        }
    }
}

fn read_item(run: &mut Run, label: &str, text: &str) {
    let about = &mut run.about;
    let known = Some(text.to_owned()).filter(|text| !text.is_empty());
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
        "Profiler:" => about.version = known.filter(|version| version != "unknown"),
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
        "Metadata:" => about.metadata.extend(pair(text)),
        "Size:" => about.problem_size = figure(text).flatten(),
        _ => run.warnings.extend(known),
    }
}
