//! The call tree, kept as a flat list so that no depth can overflow a stack.

use serde::{Deserialize, Serialize};

use super::{MAIN_STAGE, Stat};

/// What a node of the call tree stands for.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
#[serde(rename_all = "snake_case")]
pub enum CallKind {
    /// The root of the main thread's calls.
    #[default]
    MainThread,
    /// The root of all other threads' calls. Times under it are summed over threads.
    OtherThreads,
    /// A stage.
    Stage,
    /// An event.
    Event,
}

/// One call path.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct CallNode<T> {
    /// The position of its parent. `None` for the two roots.
    pub parent: Option<u32>,
    /// What it stands for.
    pub kind: CallKind,
    /// The stage's or event's name. Empty for a root.
    pub name: String,
    /// Calls by this path.
    pub count: T,
    /// Seconds, its children's included.
    pub time: T,
    /// Seconds in none of its children.
    pub self_time: T,
    /// Flops, with its children's and those of the threads that worked for it. `None` if it has none,
    /// or the log doesn't tell.
    pub flops: Option<T>,
}

impl CallNode<Stat> {
    /// The flops of all ranks over the greatest time, as the table makes its rates.
    pub fn flop_rate(&self) -> Option<f64> {
        Some(self.flops?.sum / self.time.max).filter(|rate| rate.is_normal())
    }
}

impl<T> CallNode<T> {
    /// Its name, or what its root is called.
    pub fn label(&self) -> &str {
        match self.kind {
            CallKind::MainThread => MAIN_STAGE,
            CallKind::OtherThreads => "(other threads)",
            CallKind::Stage | CallKind::Event => &self.name,
        }
    }

    /// Whether it is a stage, or the top of some threads' calls.
    pub fn is_stage(&self) -> bool {
        self.kind != CallKind::Event
    }
}

/// The position and depth of every call, each before its children and the longest sibling first.
pub fn depth_first(calls: &[CallNode<Stat>]) -> Vec<(usize, usize)> {
    let (top, mut children) = (calls.len(), children(calls));
    let mut order = Vec::with_capacity(top);
    let mut pending = vec![(top, 0)];
    while let Some((at, level)) = pending.pop() {
        if at != top {
            order.push((at, level - 1));
            children[at].sort_by(|&a, &b| calls[b].time.sum.total_cmp(&calls[a].time.sum));
        }
        pending.extend(children[at].iter().rev().map(|&child| (child, level + 1)));
    }
    order
}

/// For each call, the name of the stage that it is or that it began in.
pub fn stages_of<T>(calls: &[CallNode<T>]) -> Vec<&str> {
    let mut stages: Vec<&str> = Vec::with_capacity(calls.len());
    for call in calls {
        let inherited =
            call.parent.filter(|_| !call.is_stage()).map(|parent| stages[parent as usize]);
        stages.push(inherited.unwrap_or(call.label()));
    }
    stages
}

/// The positions of each node's children, and then one more list with those of the roots.
pub(crate) fn children<T>(calls: &[CallNode<T>]) -> Vec<Vec<usize>> {
    let mut children = vec![Vec::new(); calls.len() + 1];
    for (position, call) in calls.iter().enumerate() {
        children[call.parent.map_or(calls.len(), |parent| parent as usize)].push(position);
    }
    children
}

/// A call's kind and the start of its name, as a number that is quick to sort by.
fn leading_bytes<T>(call: &CallNode<T>) -> u128 {
    let (mut bytes, length) = ([0; 16], call.name.len().min(15));
    bytes[0] = call.kind as u8;
    bytes[1..=length].copy_from_slice(&call.name.as_bytes()[..length]);
    u128::from_be_bytes(bytes)
}

/// Puts a tree in the one order that profiles keep: depth first, siblings by kind and name.
pub fn in_order<T: Default>(mut calls: Vec<CallNode<T>>) -> Vec<CallNode<T>> {
    let mut children = children(&calls);
    for siblings in children.iter_mut().filter(|siblings| siblings.len() > 1) {
        let keyed = siblings.iter().map(|&at| (leading_bytes(&calls[at]), &calls[at].name, at));
        let mut keyed = Vec::from_iter(keyed);
        keyed.sort_unstable();
        *siblings = keyed.into_iter().rev().map(|(.., at)| at).collect();
    }
    let mut ordered = Vec::with_capacity(calls.len());
    let mut pending: Vec<_> = children[calls.len()].iter().map(|&at| (at, None)).collect();
    while let Some((at, parent)) = pending.pop() {
        pending.extend(children[at].iter().map(|&child| (child, Some(ordered.len() as u32))));
        ordered.push(CallNode { parent, ..std::mem::take(&mut calls[at]) });
    }
    ordered
}
