//! The rows under `Summary of Stages`.

use super::figures::{figure, is_digits};
use super::lines::{Line, joined, single_spaced};
use crate::run::{Figure, Run, Shares, Stage, Work};

/// Whether `text` begins as a stage's row does.
pub fn begins_row(text: &str) -> bool {
    text.split_once(':').is_some_and(|(number, _)| is_digits(number))
}

/// The stage whose row starts `lines`, and how many lines it takes. Names may hold line breaks.
pub fn stage(lines: &[Line]) -> Option<(Stage, usize)> {
    const MOST_LINES: usize = 16;
    let own =
        1 + lines[1..].iter().take(MOST_LINES).take_while(|line| !begins_row(&line.text)).count();
    (1..=own).find_map(|length| Some((row(&joined(&lines[..length]))?, length)))
}

fn row(text: &str) -> Option<Stage> {
    let (number, rest) = text.split_once(':')?;
    let (name, figures) = rest.rsplit_once(':')?;
    let words: Vec<&str> = figures.split_ascii_whitespace().take(11).collect();
    let words: [&str; 10] = words.try_into().ok()?;
    let (mut values, mut shares) = ([None; 5], [None; 5]);
    for column in 0..5 {
        let share = words[2 * column + 1];
        values[column] = figure(words[2 * column])?;
        shares[column] = figure(share.strip_suffix('%').or((share == "n/a").then_some(share))?)?;
    }
    let [time, flops, messages, message_length, reductions] = values;
    Some(Stage {
        name: single_spaced(name),
        number: Some(number.parse().ok()?),
        work: Work {
            time: Figure { mean: time, ..Figure::default() },
            // PETSc heads this column `Avg`, but it holds the sum.
            flops: Figure { sum: flops, ..Figure::default() },
            messages,
            message_length,
            reductions,
            ..Work::default()
        },
        of_run: Shares::from_columns(shares),
        ..Stage::default()
    })
}

/// Older tables divide a stage's bytes by the whole run's messages. The version line doesn't tell
/// which kind a table is, but only the right reading agrees with the stages' shares of the bytes.
pub fn correct_message_lengths(run: &mut Run) {
    let (Some(messages), Some(bytes)) = (run.totals.messages.sum, run.totals.message_bytes.sum)
    else {
        return;
    };
    let error = |divisor: &dyn Fn(&Stage) -> Option<f64>| -> f64 {
        let error = |stage: &Stage| {
            let share = stage.of_run.message_bytes? / 100.0;
            Some((stage.work.message_length? * divisor(stage)? - share * bytes).abs())
        };
        run.stages.iter().filter_map(error).sum()
    };
    if error(&|_| Some(messages)) < error(&|stage| stage.work.messages) {
        for work in run.stages.iter_mut().map(|stage| &mut stage.work) {
            if let Some(own) = work.messages.filter(|&own| own > 0.0) {
                work.message_length = work.message_length.map(|length| length * (messages / own));
            }
        }
    }
}
