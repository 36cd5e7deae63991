//! What a person wants first. It comes last, since that is what stays on a terminal.

use rustc_hash::{FxHashMap, FxHashSet};
use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

use super::{Table, title};
use crate::findings::Finding;
use crate::model::Metric::{Count, Flops, MpiTime, Time};
use crate::model::calls::stages_of;
use crate::model::{CallKind, Report, Row, Topic, fraction, known};
use crate::render::layout::{Style, shown_events, shown_stages};
use crate::words::escape;
use crate::words::readable::{per_second, percent, plural, seconds};

/// Mail wraps what is wider.
const WIDTH: usize = 78;
/// What the figures of a row leave of that.
const NAME_WIDTH: usize = 44;
/// The functions, where they were sampled, take the lines of as many places.
const MOST_PLACES: usize = 6;
const LEAST_PERCENT: f64 = 0.5;
const MOST_FUNCTIONS: usize = 3;
const MOST_FINDINGS: usize = 3;
/// Findings after the first get their evidence only while they all fit in these lines.
const FINDING_LINES: usize = 11;

/// An event or a stage, and its time.
struct Place<'a> {
    stage: &'a str,
    /// `None` for the stage's time in no event.
    event: Option<&'a str>,
    seconds: f64,
    share: Option<f64>,
    calls: Option<f64>,
}

/// Writes nothing for a part of a run, of which it would say wrong things.
pub(super) fn write(report: &Report, out: &mut String) {
    let is_filtered = report.origin.warnings.iter().any(|note| note.topic() == Topic::Filtered);
    let Some(time) = report.time().filter(|_| !is_filtered) else { return };
    out.extend((!out.ends_with("\n\n")).then_some('\n'));
    out.push_str(&wrapped(&headline(report, time), "", ""));
    places(report, out);
    functions(report, out);
    out.push('\n');
    findings(report, out);
    out.push('\n');
}

fn headline(report: &Report, time: f64) -> String {
    let run = report.whole();
    let ranks = report.ranks().map(|ranks| format!(" on {}", plural(ranks as usize, "rank")));
    let rate = run.get(Flops.rate()).filter(|&rate| rate > 0.0);
    let rate = rate.map(|rate| format!(", at {}", per_second(rate, "flop")));
    // A text that was read has only its stages' parts.
    let of_stages = || report.stages().map(|stage| Some(stage.split()?.in_mpi())).sum();
    let in_mpi = run.get(MpiTime.mean()).or_else(of_stages).zip(run.get(Time.mean()));
    let in_mpi = in_mpi.map(|(part, whole)| fraction(part, whole)).filter(|&share| share >= 0.01);
    let in_mpi = in_mpi.map(|share| format!(", with {} in MPI", percent(share)));
    let facts: String = [ranks, rate, in_mpi].into_iter().flatten().collect();
    format!("{} took {}{facts}.", title::IN_SHORT, seconds(time))
}

fn places(report: &Report, out: &mut String) {
    let has_workers = report.profile.calls.iter().any(|call| call.kind == CallKind::OtherThreads);
    let (caption, heading, mut places) = match report.profile.calls.is_empty() {
        true => ("The longest events, each with the events inside it:", "Max", longest(report)),
        false if has_workers => (
            "Where the time goes on the main thread, without the events inside each:",
            "Mean",
            own(report),
        ),
        false => ("Where the time goes, without the events inside each:", "Mean", own(report)),
    };
    places.retain(|place| {
        place.seconds > 0.0 && place.share.is_none_or(|share| share >= LEAST_PERCENT)
    });
    places.sort_by(|a, b| {
        b.seconds.total_cmp(&a.seconds).then((a.stage, a.event).cmp(&(b.stage, b.event)))
    });
    places.truncate(MOST_PLACES - if report.samples.is_some() { MOST_FUNCTIONS } else { 0 });
    if places.is_empty() {
        return;
    }
    let heading = if report.present.len() > 1 { heading } else { "Time" };
    let mut table = Table::indented([heading, "%Run", "Calls"]);
    let has_stages = shown_stages(report).count() > 1;
    for place in &places {
        let name = place.event.map_or("(in no event)".into(), escape::name);
        let stage = has_stages.then(|| format!(" in {}", escape::name(place.stage)));
        row(&mut table, &(name.into_owned() + &stage.unwrap_or_default()))
            .figure(place.seconds, Style::Seconds);
        match place.share.filter(|_| report.profile.calls.is_empty()) {
            // A table has only whole percentages.
            Some(share) => table.text(&format!("{share:.0}%")),
            None => table.figure(place.share, Style::Percent),
        };
        table.if_known(place.calls, Style::Fixed(0));
    }
    let listed: f64 = places.iter().map(|place| place.seconds).sum();
    let whole = report.whole().get(Time.mean()).filter(|_| !report.profile.calls.is_empty());
    if let Some(whole) = whole.filter(|whole| listed < 0.99 * whole) {
        table.row("(all else)").figure(whole - listed, Style::Seconds);
        table.figure(100.0 * (1.0 - listed / whole), Style::Percent);
    }
    out.extend(["\n", caption, "\n"]);
    table.write(out);
}

/// Starts a row. A name that has no room goes whole on lines of its own.
fn row<'a>(table: &'a mut Table, name: &str) -> &'a mut Table {
    let fits = name.width() <= NAME_WIDTH;
    if !fits {
        table.aside(wrapped(name, "  ", "  ").trim_end().to_owned());
    }
    table.row(if fits { name } else { "" })
}

