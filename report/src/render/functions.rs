//! The tables of sampled functions, which are the same in every format.

use std::borrow::Cow;
use std::collections::{BTreeMap, HashMap};
use std::io::{self, Write};

use crate::model::calls::stages_of;
use crate::model::{CallKind, Location, Metric, Report, SampledTime, Samples, given};
use crate::words::escape;
use crate::words::readable::{Full, seconds};

/// The title of the functions of the whole run.
pub const TITLE: &str =
    "Sampled functions: estimates of the CPU time in each one's own code, summed over threads";
/// The title of those of each event.
pub const TITLE_BY_EVENT: &str =
    "Functions by event: estimates from samples, without the events inside each";

/// A function with less than this share of the samples on every rank gets no row.
const LEAST_SHARE: f64 = 0.005;
const MOST_EVENTS: usize = 12;
const NOT_RUNNING: &str = "(asleep, or waiting for a core)";

/// A table whose cells are ready to be shown.
pub struct Listing {
    /// Its subject, a colon, and what its figures are.
    pub title: &'static str,
    /// Those of the names, of the figures, and then of the words.
    pub headings: Vec<&'static str>,
    /// Its rows. A name that belongs under another begins with two spaces.
    pub rows: Vec<Vec<String>>,
    /// How many columns, at the end, have words.
    pub words: usize,
}

struct Lister<'a> {
    report: &'a Report,
    samples: &'a Samples,
}

/// The tables that say something, with at most so many functions in the whole run and in an event.
pub fn listings(report: &Report, most: usize, most_in_event: usize) -> Vec<Listing> {
    let Some(samples) = &report.samples else { return Vec::new() };
    let lister = Lister { report, samples };
    let ranks =
        if samples.ranks > 1 { &["Mean", "%Run", "Max", "Slowest"][..] } else { &["Time", "%Run"] };
    let headings = [&["Function"], ranks, &["Library", "Source"]].concat();
    let all = samples.functions.iter().map(|function| (&function.location, function.time));
    let whole =
        lister.rows(all.collect(), samples.time, report.whole().get(Metric::Time.mean()), most);
    let tables = [(TITLE, whole), (TITLE_BY_EVENT, lister.by_event(most_in_event))];
    let tables = tables.into_iter().filter(|(_, rows)| !rows.is_empty());
    tables
        .map(|(title, rows)| Listing { title, headings: headings.clone(), rows, words: 2 })
        .collect()
}

