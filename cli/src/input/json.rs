//! JSON: flopsheet's reports and snapshots, and the runs that `show` writes.

use anyhow::{Context, Result, bail, ensure};
use flopsheet::Report;
use memchr::memmem;
use serde::Deserialize;

use super::{NoLog, run_of_report};
use crate::run::Run;

/// The `format` of what `show --format json` writes.
pub const RUNS_FORMAT: &str = "flopsheet-runs";
/// Its `version`.
pub const RUNS_VERSION: u32 = 1;

#[derive(Deserialize)]
struct Heading {
    format: Option<String>,
    version: Option<u32>,
}

#[derive(Deserialize)]
struct Saved {
    runs: Vec<Run>,
}

/// Whether an input that starts so is JSON of ours, and not job output that begins with a brace.
pub fn is_ours(start: &[u8]) -> bool {
    let has = |mark: &str| memmem::find(start, mark.as_bytes()).is_some();
    // A tool that sorts keys puts `data` before `format`.
    start.trim_ascii_start().starts_with(b"{") && (has("\"flopsheet-") || has("\"empty_message\""))
}

/// The runs in one or more documents, as `cat` would join them.
pub fn runs(text: &str) -> Result<Vec<Run>> {
    // The library writes a report on one line, which saves the pass that finds where each ends.
    if text.starts_with(r#"{"format":"flopsheet-report""#) && !text.trim_end().contains('\n') {
        return Ok(vec![run_of_report(Report::from_json(text)?)]);
    }
    let mut documents = serde_json::Deserializer::from_str(text).into_iter();
    let (mut runs, mut start) = (Vec::new(), 0);
    while let Some(heading) = documents.next() {
        let Heading { format, version } = heading.context("not a whole JSON file")?;
        let document = &text[start..documents.byte_offset()];
        start = documents.byte_offset();
        match format.as_deref() {
            Some("flopsheet-report" | "flopsheet-snapshot") => {
                runs.push(run_of_report(Report::from_json(document)?));
            }
            Some(RUNS_FORMAT) => runs.extend(saved_runs(document, version.unwrap_or_default())?),
            _ if runs.is_empty() => bail!(NoLog("this JSON is no report of flopsheet's")),
            _ => bail!("the JSON after run {} is no report of flopsheet's", runs.len()),
        }
    }
    Ok(runs)
}

fn saved_runs(document: &str, version: u32) -> Result<Vec<Run>> {
    ensure!(
        version <= RUNS_VERSION,
        "this file has format version {version}, and this flopsheet reads up to {RUNS_VERSION}; update flopsheet"
    );
    let Saved { runs } = serde_json::from_str(document).context("not a whole file of runs")?;
    ensure!(!runs.is_empty(), "this file lists no runs");
    runs.into_iter().map(checked).collect()
}

fn checked(run: Run) -> Result<Run> {
    if let Some(report) = run.report {
        // The library checks a report only as it reads one. The run's figures follow from it.
        let report = Report::from_json(&report.to_json())?;
        return Ok(Run { origin: run.origin, ..run_of_report(report) });
    }
    let mut calls = run.calls.iter().enumerate();
    let is_ordered = calls.all(|(at, call)| call.parent.is_none_or(|parent| parent < at));
    ensure!(is_ordered, "damaged: a call comes before its parent");
    Ok(run)
}
