//! A table of timings.

use std::io::Read;
use std::path::Path;

use anyhow::{Context, Result, ensure};

use super::{Sample, of_run};
use crate::input::Reader;
use crate::study::sheet::{Column, Sheet};

/// The table in a sweep's folder.
pub const SWEEP_TABLE: &str = "sweep.csv";

const RANKS: Column = Column {
    names: &[
        "ranks",
        "rank",
        "nranks",
        "numranks",
        "mpiranks",
        "processes",
        "procs",
        "nprocs",
        "np",
        "processors",
        "tasks",
        "ntasks",
        "cores",
        "p",
        "nodes",
        "threads",
    ],
    required: true,
};
const TIME: Column = Column {
    names: &[
        "time",
        "times",
        "timein",
        "seconds",
        "walltime",
        "runtime",
        "totaltime",
        "elapsed",
        "elapsedtime",
        "t",
    ],
    required: true,
};
const SIZE: Column = Column {
    names: &["size", "sizes", "problemsize", "unknowns", "dofs", "dof", "elements", "cells", "n"],
    required: false,
};
const THREADS: Column = Column { names: &["threads"], required: false };
/// A sweep's: the file with the run's own report, whose time leaves out the launcher's.
const REPORT: Column = Column { names: &["flopsheetreport"], required: false };
/// That of our own CSV.
const PREDICTED: Column = Column { names: &["predicted"], required: false };

/// The samples of the table in `from`, if it is one. Files that it names lie in `folder`.
pub fn read(
    name: &str,
    from: impl Read,
    folder: &Path,
    reader: &Reader,
) -> Result<Option<Vec<Sample>>> {
    let Some(mut sheet) = Sheet::read(name, from, &[RANKS, TIME])? else { return Ok(None) };
    sheet.drop_notes();
    sheet.check_widths()?;
    if let Some(predicted) = sheet.position(&PREDICTED)? {
        sheet.rows.retain(|row| !row.cell(predicted).eq_ignore_ascii_case("true"));
    }
    ensure!(!sheet.rows.is_empty(), "{name} has a header but no rows");
    let (Some(ranks_at), Some(time_at)) = (sheet.position(&RANKS)?, sheet.position(&TIME)?) else {
        return Ok(None);
    };
    let positive = |position, values: Vec<f64>| match values.iter().position(|&value| value <= 0.0)
    {
        Some(row) => Err(sheet.bad(&sheet.rows[row], position, "must be above zero")),
        None => Ok(values),
    };
    let filled = |&position: &usize| sheet.rows.iter().any(|row| !row.cell(position).is_empty());
    let ranks = sheet.counts(ranks_at)?;
    let sizes = sheet
        .position(&SIZE)?
        .filter(filled)
        .map(|at| positive(at, sheet.numbers(at)?))
        .transpose()?;
    let times = positive(time_at, sheet.seconds(time_at)?)?;
    let threads = sheet.position(&THREADS)?.filter(|&at| at != ranks_at).filter(filled);
    let threads = threads.map(|at| sheet.counts(at)).transpose()?;
    let report_at = sheet.position(&REPORT)?;

    let mut samples = Vec::new();
    for (index, row) in sheet.rows.iter().enumerate() {
        let size = sizes.as_ref().map(|sizes| sizes[index]);
        let threads = threads.as_ref().map(|threads| threads[index]);
        let label = sheet.place(row);
        samples.push(match report_at.map(|at| row.cell(at)).filter(|file| !file.is_empty()) {
            Some(file) => {
                let last = reader.read(folder.join(file)).with_context(|| label)?.pop();
                let own = of_run(last.context("the report is empty")?)?;
                Sample { size: own.size.or(size), threads: threads.unwrap_or(own.threads), ..own }
            }
            None => Sample {
                label,
                ranks: ranks[index],
                threads: threads.unwrap_or(1),
                size,
                time: times[index],
                run: None,
            },
        });
    }
    Ok(Some(samples))
}
