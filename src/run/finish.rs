//! Making reports, and the last one with its outputs.

use std::hint::black_box;

use super::{Capture, Phase, capture, earlier, is_forked_child, output, saving, with_state};
use crate::record::{self, clock, lanes, names, notices};
use crate::report::{NoticeKind, Report};
use crate::{os, sampling};

/// The report so far, on the lowest rank. `communicator` is a Fortran handle, or else the world.
pub(crate) fn report_so_far(communicator: Option<i32>) -> Option<Report> {
    let own = lanes::unobserved(capture);
    cfg_select! {
        wraps_mpi => {
            let reduce = || lanes::unobserved(|| super::ranks::reduce_so_far(own, communicator));
            record::mpi_call::own_collective(reduce)
        }
        _ => {
            let _ = communicator;
            lanes::unobserved(|| own.map(Capture::into_report))
        }
    }
}

/// Moves on to the run's end, and gives the phase before.
fn begin_finishing() -> Phase {
    with_state(|state| {
        let next = if state.is_logging() { Phase::Finishing } else { Phase::Finished };
        std::mem::replace(&mut state.phase, next)
    })
}

/// Makes the run's last report and writes it. Only the first call does anything.
pub(crate) fn finish() {
    if is_forked_child() {
        return;
    } else if super::children::has_given_way() {
        return abandon();
    }
    // A rank that has joined the others takes part, though its own logging never started.
    if let was @ (Phase::Idle | Phase::Declined | Phase::Running) = begin_finishing() {
        let own = || (was == Phase::Running).then(prepare).and_then(|()| capture());
        close(lanes::unobserved(|| os::without_float_traps(|| deliver(own()))));
    }
}

/// As [`finish`], and gives the report once, whenever it was made.
pub(crate) fn finish_and_take_report() -> Option<Report> {
    finish();
    with_state(|state| state.report.take())
}

/// Stops logging where no other rank waits for it, and writes nothing.
pub(crate) fn abandon() {
    if !is_forked_child() && begin_finishing() == Phase::Running {
        clear_up();
        close(None);
    }
}

/// Keeps only what outlasts a run.
fn close(report: Option<Report>) {
    with_state(|state| {
        record::stop();
        sampling::stop();
        let has_joined = cfg_select! {
            wraps_mpi => { super::ranks::leave() }
            _ => { false }
        };
        if state.is_logging() || has_joined {
            state.runs_before += 1;
            (state.agreed, state.problem_size, state.report) = (None, None, report);
            state.metadata.clear();
        }
        state.phase = Phase::Finished;
    });
}

/// Removes what was kept in case the run was killed.
fn clear_up() {
    earlier::settle();
    saving::stand_down(None);
}

fn prepare() {
    // Fresh memory is much of a report's cost. Once glibc has seen so large a block freed, it keeps
    // the smaller ones of each step for the next.
    let _ = black_box(&mut Vec::<u8>::new()).try_reserve_exact(16 << 20);
    note_loose_ends();
}

fn note_loose_ends() {
    #[cfg(wraps_mpi)]
    {
        super::ranks::join_running();
        crate::mpi::fortran::look_for_unseen();
    }
    for lane in lanes::all() {
        lane.open_scopes(clock::now())
            .iter()
            .for_each(|(name, _)| notices::note(NoticeKind::LeftOpen, name.text));
    }
    if with_state(|state| state.settings.sync) && !names::any_collective() {
        notices::note(NoticeKind::NothingCollective, "");
    }
    names::idle_exclusions()
        .iter()
        .for_each(|class| notices::note(NoticeKind::UnknownExclusion, class));
}

fn deliver(own: Option<Capture>) -> Option<Report> {
    #[cfg(wraps_mpi)]
    let own = match super::ranks::reduce_and_write(own) {
        Ok(report) => {
            clear_up();
            return report;
        }
        Err(own) => own.map(|own| *own),
    };
    let mut own = own?;
    if own.job.ranks == 1 && !own.settings.local {
        let report = write_alone(own);
        clear_up();
        return Some(report);
    }
    saving::stand_down(Some(&mut own));
    if own.job.ranks > 1 {
        output::write_own_timeline(&own.settings, &own.job);
        return None;
    }
    let report = write_alone(own);
    earlier::settle();
    Some(report)
}

/// Writes the outputs of a run of one rank.
/// A rank with company writes only its own timeline, in a file of its own.
pub(super) fn write_before_dying(own: Capture) {
    if own.job.ranks == 1 {
        write_alone(own);
    } else {
        output::write_own_timeline(&own.settings, &own.job);
    }
}

fn write_alone(own: Capture) -> Report {
    let (settings, job) = (own.settings.clone(), own.job.clone());
    let report = own.into_report();
    output::write_report(&report, &settings, &job);
    output::write_own_timeline(&settings, &job);
    report
}
