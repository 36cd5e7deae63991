//! The whole run, a stage or an event, as something that has a figure in any column.

use super::metric::Source;
use super::{
    CallSite, CallTimes, ClassUse, Column, CounterRow, Efficiency, EventRow, Memory, Metric,
    Metrics, ObjectRow, OnRank, Part, Place, Printed, Purpose, RankTimes, Ranking, Report,
    StageRow, Stat, ThreadUse, TimeSplit, Totals, Work, fraction, known,
};

/// What the row of the whole run is called.
pub const WHOLE_RUN: &str = "(whole run)";

/// The whole run, a stage or an event of a report. Two are equal if they are the same row.
///
/// ```
/// use flopsheet_report::{Metric, Report, Snapshot};
/// let mut snapshot = Snapshot { ranks: 1, ..Snapshot::default() };
/// snapshot.profile.totals.work.time = 2.0;
/// snapshot.profile.totals.work.flops = 6e6;
/// let report = Report::from(snapshot);
/// assert_eq!(report.whole().get(Metric::Mflops), Some(3.0));
/// assert_eq!(report.whole().get(Metric::Messages), None);
/// ```
#[derive(Clone, Copy)]
pub struct Row<'a> {
    /// Its report.
    pub report: &'a Report,
    /// The stage that it is or is in, with that stage's position.
    stage: Option<(usize, &'a StageRow<Stat>)>,
    pub(super) event: Option<&'a EventRow<Stat>>,
    pub(crate) counter: Option<&'a CounterRow<Stat>>,
    pub(super) class: Option<&'a ObjectRow<Stat>>,
}

impl PartialEq for Row<'_> {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self.work(), other.work())
    }
}

impl std::fmt::Debug for Row<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(f, "{:?} in {:?}", self.name(), self.stage().name())
    }
}

impl Report {
    /// The row of the whole run.
    pub fn whole(&self) -> Row<'_> {
        Row { report: self, stage: None, event: None, counter: None, class: None }
    }

    /// The rows of the stages.
    pub fn stages(&self) -> impl ExactSizeIterator<Item = Row<'_>> + Clone {
        self.profile
            .stages
            .iter()
            .enumerate()
            .map(|stage| Row { stage: Some(stage), ..self.whole() })
    }

    /// The rows of all stages' events.
    pub fn events(&self) -> impl Iterator<Item = Row<'_>> + Clone {
        self.stages().flat_map(Row::events)
    }
}

/// A field that the run, a stage and an event all have.
macro_rules! field {
    ($row:ident . $field:ident) => {
        match ($row.event, $row.stage) {
            (Some(event), _) => &event.$field,
            (None, Some((_, stage))) => &stage.$field,
            (None, None) => &$row.report.profile.totals.$field,
        }
    };
}

impl<'a> Row<'a> {
    /// Its figure in a column. `None` where that is unknown.
    #[inline]
    pub fn get(self, column: impl Into<Column>) -> Option<f64> {
        known(self.figure(column.into()))
    }

    /// NaN where it is unknown.
    fn figure(&self, column: Column) -> f64 {
        self.printed()
            .get(column)
            .unwrap_or_else(|| self.work_out(column, || self.whole_of(column)))
            .unwrap_or(f64::NAN)
    }

    /// For a column of shares, the sum that they are of.
    fn whole_of(&self, Column(metric, part): Column) -> Option<f64> {
        match part {
            Part::OfRun => self.report.whole().get(metric.sum()),
            Part::OfStage => self.stage().get(metric.sum()),
            _ => None,
        }
    }

    /// [`Row::get`] for one column of many events in its stage.
    pub(crate) fn reader(self, column: Column) -> impl Fn(&Self) -> Option<f64> {
        let whole = self.whole_of(column);
        #[inline(always)]
        move |row| {
            row.printed().get(column).unwrap_or_else(|| known(row.work_out(column, || whole)?))
        }
    }