fn functions(report: &Report, out: &mut String) {
    let Some(samples) = &report.samples else { return };
    let own = samples.functions.iter().filter(|function| !function.location.is_mpi());
    let mut all: Vec<_> = own.map(|own| (&own.location, samples.mean(own.time))).collect();
    all.sort_by(|a, b| b.1.total_cmp(&a.1));
    let mut table = Table::indented([if samples.ranks > 1 { "Mean" } else { "Time" }, "%Run"]);
    for (location, seconds) in all.into_iter().take(MOST_FUNCTIONS) {
        if let share @ 2.0.. = 100.0 * report.sampled_share(seconds) {
            row(&mut table, &escape::name(&location.short_label())).figure(seconds, Style::Seconds);
            table.figure(share, Style::Percent);
        }
    }
    super::section(out, "The busiest functions, estimated from samples:", table);
}

/// For a table with no call tree.
fn longest(report: &Report) -> Vec<Place<'_>> {
    fn place(row: Row<'_>) -> Option<Place<'_>> {
        let (stage, event) = (row.stage().name(), Some(row.name()));
        let (share, calls) = (row.get(Time.of_run()), row.get(Count));
        Some(Place { stage, event, seconds: row.time()?, share, calls })
    }
    shown_events(report).filter_map(place).collect()
}

/// The main thread's self times, each summed over the paths that end in one event.
fn own(report: &Report) -> Vec<Place<'_>> {
    let calls = &report.profile.calls;
    let is_shown: FxHashMap<_, _> =
        report.stages().map(|row| (row.name(), !row.is_hidden())).collect();
    let mut is_main = Vec::with_capacity(calls.len());
    let mut sums: FxHashMap<_, f64> = FxHashMap::default();
    let whole = report.whole().get(Time.mean());
    // No event's own time exceeds that of its row, and few rows are large.
    let least = LEAST_PERCENT / 100.0 * whole.unwrap_or(0.0);
    let large = report.events().filter(|event| !event.is_plain_and_under(least));
    let large = FxHashSet::from_iter(large.map(Row::name));
    for (call, stage) in calls.iter().zip(stages_of(calls)) {
        is_main
            .push(call.parent.map_or(call.kind == CallKind::MainThread, |at| is_main[at as usize]));
        // A tree that was read has rows that stand for several paths, and so have no count.
        let is_one_path = call.is_stage() || known(call.count.max).is_some();
        let may_be_large = call.is_stage() || !report.is_measured() || large.contains(&*call.name);
        if is_main[is_main.len() - 1]
            && is_one_path
            && may_be_large
            && is_shown.get(stage) != Some(&false)
        {
            let event = (!call.is_stage()).then_some(&*call.name);
            *sums.entry((stage, event)).or_default() += report.mean(call.self_time.sum);
        }
    }
    let place = |((stage, event), seconds): ((_, Option<_>), f64)| {
        let share = whole.map(|whole| 100.0 * fraction(seconds, whole));
        // Looking a row up is slow.
        let row = event
            .filter(|_| share >= Some(LEAST_PERCENT))
            .and_then(|event| report.event(stage, event));
        Place { stage, event, seconds, share, calls: row.and_then(|row| known(row.count.max)) }
    };
    sums.into_iter().map(place).collect()
}

fn findings(report: &Report, out: &mut String) {
    // This runs inside the program, and a fault in a rule must cost it neither its exit nor its table.
    let Ok(diagnosis) = std::panic::catch_unwind(|| report.diagnose()) else { return };
    out.extend(diagnosis.all_clear().map(|sentence| wrapped(&sentence, "", "")));
    let heading = |number: usize, finding: &Finding| {
        let stake = diagnosis.stake(finding).map(|stake| format!(": {stake}"));
        let text = finding.title.clone() + &stake.unwrap_or_default();
        wrapped(&text, &format!("{number}. "), "   ")
    };
    let mut text = String::new();
    for (number, finding) in (1..=MOST_FINDINGS).zip(&diagnosis.findings) {
        text += &heading(number, finding);
        let evidence = finding.evidence.first().map(|first| wrapped(first, "   ", "   "));
        let evidence = evidence.unwrap_or_default();
        if number == 1 {
            text += &(evidence + &wrapped(&finding.advice, "   Try: ", "   "));
        } else if text.lines().chain(evidence.lines()).count() < FINDING_LINES {
            text += &evidence;
        }
    }
    let others = diagnosis.findings.len().saturating_sub(MOST_FINDINGS) + diagnosis.held_back.len();
    text.extend(
        (others > 0)
            .then(|| format!("And {others} more, which `flopsheet diagnose --all` shows.\n")),
    );
    if !text.is_empty() {
        out.extend([
            "Findings (give this report to `flopsheet diagnose` for all the evidence):\n",
            &text,
        ]);
    }
}

/// `text` as safe lines that fit, of which `first` begins the first and `rest` the others.
fn wrapped(text: &str, first: &str, rest: &str) -> String {
    let (mut lines, mut used, mut is_begun) = (first.to_owned(), first.len(), false);
    for word in escape::line(text).split(' ').filter(|word| !word.is_empty()) {
        let mut must_break = is_begun && used + 1 + word.width() > WIDTH;
        let space = (is_begun && !must_break).then_some(' ');
        for character in space.into_iter().chain(word.chars()) {
            let width = character.width().unwrap_or(0);
            if std::mem::take(&mut must_break) || used + width > WIDTH {
                lines.extend(["\n", rest]);
                used = rest.len();
            }
            lines.push(character);
            used += width;
        }
        is_begun = true;
    }
    lines + "\n"
}
