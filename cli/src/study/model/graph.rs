//! A task graph, read from a table with a row for each task.

use std::collections::HashMap;
use std::fs::File;
use std::path::PathBuf;

use anyhow::{Context, Result, anyhow, bail, ensure};

use super::answer::Answer;
use super::answer::Value::{Count, Number, Text};
use super::laws::Ranks;
use crate::study::formulas::task_graph::{Task, work_and_span};
use crate::study::sheet::{Column, Row, Sheet};

const TASK: Column = Column::named("task name id node");
const COST: Column = Column::named("cost time duration work weight seconds flops");
const AFTER: Column = Column::named("after needs dependson depends deps dependencies predecessors");

#[derive(Debug, clap::Args)]
pub struct Args {
    /// A table with the columns task,cost,after. `after` lists the tasks that must end first;
    /// without `cost`, each task costs 1
    file: PathBuf,
    #[command(flatten)]
    at: Ranks,
}

impl Args {
    pub fn answer(&self) -> Result<Answer> {
        let name = self.file.display().to_string();
        let file = File::open(&self.file).with_context(|| format!("can't open {name}"))?;
        let sheet = Sheet::read(&name, file, &[TASK, AFTER])?
            .with_context(|| format!("{name} has no header with the columns task,cost,after"))?;
        let (tasks, names) = read_tasks(&sheet)?;
        let list = |path: Vec<usize>, between: &str| {
            const MOST_SHOWN: usize = 40;
            let shown: Vec<_> = path.iter().take(MOST_SHOWN).map(|&task| names[task]).collect();
            let more =
                (path.len() > MOST_SHOWN).then(|| format!("{between}... ({} in all)", path.len()));
            shown.join(between) + &more.unwrap_or_default()
        };
        let (bounds, path) = work_and_span(&tasks).map_err(|cycle| {
            anyhow!(
                "{name}: these tasks wait for each other, so none can start: {}",
                list(cycle, ", ")
            )
        })?;
        ensure!(bounds.span > 0.0, "{name} has no task that costs anything");
        let row = |&ranks: &f64| {
            let (least, most) = bounds.brent_bounds(ranks);
            vec![
                ("Ranks", Count(ranks)),
                ("Least time", Count(least)),
                ("Most time", Count(most)),
                ("Least speedup", Number(bounds.work / most)),
                ("Most speedup", Number(bounds.work / least)),
                ("Slack", Number(bounds.slack(ranks))),
            ]
        };
        Ok(Answer {
            title: "Work and span: max(T1/p, T∞) ≤ Tp ≤ (T1 - T∞)/p + T∞ for a greedy schedule",
            facts: vec![
                ("Tasks", Count(tasks.len() as f64)),
                ("Work", Count(bounds.work)),
                ("Span", Count(bounds.span)),
                ("Parallelism", Number(bounds.parallelism())),
                ("Critical path", Text(list(path, " > "))),
            ],
            rows: self.at.ranks.iter().map(row).collect(),
        })
    }
}

/// The tasks, and their names.
fn read_tasks(sheet: &Sheet) -> Result<(Vec<Task>, Vec<&str>)> {
    let (task, after) = (sheet.required(&TASK)?, sheet.required(&AFTER)?);
    // As the last column, the list may spill into further cells.
    let spills = after + 1 == sheet.header.cells.len();
    if !spills {
        sheet.check_widths()?;
    }
    let costs = costs(sheet, task, after)?;
    let names: Vec<_> = sheet.rows.iter().map(|row| row.cell(task)).collect();
    let mut positions = HashMap::new();
    for (at, row) in sheet.rows.iter().enumerate() {
        if names[at].is_empty() || positions.insert(names[at], at).is_some() {
            return Err(sheet.bad(row, task, "is there twice; give each task one row"));
        }
    }
    let read = |(row, cost): (&Row, f64)| {
        let position = |earlier| {
            positions.get(earlier).copied().with_context(|| {
                let (place, name) = (sheet.place(row), row.cell(task));
                format!("{place}: `{name}` comes after `{earlier}`, which is no task here")
            })
        };
        let earlier = listed(row, after, spills, |name| positions.contains_key(name));
        Ok(Task { cost, after: earlier.into_iter().map(position).collect::<Result<_>>()? })
    };
    Ok((sheet.rows.iter().zip(costs).map(read).collect::<Result<_>>()?, names))
}

/// Each row's cost, given the positions of the other two columns.
fn costs(sheet: &Sheet, task: usize, after: usize) -> Result<Vec<f64>> {
    let Some(cost) = sheet.position(&COST)? else {
        let mut others = (0..sheet.header.cells.len()).filter(|at| ![task, after].contains(at));
        let is_named = |at| !sheet.header.cell(at).is_empty() && !sheet.is(at, &TASK);
        if let Some(at) = others.find(|&at| is_named(at) && sheet.numbers(at).is_ok()) {
            let (place, heading) = (sheet.place(&sheet.header), sheet.header.cell(at));
            bail!("{place}: if `{heading}` is the cost, head it `cost`; if not, take it out");
        }
        return Ok(vec![1.0; sheet.rows.len()]);
    };
    let costs = sheet.numbers(cost)?;
    if let Some(negative) = costs.iter().position(|&cost| cost < 0.0) {
        return Err(sheet.bad(&sheet.rows[negative], cost, "is negative"));
    }
    if let Some((row, (last, others))) = sheet.rows.last().zip(costs.split_last())
        && (others.iter().sum::<f64>() / last - 1.0).abs() < 0.01
        && row.cell(after).is_empty()
        && ["total", "sum"].contains(&&*row.cell(task).to_lowercase())
    {
        let problem = "looks like the sum of the rows above; take it out, or rename the task";
        return Err(sheet.bad(row, task, problem));
    }
    Ok(costs)
}

/// The names in a list. Spaces part them too, except in a name that is `known`.
fn listed(row: &Row, position: usize, spills: bool, known: impl Fn(&str) -> bool) -> Vec<&str> {
    let cells = row.cells.iter().skip(position).take(if spills { usize::MAX } else { 1 });
    let parts = cells.flat_map(|cell| cell.split([',', ';']).map(str::trim));
    let words = |part| if known(part) { vec![part] } else { str::split_whitespace(part).collect() };
    parts.flat_map(words).filter(|&name| name != "-" || known(name)).collect()
}