    #[inline(always)]
    fn work_out(
        &self,
        Column(metric, part): Column,
        whole: impl Fn() -> Option<f64>,
    ) -> Option<f64> {
        let stat = match metric.definition().source {
            Source::Stored => self.metrics().get(metric),
            Source::Field(field) => field(self),
            Source::Derived(derive) => return derive(self),
            Source::Printed => None,
        }?;
        let (part, around) = match part {
            Part::Max => return Some(stat.max),
            Part::Ratio => return Some(stat.ratio()),
            Part::Sum => return Some(stat.sum),
            Part::Mean => return self.report.ranks().map(|_| self.report.mean(stat.sum)),
            Part::Rate if self.is_uncertain() => return None,
            Part::Rate => return Some(fraction(known(stat.sum)?, self.get(Metric::Time)?)),
            Part::OfRun => (stat.sum, Part::OfRun),
            Part::OfStage => (self.in_stage(metric, stat)?, Part::OfStage),
            Part::Value => return None,
        };
        match known(part) {
            Some(0.0) if self.report.is_measured() => Some(0.0),
            Some(part) => Some(100.0 * fraction(part, whole()?)),
            None => self.share_of_means(metric, around),
        }
    }

    /// Folded stacks have means, of ranks that they don't count.
    #[cold]
    fn share_of_means(&self, metric: Metric, part: Part) -> Option<f64> {
        let whole = if part == Part::OfRun { self.report.whole() } else { self.stage() };
        Some(100.0 * fraction(self.get(metric.mean())?, whole.get(metric.mean())?))
    }

    /// The least of `metric` on any rank.
    pub fn least(self, metric: Metric) -> Option<f64> {
        let (max, ratio) = self.get(metric.greatest()).zip(self.get(metric.ratio()))?;
        Some(if ratio > 0.0 { max / ratio } else { 0.0 })
    }

