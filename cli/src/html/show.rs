//! The page of one run.

use super::page::{Block, Card, Page, Tile, file_name};
use super::plots::{flame, heat, roofline, times};
use crate::diagnose::{Diagnosis, Finding};
use crate::output::number::{self, count, known, per_second, percent, plural, seconds, short};
use crate::output::{Remark, Table, safe};
use crate::run::{Event, Run, Stage};
use crate::study::machine::roofline::Held;

/// The page of `whole`, with the rows that filters left in `shown`.
pub fn show(whole: &Run, shown: &Run, diagnosis: &Diagnosis, held: Option<&Held>) -> Page {
    let about = &whole.about;
    let program = about.program.as_deref().map(file_name).filter(|name| !name.is_empty());
    let host = about.host.as_ref().map(|host| format!("on {host}"));
    let facts = [program.and(Some(&whole.origin.label)), host.as_ref(), about.date.as_ref()];
    // The run's own warnings are among the findings; those that the filters added are not.
    let notes = shown
        .warnings
        .iter()
        .skip(whole.warnings.len())
        .cloned()
        .chain(whole.notes.iter().map(ToString::to_string));
    let mut page = Page {
        kind: "Profile",
        title: program.unwrap_or(file_name(&whole.origin.label)).to_owned(),
        subtitle: facts.into_iter().flatten().map(String::as_str).collect::<Vec<_>>().join(" · "),
        tiles: tiles(whole),
        notes: notes.collect(),
        blocks: Vec::new(),
    };
    let report = whole.report.as_deref();
    let estimated = "This log has no call tree. Each event is drawn whole under the one most likely \
                     to call it, or left out where none has room. ";
    let zoom = "Click a frame to zoom in, and one above it or Escape to zoom out.";
    let calls = format!("{}{zoom}", if shown.calls.is_empty() { estimated } else { "" });
    let ranks = "An even row is balanced. A rank that is bright in work and dark in a reduction \
                 keeps the others waiting.";
    let sorting = "An event includes those inside it. Click a heading to sort.";
    page.add([
        findings(diagnosis),
        Block::new("Where the time goes", "")
            .with_plots(times::stages(shown))
            .with_plots(times::events(shown)),
        Block::new("Calls", calls).with_plots(flame::plot(shown)),
        Block::new("Events", sorting).with_table(&events(shown)),
        Block::new("Ranks", ranks)
            .with_plots(report.and_then(|report| heat::plot(shown, &report.per_rank))),
    ]);
    let no_roofs = "To draw the roofs, run flopsheet machine and give its file as --machine.";
    let mut machine = held.map_or_else(
        || vec![Block::new("Roofline", no_roofs)],
        |held| Block::all_of(&held.document()),
    );
    machine[0].plots.extend(roofline::plot(shown, held.map(|held| held.roofs)));
    page.add(machine);
    page.add([Block { remarks: settings(whole), ..Block::new("About this run", "") }]);
    page
}

fn findings(diagnosis: &Diagnosis) -> Block {
    let card = |finding: &Finding| {
        let topics = ["Evidence"].into_iter().chain(std::iter::repeat(""));
        let evidence = topics.zip(&finding.evidence).map(|(topic, text)| Remark::new(topic, text));
        Card {
            title: finding.title.clone(),
            badge: diagnosis.stake(finding).unwrap_or_default(),
            remarks: evidence.chain([Remark::new("Try", &finding.advice)]).collect(),
        }
    };
    let held_back = (!diagnosis.held_back.is_empty()).then(|| {
        let count = plural(diagnosis.held_back.len(), "finding");
        format!(
            "Held back until the above is fixed: {count}, which flopsheet diagnose --all shows."
        )
    });
    Block {
        sentences: diagnosis.all_clear().map(|text| (false, text)).into_iter().collect(),
        cards: diagnosis.findings.iter().map(card).collect(),
        items: held_back.into_iter().chain(diagnosis.remarks.iter().cloned()).collect(),
        ..Block::new("Findings", "")
    }
}

