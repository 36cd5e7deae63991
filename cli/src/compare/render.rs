//! A comparison laid out for reading.

use flopsheet_report::Unit;
use flopsheet_report::nesting::Kind;

use super::words::{from_to, row_name, signed_percent, signed_seconds};
use super::{CONFIDENCE, Change, Comparison, Figure, Lead, Presence, Row, Verdict, sheet};
use crate::html;
use crate::output::number::{UNKNOWN, known, percent, plural, seconds, signed};
use crate::output::{self, BAD, BOLD, Document, Format, GOOD, Table, figures, safe};
use crate::study::fit::USUAL_NOISE;

const MOST_LISTED: usize = 10;
const MOST_LEADS: usize = 3;

/// `document` is what [`document`] made of `comparison`.
pub fn in_format(
    comparison: &Comparison,
    document: &Document,
    format: Format,
) -> anyhow::Result<String> {
    match format {
        Format::Text => Ok(document.text()),
        Format::Markdown => Ok(document.markdown()),
        Format::Html => html::compare(comparison, document).render(),
        Format::Csv => Ok(sheet::csv(comparison)),
        Format::Json => output::json(comparison),
    }
}

fn interval(change: &Change) -> Option<String> {
    change.interval.map(|[least, most]| format!("{} to {} s", signed(least), signed(most)))
}

pub fn document(comparison: &Comparison, top: usize, regressions: Option<&[String]>) -> Document {
    let mut document = Document::default();
    for (at, side) in comparison.sides.iter().enumerate() {
        let ranks = side
            .ranks
            .map_or_else(|| "ranks unknown".to_owned(), |ranks| plural(ranks as usize, "rank"));
        document.sentence(format!(
            "{}: {} ({ranks}, {})",
            comparison.side_name(at),
            side.label,
            plural(side.repeats, "run")
        ));
    }
    headline(&mut document, comparison);
    let is_timed = |row: &&Row| row.times.iter().any(Option::is_some);
    document.table(
        "Stages: mean time over ranks",
        table(comparison, comparison.stages.iter().filter(is_timed).take(top.max(MOST_LISTED))),
    );
    let all = comparison.events.len();
    let part =
        if top < all { format!(" (the {top} of {all} that changed most)") } else { String::new() };
    let heading = format!("Events{part}: time, with the events inside");
    document.table(heading, table(comparison, comparison.events.iter().take(top)));
    functions(&mut document, comparison, top);
    other_figures(&mut document, comparison, top);
    presence(&mut document, comparison, top.max(MOST_LISTED));
    let names = || (0..comparison.sides.len()).map(|side| comparison.side_name(side));
    let mut renamed = Table::new(names()).left(0..comparison.sides.len());
    for stage in &comparison.renamed {
        renamed.row(
            stage.iter().map(|name| name.as_deref().map_or_else(|| "-".to_owned(), safe::name)),
        );
    }
    document.table("Stages taken as renamed, for their like events", renamed);
    differences(&mut document, comparison);
    match regressions {
        Some([]) => document.heading("No regression above the threshold"),
        Some(regressions) => {
            document.heading(format!(
                "{} above the threshold",
                plural(regressions.len(), "regression")
            ));
            regressions
                .iter()
                .take(top.max(MOST_LISTED))
                .for_each(|regression| document.item(regression));
        }
        None => {}
    }
    document
}

fn headline(document: &mut Document, comparison: &Comparison) {
    document.heading("Result");
    for (side, change) in comparison.run.changes.iter().enumerate() {
        let subject = if comparison.sides.len() == 2 {
            "Whole run".to_owned()
        } else {
            comparison.side_name(side + 1)
        };
        let verdict = change.judgement().map(|judgement| format!(", {judgement}"));
        let style = match change.verdict {
            Verdict::Slower => BAD,
            Verdict::Faster => GOOD,
            _ => BOLD,
        };
        document.styled(
            style,
            format!("{subject}: {}{}", from_to(&comparison.run, side), verdict.unwrap_or_default()),
        );
    }
    let leads = &comparison.leads;
    let is_large = |lead: &&Lead| lead.seconds.abs() >= 0.2 * leads[0].seconds.abs();
    for (at, lead) in leads.iter().filter(is_large).take(MOST_LEADS).enumerate() {
        let is_largest = |other: &Lead| other.seconds / lead.seconds <= 1.0;
        let opening = match at {
            0 if leads.iter().all(is_largest) => "Largest change",
            0 => "Largest change in an event",
            _ => "Also",
        };
        document.sentence(format!("{opening}: {}", describe(comparison, lead)));
    }
    for (side, first) in
        (1..).zip(&comparison.functions).filter_map(|(at, all)| Some((at, all.first()?)))
    {
        let side =
            (comparison.sides.len() > 2).then(|| format!(" in {}", comparison.side_name(side)));
        document.sentence(format!("By samples, {}{}.", first.words(), side.unwrap_or_default()));
    }
    let single: Vec<_> = comparison.sides.iter().filter(|side| side.repeats == 1).collect();
    if comparison.rows().flat_map(|row| &row.changes).any(|change| change.interval.is_some()) {
        let found = |verdict| {
            comparison
                .events
                .iter()
                .filter(|row| row.changes.iter().any(|change| change.verdict == verdict))
                .count()
        };
        document.sentence(format!(
            "Events: {} slower, {} faster. If nothing had changed, the chance that any row is called \
             slower or faster would be under {}.",
            found(Verdict::Slower),
            found(Verdict::Faster),
            percent(1.0 - CONFIDENCE)
        ));
        single.iter().for_each(|side| document.sentence(format!("The noise of {} is unknown, as it is a single run; it is taken to be the other side's.", side.label)));
    } else if single.len() == comparison.sides.len() {
        document.sentence(
            "These are single runs, so the noise is unknown; even a quiet machine varies by about 5%. \
             For a verdict, give a folder of repeats on each side.",
        );
    }
    comparison.remarks.iter().for_each(|remark| document.sentence(format!("Note: {remark}")));
}

