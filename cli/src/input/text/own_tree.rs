//! The call tree under flopsheet's table, whose depth is its indentation.

use flopsheet::render::escape;
use flopsheet::report::MAIN_STAGE;

use super::figures::{figure, is_digits};
use super::lines::{Line, joined};
use crate::run::{Call, Note, Run};

const OWN_TIME: &str = "(in no event)";
const DEEPEST_INDENT: usize = 24;

/// Reads the section into `run`, unless its rows no longer add up.
pub fn read(run: &mut Run, section: &[Line]) {
    match tree(run.totals.time.mean, section) {
        Some(calls) => run.calls = calls,
        None => run.notes.push(Note::at(
            section[0].number,
            "the call tree has lost rows or its indentation, and was left out; the table is not affected",
        )),
    }
}

fn tree(run_time: Option<f64>, section: &[Line]) -> Option<Vec<Call>> {
    let rows = &section[1 + section
        .iter()
        .position(|line| line.text.ends_with("%Run") && !line.text.ends_with("Time %Run"))?..];
    let margin = rows.first()?.indent;
    let mut calls = vec![Call {
        name: MAIN_STAGE.to_owned(),
        is_stage: true,
        time: run_time?,
        ..Call::default()
    }];
    let mut open = vec![0];
    let is_piece = |line: &Line| {
        line.text.split_ascii_whitespace().all(|word| is_figure(word) || is_digits(word))
    };
    // A row has its percentage before the next one begins, so a line without one is part of a name.
    for row in
        rows.chunk_by(|line, next| is_piece(next) || !(line.text.contains('%') || is_piece(line)))
    {
        let (mut call, stated_depth) = call(&joined(row))?;
        let depth = stated_depth.unwrap_or(row[0].indent.checked_sub(margin)? / 2);
        let parent = *open.get(depth)?;
        open.truncate(depth + 1);
        if call.name == OWN_TIME && call.count.is_none() {
            calls[parent].self_time = call.time;
        } else {
            call.parent = Some(parent);
            open.push(calls.len());
            calls.push(call);
        }
    }
    let mut sums: Vec<f64> = calls.iter().map(|call| call.self_time).collect();
    calls
        .iter()
        .filter_map(|call| Some((call.parent?, call.time)))
        .for_each(|(parent, time)| sums[parent] += time);
    // Each figure has four digits.
    calls
        .iter()
        .zip(sums)
        .all(|(call, sum)| (sum - call.time).abs() <= 2e-3 * call.time)
        .then_some(calls)
}

fn is_figure(word: &str) -> bool {
    word.contains(['e', '%']) && figure(word.trim_end_matches('%')).is_some()
}

/// A row, and its depth where it is too deep for indentation.
fn call(text: &str) -> Option<(Call, Option<usize>)> {
    let words: Vec<&str> = text.split_ascii_whitespace().collect();
    let (mut label, figures) = words.split_at(words.iter().rposition(|word| !is_figure(word))? + 1);
    let count = label.last().filter(|word| is_digits(word)).and_then(|word| figure(word)?);
    label = &label[..label.len() - usize::from(count.is_some())];
    let is_stage = label.len() > 1 && label.last() == Some(&"(stage)");
    label = &label[..label.len() - usize::from(is_stage)];
    let stated =
        label.first()?.strip_prefix('[').and_then(|depth| depth.strip_suffix(']')?.parse().ok());
    let depth = stated.filter(|&depth| depth > DEEPEST_INDENT && label.len() > 1);
    let name = escape::unescape(&label[usize::from(depth.is_some())..].join(" ")).into_owned();
    let self_time = if figures.len() > 3 { figure(figures[figures.len() - 2])?? } else { 0.0 };
    let time = figure(figures.first()?)??;
    Some((Call { parent: None, name, is_stage, count, time, self_time }, depth))
}