    /// The name of its event or stage.
    pub fn name(self) -> &'a str {
        match (self.event, self.stage) {
            (Some(event), _) => &event.name,
            (None, Some((_, stage))) => &stage.name,
            (None, None) => WHOLE_RUN,
        }
    }

    /// The row of the stage that it is or is in.
    pub fn stage(self) -> Self {
        Self { event: None, counter: None, class: None, ..self }
    }

    /// Whether the two are in one stage.
    pub fn shares_stage(self, other: Self) -> bool {
        self.stage() == other.stage()
    }

    /// Whether it is an event's row.
    pub fn is_event(self) -> bool {
        self.event.is_some()
    }

    /// Whether the program asked for its stage to be left out of the text.
    pub fn is_hidden(self) -> bool {
        self.stage.is_some_and(|(_, stage)| stage.hidden)
    }

    /// The number of its stage. `None` for rows that were pasted without their heading.
    pub fn stage_number(self) -> Option<u32> {
        let (position, stage) = self.stage?;
        let printed = stage.printed.get(Metric::StageNumber);
        printed.map_or(Some(position as u32), |number| Some(number? as u32))
    }

    /// The rows of its stage's events.
    pub fn events(self) -> impl ExactSizeIterator<Item = Self> + Clone {
        let events = self.stage.map_or(&[][..], |(_, stage)| &stage.events);
        events.iter().map(move |event| Self { event: Some(event), ..self.stage() })
    }

    /// Those that are the program's own, and no functions of MPI.
    pub fn own_events(self) -> impl Iterator<Item = Self> + Clone {
        self.events().filter(|event| !event.is_mpi_function())
    }

    /// The first event of this name in its stage.
    pub fn event(self, name: &str) -> Option<Self> {
        self.events().find(|event| event.name() == name)
    }

    /// Each of its counters by name, with a row that has the counter's figures under [`Metric::Counter`].
    pub fn counters(self) -> impl Iterator<Item = (&'a str, Self)> {
        let counters = match (self.event, self.stage) {
            (Some(event), _) => &event.counters[..],
            (None, stage) => stage.map_or(&[][..], |(_, stage)| &stage.counters),
        };
        counters
            .iter()
            .map(move |counter| (&*counter.name, Self { counter: Some(counter), ..self }))
    }

    /// The same for the classes of a stage's objects.
    pub fn classes(self) -> impl Iterator<Item = (&'a str, Self)> {
        let classes = self.stage.map_or(&[][..], |(_, stage)| &stage.objects);
        classes.iter().map(move |class| (&*class.class, Self { class: Some(class), ..self }))
    }

    /// The class that [`Row::classes`] gave with it.
    pub fn class_name(self) -> Option<&'a str> {
        Some(&self.class?.class)
    }

    /// The rank with most time in an event.
    pub fn slowest(self) -> Option<&'a Place> {
        let place = &self.event?.slowest;
        (self.report.is_measured() || !place.host.is_empty()).then_some(place)
    }

    /// How many ranks met an event.
    pub(crate) fn ranks(self) -> u32 {
        self.event.map_or(0, |event| event.ranks)
    }

    /// Its mean time in parts, where flopsheet measured that on several ranks.
    pub fn split(self) -> Option<TimeSplit> {
        if self.report.is_measured() {
            return self.measured_split();
        }
        Some(TimeSplit {
            compute: self.get(Metric::Compute)?,
            waiting: self.get(Metric::Waiting)?,
            transfer: self.get(Metric::Transfer)?,
            polling: self.get(Metric::Polling).unwrap_or(0.0),
            io: self.get(Metric::MpiIo).unwrap_or(0.0),
            unsplit: self.get(Metric::OtherMpi).unwrap_or(0.0),
        })
    }

    /// The same for its own time: that in no event inside it.
    pub fn own_split(self) -> Option<TimeSplit> {
        let compute = self.report.mean(self.by_rank()?.own_compute.sum);
        let own = self.mpi_calls().map(|used| (&used.class, used.own_calls, used.own_time));
        Some(TimeSplit { compute, ..self.report.split_calls(own) })
    }

    /// The ranks with the most and the least time outside MPI.
    pub fn by_rank(self) -> Option<&'a RankTimes> {
        field!(self.by_rank).as_ref()
    }

    /// Its calls of MPI, by class. The whole run has a class once for each stage that uses it.
    pub fn mpi_calls(self) -> impl Iterator<Item = &'a ClassUse> + Clone {
        let own =
            self.stage.map(|(_, stage)| self.event.map_or(&stage.mpi_calls, |row| &row.mpi_calls));
        let stages = if own.is_some() { &[] } else { &self.report.profile.stages[..] };
        own.into_iter().chain(stages.iter().map(|stage| &stage.mpi_calls)).flatten()
    }

    /// For a function of MPI, its calls by where they were made.
    pub fn sites(self) -> &'a [CallSite<Stat>] {
        self.event.map_or(&[], |event| &event.sites)
    }

    /// Whether it is the row of a function of MPI, and of no event of the program's.
    pub fn is_mpi_function(self) -> bool {
        self.event.is_some_and(|event| event.is_mpi)
    }

    /// The efficiencies of a stage or the run, likewise.
    pub fn efficiency(self) -> Option<Efficiency> {
        Some(Efficiency {
            load_balance: self.get(Metric::LoadBalance)? / 100.0,
            communication: self.get(Metric::CommunicationEfficiency)? / 100.0,
            parallel: self.get(Metric::ParallelEfficiency)? / 100.0,
        })
    }

    /// Whether it is an event that takes under `seconds`, and has only what the event table shows.
    pub(crate) fn is_plain_and_under(self, seconds: f64) -> bool {
        let is_plain = |event: &EventRow<Stat>| {
            let has_more = event.memory.is_some() || event.thread_use.is_some() || event.is_mpi;
            !has_more
                && event.mpi_calls.is_empty()
                && event.counters.is_empty()
                && event.metrics.0.is_empty()
        };
        let is_measured = self.report.is_measured() && !self.report.measured.sync;
        is_measured && self.event.is_some_and(|row| row.work.time.max < seconds && is_plain(row))
    }

    /// Its columns as a log printed them.
    #[inline]
    pub fn printed(self) -> &'a Printed {
        field!(self.printed)
    }
}

