//! A lane's tree, summed into flat rows and a plain call tree. Times are still in ticks.

use std::collections::BTreeMap;
use std::sync::atomic::Ordering::Relaxed;

use super::lane::{Lane, MOST_PATHS};
use super::names::{Kind, MAIN, Name};
use super::node::{Node, Role};
use super::notices;
use crate::os;
use crate::report::{CallTimes, Memory, NoticeKind, Work};

const MOST_ROWS: usize = 1 << 18;

/// The figures of a stage, or of an event in a stage.
#[derive(Clone)]
pub(crate) struct Row {
    pub stage: &'static Name,
    pub event: Option<&'static Name>,
    pub count: f64,
    pub work: Work<f64>,
    pub in_stage: Work<f64>,
    pub call_times: CallTimes,
    pub sync_time: f64,
    pub memory: Memory<f64>,
    /// Calls and ticks, by the key of their class.
    pub collectives: BTreeMap<u64, (f64, f64)>,
    pub counters: BTreeMap<&'static str, f64>,
    /// By class: the number and bytes of those created, then of those destroyed.
    pub objects: BTreeMap<&'static str, [f64; 4]>,
}

/// Rows, each found by its stage and event.
#[derive(Clone)]
pub(crate) struct Rows {
    /// Sorted as the report is: by stage, with the stage's own row before its events'.
    pub positions: BTreeMap<(u32, Option<u32>), usize>,
    pub rows: Vec<Row>,
}

impl Rows {
    pub const fn new() -> Self {
        Self { positions: BTreeMap::new(), rows: Vec::new() }
    }

    /// The position of a row, which is added if it is new. `None` past the limit.
    pub fn position(
        &mut self,
        stage: &'static Name,
        event: Option<&'static Name>,
    ) -> Option<usize> {
        let key = (stage.id, event.map(|event| event.id));
        if let Some(event) =
            event.filter(|_| self.rows.len() >= MOST_ROWS && !self.positions.contains_key(&key))
        {
            notices::note(NoticeKind::TooManyRows, event.text);
            return None;
        }
        Some(*self.positions.entry(key).or_insert_with(|| {
            self.rows.push(Row {
                stage,
                event,
                count: 0.0,
                work: Work::default(),
                in_stage: Work::default(),
                call_times: CallTimes { shortest: f64::INFINITY, ..CallTimes::default() },
                sync_time: 0.0,
                memory: Memory::default(),
                collectives: BTreeMap::new(),
                counters: BTreeMap::new(),
                objects: BTreeMap::new(),
            });
            self.rows.len() - 1
        }))
    }
}

/// One call path. The root is implied, and its position is `None`.
#[derive(Clone)]
pub(crate) struct Path {
    pub parent: Option<u32>,
    pub name: &'static Name,
    pub count: f64,
    pub self_time: f64,
}

/// A call tree of bounded size, parents first.
#[derive(Clone)]
pub(crate) struct Paths {
    positions: BTreeMap<(Option<u32>, u64), u32>,
    pub paths: Vec<Path>,
    pub root_self_time: f64,
}

/// Where a node's time goes, and whether that is its own path rather than a caller's.
pub(crate) type Placement = (Option<u32>, bool);
pub(crate) const AT_ROOT: Placement = (None, true);

impl Paths {
    pub const fn new() -> Self {
        Self { positions: BTreeMap::new(), paths: Vec::new(), root_self_time: 0.0 }
    }

    /// Adds calls of `name` under `parent`. Past the limit their time stays with the caller.
    pub fn add(
        &mut self,
        (parent, is_own): Placement,
        name: &'static Name,
        count: f64,
        self_time: f64,
    ) -> Placement {
        let key = (parent, name.key());
        let mut position = self.positions.get(&key).copied().filter(|_| is_own);
        if position.is_none() && self.paths.len() < MOST_PATHS as usize {
            position = Some(self.paths.len() as u32);
            self.positions.insert(key, self.paths.len() as u32);
            self.paths.push(Path { parent, name, count: 0.0, self_time: 0.0 });
        }
        match position {
            Some(at) => self.paths[at as usize].count += count,
            None if is_own => notices::note(NoticeKind::TooManyPaths, name.text),
            None => {}
        }
        *position
            .or(parent)
            .map_or(&mut self.root_self_time, |at| &mut self.paths[at as usize].self_time) +=
            self_time;
        (position.or(parent), position.is_some())
    }
}

