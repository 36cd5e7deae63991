//! The live reduction: every rank's report, merged on rank 0.

use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};

use super::{join_running, timeline};
use crate::mpi::channel::{Channel, Sent};
use crate::mpi::company::{self, Group};
use crate::mpi::sync;
use crate::options::Settings;
use crate::record::{mpi_call, notices};
use crate::report::arrival::Arrival;
use crate::report::{Costs, NoticeKind, Report};
use crate::run::job::Job;
use crate::run::{Capture, capture, output, with_state};
use crate::symbols::{Depth, Names, Wanted};

/// What a rank sends up the tree. The options go along, since rank 0 may have had none.
#[derive(Default, Serialize, Deserialize)]
struct Parcel {
    report: Report,
    settings: Option<Settings>,
}

fn reduce(channel: Channel, mut own: Parcel) -> Sent<Option<Parcel>> {
    let (below, above) = channel.tree();
    for from in below {
        let own_outline = own.report.outline();
        let Some((theirs, outline)) = channel.receive::<(Parcel, _)>(from)? else {
            // Another version's rows can't be read, but their sender must not be left waiting.
            channel.discard_each(from).and_then(|()| channel.discard_each(from))?;
            continue;
        };
        match (&mut own.settings, theirs.settings) {
            (Some(ours), Some(theirs)) => ours.fill_from(&theirs),
            (ours, theirs) => *ours = ours.take().or(theirs),
        }
        let mut arrival = Arrival::new(&mut own.report, theirs.report, [own_outline, outline]);
        channel.receive_each(from, |event| arrival.add_event(event))?;
        channel.receive_each(from, |call| arrival.add_call(call))?;
        arrival.finish();
    }
    let Some(to) = above else { return Ok((!own.report.present.is_empty()).then_some(own)) };
    let (outline, rows) = (own.report.outline(), own.report.take_rows());
    channel.send(to, &(own, outline))?;
    channel.send_each(to, rows.events.iter().flatten())?;
    channel.send_each(to, rows.calls.iter()).map(|()| None)
}

/// Rank 0 reads each library once, for the addresses of all ranks. Rows can be merged only after
/// that, since a function's greatest time over the ranks needs each rank's sum over its addresses.
fn name_code(channel: Channel, own: &mut Option<Capture>, meeting: &Meeting) -> Sent {
    let mut names = Names::default();
    if meeting.any_wants_names {
        let wanted = own.as_mut().map(Capture::wanted).unwrap_or_default();
        if let Some(all) = channel.reduce(wanted, Wanted::merge)? {
            names.look_up(&all, Depth::Lines);
        }
        channel.greatest([0])?; // In which the others sleep, and leave rank 0 the cores.
        names = channel.broadcast(&names)?.unwrap_or_default();
    }
    if let Some(own) = own {
        own.name(names, Depth::Names);
    }
    Ok(())
}

fn reduce_report(
    channel: Channel,
    mut own: Option<Capture>,
    meeting: &Meeting,
) -> Sent<Option<Report>> {
    name_code(channel, &mut own, meeting)?;
    let report =
        own.map(|own| Report::of_rank(own.snapshot, meeting.any_keeps_ranks)).unwrap_or_default();
    Ok(reduce(channel, Parcel { report, settings: None })?.map(|parcel| parcel.report))
}

/// What the ranks have come for.
struct Meeting {
    any_goes_on: bool,
    any_traces: bool,
    any_keeps_ranks: bool,
    any_wants_names: bool,
}

fn meet(channel: Channel, own: &mut Option<Capture>, goes_on: bool) -> Sent<Meeting> {
    let wants_names = own.as_mut().is_some_and(|own| !own.wanted().is_empty());
    let own = own.as_ref();
    let traces = own.is_some_and(|own| own.settings.trace.is_some());
    let keeps_ranks = own.is_some_and(|own| own.snapshot.keeps_ranks);
    let [any_goes_on, any_traces, any_keeps_ranks, any_wants_names] = channel
        .greatest([goes_on, traces, keeps_ranks, wants_names].map(i64::from))?
        .map(|any| any > 0);
    Ok(Meeting { any_goes_on, any_traces, any_keeps_ranks, any_wants_names })
}

