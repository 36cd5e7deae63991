//! From the inputs to samples, each with its ranks, size and time.

mod scope;
mod size;
mod table;

pub use scope::Scope;
pub use size::{SizeSource, Sizing};
pub use table::SWEEP_TABLE;

use std::collections::HashSet;
use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::io::{Read, Seek};
use std::path::Path;

use anyhow::{Context, Result, ensure};
use flopsheet::report::Doubt;
use rayon::prelude::*;

use super::Sample;
use crate::input::{self, NoLog, Reader};
use crate::output::number::plural;
use crate::run::Run;

/// The samples in `inputs`, and what was assumed of them.
pub fn samples(
    inputs: &[OsString],
    source: &SizeSource,
    sizing: &Sizing,
    scope: &Scope,
) -> Result<(Vec<Sample>, Vec<String>)> {
    let reader = Reader { pattern: source.size_from_output.clone() };
    let each: Vec<_> = inputs.par_iter().map(|input| read(&reader, input)).collect();
    let mut each = each.into_iter().collect::<Result<Vec<_>>>()?;
    let mut assumptions = Vec::new();
    source.apply(&mut each, &mut assumptions)?;
    let mut samples: Vec<_> = each.into_iter().flatten().collect();
    input::warn_of_notes(samples.iter().filter_map(|sample| sample.run.as_deref()));
    drop_copies(&mut samples, &mut assumptions);
    count_threads(&mut samples, &mut assumptions);
    sizing.complete(&mut samples, &mut assumptions)?;
    for sample in &mut samples {
        sample.time = scope.time(sample)?;
    }
    assumptions.extend(doubts(&samples));
    Ok((samples, assumptions))
}

/// An input is a table only if it holds no log, since job output may print a table of its own.
fn read(reader: &Reader, input: &OsStr) -> Result<Vec<Sample>> {
    let path = Path::new(input);
    let sweep = path.join(SWEEP_TABLE);
    let path = if sweep.is_file() { &sweep } else { path };
    let is_stream =
        input == "-" || path.metadata().is_ok_and(|about| !about.is_file() && !about.is_dir());
    let name = if input == "-" { "standard input".to_owned() } else { path.display().to_string() };
    let open = || File::open(path).with_context(|| name.clone());
    // A pipe can be read only once, so it is kept for the second look.
    let mut spool = None;
    let runs = if is_stream {
        let mut stream: Box<dyn Read> =
            if input == "-" { Box::new(std::io::stdin()) } else { Box::new(open()?) };
        let file = spool.insert(tempfile::NamedTempFile::new()?);
        std::io::copy(&mut stream.by_ref().take(input::limits::INPUT_BYTES + 1), file)?;
        file.rewind()?;
        reader.read(file.path()).map(|runs| relabel(runs, file.path(), &name))
    } else {
        reader.read(path)
    };
    match runs {
        Err(error) if error.is::<NoLog>() && !path.is_dir() => {
            let file = spool.map_or_else(open, |file| Ok(file.into_file()))?;
            let folder = path.parent().unwrap_or(path);
            table::read(&name, file, folder, reader)?.with_context(|| {
                format!(
                    "{name} has no header with the columns ranks,size,time, and {}",
                    error.root_cause()
                )
            })
        }
        runs => runs?.into_iter().map(of_run).collect(),
    }
}

fn relabel(mut runs: Vec<Run>, path: &Path, name: &str) -> Vec<Run> {
    for run in &mut runs {
        run.origin.label = run.origin.label.replace(&path.display().to_string(), name);
    }
    runs
}

fn of_run(run: Run) -> Result<Sample> {
    let label = run.origin.label.clone();
    let ranks = run.ranks.filter(|&ranks| ranks > 0);
    let ranks = ranks.with_context(|| {
        format!("{label} doesn't say how many ranks ran; give the whole log, with its header")
    })?;
    if let Some(report) = &run.report {
        let missing = report.missing();
        ensure!(
            missing.is_empty(),
            "{label} lacks the figures of ranks {missing}, so that run didn't finish; leave it out"
        );
    }
    let (size, time) = (run.about.problem_size, run.time().unwrap_or(0.0));
    Ok(Sample {
        label,
        ranks,
        threads: run.busy_threads().unwrap_or(1),
        size,
        time,
        run: Some(Box::new(run)),
    })
}

/// One run given twice, as JSON and as text or in two folders, is no repeat: it would narrow the
/// error bars.
fn drop_copies(samples: &mut Vec<Sample>, assumptions: &mut Vec<String>) {
    let (before, mut seen) = (samples.len(), HashSet::new());
    samples.retain(|sample| {
        let Some(run) = &sample.run else { return true };
        let figures = || {
            let times: Vec<_> = run.events().map(|(_, event)| event.work.time.largest()).collect();
            format!("{:?}", (sample.ranks, sample.size, sample.time, &run.about.date, times))
        };
        seen.insert(run.about.id.clone().unwrap_or_else(figures))
    });
    if samples.len() < before {
        assumptions
            .push(format!("Left out {}, given twice.", plural(before - samples.len(), "run")));
    }
}

fn count_threads(samples: &mut [Sample], assumptions: &mut Vec<String>) {
    if samples.windows(2).any(|pair| pair[0].threads != pair[1].threads) {
        assumptions.push("The runs differ in their threads, so p is ranks × threads.".to_owned());
    } else {
        samples.iter_mut().for_each(|sample| sample.threads = 1);
    }
}

/// What makes a study's figures misleading.
fn doubts(samples: &[Sample]) -> Vec<String> {
    let is_debug = |run: &Run| run.about.debug_build == Some(true);
    let is_crowded = |run: &Run| {
        let mut doubts = run.report.iter().flat_map(|report| report.doubts());
        doubts.any(|doubt| matches!(doubt, Doubt::Oversubscribed { .. }))
    };
    let doubt = |holds: &dyn Fn(&Run) -> bool, what: &str| {
        let found: Vec<_> =
            samples.iter().filter(|sample| sample.run.as_deref().is_some_and(holds)).collect();
        found.first().map(|first| {
            format!("{} ({} for one) {what}.", plural(found.len(), "run"), first.label)
        })
    };
    let debug = doubt(
        &is_debug,
        "came from a debug build, which is slower and so seems to scale better than the real one",
    );
    let crowded =
        doubt(&is_crowded, "had more ranks or threads than cores, which no code scales on");
    debug.into_iter().chain(crowded).collect()
}