fn functions(document: &mut Document, comparison: &Comparison, top: usize) {
    for (side, changes) in (1..).zip(&comparison.functions) {
        let [before, after] = [0, side].map(|side| comparison.side_name(side));
        let mut table = Table::new(["Function", &before, &after, "Change", "Where"]).left([0, 4]);
        for change in changes.iter().take(top) {
            let times =
                [seconds(change.before), seconds(change.after), signed_seconds(change.seconds)];
            table.row(
                [safe::name(&change.function)]
                    .into_iter()
                    .chain(times)
                    .chain([safe::name(&change.place)]),
            );
        }
        document.table(
            "Functions that changed: CPU time on the slowest rank, estimated from samples",
            table,
        );
    }
}

fn describe(comparison: &Comparison, lead: &Lead) -> String {
    let row = comparison.rows().find(|row| lead.is(row));
    let change = row.map(|row| &row.changes[lead.side]);
    let is_mesh = lead.event.as_deref().and_then(Kind::of).is_some_and(Kind::is_mesh_distribution);
    let mut text = if is_mesh { "mesh distribution, " } else { "" }.to_owned();
    text += &row_name(Some(&lead.stage), lead.event.as_deref());
    let (own, whole) = (signed_seconds(lead.seconds), change.and_then(|change| change.seconds));
    let whole = whole.filter(|_| lead.event.is_some());
    text += &whole.map_or_else(
        || format!(", {own} in no event"),
        |whole| format!(", {}", signed_seconds(whole)),
    );
    text.extend(
        row.map(|row| format!(", from {}", from_to(row, lead.side).replace(UNKNOWN, "none"))),
    );
    text.extend(
        (comparison.sides.len() > 2)
            .then(|| format!(" in {}", comparison.side_name(lead.side + 1))),
    );
    if change.is_some_and(|change| change.verdict == Verdict::CantTell) {
        text += ", which may be noise";
    }
    if whole.is_some_and(|whole| lead.seconds / whole < 0.8) {
        text += &format!(". Of that, {own} arises in the event itself");
    }
    text += if lead.is_waiting { ". That is time spent waiting for other ranks." } else { "." };
    text.extend(
        lead.waiting_in
            .iter()
            .map(|event| format!(" That changes the other ranks' wait in {}.", safe::name(event))),
    );
    if !lead.callers.is_empty() {
        let callers: Vec<_> = lead.callers.iter().map(|name| safe::name(name)).collect();
        text += &format!(" It shows in what calls it too: {}.", callers.join(", "));
    }
    text
}

fn table<'a>(comparison: &Comparison, rows: impl Iterator<Item = &'a Row>) -> Table {
    let mut rows = rows.peekable();
    let of_events = rows.peek().is_some_and(|row| row.event.is_some());
    let has_verdicts = comparison.sides.iter().any(|side| side.repeats > 1);
    let with_stage = of_events && comparison.stages.len() > 1;
    let mut header = vec![if of_events { "Event" } else { "Stage" }.to_owned()];
    header.extend(with_stage.then(|| "Stage".to_owned()));
    header.push(comparison.side_name(0));
    for side in 1..comparison.sides.len() {
        header.extend([comparison.side_name(side), "Change".to_owned(), "%".to_owned()]);
        header.extend(
            ["Interval", "Verdict"].map(str::to_owned).into_iter().filter(|_| has_verdicts),
        );
    }
    header.extend(of_events.then(|| "Why".to_owned()));
    let columns = |name| {
        header.iter().enumerate().filter(move |column| column.1 == name).map(|column| column.0)
    };
    let left: Vec<_> = ["Event", "Stage", "Verdict", "Why"].into_iter().flat_map(columns).collect();
    let spare = ["Why", "Interval", "Stage"].into_iter().flat_map(columns);
    let spare: Vec<_> = spare.filter(|&column| column > 0).collect();
    let mut table = Table::new(header).left(left).or_beneath(spare);
    for row in rows {
        let time = |side: usize, is_there: bool| {
            if is_there {
                known(row.times[side].map(|time| time.mean), seconds)
            } else {
                "-".to_owned()
            }
        };
        let names = row.event.iter().chain(row.stage.iter().filter(|_| with_stage || !of_events));
        let mut cells: Vec<String> = names.map(|name| safe::name(name)).collect();
        cells.push(time(0, matches!(row.changes[0].presence, Presence::Both | Presence::Vanished)));
        for (side, change) in (1..).zip(&row.changes) {
            cells.push(time(side, matches!(change.presence, Presence::Both | Presence::Appeared)));
            cells.extend([
                known(change.seconds, signed_seconds),
                change.fraction.map(signed_percent).unwrap_or_default(),
            ]);
            if has_verdicts {
                cells.extend([
                    interval(change).unwrap_or_default(),
                    change.verdict.words().to_owned(),
                ]);
            }
        }
        let why = Some(row.why()).filter(|why| !why.is_empty());
        let is_large = |change: &Change| change.fraction.is_none_or(|by| by.abs() >= USUAL_NOISE);
        let has_changed = row.size() > 0.0 && (why.is_some() || row.changes.iter().any(is_large));
        let inside = row.inside.as_deref().filter(|_| has_changed);
        let inside = inside.map(|outer| format!("inside {}", safe::name(outer)));
        cells.push(why.into_iter().chain(inside).collect::<Vec<_>>().join("; "));
        table.row(cells);
    }
    table
}

