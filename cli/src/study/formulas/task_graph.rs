//! Work and span of a graph of tasks, and Brent's bounds on its time.

use petgraph::algo::{kosaraju_scc, toposort};
use petgraph::graph::{DiGraph, NodeIndex};

/// One of a list of tasks.
#[derive(Clone, Debug, PartialEq)]
pub struct Task {
    /// Its time, in any unit that all tasks share.
    pub cost: f64,
    /// The positions in the list of those that must end first.
    pub after: Vec<usize>,
}

/// The two numbers that bound a task graph's time on any number of ranks.
///
/// ```
/// use flopsheet_cli::study::formulas::task_graph::WorkSpan;
/// let graph = WorkSpan { work: 100.0, span: 10.0 };
/// assert_eq!(graph.brent_bounds(5.0), (20.0, 28.0));
/// assert_eq!(graph.slack(5.0), 2.0);
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct WorkSpan {
    /// T1: the cost of all tasks.
    pub work: f64,
    /// T∞: the cost of the dearest chain.
    pub span: f64,
}

impl WorkSpan {
    /// T1 / T∞: the most speedup that any number of ranks can give.
    pub fn parallelism(&self) -> f64 {
        self.work / self.span
    }

    /// The least time of any schedule, max(T1 / p, T∞), and the most of a greedy one,
    /// (T1 − T∞) / p + T∞.
    pub fn brent_bounds(&self, ranks: f64) -> (f64, f64) {
        ((self.work / ranks).max(self.span), (self.work - self.span) / ranks + self.span)
    }

    /// T1 / (p T∞): the parallelism to spare for each rank.
    pub fn slack(&self, ranks: f64) -> f64 {
        self.parallelism() / ranks
    }
}

/// Work and span, with the positions of a critical path's tasks in order.
///
/// ```
/// use flopsheet_cli::study::formulas::task_graph::{Task, WorkSpan, work_and_span};
/// let task = |cost, after: &[usize]| Task { cost, after: after.to_vec() };
/// let tasks = [task(1.0, &[]), task(3.0, &[0]), task(2.0, &[0]), task(1.0, &[1, 2])];
/// assert_eq!(work_and_span(&tasks), Ok((WorkSpan { work: 7.0, span: 5.0 }, vec![0, 1, 3])));
/// ```
///
/// # Errors
/// The positions of tasks that wait for each other, if there are any.
///
/// # Panics
/// If a task comes after a position past the end of the list.
pub fn work_and_span(tasks: &[Task]) -> Result<(WorkSpan, Vec<usize>), Vec<usize>> {
    let mut graph = DiGraph::new();
    let nodes: Vec<_> = tasks.iter().map(|_| graph.add_node(())).collect();
    for (task, &node) in tasks.iter().zip(&nodes) {
        graph.extend_with_edges(task.after.iter().map(|&earlier| (nodes[earlier], node)));
    }
    let order = toposort(&graph, None).map_err(|_| cycle(&graph))?;
    let mut finish = vec![0.0_f64; tasks.len()];
    let mut waits_for = vec![None; tasks.len()];
    for at in order.into_iter().map(NodeIndex::index) {
        waits_for[at] = latest(&finish, tasks[at].after.iter().copied());
        finish[at] = waits_for[at].map_or(0.0, |last| finish[last]) + tasks[at].cost;
    }
    let end = latest(&finish, 0..tasks.len());
    let mut path: Vec<_> = std::iter::successors(end, |&at| waits_for[at]).collect();
    path.reverse();
    let work = tasks.iter().map(|task| task.cost).sum();
    Ok((WorkSpan { work, span: end.map_or(0.0, |end| finish[end]) }, path))
}

fn latest(finish: &[f64], tasks: impl Iterator<Item = usize>) -> Option<usize> {
    tasks.max_by(|&a, &b| finish[a].total_cmp(&finish[b]))
}

fn cycle(graph: &DiGraph<(), ()>) -> Vec<usize> {
    let is_cycle = |tasks: &Vec<_>| tasks.len() > 1 || graph.contains_edge(tasks[0], tasks[0]);
    let mut tasks = kosaraju_scc(graph).into_iter().find(is_cycle).unwrap_or_default();
    tasks.sort();
    tasks.into_iter().map(NodeIndex::index).collect()
}
