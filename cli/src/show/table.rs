//! Any run in the layout of flopsheet's own table, so that what is posted can be read back.

use flopsheet::render::number::{Fixed, Scientific};

use super::summary::command_line;
use crate::input::END;
use crate::output::number::{UNKNOWN, known};
use crate::output::{Table, safe};
use crate::run::warnings::{DEBUG_BUILD, Topic};
use crate::run::{Event, Figure, Run, Stage};

fn scientific(value: Option<f64>, decimals: usize) -> String {
    known(value, |value| Scientific(value, decimals).to_string())
}

fn fixed(value: Option<f64>, decimals: usize) -> String {
    known(value, |value| Fixed(value, decimals).to_string())
}

pub fn render(run: &Run) -> String {
    let mut text = header(run);
    for part in [totals(run), stages(run), events(run)].into_iter().filter(|part| !part.is_empty())
    {
        text += &format!("\n{part}");
    }
    text + &trailer(run)
}

fn header(run: &Run) -> String {
    let about = &run.about;
    let threads = about
        .threads
        .map(|threads| format!(", with threads on each: {threads}"))
        .unwrap_or_default();
    let is_unsaid = about.debug_build == Some(true) && !run.warns_of(Topic::DebugBuild);
    let items = [
        ("Program:", command_line(run)),
        ("Started:", about.date.clone()),
        (
            "Ranks:",
            Some(
                run.ranks.map_or_else(|| "unknown".to_owned(), |ranks| format!("{ranks}{threads}")),
            ),
        ),
        ("Hosts:", about.host.clone()),
        ("User:", about.user.clone()),
        ("Profiler:", Some(about.version.clone().unwrap_or_else(|| "unknown".to_owned()))),
        ("Size:", about.problem_size.map(|size| size.to_string())),
        ("Note:", is_unsaid.then(|| DEBUG_BUILD.to_owned())),
    ];
    let items = items.into_iter().filter_map(|(label, text)| Some((label, text?)));
    let metadata =
        about.metadata.iter().map(|pair| ("Metadata:", format!("{} = {}", pair.name, pair.value)));
    let warnings = run.warnings.iter().map(|warning| ("Note:", warning.clone()));
    let unread = run
        .has_unread_lines()
        .then(|| ("Note:", "Not all of the original log could be read.".to_owned()));
    let lines = items.chain(metadata).chain(warnings).chain(unread);
    let banner = format!("--- flopsheet {} performance summary ---\n", env!("CARGO_PKG_VERSION"));
    lines.fold(banner, |text, (label, item)| {
        text + &format!("{label:9} {}\n", safe::terminal(&item))
    })
}

fn totals(run: &Run) -> String {
    let totals = &run.totals;
    let mut table = Table::new(["", "Max", "Max/Min", "Avg", "Total"]);
    for (label, figure, columns) in [
        ("Time (sec):", &totals.time, 3),
        ("Objects:", &totals.objects, 3),
        ("Flops:", &totals.flops, 4),
        ("Flops/sec:", &totals.flop_rate, 4),
        ("Memory (bytes):", &totals.memory, 4),
        ("MPI Msg Count:", &totals.messages, 4),
        ("MPI Msg Len (bytes):", &totals.message_bytes, 4),
        ("MPI Reductions:", &totals.reductions, 2),
    ] {
        if *figure != Figure::default() {
            let Figure { max, ratio, mean, sum } = *figure;
            // Older tables give this ratio five decimals.
            let decimals = if fixed(ratio, 5).ends_with("00") { 3 } else { 5 };
            let cells = [
                label.to_owned(),
                scientific(max, 3),
                fixed(ratio, decimals),
                scientific(mean, 3),
                scientific(sum, 3),
            ];
            table.row(cells.into_iter().take(1 + columns));
        }
    }
    if table.is_empty() { String::new() } else { table.text() }
}

fn number(position: usize, stage: &Stage) -> usize {
    stage.number.map_or(position, |number| number as usize)
}

/// Puts each of `groups`, a title and its first column, over that column of `headings`.
fn group_titles(headings: &str, groups: &[(&str, usize)]) -> String {
    let start = |word: &str| word.as_ptr().addr() - headings.as_ptr().addr();
    let starts: Vec<usize> =
        [0].into_iter().chain(headings.split_whitespace().map(start)).collect();
    let place = |line: String, &(title, column): &(&str, usize)| match column {
        0 => title.to_owned(),
        _ => format!("{line:0$} {title}", starts[column] - 1),
    };
    groups.iter().fold(String::new(), place) + "\n"
}

fn stages(run: &Run) -> String {
    const TITLE: &str = "Summary of Stages:";
    let mut table = Table::new([
        "", "Avg", "%Total", "Sum", "%Total", "Count", "%Total", "Avg", "%Total", "Count", "%Total",
    ]);
    for (position, stage) in
        run.stages.iter().enumerate().filter(|(_, stage)| stage.work.time.mean.is_some())
    {
        let work = &stage.work;
        let figures = [
            (work.time.mean, 4),
            (work.flops.sum, 4),
            (work.messages, 3),
            (work.message_length, 3),
            (work.reductions, 3),
        ];
        let label = format!("{:2}: {}:", number(position, stage), safe::name(&stage.name));
        let cells = figures.into_iter().zip(stage.of_run.columns()).flat_map(
            |((figure, decimals), share)| {
                [scientific(figure, decimals), known(share, |share| format!("{share:.1}%"))]
            },
        );
        table.row([format!("{label:0$}", TITLE.len())].into_iter().chain(cells));
    }
    if table.is_empty() {
        return String::new();
    }
    let groups = [
        (TITLE, 0),
        ("Time", 1),
        ("Flop", 3),
        ("Messages", 5),
        ("Msg Length", 7),
        ("Reductions", 9),
    ];
    let text = table.text();
    group_titles(text.lines().next().unwrap_or_default(), &groups) + &text
}

