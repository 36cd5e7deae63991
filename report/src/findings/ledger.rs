//! Keeps track of which events' seconds a finding has claimed, so that no other counts them again.

use rustc_hash::FxHashMap;

use crate::model::Metric::{SyncTime, Time};
use crate::model::{CallKind, Change, Report, Row};
use crate::nesting::{Kind, Nesting};
use crate::words::escape;
use crate::words::readable::{percent, plural, seconds};

/// A row with less than this share of the run adds nothing to a finding.
const NEGLIGIBLE: f64 = 0.002;
/// Rows past this many, by time, are not looked at.
const MOST_ROWS: usize = 500;
const MOST_CITED: usize = 3;

/// A row and the seconds of it that are at stake.
pub type Stake<'a> = (Row<'a>, f64);

/// A run's large events, and those of them that findings have claimed.
pub struct Ledger<'a> {
    /// The run.
    pub run: &'a Report,
    /// How its events nest.
    pub nesting: Nesting<'a>,
    /// Its seconds or, where it has no totals, what its rows imply.
    pub time: f64,
    /// What changes in the course of it.
    pub changes: Vec<Change<'a>>,
    /// By stage, the mean seconds that the call tree has in no event.
    pub(super) untimed: FxHashMap<&'a str, f64>,
    rows: Vec<(Row<'a>, Option<Kind>)>,
    claimed: Vec<Row<'a>>,
}

impl<'a> Ledger<'a> {
    /// A ledger in which nothing is claimed.
    pub fn new(run: &'a Report) -> Self {
        let implied = |event: Row| {
            Some(event.time()? * 100.0 / (event.get(Time.of_run()).unwrap_or(100.0) + 0.5))
        };
        let of_stages = run.stages().filter_map(|stage| stage.get(Time.mean())).sum();
        let time = run
            .time()
            .unwrap_or_else(|| run.events().filter_map(implied).fold(of_stages, f64::max));
        let mut ledger = Self {
            run,
            nesting: Nesting::new(run),
            time,
            changes: run.changes(),
            untimed: untimed(run),
            rows: Vec::new(),
            claimed: Vec::new(),
        };
        let longest = |row: Row| ledger.longest(row) + row.get(SyncTime).unwrap_or(0.0);
        let mut rows: Vec<Row> = run
            .events()
            .filter(|row| !row.is_plain_and_under(NEGLIGIBLE * time))
            .filter(|&row| !row.is_mpi_function() && longest(row) > NEGLIGIBLE * time)
            .collect();
        rows.sort_by(|&a, &b| longest(b).total_cmp(&longest(a)));
        ledger.rows =
            rows.into_iter().take(MOST_ROWS).map(|row| (row, Kind::of(row.name()))).collect();
        ledger
    }

    /// The large rows, the longest first, each with its kind.
    pub fn rows(&self) -> impl Iterator<Item = (Row<'a>, Option<Kind>)> + '_ {
        self.rows.iter().copied()
    }

    /// A row's mean seconds over ranks or, where nothing tells, the middle of their range.
    pub fn mean(&self, event: Row) -> f64 {
        let middle = || Some((event.get(Time)? + event.least(Time)?) / 2.0);
        event.mean_time().or_else(middle).unwrap_or(0.0)
    }

    /// A row's seconds on its slowest rank or, where nothing tells, their mean.
    pub fn longest(&self, row: Row) -> f64 {
        row.get(Time).unwrap_or_else(|| self.mean(row))
    }

    /// The stakes that `at_stake` sees in unclaimed rows, the largest first, no two of which overlap.
    /// Where an event inside another has most of its stake, the inner one is the cause.
    pub fn stakes(
        &self,
        at_stake: impl Fn(Row<'a>, Option<Kind>) -> Option<f64>,
    ) -> Vec<Stake<'a>> {
        let large = |(row, kind)| {
            Some((row, at_stake(row, kind).filter(|&stake| stake > NEGLIGIBLE * self.time)?))
        };
        let mut stakes: Vec<Stake> = self.rows().filter_map(large).collect();
        stakes.retain(|&(row, _)| {
            !self.claimed.iter().any(|&claimed| self.nesting.may_overlap(row, claimed))
        });
        stakes.sort_by(|a, b| b.1.total_cmp(&a.1));
        let mut chosen: Vec<Stake> = Vec::new();
        for &(row, stake) in &stakes {
            let is_cause = |&(inner, part): &Stake<'a>| {
                part >= 0.8 * stake && self.nesting.contains(row, inner)
            };
            let overlaps = |&(other, _): &Stake<'a>| self.nesting.may_overlap(row, other);
            if !chosen.iter().any(overlaps) && !stakes.iter().any(is_cause) {
                chosen.push((row, stake));
            }
        }
        chosen
    }

