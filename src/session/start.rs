//! Starting the recorder.

use std::time::{SystemTime, UNIX_EPOCH};

use super::job::{Agreement, Job};
use super::{Phase, State, with_state};
use crate::options::Settings;
use crate::record::clock::{self, Source};
use crate::record::{Detail, gate, heap, lanes, names};
use crate::{Error, os, rescue};

pub(super) fn start(mut settings: Settings, reads_arguments: bool) -> Result<(), Error> {
    with_state(|state| {
        if matches!(state.phase, Phase::Finishing | Phase::Finished) {
            return Ok(());
        }
        let agreed = agreement(state, reads_arguments).filter(|_| state.phase != Phase::Running);
        if let Some(agreed) = agreed {
            settings.fill_from(&agreed.settings);
        }
        settings.settle();
        if let Some(agreed) = agreed {
            settings.folder_stem.clone_from(&agreed.settings.folder_stem);
        }
        check_files(state, &settings)?;
        match state.phase {
            Phase::Running => add(state, settings),
            _ if settings.is_on() => run(state, settings),
            _ => {
                let reads_arguments =
                    reads_arguments || state.phase == Phase::Declined { reads_arguments: true };
                state.phase = Phase::Declined { reads_arguments };
                state.settings = settings;
            }
        }
        Ok(())
    })
}

/// The other ranks' options, if they apply: a program that reads no arguments doesn't read theirs.
pub(crate) fn agreement(state: &State, reads_arguments: bool) -> Option<&Agreement> {
    let agreed = state.world.as_ref()?.agreed.as_ref()?;
    (agreed.settings.is_on() && (reads_arguments || agreed.had_started)).then_some(agreed)
}

/// Only on the rank that will write, since other hosts may not see the same folders.
fn check_files(state: &State, settings: &Settings) -> Result<(), Error> {
    let mut files: Vec<_> = settings.files().filter(|file| !os::is_stream(file)).collect();
    files.sort();
    if let Some(twice) = files.windows(2).find(|pair| pair[0] == pair[1]) {
        return Err(Error::new(format!(
            "{} is named for two outputs; give each its own file",
            twice[0].display()
        )));
    }
    if settings.every.is_some_and(|interval| interval.is_zero()) {
        return Err(Error::new("the interval between snapshots must be above zero"));
    }
    let mut files = settings.files().peekable();
    if files.peek().is_none() || Job::of(state).rank != 0 {
        return Ok(());
    }
    files.try_for_each(|file| {
        let advice = "name a file in a folder that exists and can be written";
        os::check_writable(file).map_err(|error| {
            Error::new(format!("can't write {}: {error}; {advice}", file.display()))
        })
    })
}

fn add(state: &mut State, later: Settings) {
    later.outputs.into_iter().for_each(|output| state.settings.add_output(output));
    let running = &mut state.settings;
    running.per_rank |= later.per_rank;
    running.sync |= later.sync;
    running.local |= later.local;
    running.every = running.every.or(later.every);
    let too_late = [
        ("--log-memory", later.memory && !running.memory),
        ("--log-trace", later.trace.is_some() && later.trace != running.trace),
        ("--log-mpi-calls", later.mpi_calls && !running.mpi_calls),
    ];
    for (option, _) in too_late.iter().filter(|(_, is_new)| *is_new) {
        os::say(&format!(
            "{option} has no effect, since logging had started already; put it in FLOPSHEET_OPTIONS"
        ));
    }
    lanes::unobserved(|| names::exclude(&later.exclude));
}

pub(crate) fn run(state: &mut State, settings: Settings) {
    state.started = SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default().as_secs();
    names::exclude(&settings.exclude);
    let source = settings.clock.map_or_else(Source::best, Source::Custom);
    let detail = Detail { memory: settings.memory, timeline: settings.trace.is_some() };
    let is_plain =
        matches!(source, Source::Counter) && detail == Detail::default() && !settings.mpi_calls;
    #[cfg(wraps_mpi)]
    crate::record::mpi_call::AS_EVENTS
        .store(settings.mpi_calls, std::sync::atomic::Ordering::Relaxed);
    state.settings = settings;
    state.phase = Phase::Running;

    rescue::stand_by(detail.memory);
    if detail.memory {
        heap::start();
    }
    state.cpu_before = os::cpu_seconds();
    clock::start(source);
    lanes::start(detail);
    gate::open(is_plain);
}
