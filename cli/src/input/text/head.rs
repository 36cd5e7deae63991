//! The top of a table: who ran what, the run's totals, and the headings of the event rows.

use anyhow::{Result, ensure};

use super::figures::{self, after_words, figure};
use super::lines::{Line, joined, single_spaced};
use super::row::Layout;
use crate::run::{Figure, Run, Setting, Totals};

type Field = fn(&mut Totals) -> &mut Figure;

/// Each total with its labels, over the years, and how many figures follow them.
const TOTALS: [(&[&str], usize, Field); 8] = [
    (&["Time (sec):"], 3, |totals| &mut totals.time),
    (&["Objects:"], 3, |totals| &mut totals.objects),
    (&["Flops:", "Flop:"], 4, |totals| &mut totals.flops),
    (&["Flops/sec:", "Flop/sec:"], 4, |totals| &mut totals.flop_rate),
    (&["Memory:", "Memory (bytes):", "Peak RSS (bytes):"], 3, |totals| &mut totals.memory),
    (&["MPI Messages:", "MPI Msg Count:"], 4, |totals| &mut totals.messages),
    (&["MPI Message Lengths:", "MPI Msg Len (bytes):"], 4, |totals| &mut totals.message_bytes),
    (&["MPI Reductions:"], 2, |totals| &mut totals.reductions),
];

/// Whether `text` begins with the label of a total.
pub fn has_total_label(text: &str) -> bool {
    TOTALS.iter().flat_map(|total| total.0).any(|label| after_words(text, label).is_some())
}

/// The total that `text` gives: where it goes, and its figures.
pub fn total(text: &str) -> Option<(Field, Figure)> {
    let (rest, least, field) = TOTALS.iter().find_map(|&(labels, least, field)| {
        Some((labels.iter().find_map(|label| after_words(text, label))?, least, field))
    })?;
    let words: Vec<&str> = rest.split_ascii_whitespace().take(5).collect();
    let value = |at: usize| match words.get(at) {
        // A figure that lacks its exponent was cut short.
        Some(word) => figure(word).filter(|value| value.is_none() || has_exponent(word)),
        None => (at >= least).then_some(None),
    };
    let mut total = Figure::printed(value(0)?, figures::ratio(words.get(1)?)?);
    (total.mean, total.sum) = (value(2)?, value(3)?);
    if words.len() == 3 && text.starts_with("Memory") {
        total.sum = total.mean.take(); // Older tables leave the mean's column empty.
    }
    (words.len() <= 4).then_some((field, total))
}

fn has_exponent(word: &str) -> bool {
    word.split_once('e').is_some_and(|(_, exponent)| exponent.len() >= 3)
}

/// The number and the name in `--- Event Stage 2: Solve`.
pub fn stage_heading(text: &str) -> Option<(u32, String)> {
    let rest = after_words(text.trim_start_matches(['-', '—', '–', ' ', '\t']), "Event Stage")?;
    let (number, name) = rest.split_once(':')?;
    Some((number.trim().parse().ok()?, single_spaced(name)))
}

/// Reads the two lines of headings at the start of `lines`, and says how many lines they take.
pub fn headings(lines: &[Line]) -> Result<Option<(Option<Layout>, usize)>> {
    const MOST_LINES: usize = 10;
    if after_words(&lines[0].text, "Event Count").is_none() {
        return Ok(None);
    }
    let is_heading = |line: &&Line| {
        !line.text.bytes().any(|byte| byte.is_ascii_digit()) && !figures::is_rule(&line.text)
    };
    let length = lines.iter().take(MOST_LINES).take_while(is_heading).count().max(1);
    let text = joined(&lines[..length]);
    ensure!(
        !text.contains("Flops/sec"),
        "line {}: the event rows are headed `Flops/sec`, as in PETSc 2. That column is a rate, \
         where later versions give a count, so this log can't be read; rerun with PETSc 3",
        lines[0].number
    );
    let layout = Layout {
        memory: text.contains("Malloc"),
        gpu: text.contains("GPU"),
        sync: text.contains("Sync"),
    };
    // A heading that was cut at the right says nothing of the last columns.
    Ok(Some((text.contains("Total").then_some(layout), length)))
}

/// Takes the program, host, ranks, user, date and version from the lines above the totals.
pub fn identify(run: &mut Run, lines: &[&Line]) {
    let words: Vec<(u64, &str)> = (lines.iter())
        .flat_map(|line| line.text.split_ascii_whitespace().map(|word| (line.number, word)))
        .take_while(|(_, word)| *word != "Max/Min")
        .collect();
    let word = |at: usize| words.get(at).map_or("", |word| word.1);
    let text = |words: &[(u64, &str)]| {
        let words: Vec<&str> = words.iter().map(|word| word.1).collect();
        Some(words.join(" ")).filter(|text| !text.is_empty())
    };
    let up_to_next_item = |from: usize| {
        let rest = words.get(from..).unwrap_or_default();
        text(&rest[..rest.iter().take_while(|word| !matches!(word.1, "Using" | "Max")).count()])
    };
    let about = &mut run.about;
    for at in (0..words.len()).filter(|&at| word(at) == "Using") {
        if word(at + 2) == "OpenMP" {
            about.threads = word(at + 1).parse().ok();
        } else if word(at + 1).eq_ignore_ascii_case("PETSc") {
            about.version = up_to_next_item(at + 1);
        }
    }
    let is_host = |&at: &usize| {
        word(at) == "named" && word(at + 2) == "with" && word(at + 4).starts_with("process")
    };
    let Some(named) = (0..words.len()).rfind(is_host) else { return };
    run.ranks = word(named + 3).parse().ok().filter(|&ranks| ranks > 0);
    about.host = Some(word(named + 1).to_owned());
    if let Some(on) = (1..named).rfind(|&at| word(at) == "on" && word(at + 1) == "a") {
        let first = words[..on].partition_point(|word| word.0 < words[on - 1].0);
        about.program = text(&words[first..on]);
        about.build.extend(text(&words[on + 2..named]).map(|arch| Setting::new("arch", arch)));
    }
    if let Some(by) = (named..words.len()).find(|&at| word(at) == "by") {
        about.user = Some(word(by + 1).to_owned());
        about.date = up_to_next_item(by + 2 + usize::from(word(by + 2) == "on"));
    }
}
