//! How well a rank's threads were used, and which rows may lack work. Times are in ticks.
//!
//! A row's *parallel* time is that in which its thread had forked, or helpers worked for it. The rest
//! is serial. A call that is itself a task keeps few threads busy while the others may be at work on
//! other tasks, so it is blamed for no more than was lost around it.
#![expect(clippy::mutable_key_type, reason = "a name is hashed by its number, which never changes")]

use rustc_hash::{FxHashMap, FxHashSet};

use crate::record::names::{Kind, MAIN};
use crate::record::tally::{InTeam, Row, Rows, Tally, Teamwork};
use crate::record::threads::union::Cover;
use crate::record::{Origin, Scope};
use crate::report::{CallNode, StageRow, ThreadUse, Totals};

/// Where some forks can't be seen, a row has figures only if so much of its time is known to be parallel.
const LEAST_SEEN: f64 = 0.5;
/// Less work in doubt than this share of a row's own does not mark it.
const NEGLIGIBLE: f64 = 0.002;
/// CPU time that exceeds the busy time by this share of it shows loops that we did not see. So does
/// less, if it is much for the time that seems serial, and more than a pool spends on looking for work.
const MOST_UNSEEN: f64 = 0.25;
const SPINNING: f64 = 0.05;

/// The time in which helpers worked for one path, and for how much of it its own thread waited.
pub(super) struct Wait {
    origin: Origin,
    helped: f64,
    pub of_main_thread: f64,
    pub of_others: f64,
}

pub(super) fn waits(main: &Rows, workers: &[Tally], now: u64) -> Vec<Wait> {
    let others = || workers.iter().map(|tally| &tally.rows.teamwork);
    let origins = others().chain([&main.teamwork]).flat_map(|lane| lane.by_path.keys());
    let origins = FxHashSet::from_iter(origins.copied()).into_iter();
    let waits = origins.map(|origin| {
        let helped = Cover::Helpers(origin).ticks(now) as f64;
        // Only a thread outside the pool is sure to take no share of the loop.
        let may_wait = |lane: &Teamwork| {
            let is_outside = origin.has_pool() && !lane.is_in_pool;
            let path = lane.by_path.get(&origin).filter(|path| path.own_flops == 0.0 || is_outside);
            path.map_or(0.0, |path| path.own_time)
        };
        let of_others = others().map(may_wait).sum::<f64>().min(helped);
        Wait {
            origin,
            helped,
            of_main_thread: may_wait(&main.teamwork).min(helped - of_others),
            of_others,
        }
    });
    waits.filter(|wait| wait.helped > 0.0).collect()
}

pub(super) fn add_waits(rows: &mut Rows, waits: &[Wait], ticks: impl Fn(&Wait) -> f64) {
    for wait in waits {
        rows_on(rows, wait.origin)
            .into_iter()
            .for_each(|at| rows.rows[at].threads.busy -= ticks(wait));
    }
}

/// The rows that work on a path counts for.
fn rows_on(rows: &mut Rows, origin: Origin) -> Vec<usize> {
    let (stages, events): (Vec<_>, Vec<_>) =
        origin.scopes().into_iter().partition(|scope| scope.name.kind == Kind::Stage);
    let events =
        FxHashSet::from_iter(events).into_iter().map(|event| (event.home, Some(event.name)));
    let all = events.chain([(stages.last().map_or(&MAIN, |stage| stage.name), None)]);
    all.filter_map(|(stage, event)| rows.position(stage, event)).collect()
}

/// Called as a worker's row has been added to the rank's.
pub(super) fn add_lane(rank: &mut Row, lane: &Row, teamwork: &Teamwork) {
    rank.threads.workers += f64::from(lane.threads.busy > 0.0);
    // A thread of its own, such as one that writes files, is no sign that the others are idle.
    if !teamwork.has_forked && teamwork.team == 0 {
        rank.threads.in_tasks += lane.work.time - lane.threads.in_tasks;
    }
}

