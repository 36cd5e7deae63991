//! One rank's samples by address, and from those its rows by function.

use std::collections::BTreeMap;
use std::time::Duration;

use crate::report::{
    Location, SampledEvent, SampledFunction, SampledPath, SampledTime, Samples, Stat,
};

/// What was open.
#[derive(Clone, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Scope {
    pub stage: &'static str,
    pub event: Option<&'static str>,
    /// Outermost first. Only the main thread's is kept.
    pub path: Option<Vec<&'static str>>,
}

#[derive(Clone, Default)]
#[cfg_attr(not(samples), allow(dead_code))]
pub(crate) struct Found {
    pub(super) interval: Duration,
    pub(super) scopes: BTreeMap<u16, Scope>,
    /// An address, a scope and their samples. `None` has the addresses that there was no room for.
    pub(super) addresses: Vec<(Option<Location>, u16, u64)>,
}

/// Samples in each scope.
type Counts<'a> = Vec<(Option<&'a Scope>, u64)>;

impl Found {
    /// Each address, to be named, with its seconds.
    pub fn code(&mut self) -> impl Iterator<Item = (&mut Location, f64)> {
        let interval = self.interval.as_secs_f64();
        self.addresses.iter_mut().filter_map(move |(location, _, count)| {
            Some((location.as_mut()?, interval * *count as f64))
        })
    }

    /// Once the addresses have their names. Where MPI's functions are events, time in them is no part
    /// of the own time of the event that calls them.
    pub fn rows(&self, rank: u32, has_mpi_events: bool) -> Samples {
        let mpi = Location { function: Location::MPI.into(), ..Location::default() };
        let (mut all, mut by_function) = (Counts::new(), BTreeMap::<_, Counts>::new());
        for (location, scope, count) in &self.addresses {
            let is_own = !(has_mpi_events && location.as_ref().is_some_and(Location::is_mpi));
            let count = (is_own.then(|| &self.scopes[scope]), *count);
            all.push(count);
            if let Some(location) = location {
                // Only its name tells a wrapper from the rest of its file.
                let location = if location.is_mpi() { &mpi } else { location };
                by_function.entry(location).or_default().push(count);
            }
        }
        let interval = self.interval.as_secs_f64();
        let time =
            |count: u64| SampledTime { seconds: Stat::of(interval * count as f64), slowest: rank };
        let whole = |counts: &Counts| time(counts.iter().map(|count| count.1).sum());
        let events = |counts: &Counts| {
            let row = |((stage, event), count): ((&str, Option<&str>), _)| SampledEvent {
                stage: stage.to_owned(),
                event: event.map(str::to_owned),
                time: time(count),
            };
            sums(counts, |scope| Some((scope.stage, scope.event))).map(row).collect()
        };
        let function = |(location, counts): (&Location, Counts)| {
            let row = |(path, count): (&Vec<&str>, _)| SampledPath {
                path: path.iter().map(|&name| name.to_owned()).collect(),
                time: time(count),
            };
            SampledFunction {
                location: location.clone(),
                time: whole(&counts),
                events: events(&counts),
                paths: sums(&counts, |scope| scope.path.as_ref()).map(row).collect(),
            }
        };
        let functions = by_function.into_iter().map(function).collect();
        Samples { interval, ranks: 1, time: whole(&all), events: events(&all), functions }
            .shortened()
    }
}

fn sums<'a, K: Ord>(
    counts: &Counts<'a>,
    key: impl Fn(&'a Scope) -> Option<K>,
) -> impl Iterator<Item = (K, u64)> {
    let mut sums = BTreeMap::new();
    for &(scope, count) in counts {
        scope.and_then(&key).into_iter().for_each(|key| *sums.entry(key).or_default() += count);
    }
    sums.into_iter()
}
