//! What the shorter formats say of the whole run.

use crate::output::number::{bytes, count, plural, seconds, short};
use crate::run::Run;
use crate::run::warnings::{DEBUG_BUILD, Topic};

/// Its totals, its profiler and its warnings.
pub fn sentences(run: &Run) -> Vec<String> {
    let (about, totals) = (&run.about, &run.totals);
    let ranks = run.ranks.map_or_else(
        || "an unknown number of ranks".to_owned(),
        |ranks| plural(ranks as usize, "rank"),
    );
    let time = run.time().map_or_else(|| "An unknown time".to_owned(), seconds);
    let work = [
        totals.flops.sum.map(|flops| format!("{} flops", count(flops))),
        totals
            .flops
            .sum
            .zip(run.time().filter(|&time| time > 0.0))
            .map(|(flops, time)| format!("{} Mflop/s", short(flops / time / 1e6))),
        totals.messages.sum.map(|messages| format!("{} messages", count(messages))),
        totals.message_bytes.sum.filter(|&sum| sum > 0.0).map(|sum| format!("{} sent", bytes(sum))),
        totals.reductions.max.map(|reductions| format!("{} reductions", count(reductions))),
    ];
    let work: Vec<String> = work.into_iter().flatten().collect();
    let mut lines = vec![format!(
        "{time} on {ranks}{}{}.",
        if work.is_empty() { "" } else { ": " },
        work.join(", ")
    )];
    lines.extend(about.version.clone());
    lines.extend((about.debug_build == Some(true)).then(|| DEBUG_BUILD.to_owned()));
    lines.extend(run.warnings.iter().filter(|text| Topic::of(text) != Topic::DebugBuild).cloned());
    lines
}

/// The program and its options, as a shell would take them.
pub fn command_line(run: &Run) -> Option<String> {
    let about = &run.about;
    let options = about.options.iter().flatten().flat_map(|option| [&option.name, &option.value]);
    let options = || options.filter(|word| !word.is_empty()).cloned().collect();
    let arguments = about.arguments.clone().unwrap_or_else(options);
    let words = [about.program.as_ref()?].into_iter().chain(&arguments);
    Some(
        words.map(|word| flopsheet::render::escape::shell_word(word)).collect::<Vec<_>>().join(" "),
    )
}