/// All that one lane has recorded.
#[derive(Clone)]
pub(crate) struct Tally {
    pub rows: Rows,
    pub paths: Paths,
    /// The fewest ticks of any call, by the key of its class.
    pub least_ticks: BTreeMap<u64, u64>,
    pub credited_flops: f64,
    pub credited_calls: f64,
    /// Timed calls, of stages, events and MPI.
    pub probes: f64,
}

/// What was logged in part of the tree. `work.time` is not used.
#[derive(Clone, Copy, Default)]
struct Done {
    work: Work<f64>,
    allocated: f64,
    freed: f64,
}

/// What is measured from a call's start to its end.
#[derive(Clone, Copy, Default)]
struct Spanned {
    time: f64,
    resident: f64,
}

/// A node's figures, read once, and the sums over its subtree.
#[derive(Clone, Default)]
struct Sums {
    is_open: bool,
    span: Spanned,
    /// The spans of the real nodes directly below.
    below: Spanned,
    /// The span less the stages pushed inside it.
    span_in_stage: Spanned,
    done: Done,
    done_in_stage: Done,
    heap_high: i64,
}

impl Done {
    fn add(&mut self, other: &Self) {
        self.work = self.work.zip(&other.work, |a, b| a + b);
        self.allocated += other.allocated;
        self.freed += other.freed;
    }

    fn add_to(&self, row: &mut Row) {
        row.work = row.work.zip(&self.work, |a, b| a + b);
        row.memory.allocated += self.allocated;
        row.memory.kept += self.allocated - self.freed;
    }
}

impl Spanned {
    fn add(&mut self, other: Self) {
        self.time += other.time;
        self.resident += other.resident;
    }

    fn add_to(self, row: &mut Row) {
        row.work.time += self.time;
        row.memory.resident_growth += self.resident;
    }
}

impl Sums {
    fn self_time(&self) -> f64 {
        (self.span.time - self.below.time).max(0.0)
    }
}

fn index(node: &Node) -> usize {
    node.index.get() as usize
}

