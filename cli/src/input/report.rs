//! flopsheet's own JSON and `.ranks` folders, and the JSON that `show` writes.

use std::borrow::Cow;
use std::path::Path;
use std::time::{Duration, UNIX_EPOCH};

use anyhow::{Context, Result, ensure};
use flopsheet::Report;
use flopsheet::report::{self, CallKind, EventRow, MAIN_STAGE, StageRow, Stat};
use memchr::memmem;
use serde::{Deserialize, Serialize};

use super::exact;
use crate::run::{
    About, Call, Event, Figure, Latency, Objects, Run, Setting, Source, Stage, Totals, Work,
};
use crate::study::machine::hold::Held;

const FORMAT: &str = "flopsheet-runs";
const VERSION: u32 = 1;

/// Runs as `show --format json` writes them, which can be read back.
#[derive(Serialize, Deserialize)]
pub struct Saved<'a> {
    format: String,
    version: u32,
    runs: Cow<'a, [Run]>,
    /// Each run beside a machine. It follows from the runs, so it is not read back.
    #[serde(skip_deserializing, skip_serializing_if = "<[_]>::is_empty")]
    machine: &'a [Held],
}

impl<'a> Saved<'a> {
    /// These runs, ready to be written.
    pub fn new(runs: &'a [Run], machine: &'a [Held]) -> Self {
        Self { format: FORMAT.to_owned(), version: VERSION, runs: runs.into(), machine }
    }
}

/// Whether an input that starts so is JSON of ours, and not job output that begins with a brace.
pub fn is_json(start: &[u8]) -> bool {
    let has = |mark: &str| memmem::find(start, mark.as_bytes()).is_some();
    // A tool that sorts keys puts `data` before `format`.
    start.trim_ascii_start().starts_with(b"{") && (has("\"flopsheet-") || has("\"empty_message\""))
}

/// The runs in a JSON file.
pub fn from_json(text: &str) -> Result<Vec<Run>> {
    let start = &text[..text.floor_char_boundary(256)];
    if !start.contains(FORMAT) {
        return Ok(vec![run_of_report(Report::from_json(text)?)]);
    }
    let saved: Saved = serde_json::from_str(text).context("not a whole file of runs")?;
    ensure!(
        saved.version <= VERSION,
        "this file has format version {}, and this flopsheet reads up to {VERSION}; update flopsheet",
        saved.version
    );
    ensure!(!saved.runs.is_empty(), "this file lists no runs");
    for run in saved.runs.iter() {
        let is_ordered = run
            .calls
            .iter()
            .enumerate()
            .all(|(at, call)| call.parent.is_none_or(|parent| parent < at));
        ensure!(is_ordered, "damaged: a call comes before its parent");
        if let Some(report) = &run.report {
            // The library checks a report only as it reads one.
            Report::from_json(&report.to_json())?;
        }
    }
    Ok(saved.runs.into_owned())
}

/// The run whose ranks saved their snapshots in `folder`.
pub fn from_snapshots(folder: &Path) -> Result<Run> {
    Ok(run_of_report(Report::from_ranks_folder(folder)?))
}

/// A report as a run, which keeps it in [`Run::report`].
pub fn run_of_report(report: Report) -> Run {
    let ranks = report.present.len().max(1);
    let costs = &report.costs;
    let mut warnings: Vec<String> = report.doubts().iter().map(ToString::to_string).collect();
    warnings.extend(report.notices.iter().map(ToString::to_string));
    let mut run = Run {
        about: about(&report),
        ranks: Some(report.ranks),
        totals: totals(&report, ranks),
        stages: (0..)
            .zip(&report.profile.stages)
            .map(|(number, row)| stage(&report, number, row))
            .collect(),
        calls: report.profile.calls.iter().map(|node| call(&report, node)).collect(),
        latency: Latency {
            clock: Some(costs.clock),
            barrier: costs.barrier,
            empty_message: costs.empty_message,
        },
        warnings,
        ..Run::default()
    };
    run.origin.source = Source::Report;
    exact::add_shares(&mut run);
    for (stage, row) in run.stages.iter_mut().zip(&report.profile.stages) {
        for (event, row) in stage.events.iter_mut().zip(&row.events) {
            let in_stage = work(&report, &Stat::default(), &row.in_stage.map(|&sum| Stat::of(sum)));
            event.of_stage = exact::shares(exact::amounts(&in_stage), exact::amounts(&stage.work));
        }
    }
    let missing = report.missing();
    if !missing.is_empty() {
        let text = format!("there are no figures from ranks {missing} of {}", report.ranks);
        run.notes.push(crate::run::Note { line: None, text });
    }
    run.report = Some(Box::new(report));
    run
}