    /// The unclaimed events and stages that have some `seconds` outside the events inside them, the
    /// largest first. `own` gives those where they were measured; otherwise they follow from `all`.
    pub fn places(
        &self,
        own: impl Fn(Row<'a>) -> Option<f64>,
        all: impl Fn(Row<'a>) -> Option<f64>,
    ) -> Vec<Stake<'a>> {
        let mut places = if self.run.whole().by_rank().is_some() {
            let is_free = |&row: &Row<'a>| {
                !self.claimed.iter().any(|&outer| outer == row || self.nesting.contains(outer, row))
            };
            let rows = self.rows().map(|row| row.0).filter(is_free).chain(self.run.stages());
            rows.filter_map(|row| Some((row, own(row)?))).collect()
        } else {
            let events = self.stakes(|row, _| all(row));
            let claimed = self.claimed.iter().filter_map(|&row| Some((row, all(row)?)));
            let inner: Vec<Stake> = events.iter().copied().chain(claimed).collect();
            let rest = |stage: Row<'a>| {
                let inner = inner.iter().filter(|inner| inner.0.shares_stage(stage));
                Some((stage, all(stage)? - inner.map(|inner| inner.1).sum::<f64>()))
            };
            self.run.stages().filter_map(rest).chain(events).collect::<Vec<_>>()
        };
        places.retain(|place| place.1 > NEGLIGIBLE * self.time);
        places.sort_by(|a, b| b.1.total_cmp(&a.1));
        places
    }

    /// Whether the program is flopsheet's to watch but not the user's to change, so that advice to
    /// add events is of no use.
    pub fn is_unmodified(&self) -> bool {
        self.run.run.unmodified
    }

    /// Whether the program uses PETSc's solvers, so that advice may name their options.
    pub fn uses_petsc(&self) -> bool {
        !self.run.is_ours() || self.run.stages().any(|stage| stage.event("KSPSetUp").is_some())
    }

    /// Whether these seconds are at least `share` of the run.
    pub fn reaches(&self, seconds: f64, share: f64) -> bool {
        seconds > 0.0 && seconds >= share * self.time
    }

    /// Claims `stakes` and gives their sum, if that is at least `share` of the run.
    pub fn claim(&mut self, stakes: &[Stake<'a>], share: f64) -> Option<f64> {
        let seconds = sum(stakes);
        self.reaches(seconds, share).then(|| {
            self.claimed.extend(stakes.iter().map(|stake| stake.0).filter(|row| row.is_event()));
            seconds.min(self.time)
        })
    }

    /// The rows claimed so far.
    pub fn claimed(&self) -> &[Row<'a>] {
        &self.claimed
    }

    /// An event's name, with its stage if the run has several; or a stage's time in no event.
    pub fn name(&self, row: Row) -> String {
        let (name, stage) = (escape::name(row.name()), escape::name(row.stage().name()));
        let has_events = row.events().any(|event| !event.is_mpi_function());
        match (row.is_event(), self.run.stages().len()) {
            (true, 1) => name.into_owned(),
            (true, _) => format!("{name} in {stage}"),
            _ if row == self.run.whole() => "The whole run".to_owned(),
            _ if has_events => format!("{stage}, in no event"),
            _ => stage.into_owned(),
        }
    }

    /// For a title: ` in MatMult`, or nothing where the place is the whole run.
    pub fn within(&self, row: Row) -> String {
        let is_all = row == self.run.whole() || (!row.is_event() && self.run.stages().len() == 1);
        if is_all { String::new() } else { format!(" in {}", escape::name(row.name())) }
    }

    /// Such as `12.0 s (30% of the run)`.
    pub fn amount(&self, time: f64) -> String {
        match self.run.time().filter(|&whole| whole > 0.0) {
            Some(whole) => format!("{} ({} of the run)", seconds(time), percent(time / whole)),
            None => seconds(time),
        }
    }

    /// A line of evidence for each of the largest `stakes`, and one for the rest.
    pub fn cite(
        &self,
        stakes: &[Stake<'a>],
        describe: impl Fn(Row<'a>, f64) -> String,
    ) -> Vec<String> {
        let (cited, rest) = stakes.split_at(stakes.len().min(MOST_CITED));
        let lines = cited
            .iter()
            .map(|&(row, stake)| format!("{}: {}.", self.name(row), describe(row, stake)));
        let more = (!rest.is_empty()).then(|| {
            format!("{} like these: {}.", plural(rest.len(), "more row"), seconds(sum(rest)))
        });
        lines.chain(more).collect()
    }
}

fn untimed(run: &Report) -> FxHashMap<&str, f64> {
    let (calls, mut untimed) = (&run.profile.calls, FxHashMap::<_, f64>::default());
    let mut is_worker = false;
    for call in calls {
        is_worker |= call.kind == CallKind::OtherThreads;
        let parent = call.parent.filter(|_| is_worker).map(|parent| &calls[parent as usize]);
        if call.is_stage() {
            *untimed.entry(call.label()).or_default() += run.mean(call.self_time.sum);
        } else if let Some(stage) = parent.filter(|stage| stage.is_stage() && call.count.sum > 0.0)
        {
            // The main thread may only wait, while others are in events.
            *untimed.entry(stage.label()).or_default() -= run.mean(call.time.sum);
        }
    }
    untimed
}

/// The seconds of all `stakes`.
pub fn sum(stakes: &[Stake]) -> f64 {
    stakes.iter().map(|stake| stake.1).sum()
}
