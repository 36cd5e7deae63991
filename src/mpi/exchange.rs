//! The live reduction: every rank's report, merged on rank 0.

use std::time::Instant;

use mpi::ffi;
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};

use super::channel::Channel;
use super::communicators::shape;
use super::timeline;
use crate::options::Settings;
use crate::record::mpi_call;
use crate::report::{Costs, Report};
use crate::session::job::Job;
use crate::session::{Capture, output, with_state};

/// All ranks, from `MPI_Init` to the last reduction.
static ALL: Mutex<Option<Channel>> = Mutex::new(None);

pub(super) fn open(channel: Channel) {
    *ALL.lock() = Some(channel);
}

pub(super) fn close() -> Option<Channel> {
    ALL.lock().take()
}

pub(crate) fn can_reduce() -> bool {
    ALL.lock().is_some()
}

/// What a rank sends up the tree. The options go along, since rank 0 may have had none.
#[derive(Default, Serialize, Deserialize)]
struct Parcel {
    report: Report,
    settings: Option<Settings>,
}

fn reduce(channel: Channel, parcel: Parcel) -> Option<Parcel> {
    let merged = channel.reduce(parcel, |ours, theirs| {
        ours.report.merge(&theirs.report);
        match (&mut ours.settings, theirs.settings) {
            (Some(ours), Some(theirs)) => ours.fill_from(&theirs),
            (ours, theirs) => *ours = ours.take().or(theirs),
        }
    });
    merged.filter(|parcel| !parcel.report.present.is_empty())
}

/// What the ranks have come for.
struct Meeting {
    any_logs: bool,
    any_goes_on: bool,
    any_traces: bool,
}

fn meet(channel: Channel, logs: bool, goes_on: bool, traces: bool) -> Meeting {
    let [any_logs, any_goes_on, any_traces] =
        channel.greatest([logs, goes_on, traces].map(i64::from)).map(|any| any > 0);
    Meeting { any_logs, any_goes_on, any_traces }
}

/// Collective over the communicator with this Fortran handle, or else over all ranks.
pub(crate) fn reduce_so_far(own: Option<Report>, communicator: Option<i32>) -> Option<Report> {
    let parcel = |own: Option<Report>| Parcel { report: own.unwrap_or_default(), settings: None };
    let Some(handle) = communicator else {
        let Some(all) = *ALL.lock() else { return own };
        let meeting = meet(all, own.is_some(), true, false);
        return meeting.any_logs.then(|| reduce(all, parcel(own)))?.map(|parcel| parcel.report);
    };
    // SAFETY: the handle is of a communicator that the program holds.
    let group = unsafe {
        let comm = ffi::RSMPI_Comm_f2c(handle);
        (!shape(comm).is_inter).then(|| Channel::beside(comm))?
    };
    let merged = reduce(group, parcel(own));
    group.free();
    // Ranks keep their numbers in the world, and those outside the communicator are not missing.
    merged.map(|parcel| Report { ranks: group.ranks, ..parcel.report })
}

/// The last reduction. Collective, and it returns on no rank before the outputs are written.
pub(crate) fn reduce_and_write(own: Option<Capture>) -> Option<Report> {
    let all = close()?;
    let report = mpi_call::standing_in(&"flopsheet's reduction", || {
        let traces = own.as_ref().is_some_and(|own| own.settings.trace.is_some());
        let logs = own.is_some();
        let settings = own.as_ref().map(|own| own.settings.clone());
        let report = own.map(Capture::into_report).unwrap_or_default();

        // A rank that ends early serves the reports that the others ask for in mid-run.
        let mut meeting = meet(all, logs, false, traces);
        while meeting.any_goes_on {
            if meeting.any_logs {
                reduce(all, Parcel { report: report.clone(), settings: None });
            }
            meeting = meet(all, logs, false, traces);
        }
        meeting.any_logs.then(|| write(all, Parcel { report, settings }, meeting.any_traces))?
    });
    all.free();
    report
}

fn write(all: Channel, own: Parcel, any_traces: bool) -> Option<Report> {
    let (barrier, empty_message) = measure_network(all);
    let mut merged = reduce(all, own);
    let job = with_state(|state| Job::of(state));
    if let Some(Parcel { report, settings: Some(settings) }) = &mut merged {
        report.costs = Costs { barrier, empty_message, ..report.costs };
        output::write_report(report, settings, &job);
    }
    if any_traces {
        let file = merged.as_ref().and_then(|parcel| parcel.settings.as_ref()?.trace.as_ref());
        timeline::gather(all, file.map(|file| job.own_file(file.as_ref())));
    }
    // No rank may remove its snapshot, or exit and get rank 0 killed, before the report is safe.
    all.greatest([0]);
    merged.map(|parcel| parcel.report)
}

/// The seconds of a barrier and of an empty message: the least of a few tries, on rank 0.
fn measure_network(all: Channel) -> (Option<f64>, Option<f64>) {
    let least = |work: &dyn Fn()| {
        let timed = |_| {
            let start = Instant::now();
            work();
            start.elapsed()
        };
        (0..4).map(timed).min().map(|time| time.as_secs_f64()).filter(|_| all.ranks > 1)
    };
    let barrier = least(&|| all.barrier());
    let round_trip = least(&|| match all.rank {
        0 if all.ranks > 1 => {
            all.send_raw(1, &[]);
            all.receive_raw(1, &mut []);
        }
        1 => {
            all.receive_raw(0, &mut []);
            all.send_raw(0, &[]);
        }
        _ => {}
    });
    (barrier, round_trip.map(|seconds| seconds / 2.0))
}
