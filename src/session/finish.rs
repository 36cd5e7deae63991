//! Making reports, and the last one with its outputs.

use super::job::Job;
use super::{Capture, Phase, capture, output, with_state};
use crate::record::{clock, gate, lanes, names, notices};
use crate::report::{NORMAL_END, NoticeKind, Report};
use crate::rescue;

/// The report so far, on the lowest rank. `communicator` is a Fortran handle, or else the world.
pub(super) fn report_so_far(communicator: Option<i32>) -> Option<Report> {
    let own = lanes::unobserved(|| capture().map(Capture::into_report));
    #[cfg(wraps_mpi)]
    let own = crate::record::mpi_call::own_collective(|| {
        lanes::unobserved(|| crate::mpi::reduce_so_far(own, communicator))
    });
    #[cfg(not(wraps_mpi))]
    let _ = communicator;
    own
}

impl Capture {
    pub fn into_report(self) -> Report {
        Report::of_rank(self.snapshot, self.settings.keeps_ranks())
    }
}

/// Makes the last report and writes it. Only the first call does anything.
pub(crate) fn finish() {
    if rescue::is_forked_child() {
        return;
    }
    let was = with_state(|state| {
        let next = match state.phase {
            Phase::Running | Phase::Finishing => Phase::Finishing,
            _ => Phase::Finished,
        };
        std::mem::replace(&mut state.phase, next)
    });
    if was == Phase::Finishing {
        return;
    }
    lanes::unobserved(|| {
        let own = (was == Phase::Running).then(note_loose_ends).and_then(|()| capture());
        let ends_in_snapshots = own.as_ref().is_some_and(|own| own.job.ends_in_snapshots);
        let report = deliver(own);
        rescue::stand_down(ends_in_snapshots);
        gate::close();
        with_state(|state| {
            state.phase = Phase::Finished;
            state.report = report.or(state.report.take());
        });
    });
}

fn note_loose_ends() {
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

fn deliver(mut own: Option<Capture>) -> Option<Report> {
    if let Some(own) = own.as_ref().filter(|own| own.job.ends_in_snapshots) {
        rescue::save(if std::thread::panicking() { rescue::PANIC } else { NORMAL_END });
        if own.job.ranks > 1 {
            output::write_own_timeline(&own.settings, &own.job);
        }
    }
    own.take_if(|own| own.job.ends_in_snapshots && own.job.ranks > 1);
    #[cfg(wraps_mpi)]
    if crate::mpi::can_reduce() {
        return crate::mpi::reduce_and_write(own);
    }
    own.map(write_alone)
}

/// Writes the outputs of a run of one rank.
/// A rank with company writes only its own timeline, in a file of its own.
pub(crate) fn write_before_dying(own: Capture) {
    if own.job.ranks == 1 {
        write_alone(own);
    } else {
        output::write_own_timeline(&own.settings, &Job { ends_in_snapshots: true, ..own.job });
    }
}

fn write_alone(own: Capture) -> Report {
    let (settings, job) = (own.settings.clone(), own.job.clone());
    let report = own.into_report();
    output::write_report(&report, &settings, &job);
    output::write_own_timeline(&settings, &job);
    report
}