/// Gives each row its number of threads, its losses and its marks.
/// `busiest` has, by a row's position, the busy time of the lane with most.
pub(super) fn finish(
    rows: &mut Rows,
    workers: &[Tally],
    waits: &[Wait],
    busiest: &FxHashMap<usize, f64>,
    cpu_ticks: f64,
) {
    if workers.is_empty() {
        return;
    }
    for wait in waits {
        rows_on(rows, wait.origin)
            .into_iter()
            .for_each(|at| rows.rows[at].threads.forked += wait.helped);
    }
    let main = rows.teamwork.clone();
    let lanes: Vec<_> = workers.iter().map(|tally| &tally.rows.teamwork).chain([&main]).collect();
    mark_events_of_some_members(rows, &lanes);

    let team = lanes.iter().map(|lane| lane.team).max().unwrap_or(0);
    let stages = || rows.rows.iter().filter(|row| row.event.is_none());
    let busy: f64 = stages().map(|row| row.threads.busy).sum();
    let serial: f64 = stages().map(|row| (row.work.time - row.threads.forked).max(0.0)).sum();
    let most_unseen = (MOST_UNSEEN * busy).min(0.5 * serial + SPINNING * busy);
    let sees_all_forks = lanes.iter().any(|lane| lane.was_member)
        || lanes.iter().any(|lane| lane.ran_pool_task) && cpu_ticks <= busy + most_unseen;
    let key = |row: &Row| (row.stage, row.event);
    let key_around = |row: &Row, around: Option<Scope>| {
        around.map_or((row.stage, None), |event| (event.home, Some(event.name)))
    };

    // Teams may differ in size, so a row goes by those that it made, or else by those around it.
    let usual_team = |row: &Row| row.threads.led_threads / row.threads.led;
    let leading = rows.rows.iter().filter(|row| row.threads.led > 0.0);
    let teams: FxHashMap<_, _> = leading.map(|row| (key(row), usual_team(row))).collect();
    for row in &mut rows.rows {
        let around =
            row.sparse().around.iter().chain([&None]).map(|&around| key_around(row, around));
        let own = [key(row)].into_iter().chain(around).find_map(|key| teams.get(&key).copied());
        mark_whole_row(row, team.into());
        judge(row, own.unwrap_or(team.into()), sees_all_forks);
    }

    let uneven: FxHashMap<_, _> =
        rows.rows.iter().map(|row| (key(row), row.threads.uneven_loss)).collect();
    // What is lost to one thread that has more to do throughout, and the most of that in each place.
    let lasting = |at: usize, row: &Row| {
        let mean = row.threads.busy / row.threads.size.max(1.0);
        (busiest.get(&at).unwrap_or(&row.threads.busy) - mean).clamp(0.0, row.threads.uneven_loss)
    };
    let is_task = |row: &Row| row.event.is_some() && row.threads.in_tasks > 0.0;
    let mut explained: FxHashMap<_, f64> = FxHashMap::default();
    for (at, row) in rows.rows.iter().enumerate().filter(|row| is_task(row.1)) {
        if let [around] = row.sparse().around[..] {
            let most = explained.entry(key_around(row, around)).or_default();
            *most = most.max(lasting(at, row));
        }
    }
    for (at, row) in rows.rows.iter_mut().enumerate().filter(|row| is_task(row.1)) {
        // An even loop after an uneven one with `nowait` only holds the barrier.
        let is_even = team > 1 && lasting(at, row) < 0.1 * row.threads.uneven_loss;
        let lost_in = |&around| {
            let key = key_around(row, around);
            let by_others = explained.get(&key).filter(|_| is_even).unwrap_or(&0.0);
            (uneven.get(&key).unwrap_or(&0.0) - by_others).max(0.0)
        };
        let around = &row.sparse().around;
        let most = match around[..] {
            [] if team > 1 => 0.0,
            [] => f64::INFINITY,
            _ => around.iter().map(lost_in).sum(),
        };
        row.threads.uneven_loss = row.threads.uneven_loss.min(most);
    }
    // What was hidden from the figures above still bounded those inside it.
    rows.rows
        .iter_mut()
        .filter(|row| !sees_all_forks && row.threads.unseen > LEAST_SEEN * row.work.time)
        .for_each(|row| row.threads.size = 0.0);
}

