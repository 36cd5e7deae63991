//! The small tables under flopsheet's events. They are read as words, since mail moves the lines.

use std::collections::HashMap;

use flopsheet::report::Place;

use crate::input::text::figures::{figure, is_digits};
use crate::input::text::lines::Line;
use crate::run::{CallLengths, Efficiency, Event, Note, Run, Split, Stage};

pub fn imbalance(run: &mut Run, section: &[Line]) {
    let layout = ("Stage Lost %Run Max Mean Slowest", "# E % E E rank # on * on # of # ranks");
    read_events(run, section, layout, |event, cells| {
        event.work.time.mean = number(cells[4]);
        event.slowest = Some(Place { rank: cells[6].parse().ok()?, host: cells[8].to_owned() });
        Some(())
    });
}

pub fn communication(run: &mut Run, section: &[Line]) {
    let layout = ("Stage Compute Waiting Transfer Other MPI", "# E E E E");
    read_events(run, section, layout, |event, cells| {
        event.work.split = Some(split([1, 2, 3, 4].map(|at| cells[at]))?);
        Some(())
    });
}

pub fn efficiency(run: &mut Run, section: &[Line]) {
    let headings = "Parallel Load balance Communication Waiting Transfer Other MPI Compute";
    // The first tables had only five columns, which don't give the time outside MPI.
    if !section.iter().any(|line| line.text.contains("Other") || line.text.contains("Compute")) {
        return;
    }
    let mut stages: HashMap<_, &mut Stage> =
        run.stages.iter_mut().map(|stage| (stage.number, stage)).collect();
    let note = read(section, (headings, "% % % E E E E"), |label, cells| {
        let stage = stages.get_mut(&Some(label.first()?.strip_suffix(':')?.parse().ok()?))?;
        (label[1..].join(" ") == stage.name).then_some(())?;
        let [load_balance, communication] = [number(cells[1])? / 100.0, number(cells[2])? / 100.0];
        stage.efficiency = Some(Efficiency { load_balance, communication });
        stage.work.split = Some(split([6, 3, 4, 5].map(|at| cells[at]))?);
        Some(())
    });
    run.notes.extend(note);
}

pub fn single_calls(run: &mut Run, section: &[Line]) {
    const HEADINGS: &str = "Stage Shortest Mean Longest Std dev";
    let has_bytes = section.iter().take(4).any(|line| line.text.ends_with("Flop/byte"));
    let (headings, cells) = match has_bytes {
        true => (&*format!("{HEADINGS} GB/s Flop/byte"), "# E E E E * *"),
        false => (HEADINGS, "# E E E E"),
    };
    read_events(run, section, (headings, cells), |event, cells| {
        if let [Some(shortest), Some(mean), Some(longest)] = [1, 2, 3].map(|at| number(cells[at])) {
            event.call_lengths = Some(CallLengths { shortest, mean, longest });
        }
        Some(())
    });
}

fn number(word: &str) -> Option<f64> {
    figure(word.trim_end_matches('%'))?
}

fn split(cells: [&str; 4]) -> Option<Split> {
    let [compute, waiting, transfer, other] = cells.map(number);
    Some(Split { compute: compute?, waiting: waiting?, transfer: transfer?, other: other? })
}

/// A table's headings, and the cells that follow a row's name: `#` is a whole number, `E` a figure
/// with an exponent, `%` a percentage, `*` any word, and all else stands for itself.
type Layout<'a> = (&'a str, &'a str);

fn fits(cell: &str, word: &str) -> bool {
    match cell {
        "#" => is_digits(word),
        "E" => word == "n/a" || (word.contains('e') && figure(word).is_some()),
        "%" => word.ends_with('%'),
        "*" => true,
        _ => cell == word,
    }
}

/// Reads a table whose rows begin with an event's name and its stage's number.
fn read_events(
    run: &mut Run,
    section: &[Line],
    layout: Layout,
    take: impl Fn(&mut Event, &[&str]) -> Option<()>,
) {
    let mut events = HashMap::new();
    for stage in &mut run.stages {
        let number = stage.number;
        events.extend(stage.events.iter_mut().map(|event| ((number, event.name.clone()), event)));
    }
    let note = read(section, layout, |name, cells| {
        take(events.get_mut(&(cells[0].parse().ok(), name.join(" ")))?, cells)
    });
    run.notes.extend(note);
}

/// Gives each row's name and cells to `take`, and a note of the first row that it can't take.
fn read(
    section: &[Line],
    (headings, cells): Layout,
    mut take: impl FnMut(&[&str], &[&str]) -> Option<()>,
) -> Option<Note> {
    let (numbers, words): (Vec<u64>, Vec<&str>) = (section.iter())
        .flat_map(|line| line.text.split_ascii_whitespace().map(|word| (line.number, word)))
        .unzip();
    let [headings, cells] = [headings, cells].map(|text| text.split(' ').collect::<Vec<_>>());
    let damaged = |at: usize| {
        let text =
            "this section is damaged, and was left out from here; the event table is not affected";
        Some(Note::at(numbers[at], text))
    };
    let Some(at) = words.windows(headings.len()).position(|words| words == headings) else {
        return damaged(0);
    };
    let mut start = at + headings.len();
    while start < words.len() {
        let is_row = |words: &[&str]| cells.iter().zip(words).all(|(cell, word)| fits(cell, word));
        let row = words[start + 1..].windows(cells.len()).position(is_row).and_then(|at| {
            let (name, rest) = words[start..].split_at(at + 1);
            take(name, &rest[..cells.len()]).map(|()| name.len() + cells.len())
        });
        let Some(length) = row else { return damaged(start) };
        start += length;
    }
    None
}