fn other_figures(document: &mut Document, comparison: &Comparison, most: usize) {
    let whole = comparison.run.times[0].map_or(0.0, |time| time.mean);
    // What the system measures never repeats exactly, so a little of it is no change.
    let has_changed = |figure: &Figure| {
        let largest = figure.values.iter().flatten().fold(0.0, |most, value| value.abs().max(most));
        let least = match figure.field.column().unit() {
            Unit::Seconds => 0.01 * whole,
            Unit::Bytes => (0.01 * largest).max(1024.0),
            _ => 0.0,
        };
        figure.change() * largest > least
    };
    let all = comparison.rows().flat_map(|row| row.figures.iter().map(move |figure| (row, figure)));
    let mut rows: Vec<_> = all
        .filter(|(_, figure)| {
            has_changed(figure)
                || (most == usize::MAX && figure.values.iter().any(|value| *value != Some(0.0)))
        })
        .collect();
    rows.sort_by(|a, b| {
        let is_counter = |figure: &Figure| figure.field.counter().is_some();
        let first = |figure| (has_changed(figure), is_counter(figure));
        first(b.1).cmp(&first(a.1)).then(b.1.change().total_cmp(&a.1.change()))
    });
    let mut header = ["Figure", "Of"].map(str::to_owned).to_vec();
    header.push(comparison.side_name(0));
    (1..comparison.sides.len())
        .for_each(|side| header.extend([comparison.side_name(side), "%".to_owned()]));
    let mut table = Table::new(header).left([0, 1]).or_beneath([1]);
    for (row, Figure { field, values, .. }) in rows.iter().take(most) {
        let value = |value| figures::figure(field.column(), value);
        let name = field.counter().map_or_else(|| figures::heading(field.column()), safe::name);
        let later = values[1..].iter().flat_map(|&after| {
            let change =
                after.zip(values[0]).map(|(after, before)| (after - before) / before.abs());
            [
                value(after),
                change.filter(|change| change.is_finite()).map(signed_percent).unwrap_or_default(),
            ]
        });
        table.row([name, row.name(), value(values[0])].into_iter().chain(later));
    }
    let part = match most {
        usize::MAX => String::new(),
        _ if rows.len() > most => format!(", the {most} of {} that changed most", rows.len()),
        _ => " that changed".to_owned(),
    };
    document.table(format!("Counters and other figures{part}"), table);
}

fn presence(document: &mut Document, comparison: &Comparison, most: usize) {
    for (presence, heading) in [(Presence::Appeared, "Appeared"), (Presence::Vanished, "Vanished")]
    {
        let item = |row: &Row| {
            let side = row.changes.iter().position(|change| change.presence == presence)?;
            let place = if comparison.sides.len() > 2 {
                format!(", in {}", comparison.side_name(side + 1))
            } else {
                String::new()
            };
            Some(format!(
                "{}: {}{place}",
                row.name(),
                known(row.changes[side].seconds.map(f64::abs), seconds)
            ))
        };
        let items: Vec<String> =
            comparison.stages.iter().chain(&comparison.events).filter_map(item).collect();
        if !items.is_empty() {
            document.heading(heading);
        }
        items.iter().take(most).for_each(|item| document.item(item));
        if items.len() > most {
            document.item(format!("and {} more, which --all lists", items.len() - most));
        }
    }
}

fn differences(document: &mut Document, comparison: &Comparison) {
    if !comparison.differences.is_empty() {
        document.heading("Options and builds that differ");
    }
    for difference in &comparison.differences {
        let value = |value: &Option<String>| match value.as_deref() {
            None => "(not set)".to_owned(),
            Some("") if difference.kind == "build" => "(nothing more)".to_owned(),
            Some("") => "(set)".to_owned(),
            Some(value) => value.to_owned(),
        };
        let values: Vec<String> = difference.values.iter().map(value).collect();
        document.item(format!("{}: {}", difference.name, values.join("  =>  ")));
    }
}
