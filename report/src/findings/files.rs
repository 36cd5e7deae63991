//! Time that goes to reading and writing files.

use super::{Finding, LEAST_SHARE, Ledger, Rule, cores};
use crate::model::Metric::{self, BytesRead, BytesWritten, MpiIo, MpiIoRead, MpiIoWritten, Time};
use crate::model::Row;
use crate::words::readable::{bytes, per_second, seconds};

/// Bytes a second that a rank reaches on any disk. Sleep beyond that is not put down to files.
const SLOWEST_RATE: f64 = 2e7;

pub fn finding(ledger: &Ledger) -> Option<Finding> {
    let places = ledger.places(|row| Some(row.own_split()?.io), |row| row.get(MpiIo));
    let in_mpi: f64 = places.iter().map(|place| place.1).sum();
    let plain = plain_files(ledger);
    let all = in_mpi + plain.map_or(0.0, |plain| plain.1);
    if !ledger.reaches(all, 2.0 * LEAST_SHARE) {
        return None;
    }
    let mut evidence = ledger.cite(&places, |row, stake| {
        let rate = Some(total(row, [MpiIoRead, MpiIoWritten]) / row.get(MpiIo).unwrap_or(stake));
        let rate =
            rate.filter(|&rate| rate > 0.0).map(|rate| format!(", at {}", per_second(rate, "B")));
        format!(
            "{} in MPI-IO{}{}",
            ledger.amount(stake),
            moved(row, [MpiIoRead, MpiIoWritten]),
            rate.unwrap_or_default()
        )
    });
    let is_mostly_plain = in_mpi < all / 2.0;
    if let Some((stage, asleep)) = plain {
        let moved = moved(stage, [BytesRead, BytesWritten]);
        let name = crate::words::escape::name(stage.name());
        let line = format!(
            "{name}: outside MPI, the mean rank is off the CPU for about {}{moved} in all. \
             If it also sleeps there, or waits for a device, that is a part of this time.",
            seconds(asleep)
        );
        evidence.insert(if is_mostly_plain { 0 } else { evidence.len() }, line);
    }
    let advice = match is_mostly_plain {
        true => {
            "Read or write less, or less often, in large binary pieces, and on the fastest file system at hand."
        }
        false => {
            "Read or write less, or less often, and on the fastest file system at hand. Collective calls with large, \
                  contiguous pieces are the fastest, and on Lustre so are files that are striped."
        }
    };
    let place = if is_mostly_plain {
        plain.map(|plain| plain.0)
    } else {
        places.first().map(|place| place.0)
    };
    let title = format!(
        "File I/O{} {} much of the run",
        place.map(|row| ledger.within(row)).unwrap_or_default(),
        if is_mostly_plain { "seems to take" } else { "takes" }
    );
    Some(Finding::new(Rule::InputOutput, &title, all, evidence, advice).at(place))
}

fn total(row: Row, metrics: [Metric; 2]) -> f64 {
    metrics.into_iter().filter_map(|metric| row.get(metric)).sum()
}

/// Such as `, with 256 MB written`.
fn moved(row: Row, metrics: [Metric; 2]) -> String {
    let part = |(metric, verb)| {
        Some(format!("{} {verb}", bytes(row.get(metric).filter(|&all| all >= 1e3)?)))
    };
    let parts: Vec<_> = metrics.into_iter().zip(["read", "written"]).filter_map(part).collect();
    if parts.is_empty() { String::new() } else { format!(", with {}", parts.join(" and ")) }
}

/// The stage that moves most bytes outside MPI-IO, and about how long the mean rank sleeps for them.
fn plain_files<'a>(ledger: &Ledger<'a>) -> Option<(Row<'a>, f64)> {
    let run = ledger.run;
    let plain =
        |row: Row| total(row, [BytesRead, BytesWritten]) - total(row, [MpiIoRead, MpiIoWritten]);
    let stage = run.stages().max_by(|&a, &b| plain(a).total_cmp(&plain(b)))?;
    let time = run.whole().get(Time.mean())?;
    let awake = run.cpu_share()? * time + cores::waits(run).map_or(0.0, |[mean, _]| mean);
    let asleep = time - awake - run.stages().filter_map(|stage| stage.get(MpiIo)).sum::<f64>();
    let outside_mpi = stage.split().map_or(stage.get(Time.mean())?, |split| split.compute);
    let seconds = asleep.min(outside_mpi).min(run.mean(plain(stage)) / SLOWEST_RATE);
    ledger.reaches(seconds, 0.2 * LEAST_SHARE).then_some((stage, seconds))
}
