//! The call tree, as a flat list so that no depth can overflow a stack.

use serde::{Deserialize, Serialize};

/// The name of the root above all calls that were not on the main thread.
pub const OTHER_THREADS: &str = "(other threads)";

/// One call path.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Call {
    /// The position of its parent in [`Run::calls`](super::Run::calls). `None` at the top.
    pub parent: Option<usize>,
    /// The name of the stage or event.
    pub name: String,
    /// Whether it is a stage, or the top of a thread's calls.
    pub is_stage: bool,
    /// Calls, on the rank with most.
    pub count: Option<f64>,
    /// Seconds, its children's included, as a mean over ranks.
    pub time: f64,
    /// The part of `time` in none of its children.
    pub self_time: f64,
}

/// The position and depth of every call, each before its children and the longest sibling first.
pub fn depth_first(calls: &[Call]) -> Vec<(usize, usize)> {
    let top = calls.len();
    let mut children = vec![Vec::new(); top + 1];
    for (at, call) in calls.iter().enumerate() {
        children[call.parent.filter(|&parent| parent < at).unwrap_or(top)].push(at);
    }
    let mut order = Vec::with_capacity(top);
    let mut pending = vec![(top, 0)];
    while let Some((at, level)) = pending.pop() {
        if at != top {
            order.push((at, level - 1));
            children[at].sort_by(|&a, &b| calls[b].time.total_cmp(&calls[a].time));
        }
        pending.extend(children[at].iter().rev().map(|&child| (child, level + 1)));
    }
    order
}

/// For each call, the name of the stage that it is or that it began in.
pub fn stages_of(calls: &[Call]) -> Vec<&str> {
    let mut stages: Vec<&str> = Vec::with_capacity(calls.len());
    for call in calls {
        let inherited =
            call.parent.filter(|_| !call.is_stage).and_then(|parent| stages.get(parent));
        stages.push(inherited.copied().unwrap_or(&call.name));
    }
    stages
}