fn sum_subtrees(lane: &Lane, nodes: &[&'static Node], now: u64) -> Vec<Sums> {
    let resident = lane.detail.memory.then(os::resident_bytes).flatten();
    let mut sums = vec![Sums::default(); nodes.len()];
    // The clock is compared with each node at once, before the lane's thread gets far.
    for (node, sums) in nodes.iter().zip(&mut sums) {
        let ticks;
        (ticks, sums.is_open) = node.ticks(now);
        let growth = resident
            .filter(|_| sums.is_open)
            .map_or(node.resident_growth.get() as i64, |at| node.resident_growth_at(at));
        sums.span = Spanned { time: ticks as f64, resident: growth as f64 };
        sums.heap_high = node.heap_high.load(Relaxed);
        let [flops, bytes] = node.sums.each_ref().map(|sum| sum.total());
        let [messages, message_bytes, reductions, mpi_time, allocated, freed] = [
            &node.messages,
            &node.message_bytes,
            &node.reductions,
            &node.mpi_ticks,
            &node.allocated,
            &node.freed,
        ]
        .map(|cell| cell.get() as f64);
        sums.done = Done {
            work: Work { time: 0.0, flops, bytes, messages, message_bytes, reductions, mpi_time },
            allocated,
            freed,
        };
    }
    if let (Some((_, _, ticks)), Some(current)) =
        (lane.pending_call(now), sums.get_mut(index(lane.current.get())))
    {
        current.done.work.mpi_time += ticks as f64;
    }
    sums.iter_mut().for_each(|sums| sums.done_in_stage = sums.done);

    for &node in nodes.iter().rev() {
        let own = &mut sums[index(node)];
        own.span_in_stage.add(Spanned {
            time: own.self_time(),
            resident: own.span.resident - own.below.resident,
        });
        let (own, role) = (own.clone(), node.role());
        let Some(parent) = node.parent.get().filter(|_| matches!(role, Role::Stage | Role::Event))
        else {
            continue;
        };
        sums[index(parent)].done.add(&own.done);
        if role == Role::Event {
            sums[index(parent)].done_in_stage.add(&own.done_in_stage);
        }
        if let Some(outer) = parent.timed_node().filter(|_| node.is_real()) {
            let outer = &mut sums[index(outer)];
            outer.below.add(own.span);
            if role == Role::Event {
                outer.span_in_stage.add(own.span_in_stage);
            }
            if own.is_open {
                outer.heap_high = outer.heap_high.max(own.heap_high);
            }
        }
    }
    sums
}

impl Tally {
    pub const fn new() -> Self {
        Self {
            rows: Rows::new(),
            paths: Paths::new(),
            least_ticks: BTreeMap::new(),
            credited_flops: 0.0,
            credited_calls: 0.0,
            probes: 0.0,
        }
    }

    /// Adds the lane's nodes as they are at `now`. The caller holds the lane's lock.
    pub(super) fn add_lane(&mut self, lane: &Lane, now: u64) {
        let nodes: Vec<_> = lane.nodes().collect();
        let sums = sum_subtrees(lane, &nodes, now);
        let mut row_positions = Vec::with_capacity(nodes.len());
        let mut placements: Vec<Placement> = Vec::with_capacity(nodes.len());
        for (&node, sums) in nodes.iter().zip(&sums) {
            let position = match node.role() {
                Role::Event => self.rows.position(node.home.get(), Some(node.name.get())),
                _ => self.rows.position(node.stage.get(), None),
            };
            row_positions.push(position);
            placements.push(self.add_path(lane, node, sums, &placements));
            let is_timed = node.is_real() || (node.role() == Role::Root && lane.is_main());
            if let Some(row) = position.map(|at| &mut self.rows.rows[at]) {
                if is_timed {
                    let peak = if sums.is_open {
                        node.heap_peak_with(sums.heap_high)
                    } else {
                        node.heap_peak.get()
                    };
                    row.memory.peak = row.memory.peak.max(peak as f64);
                }
                match node.role() {
                    Role::Event => add_event(row, node, sums, lane.is_main(), now),
                    Role::Root | Role::Stage | Role::Context | Role::Credit => {
                        add_stage(row, node, sums, is_timed)
                    }
                    _ => {}
                }
            }
            self.add_to_outer_rows(node, sums, &row_positions);
            self.add_to_totals(node, sums);
        }
    }

    /// On the main thread ghosts are passed over, so that its self times add up to the run's.
    fn add_path(
        &mut self,
        lane: &Lane,
        node: &Node,
        sums: &Sums,
        placements: &[Placement],
    ) -> Placement {
        let Some(parent) = node.parent.get().map(|parent| placements[index(parent)]) else {
            self.paths.root_self_time += sums.self_time();
            return AT_ROOT;
        };
        if node.is_real() {
            self.paths.add(
                parent,
                node.name.get(),
                (node.count.get() + node.repeated.get()) as f64,
                sums.self_time(),
            )
        } else if lane.is_main() {
            parent
        } else if node.is_ghost() {
            self.paths.add(parent, node.name.get(), 0.0, 0.0)
        } else {
            AT_ROOT
        }
    }

    /// What can't be summed up the tree, since it is sparse or depends on the event above.
    fn add_to_outer_rows(&mut self, node: &'static Node, sums: &Sums, positions: &[Option<usize>]) {
        let (role, name) = (node.role(), node.name.get());
        let (count, amount) = (node.count.get() as f64, sums.done.work.flops);
        let events =
            || node.path().filter(|above| above.role() == Role::Event && above.enclosed.get() == 0);
        let rows = &mut self.rows.rows;
        let around = || events().chain([node]).filter_map(|node| positions[index(node)]);
        match role {
            Role::Counter => {
                around().for_each(|at| *rows[at].counters.entry(name.text).or_default() += amount)
            }
            Role::Collective => around().for_each(|at| {
                let (calls, ticks) = rows[at].collectives.entry(node.key.get()).or_default();
                *calls += count;
                *ticks += sums.span.time;
            }),
            Role::Created | Role::Destroyed => positions[index(node)].into_iter().for_each(|at| {
                let figures = &mut rows[at].objects.entry(name.text).or_default()
                    [if role == Role::Created { 0 } else { 2 }..];
                figures[0] += count;
                figures[1] += amount;
            }),
            // The stage is current again inside events that began in it.
            Role::Stage => {
                let position =
                    |above: &Node| positions[index(above)].filter(|_| above.home.get() == name);
                for at in events().filter_map(position) {
                    rows[at].in_stage =
                        rows[at].in_stage.zip(&sums.done_in_stage.work, |a, b| a + b);
                }
                let timed = |above: &&Node| {
                    node.is_real()
                        && above.is_real()
                        && above.name.get().kind == Kind::Event
                        && above.recursive.get() == 0
                };
                for at in node.lineage().filter(timed).filter_map(position) {
                    rows[at].in_stage.time += sums.span_in_stage.time;
                }
            }
            _ => {}
        }
    }

    fn add_to_totals(&mut self, node: &'static Node, sums: &Sums) {
        match node.role() {
            Role::Credit => self.credited_flops += sums.done.work.flops,
            Role::Collective => {
                let least = self.least_ticks.entry(node.key.get()).or_insert(u64::MAX);
                *least = node.shortest.get().min(*least);
            }
            _ if node.is_real() => {
                self.probes += node.count.get() as f64;
                if node
                    .lineage()
                    .find(|above| above.starts_path())
                    .is_some_and(|head| head.role() == Role::Credit)
                {
                    self.credited_calls += (node.count.get() + node.repeated.get()) as f64;
                }
            }
            _ => {}
        }
    }
}

fn add_stage(row: &mut Row, node: &Node, sums: &Sums, is_timed: bool) {
    sums.done_in_stage.add_to(row);
    if is_timed {
        row.count += (node.count.get() + node.repeated.get()) as f64;
        sums.span_in_stage.add_to(row);
    }
}

fn add_event(row: &mut Row, node: &Node, sums: &Sums, on_main: bool, now: u64) {
    let at_home = node.home.get() == node.stage.get();
    if node.enclosed.get() == 0 {
        sums.done.add_to(row);
        if at_home {
            row.in_stage = row.in_stage.zip(&sums.done_in_stage.work, |a, b| a + b);
        }
    }
    if node.is_ghost() {
        return;
    }
    let (calls, is_outermost) = (node.count.get() as f64, node.recursive.get() == 0);
    // On a worker a stolen task looks like recursion, so every call counts there.
    row.count += if !on_main {
        calls + node.repeated.get() as f64
    } else if is_outermost {
        calls
    } else {
        0.0
    };
    row.sync_time += node.sync_ticks.get() as f64;
    if !is_outermost {
        return;
    }
    sums.span.add_to(row);
    if at_home {
        row.in_stage.time += sums.span_in_stage.time;
    }

    // A moved call is counted in one node and timed in another, so these don't go by `calls`.
    let times = &mut row.call_times;
    let ended =
        (node.shortest.get() != u64::MAX).then(|| (node.shortest.get(), node.longest.get()));
    let open = sums.is_open.then(|| node.open_ticks(now));
    for (shortest, longest) in ended.into_iter().chain(open.map(|ticks| (ticks, ticks))) {
        times.shortest = times.shortest.min(shortest as f64);
        times.longest = times.longest.max(longest as f64);
    }
    times.calls += calls;
    times.sum += sums.span.time;
    times.sum_of_squares += node.squares.real() + open.map_or(0.0, |ticks| (ticks as f64).powi(2));
}

impl Lane {
    /// All that this lane has recorded up to `now`. Any thread may ask.
    pub(crate) fn tally(&self, now: u64) -> Tally {
        let retired = self.retired.read();
        let mut tally = retired.clone();
        tally.rows.position(&MAIN, None);
        tally.add_lane(self, now);
        tally.probes += self.call.calls.get() as f64;
        tally
    }
}