fn about(report: &Report) -> About {
    /// The end of the year 9999, past which a date can't be written.
    const LAST_DATE: u64 = 253_402_300_799;
    let info = &report.run;
    let started = UNIX_EPOCH + Duration::from_secs(info.started.min(LAST_DATE));
    let build = [
        ("CPU", Some(&info.cpu)),
        ("MPI", info.mpi_library.as_ref()),
        ("profile", Some(&info.build)),
    ];
    let build = build
        .into_iter()
        .filter_map(|(name, value)| Some(Setting::new(name, value.filter(|v| !v.is_empty())?)));
    let mut about = About {
        id: Some(info.id.clone()).filter(|id| !id.is_empty()),
        program: Some(info.program.clone()),
        host: report.hosts.listed.first().map(|host| host.name.clone()),
        date: Some(humantime::format_rfc3339_seconds(started).to_string()),
        version: Some(format!("flopsheet {}", info.version)),
        threads: Some(report.profile.totals.threads.max as u32),
        debug_build: Some(info.debug_build),
        problem_size: info.problem_size,
        build: build.collect(),
        metadata: info.metadata.iter().map(|(name, value)| Setting::new(name, value)).collect(),
        ..About::default()
    };
    about.set_arguments(&info.arguments);
    about
}

fn totals(report: &Report, ranks: u32) -> Totals {
    let totals = &report.profile.totals;
    let figure = |stat: &Stat| Figure::exact(stat, ranks);
    let figure_if =
        |measured: bool, stat: &Stat| if measured { figure(stat) } else { Figure::default() };
    let (work, mpi) = (&totals.work, report.measured.mpi);
    let mean_length = mpi.then(|| exact::quotient(work.message_bytes.sum, work.messages.sum));
    Totals {
        time: figure(&work.time),
        objects: figure(&totals.objects),
        flops: figure(&work.flops),
        flop_rate: figure(&totals.flop_rate),
        memory: figure_if(totals.peak_resident.min > 0.0, &totals.peak_resident),
        messages: figure_if(mpi, &work.messages),
        message_bytes: Figure { mean: mean_length, ..figure_if(mpi, &work.message_bytes) },
        reductions: figure_if(mpi, &work.reductions),
    }
}

fn work(report: &Report, count: &Stat, work: &report::Work<Stat>) -> Work {
    let figure = |stat: &Stat| Figure::exact(stat, report.present.len());
    let mpi = |value: f64| report.measured.mpi.then_some(value);
    Work {
        count: figure(count),
        time: figure(&work.time),
        flops: figure(&work.flops),
        bytes: Some(work.bytes.sum).filter(|&bytes| bytes > 0.0),
        messages: mpi(work.messages.sum),
        message_length: mpi(exact::quotient(work.message_bytes.sum, work.messages.sum)),
        reductions: mpi(report.mean(work.reductions.sum)),
    }
}

fn stage(report: &Report, number: u32, row: &StageRow<Stat>) -> Stage {
    let event = |row: &EventRow<Stat>| Event {
        name: row.name.clone(),
        work: work(report, &row.count, &row.work),
        sync_time: report.measured.sync.then_some(row.sync_time.max),
        ..Event::default()
    };
    let objects = |row: &report::ObjectRow<Stat>| Objects {
        class: row.class.clone(),
        created: row.created.sum,
        destroyed: row.destroyed.sum,
    };
    Stage {
        name: row.name.clone(),
        number: Some(number),
        work: work(report, &row.count, &row.work),
        events: row.events.iter().map(event).collect(),
        objects: row.objects.iter().map(objects).collect(),
        ..Stage::default()
    }
}

fn call(report: &Report, node: &report::CallNode<Stat>) -> Call {
    let name = match node.kind {
        CallKind::MainThread => MAIN_STAGE,
        CallKind::OtherThreads => crate::run::OTHER_THREADS,
        CallKind::Stage | CallKind::Event => &node.name,
    };
    Call {
        parent: node.parent.map(|parent| parent as usize),
        name: name.to_owned(),
        is_stage: node.kind != CallKind::Event,
        count: node.parent.map(|_| node.count.max),
        time: report.mean(node.time.sum),
        self_time: report.mean(node.self_time.sum),
    }
}