/// An event that makes tasks and doesn't wait for them has their flops, but not their time. One that
/// may have stolen another's has any amount of that one's.
fn mark_whole_row(row: &mut Row, team: f64) {
    let most_threads = 1.0 + team.max(row.threads.workers);
    let is_outlasted =
        row.threads.busy > most_threads * row.work.time && row.threads.guessed == 0.0;
    if row.event.is_some() && (is_outlasted || row.threads.mixed > 0.0) {
        (row.threads.uncertain_flops, row.threads.uncertain_bytes) =
            (row.work.flops, row.work.bytes);
    }
}

fn judge(row: &mut Row, team: f64, sees_all_forks: bool) {
    let (time, threads) = (row.work.time, &mut *row.threads);
    if time <= 0.0 || threads.busy <= 0.0 {
        return;
    }
    // With no team, threads that only happen to be in one stage are not meant to be busy together.
    let is_team = row.event.is_some() || threads.forked > 0.0;
    let team = if team > 1.0 || !is_team {
        team
    } else {
        threads.workers.max(if threads.guessed > 0.0 { (threads.busy / time).round() } else { 0.0 })
    };
    if threads.guessed == 0.0 && threads.busy > 2.0 * (1.0 + team.max(threads.workers)) * time {
        return; // Its tasks ran after it had ended.
    }
    threads.size = team.round().max((threads.busy / time - 0.1).ceil());
    if team.round() < 2.0 {
        return;
    }
    let outside_tasks = threads.summed_time.max(time) - threads.in_tasks;
    let serial = (outside_tasks - threads.forked).clamp(0.0, time);
    let (lost, serial_loss) = ((time - threads.busy / team).max(0.0), serial * (1.0 - 1.0 / team));
    threads.uneven_loss = (lost - serial_loss).max(0.0);
    if sees_all_forks {
        threads.serial_loss = serial_loss.min(lost);
    } else {
        threads.unseen = serial;
    }
}

/// Where only one member of a team begins an event, as in `omp master`, the others' flops meanwhile
/// go to what is around the region. They may have been meant for that event.
fn mark_events_of_some_members(rows: &mut Rows, lanes: &[&Teamwork]) {
    let origins =
        lanes.iter().flat_map(|lane| &lane.by_path).filter(|path| path.1.bare_flops > 0.0);
    for origin in FxHashSet::from_iter(origins.map(|path| path.0)) {
        let members: Vec<_> = lanes.iter().filter_map(|lane| lane.by_path.get(origin)).collect();
        for event in FxHashSet::from_iter(members.iter().flat_map(|member| member.events.keys())) {
            let calls =
                || members.iter().filter_map(|member| Some((member, *member.events.get(event)?)));
            let barriers = calls().map(|call| call.1.barriers).fold(0.0, f64::max);
            let took_a_share =
                calls().any(|(member, call)| call.flops > 0.0 && member.bare_flops == 0.0);
            let was_outside = |call: Option<&InTeam>| match call {
                // The members may take turns at it, and then their figures look alike.
                _ if event.name.is_kept_for_team() => true,
                None => barriers > 0.0 || took_a_share,
                Some(call) => call.barriers < barriers,
            };
            let outside = members.iter().filter(|member| was_outside(member.events.get(event)));
            let flops: f64 = outside.map(|member| member.bare_flops).sum();
            if let Some(at) = rows.position(event.home, Some(event.name)) {
                rows.rows[at].threads.uncertain_flops += flops;
            }
        }
    }
}