/// For the table of metrics.
impl<'a> Row<'a> {
    #[inline]
    pub(super) fn work(self) -> &'a Work<Stat> {
        field!(self.work)
    }

    pub(super) fn thread_use(self) -> Option<&'a ThreadUse<Stat>> {
        field!(self.thread_use).as_deref()
    }

    fn metrics(self) -> &'a Metrics<Stat> {
        field!(self.metrics)
    }

    pub(super) fn totals(self) -> Option<&'a Totals<Stat>> {
        self.stage.is_none().then_some(&self.report.profile.totals)
    }

    pub(super) fn count(self) -> Option<&'a Stat> {
        Some(self.event.map_or(&self.stage?.1.count, |event| &event.count))
    }

    pub(super) fn memory(self) -> Option<&'a Memory<Stat>> {
        self.event.map_or(&self.stage?.1.memory, |event| &event.memory).as_ref()
    }

    pub(super) fn heap(self) -> Option<&'a Memory<Stat>> {
        self.memory().filter(|_| self.report.measured.heap)
    }

    pub(super) fn if_mpi(self, stat: &'a Stat) -> Option<&'a Stat> {
        self.report.measured.mpi.then_some(stat)
    }

    pub(super) fn call_times(self) -> Option<&'a CallTimes> {
        Some(&self.event?.call_times).filter(|times| times.calls > 0.0)
    }

    pub(super) fn quotient(self, part: impl Into<Column>, whole: impl Into<Column>) -> Option<f64> {
        Some(fraction(self.get(part)?, self.get(whole)?))
    }

    /// The bytes of its calls of MPI with some purposes.
    pub(super) fn bytes_for(self, is_wanted: fn(Purpose) -> bool) -> Option<f64> {
        let uses = self.mpi_calls().filter(|used| is_wanted(used.class.purpose));
        self.has_classes().then(|| uses.fold(0.0, |sum, used| sum + used.bytes))
    }

    /// The percentage of the calls of a function of MPI that were counted but not timed.
    pub(super) fn untimed_percent(self) -> Option<f64> {
        let untimed = self.mpi_calls().fold(0.0, |sum, used| sum + used.untimed_calls);
        let calls = self.count().filter(|_| self.is_mpi_function() && self.has_classes())?;
        Some(100.0 * fraction(untimed, calls.sum))
    }

    /// Its time outside MPI, where there are ranks to compare.
    pub(super) fn compute_by_rank(self) -> Option<&'a Ranking> {
        Some(&self.by_rank()?.compute).filter(|_| self.has_mpi_times() && !self.is_mpi_function())
    }

    /// The rank with least of that, unless it is one of those that never met the row.
    pub(super) fn idlest(self) -> Option<OnRank> {
        let all = self.report.present.len();
        let met = self.event.map(|event| event.ranks).or(self.stage.map(|stage| stage.1.ranks));
        Some(self.compute_by_rank()?.least).filter(|_| met.is_none_or(|met| met == all))
    }

    fn has_classes(self) -> bool {
        self.report.measured.mpi && self.report.measured.call_classes
    }

    fn has_mpi_times(self) -> bool {
        self.report.ranks > 1 && self.get(Metric::MpiTime).is_some()
    }

    pub(super) fn measured_split(self) -> Option<TimeSplit> {
        let is_known =
            self.has_mpi_times() || self.mpi_calls().any(|used| used.class.purpose.is_io());
        is_known.then(|| self.report.time_split(self.work(), self.mpi_calls()))
    }

    pub(super) fn measured_efficiency(self) -> Option<Efficiency> {
        let totals = &self.report.profile.totals;
        let compute = self.stage.map_or(&totals.compute_time, |(_, stage)| &stage.compute_time);
        let is_known = self.has_mpi_times() && !self.is_event();
        self.report.efficiency(self.work(), compute).filter(|_| is_known)
    }

    /// The part of an event's `stat` that ran in its own stage. Other profilers don't tell it apart.
    fn in_stage(self, metric: Metric, stat: &Stat) -> Option<f64> {
        let own = &self.event?.in_stage;
        Some(match metric {
            _ if !self.report.is_measured() => stat.sum,
            Metric::Time => own.time,
            Metric::Flops => own.flops,
            Metric::Messages => own.messages,
            Metric::MessageBytes => own.message_bytes,
            Metric::Reductions => own.reductions,
            _ => return None,
        })
    }
}