fn tiles(run: &Run) -> Vec<Tile> {
    let totals = &run.totals;
    let flops =
        totals.flops.sum.filter(|&flops| flops > 0.0).zip(run.time().filter(|&time| time > 0.0));
    let report = run.report.as_deref().filter(|report| report.measured.mpi && report.ranks > 1);
    let efficiency = report.and_then(|report| {
        report.efficiency(&report.profile.totals.work, &report.profile.totals.compute_time)
    });
    let threads = run
        .busy_threads()
        .filter(|&threads| threads > 1)
        .map(|threads| format!("{} each", plural(threads as usize, "thread")));
    let size = run.about.problem_size.map(|size| format!("problem size {}", count(size)));
    let tiles = [
        run.time().map(|time| Tile::new("Time", seconds(time), size.unwrap_or_default())),
        run.ranks.map(|ranks| Tile::new("Ranks", ranks.to_string(), threads.unwrap_or_default())),
        flops.map(|(flops, time)| {
            Tile::new("Rate", per_second(flops / time, "flop"), format!("{} flops", short(flops)))
        }),
        efficiency.map(|pop| {
            let parts = format!(
                "balance {}, communication {}",
                percent(pop.load_balance),
                percent(pop.communication)
            );
            Tile::new("Parallel efficiency", percent(pop.parallel), parts)
        }),
        totals.messages.sum.filter(|&messages| messages > 0.0).map(|messages| {
            let reductions = totals
                .reductions
                .max
                .map(|reductions| format!("and {} reductions", count(reductions)));
            Tile::new("Messages", count(messages), reductions.unwrap_or_default())
        }),
        totals
            .memory
            .max
            .map(|bytes| Tile::new("Memory", number::bytes(bytes), "on the rank with most")),
    ];
    tiles.into_iter().flatten().collect()
}

fn events(run: &Run) -> Table {
    type Figure<'a> = &'a dyn Fn(&Stage, &Event) -> Option<f64>;
    type Format = fn(f64) -> String;
    let ratio: Format = |ratio| format!("{ratio:.1}");
    let columns: [(&str, Figure, Format); 10] = [
        ("Calls", &|_, event| event.work.count.max, count),
        ("Time (s)", &|_, event| event.work.time.largest(), short),
        ("Max/min", &|_, event| event.work.time.ratio, ratio),
        (
            "Of the run",
            &|stage, event| {
                Some(run.mean_time(stage, event)? / run.totals.time.mean?)
                    .filter(|share| share.is_finite())
            },
            percent,
        ),
        ("Flops", &|stage, event| run.total_flops(stage, event), short),
        ("Mflop/s", &|_, event| event.mflops, short),
        (
            "GB/s",
            &|_, event| {
                Some(event.work.bytes? / event.work.time.max? / 1e9).filter(|rate| rate.is_finite())
            },
            short,
        ),
        ("Messages", &|_, event| event.work.messages, count),
        ("Mean length (B)", &|_, event| event.work.message_length, count),
        ("Reductions", &|_, event| event.work.reductions, count),
    ];
    let is_known =
        |figure: Figure| run.events().any(|(stage, event)| figure(stage, event).is_some());
    let columns: Vec<_> = columns.iter().filter(|column| is_known(column.1)).collect();
    let mut rows: Vec<_> = run.events().collect();
    let time = |event: &Event| event.work.time.largest().unwrap_or(0.0);
    rows.sort_by(|a, b| time(b.1).total_cmp(&time(a.1)));
    let mut table =
        Table::new(["Event", "Stage"].into_iter().chain(columns.iter().map(|column| column.0)))
            .left([0, 1]);
    for (stage, event) in rows {
        let figures = columns.iter().map(|(_, figure, show)| known(figure(stage, event), show));
        table.row([safe::name(&event.name), safe::name(&stage.name)].into_iter().chain(figures));
    }
    table
}

fn settings(run: &Run) -> Vec<Remark> {
    let about = &run.about;
    let options = about
        .options
        .iter()
        .flatten()
        .map(|option| format!("{} {}", option.name, option.value).trim().to_owned());
    let command: Vec<_> = about.program.iter().cloned().chain(options).collect();
    let command = (!command.is_empty()).then(|| Remark::new("Command", command.join(" ")));
    let others = about
        .metadata
        .iter()
        .chain(&about.build)
        .map(|setting| Remark::new(&setting.name, &setting.value));
    let profiler = about.version.as_ref().map(|version| Remark::new("Profiler", version));
    command.into_iter().chain(profiler).chain(others).collect()
}