impl Lister<'_> {
    fn is_large(&self, seconds: f64) -> bool {
        let all = self.samples.mean(self.samples.time);
        seconds >= (LEAST_SHARE * all).max(2.5 * self.samples.interval)
    }

    fn row(
        &self,
        name: &str,
        mean: f64,
        time: Option<SampledTime>,
        location: Option<&Location>,
    ) -> Vec<String> {
        let share = format!("{:.1}%", 100.0 * self.report.sampled_share(mean));
        let ranks = time.map(|time| [seconds(time.seconds.max), format!("rank {}", time.slowest)]);
        let ranks = ranks.unwrap_or_default().into_iter().filter(|_| self.samples.ranks > 1);
        let words = location.map(|location| {
            [location.library_name(), &location.source().unwrap_or_default()]
                .map(|words| escape::line(words).into_owned())
        });
        let first = [escape::line(name).into_owned(), seconds(mean), share];
        first.into_iter().chain(ranks).chain(words.unwrap_or_default()).collect()
    }

    /// The large functions, and what is left of `all` samples and of the `wall_time` that they are in.
    fn rows(
        &self,
        mut functions: Vec<(&Location, SampledTime)>,
        all: SampledTime,
        wall_time: Option<f64>,
        most: usize,
    ) -> Vec<Vec<String>> {
        let mean = |time| self.samples.mean(time);
        // One that is large on a single rank of many is worth its row.
        functions.sort_by(|a, b| b.1.seconds.max.total_cmp(&a.1.seconds.max));
        let large = functions.partition_point(|(_, time)| self.is_large(time.seconds.max));
        let small = functions.split_off(large.min(most));
        if functions.is_empty() {
            return Vec::new();
        }
        functions.sort_by(|a, b| mean(b.1).total_cmp(&mean(a.1)));

        // A library such as FFTW spreads much time over many functions.
        let mut by_library = BTreeMap::<_, f64>::new();
        for (location, time) in small.iter().filter(|small| !small.0.library.is_empty()) {
            *by_library.entry(location.library_name()).or_default() += mean(*time);
        }
        let label = |(library, time)| (format!("(others in {library})"), time);
        let mut rest: Vec<_> = by_library.into_iter().map(label).collect();
        rest.retain(|library| self.is_large(library.1 / 4.0));
        rest.sort_by(|a, b| b.1.total_cmp(&a.1));
        let listed = functions.iter().map(|own| mean(own.1)).chain(rest.iter().map(|own| own.1));
        rest.push(("(other functions)".into(), mean(all) - listed.sum::<f64>()));
        let idle = wall_time.map(|time| time - mean(all));
        let is_beyond_chance = |&idle: &f64| idle > 2.0 * self.samples.error(mean(all));
        rest.extend(idle.filter(is_beyond_chance).map(|idle| (NOT_RUNNING.into(), idle)));

        let rest = rest.iter().filter(|rest| self.is_large(rest.1));
        let row = |&(location, time): &(&Location, _)| {
            self.row(&location.label(), mean(time), Some(time), Some(location))
        };
        let rest = rest.map(|(name, time)| self.row(name, *time, None, None));
        functions.iter().map(row).chain(rest).collect()
    }

    /// Empty if it would only repeat the table of the whole run.
    fn by_event(&self, most: usize) -> Vec<Vec<String>> {
        let (own_times, has_stages) = (self.own_times(), self.report.stages().count() > 1);
        let (mut rows, mut listed) = (Vec::new(), Vec::new());
        for event in &self.samples.events {
            let within = self.samples.functions.iter();
            let functions: Vec<_> = within
                .filter_map(|function| Some((&function.location, function.within(event.place())?)))
                .collect();
            let is_only_mpi = functions.iter().all(|function| function.0.is_mpi());
            let is_hidden = self.report.stage(&event.stage).is_none_or(|stage| stage.hidden);
            let under =
                self.rows(functions, event.time, own_times.get(&event.place()).copied(), most);
            let is_filtered_out = event
                .event
                .as_ref()
                .is_some_and(|name| self.report.event(&event.stage, name).is_none());
            let says_nothing = is_only_mpi || under.is_empty();
            if is_hidden || is_filtered_out || says_nothing || listed.len() == MOST_EVENTS {
                continue;
            }
            let stage = if has_stages { format!(" in {}", event.stage) } else { String::new() };
            let name = event.event.as_deref().unwrap_or("(in no event)").to_owned() + &stage;
            rows.push(self.row(&name, self.samples.mean(event.time), Some(event.time), None));
            rows.extend(under.into_iter().map(|mut row| {
                row[0].insert_str(0, "  ");
                row
            }));
            listed.push(event);
        }
        if matches!(listed[..], [only] if only.event.is_none() && !has_stages) {
            Vec::new()
        } else {
            rows
        }
    }

    /// The main thread's mean self time in each event.
    fn own_times(&self) -> HashMap<(&str, Option<&str>), f64> {
        let (calls, mut times) = (&self.report.profile.calls, HashMap::new());
        let of_main = calls.iter().take_while(|call| call.kind != CallKind::OtherThreads);
        for (call, stage) in of_main.zip(stages_of(calls)) {
            let event = (!call.is_stage()).then_some(&*call.name);
            *times.entry((stage, event)).or_default() += self.report.mean(call.self_time.sum);
        }
        times
    }
}

/// Empty where there is no such name.
fn cell(name: &str) -> Cow<'_, str> {
    given(name).map(super::csv::cell).unwrap_or_default()
}

/// A row for each function in the whole run, whose stage is empty, and then for each event of it.
///
/// # Errors
/// Those of `out`.
pub fn write_csv(reports: &[Report], mut out: impl Write) -> io::Result<()> {
    let figures = "sampled_time,sampled_time_mean,sampled_time_min,sampled_percent,slowest_rank";
    writeln!(out, "run,ranks,stage,event,function,library,file,line,{figures}")?;
    for (report, samples) in reports.iter().filter_map(|run| Some((run, run.samples.as_ref()?))) {
        let run = cell(given(&report.origin.label).unwrap_or(&report.run.id));
        for function in &samples.functions {
            let location = &function.location;
            let names = [&*location.label(), &location.library, &location.file]
                .map(|name| cell(name).into_owned());
            let line = Full((location.line > 0).then_some(location.line.into()));
            let parts = function.events.iter().map(|event| (event.place(), event.time));
            for ((stage, event), time) in [(("", None), function.time)].into_iter().chain(parts) {
                let (stage, event) = (cell(stage), cell(event.unwrap_or_default()));
                write!(out, "{run},{},{stage},{event},{},{line}", samples.ranks, names.join(","))?;
                let mean = samples.mean(time);
                for figure in
                    [time.seconds.max, mean, time.seconds.min, 100.0 * report.sampled_share(mean)]
                {
                    write!(out, ",{}", Full(Some(figure)))?;
                }
                writeln!(out, ",{}", time.slowest)?;
            }
        }
    }
    Ok(())
}