/// Collective over the communicator with this Fortran handle, or else over all ranks. Where they
/// can't reduce, each gets its own.
pub(in crate::run) fn reduce_so_far(
    own: Option<Capture>,
    communicator: Option<i32>,
) -> Option<Report> {
    let on = |channel: Channel, mut own: Option<Capture>| {
        let meeting = meet(channel, &mut own, true);
        let merged = meeting.and_then(|meeting| reduce_report(channel, own, &meeting));
        merged.inspect_err(|_| channel.revoke())
    };
    let own_anew = |_| capture().map(Capture::into_report);
    join_running();
    let Some(handle) = communicator else {
        return match company::all_ranks() {
            Some(all) => on(all, own).unwrap_or_else(own_anew),
            None => own.map(Capture::into_report),
        };
    };
    let group = match company::group_of(handle) {
        Group::Whole(group) => group,
        Group::RanksAbsent => return own.map(Capture::into_report),
        Group::Intercommunicator => return None,
    };
    on(group, own).map_or_else(own_anew, |merged| {
        group.free();
        // Ranks keep their numbers in the world, and those outside the communicator are not missing.
        merged.map(|mut report| {
            report.history.settle();
            Report { ranks: group.ranks, ..report }
        })
    })
}

/// The last reduction. Collective, and it returns on no rank before the outputs are written.
///
/// # Errors
/// Where the ranks can't reduce, this rank's figures, for it to save.
pub(in crate::run) fn reduce_and_write(
    mut own: Option<Capture>,
) -> Result<Option<Report>, Option<Box<Capture>>> {
    mpi_call::shown_as(&"flopsheet's reduction", || {
        sync::stop_barriers();
        let reduced = company::all_ranks().map(|all| {
            reduce_last(all, &mut own).inspect_err(|_| {
                all.revoke();
                notices::note(NoticeKind::RankLost, "");
            })
        });
        sync::drain_barriers();
        company::part(matches!(reduced, Some(Ok(_))));
        match reduced {
            Some(Ok(report)) => Ok(report),
            _ => Err(own.or_else(capture).map(|mut own| {
                own.snapshot.notices =
                    notices::all_with(&with_state(|state| Job::of(state)).notices);
                own.into()
            })),
        }
    })
}

fn reduce_last(all: Channel, own: &mut Option<Capture>) -> Sent<Option<Report>> {
    // Ranks that meet only now did not know before which of them share a host.
    if let Some(Capture { snapshot, .. }) =
        own.as_mut().filter(|own| own.snapshot.traffic.off_host.is_none())
    {
        snapshot.traffic = crate::snapshot::mpi::traffic(snapshot.rank, snapshot.ranks);
    }
    // A rank that ends early serves the reports that the others ask for in mid-run.
    let mut meeting = meet(all, own, false)?;
    while meeting.any_goes_on {
        reduce_report(all, own.clone(), &meeting)?;
        meeting = meet(all, own, false)?;
    }
    let (barrier, empty_message) = measure_network(all)?;
    name_code(all, own, &meeting)?;
    let parcel = own.take().map(|own| Parcel {
        report: Report::of_rank(own.snapshot, meeting.any_keeps_ranks),
        settings: Some(own.settings),
    });
    let mut merged = reduce(all, parcel.unwrap_or_default())?;
    let (job, own_id) = with_state(|state| (Job::of(state), state.own_id()));
    if let Some(Parcel { report, settings: Some(settings) }) = &mut merged {
        report.costs = Costs { barrier, empty_message, ..report.costs };
        report.run.id = own_id;
        output::write_report(report, settings, &job);
    }
    if meeting.any_traces {
        let file = merged.as_ref().and_then(|parcel| parcel.settings.as_ref()?.trace.as_ref());
        timeline::gather(all, file.map(|file| job.own_file(file.as_ref())))?;
    }
    // No rank may remove its snapshot, or exit and get rank 0 killed, before the report is safe.
    all.greatest([0])?;
    Ok(merged.map(|parcel| parcel.report))
}

/// The seconds of a barrier and of an empty message: the least of a few tries, on rank 0.
fn measure_network(all: Channel) -> Sent<(Option<f64>, Option<f64>)> {
    let least = |work: &dyn Fn() -> Sent| {
        let timed = |least: Duration, _| {
            let start = Instant::now();
            work().map(|()| least.min(start.elapsed()))
        };
        (0..4).try_fold(Duration::MAX, timed).map(|time| time.as_secs_f64())
    };
    let barrier = least(&|| all.barrier())?;
    let round_trip = least(&|| match all.rank {
        0 => all.send_raw(1, &[]).and_then(|()| all.receive_raw(1, &mut [])),
        1 => all.receive_raw(0, &mut []).and_then(|()| all.send_raw(0, &[])),
        _ => Ok(()),
    })?;
    Ok((Some(barrier), Some(round_trip / 2.0)))
}