fn events(run: &Run) -> String {
    let any = |has: fn(&Event) -> bool| run.events().any(|(_, event)| has(event));
    let mut headings =
        vec!["", "Max", "Ratio", "Max", "Ratio", "Max", "Ratio", "Mess", "AvgLen", "Reduct"];
    headings.extend(["%T", "%F", "%M", "%L", "%R"].repeat(2));
    headings.push("Mflop/s");
    let mut groups = vec![
        ("Event", 0),
        ("Count", 1),
        ("Time (sec)", 3),
        ("Flop", 5),
        ("--- Global ---", 10),
        ("--- Stage ----", 15),
        ("Total", 20),
    ];
    let further: [(bool, &str, &[&str]); 3] = [
        (any(|event| event.sync_time.is_some()), "Sync", &["(sec)"]),
        (
            any(|event| event.memory.is_some()),
            "Malloc (MB)",
            &["Kept", "Extra", "Peak", "Resident"],
        ),
        (
            any(|event| event.gpu.is_some()),
            "GPU",
            &["Mflop/s", "CopiesIn", "MB", "CopiesOut", "MB", "%F"],
        ),
    ];
    for (_, title, columns) in further.iter().filter(|group| group.0) {
        groups.push((title, headings.len()));
        headings.extend(*columns);
    }
    let mut table = Table::new(headings);
    run.events().for_each(|(_, event)| table.row(cells(event)));
    let mut lines = table.lines(1).into_iter();
    let headings = lines.next().unwrap_or_default();
    let rule = "-".repeat(headings.len()) + "\n";
    let mut text = format!("{}{headings}\n{rule}", group_titles(&headings, &groups));
    for (position, stage) in run.stages.iter().enumerate() {
        if stage.number.is_some() {
            text += &format!(
                "\n--- Event Stage {}: {}\n\n",
                number(position, stage),
                safe::name(&stage.name)
            );
        }
        text.extend(lines.by_ref().take(stage.events.len()).map(|line| line + "\n"));
    }
    text + &rule
}

fn cells(event: &Event) -> Vec<String> {
    let work = &event.work;
    let mut cells =
        vec![safe::name(&event.name), fixed(work.count.max, 0), fixed(work.count.ratio, 1)];
    cells.extend([
        scientific(work.time.max, 4),
        fixed(work.time.ratio, 1),
        scientific(work.flops.max, 2),
        fixed(work.flops.ratio, 1),
    ]);
    cells.extend(
        [work.messages, work.message_length, work.reductions].map(|figure| scientific(figure, 1)),
    );
    cells.extend(
        [event.of_run, event.of_stage]
            .iter()
            .flat_map(|shares| shares.columns().map(|share| fixed(share, 0))),
    );
    cells.push(fixed(event.mflops, 0));
    cells.extend(event.sync_time.map(|seconds| scientific(Some(seconds), 4)));
    let mega = |bytes: Option<f64>| bytes.map(|bytes| bytes / 1e6);
    if let Some(memory) = event.memory {
        cells.extend(
            [memory.kept, memory.temporary, memory.peak_growth, memory.resident_growth]
                .map(|bytes| fixed(mega(bytes), 0)),
        );
    }
    if let Some(gpu) = &event.gpu {
        cells.extend([
            fixed(gpu.mflops, 0),
            fixed(gpu.copies_in, 0),
            scientific(mega(gpu.bytes_in), 2),
        ]);
        cells.extend([
            fixed(gpu.copies_out, 0),
            scientific(mega(gpu.bytes_out), 2),
            fixed(gpu.flop_share, 0),
        ]);
    }
    cells
}

fn trailer(run: &Run) -> String {
    let mut objects = Table::new(["  Class", "Stage", "Created", "Destroyed"]);
    for (position, stage) in run.stages.iter().enumerate() {
        for row in &stage.objects {
            let class = format!("  {}", safe::name(&row.class));
            objects.row([
                class,
                number(position, stage).to_string(),
                row.created.to_string(),
                row.destroyed.to_string(),
            ]);
        }
    }
    let mut text = String::from("\n");
    if !objects.is_empty() {
        text += &format!("Objects by class:\n{}\n", objects.text());
    }
    for setting in &run.about.build {
        text += &format!(
            "Built: {}\n",
            safe::terminal(&format!("{} = {}", setting.name, setting.value))
        );
    }
    let latency = &run.latency;
    let costs = [
        ("a clock read", latency.clock),
        ("an event", latency.probe),
        ("a barrier", latency.barrier),
        ("an empty message", latency.empty_message),
    ];
    let costs = costs.map(|(what, seconds)| format!("{what} {}", scientific(seconds, 2)));
    let measured: Vec<_> = costs.into_iter().filter(|cost| !cost.ends_with(UNKNOWN)).collect();
    if !measured.is_empty() {
        text += &format!("Measured seconds for {}.\n", measured.join(", "));
    }
    text + END + "\n"
}
