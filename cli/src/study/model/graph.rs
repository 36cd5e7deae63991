//! A task graph, read from a table with a row for each task.

use std::collections::HashMap;
use std::fs::File;
use std::path::PathBuf;

use anyhow::{Context, Result, anyhow, bail, ensure};
use petgraph::graph::NodeIndex;

use super::answer::Answer;
use super::answer::Value::{Count, Number, Text};
use super::laws::Ranks;
use crate::study::formulas::task_graph::{TaskGraph, work_and_span};
use crate::study::sheet::{Column, Row, Sheet};

const TASK: Column = Column { names: &["task", "name", "id", "node"], required: true };
const COST: Column =
    Column { names: &["cost", "time", "duration", "work", "weight"], required: false };
const AFTER: Column = Column {
    names: &["after", "needs", "dependson", "depends", "deps", "dependencies", "predecessors"],
    required: true,
};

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
        let (graph, tasks) = read_graph(&sheet)?;
        let list = |path: Vec<NodeIndex>, between: &str| {
            const MOST_SHOWN: usize = 40;
            let shown: Vec<_> =
                path.iter().take(MOST_SHOWN).map(|task| tasks[task.index()]).collect();
            let more =
                (path.len() > MOST_SHOWN).then(|| format!("{between}... ({} in all)", path.len()));
            shown.join(between) + &more.unwrap_or_default()
        };
        let (bounds, path) = work_and_span(&graph).map_err(|cycle| {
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

/// The graph, and its tasks' names.
fn read_graph(sheet: &Sheet) -> Result<(TaskGraph, Vec<&str>)> {
    let position = |column| sheet.position(column)?.context("a column is missing");
    let (task, after) = (position(&TASK)?, position(&AFTER)?);
    // As the last column, the list may spill into further cells.
    let spills = after + 1 == sheet.header.cells.len();
    if !spills {
        sheet.check_widths()?;
    }
    let costs = match sheet.position(&COST)? {
        Some(cost) => {
            let costs = sheet.numbers(cost)?;
            if let Some(negative) = costs.iter().position(|&cost| cost < 0.0) {
                return Err(sheet.bad(&sheet.rows[negative], cost, "is negative"));
            }
            costs
        }
        None => vec![1.0; sheet.rows.len()],
    };
    if let Some((row, (last, others))) = sheet.rows.last().zip(costs.split_last()) {
        let is_sum = (others.iter().sum::<f64>() / last - 1.0).abs() < 0.01;
        if is_sum
            && row.cell(after).is_empty()
            && ["total", "sum"].contains(&&*row.cell(task).to_lowercase())
        {
            return Err(sheet.bad(
                row,
                task,
                "looks like the sum of the rows above; take it out, or rename the task",
            ));
        }
    }
    let names: Vec<_> = sheet.rows.iter().map(|row| row.cell(task)).collect();
    let mut graph = TaskGraph::new();
    let mut nodes = HashMap::new();
    for (row, cost) in sheet.rows.iter().zip(costs) {
        if row.cell(task).is_empty() || nodes.insert(row.cell(task), graph.add_node(cost)).is_some()
        {
            return Err(sheet.bad(row, task, "is there twice; give each task one row"));
        }
    }
    for (row, name) in sheet.rows.iter().zip(&names) {
        for earlier in listed(row, after, spills, |name| nodes.contains_key(name)) {
            let Some(&from) = nodes.get(earlier) else {
                bail!(
                    "{}: `{name}` comes after `{earlier}`, which is no task here",
                    sheet.place(row)
                );
            };
            graph.add_edge(from, nodes[name], ());
        }
    }
    Ok((graph, names))
}

/// The names in a list. Spaces part them too, except in a name that is `known`.
fn listed(row: &Row, position: usize, spills: bool, known: impl Fn(&str) -> bool) -> Vec<&str> {
    let cells = row.cells.iter().skip(position).take(if spills { usize::MAX } else { 1 });
    let parts = cells.flat_map(|cell| cell.split([',', ';']).map(str::trim));
    let words = |part| if known(part) { vec![part] } else { str::split_whitespace(part).collect() };
    parts.flat_map(words).filter(|&name| name != "-" || known(name)).collect()
}