/// `None` for a row that one thread did, and whose work is certain.
pub(super) fn of_row(row: &Row, seconds: impl Fn(f64) -> f64) -> Option<ThreadUse<f64>> {
    let (threads, time) = (&row.threads, row.work.time);
    let is_uncertain = threads.uncertain_flops > NEGLIGIBLE * row.work.flops
        || threads.uncertain_bytes > NEGLIGIBLE * row.work.bytes;
    let marked = is_uncertain.then(|| ThreadUse {
        uncertain_flops: threads.uncertain_flops,
        uncertain_bytes: threads.uncertain_bytes,
        ..ThreadUse::default()
    });
    if is_uncertain || threads.size < 2.0 {
        return marked;
    }
    Some(ThreadUse {
        time: seconds(time),
        busy_time: seconds(threads.busy),
        threads: threads.size,
        uneven_loss: seconds(threads.uneven_loss),
        serial_loss: seconds(threads.serial_loss),
        estimated_time: seconds((threads.guessed + threads.unseen).min(time)),
        ..ThreadUse::default()
    })
}

/// The call tree makes a rate of any flops that it has.
pub(super) fn hide_uncertain_flops(calls: &mut [CallNode<f64>], stages: &[StageRow<f64>]) {
    let events = stages
        .iter()
        .flat_map(|stage| &stage.events)
        .map(|row| (&row.name, row.thread_use.as_deref()));
    let rows = events.chain(stages.iter().map(|row| (&row.name, row.thread_use.as_deref())));
    let uncertain = rows.filter(|row| row.1.is_some_and(|used| used.uncertain_flops > 0.0));
    let names: FxHashSet<_> = uncertain.map(|row| row.0).collect();
    calls.iter_mut().filter(|call| names.contains(&call.name)).for_each(|call| call.flops = None);
}

/// That of the whole run, if its stages with figures make up most of it.
pub(super) fn of_run(stages: &[StageRow<f64>], time: f64) -> Option<ThreadUse<f64>> {
    let known = stages
        .iter()
        .filter_map(|stage| stage.thread_use.as_deref().copied())
        .filter(|used| used.threads > 0.0);
    let sum = known.reduce(|sum, stage| ThreadUse {
        threads: sum.threads.max(stage.threads),
        ..sum.zip(&stage, |a, b| a + b)
    })?;
    // One thread at least was at work in the other stages.
    let rest = (time - sum.time).max(0.0);
    let (busy_time, estimated_time) = (sum.busy_time + rest, sum.estimated_time + rest);
    let estimated_time = if rest > 1e-6 * time { estimated_time } else { sum.estimated_time };
    let all = ThreadUse {
        time,
        busy_time,
        estimated_time,
        uncertain_flops: 0.0,
        uncertain_bytes: 0.0,
        ..sum
    };
    (rest <= LEAST_SEEN * time).then_some(all)
}

/// How many threads work at the same time, given the largest team. CPU time shows it where no probe does.
pub(super) fn busy(
    team: u32,
    workers: &[Tally],
    stages: &[StageRow<f64>],
    totals: &Totals<f64>,
) -> u32 {
    let running = (totals.cpu_time / (totals.work.time + totals.paused_time)).round();
    let events = stages
        .iter()
        .flat_map(|stage| &stage.events)
        .filter_map(|event| event.thread_use.as_deref().copied());
    let rows = events.chain(stages.iter().filter_map(|stage| stage.thread_use.as_deref().copied()));
    // A thread that only waits for another is no reason for a second core.
    let together = rows
        .filter(|used| used.time > 0.01 * totals.work.time)
        .map(|used| (used.busy_time / used.time).round());
    let lanes = workers.iter().filter(|tally| tally.has_logged()).count() as f64;
    let seen = together.fold(running, f64::max).max(team.into());
    seen.min(1.0 + lanes).max(1.0) as u32
}
