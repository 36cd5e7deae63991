//! Work and span of a graph of tasks, and Brent's bounds on its time.

use petgraph::Direction::Incoming;
use petgraph::algo::{kosaraju_scc, toposort};
use petgraph::graph::{DiGraph, NodeIndex};

/// Tasks weighted by their cost. An edge runs from a task to one that must wait for it.
pub type TaskGraph = DiGraph<f64, ()>;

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

/// Work and span, with the tasks of a critical path in order.
///
/// # Errors
/// Tasks that wait for each other, if there are any.
pub fn work_and_span(graph: &TaskGraph) -> Result<(WorkSpan, Vec<NodeIndex>), Vec<NodeIndex>> {
    let order = toposort(graph, None).map_err(|_| cycle(graph))?;
    let mut finish = vec![0.0_f64; graph.node_count()];
    let mut waits_for = vec![None; graph.node_count()];
    let latest = |finish: &[f64], tasks: &mut dyn Iterator<Item = NodeIndex>| {
        tasks.max_by(|a, b| finish[a.index()].total_cmp(&finish[b.index()]))
    };
    for &task in &order {
        let last = latest(&finish, &mut graph.neighbors_directed(task, Incoming));
        waits_for[task.index()] = last;
        finish[task.index()] = last.map_or(0.0, |last| finish[last.index()]) + graph[task];
    }
    let end = latest(&finish, &mut order.iter().copied());
    let mut path: Vec<_> = std::iter::successors(end, |task| waits_for[task.index()]).collect();
    path.reverse();
    let span = end.map_or(0.0, |end| finish[end.index()]);
    Ok((WorkSpan { work: graph.node_weights().sum(), span }, path))
}

fn cycle(graph: &TaskGraph) -> Vec<NodeIndex> {
    let is_cycle = |tasks: &Vec<_>| tasks.len() > 1 || graph.contains_edge(tasks[0], tasks[0]);
    let mut tasks = kosaraju_scc(graph).into_iter().find(is_cycle).unwrap_or_default();
    tasks.sort();
    tasks
}
