//! The tables of MPI's call sites and of the messages, and the sentences on what changes over the
//! run. They are the same in every format.

use super::functions::Listing;
use super::layout::{Candidates, shown_stages};
use crate::model::{
    CallSite, Change, ChangeKind, Metric, Report, Row, SizeBin, Stat, Volume, fraction,
};
use crate::words::escape;
use crate::words::readable::{bytes, count, percent, plural, seconds};

/// The title of the call sites.
pub const SITES: &str =
    "MPI call sites: each function by its callers, with the calls and bytes of all ranks";
const SITES_WITHOUT_LINES: &str = "MPI call sites: each function by its callers, with the calls and bytes of all ranks. \
    Build with -g for lines in place of addresses";
/// That of the histogram.
pub const SIZES: &str = "Messages by size: point-to-point and one-sided, from all ranks";
/// That of the pairs of ranks.
pub const PAIRS: &str = "Who sends most: the pairs of ranks with the most bytes";
/// That of the changes.
pub const CHANGES: &str = "Changes over the run";

/// How long the tables may be.
#[derive(Clone, Copy)]
pub struct Room {
    /// Call sites.
    pub sites: usize,
    /// Ranges of sizes.
    pub sizes: usize,
    /// Pairs of ranks.
    pub pairs: usize,
}

impl Room {
    /// In the text report.
    pub const TEXT: Self = Self { sites: 20, sizes: 6, pairs: 3 };
    /// On a page.
    pub const PAGE: Self = Self { sites: 500, sizes: usize::MAX, pairs: usize::MAX };
}

/// The tables that have rows.
pub fn listings(report: &Report, room: Room) -> Vec<Listing> {
    let all = [sites(report, room.sites), sizes(report, room.sizes), pairs(report, room.pairs)];
    all.into_iter().filter(|listing| !listing.rows.is_empty()).collect()
}

/// The name of a row, with its stage's where there are several.
fn name(row: Row) -> String {
    let has_stages = row.is_event() && shown_stages(row.report).count() > 1;
    let stage = has_stages.then(|| format!(" in {}", escape::name(row.stage().name())));
    escape::name(row.name()).into_owned() + &stage.unwrap_or_default()
}

fn sites(report: &Report, most: usize) -> Listing {
    let functions = Candidates::for_text(report).mpi_functions();
    let mut times =
        Vec::from_iter(functions.iter().flat_map(|row| row.sites()).map(|site| site.time.max));
    times.sort_by(|a, b| b.total_cmp(a));
    let least = times.get(most - 1).copied().unwrap_or(0.0);

    let line = |name: String, sites: &[&CallSite<Stat>], words: [String; 2]| {
        let sum =
            |figure: fn(&CallSite<Stat>) -> f64| sites.iter().map(|site| figure(site)).sum::<f64>();
        let max = if let [site] = sites { seconds(site.time.max) } else { String::new() };
        let waiting: f64 = sites.iter().map(|site| site.split(report).waiting).sum();
        // Less is what rounding left of a difference.
        let waiting = if waiting < 1e-10 { 0.0 } else { waiting };
        let (calls, mean) =
            (count(sum(|site| site.count.sum)), report.mean(sum(|site| site.time.sum)));
        let figures = [calls, bytes(sum(CallSite::bytes)), seconds(mean), max, seconds(waiting)];
        Vec::from_iter([name].into_iter().chain(figures).chain(words))
    };
    let mut all = functions.iter().flat_map(|row| row.sites());
    let title = if all.any(|site| site.location.line > 0) { SITES } else { SITES_WITHOUT_LINES };
    let mut rows = Vec::new();
    for function in functions {
        let mut sites = Vec::from_iter(function.sites());
        sites.sort_by(|a, b| b.time.sum.total_cmp(&a.time.sum));
        let (large, others): (Vec<_>, Vec<_>) =
            sites.into_iter().partition(|site| site.time.max >= least);
        if large.is_empty() {
            continue;
        }
        rows.push([name(function)].into_iter().chain(vec![String::new(); 7]).collect());
        for site in large {
            let place = &site.location;
            let address = (place.offset > 0).then(|| format!("{:#x}", place.offset));
            let words = [place.library_name(), &place.source().or(address).unwrap_or_default()];
            let caller = format!("  {}", escape::line(&place.label()));
            rows.push(line(caller, &[site], words.map(|words| escape::line(words).into_owned())));
        }
        if !others.is_empty() {
            rows.push(line(format!("  ({} more)", others.len()), &others, Default::default()));
        }
    }
    let headings = vec![
        "Function and caller",
        "Calls",
        "Bytes",
        "Mean",
        "Max",
        "Waiting",
        "Library",
        "Source",
    ];
    Listing { title, headings, rows, words: 2 }
}

/// A row of messages and bytes, each with its share of all.
fn volume_row(report: &Report, name: String, volume: Volume) -> Vec<String> {
    let all = report.traffic.total();
    let shares = [fraction(volume.messages, all.messages), fraction(volume.bytes, all.bytes)];
    let [of_messages, of_bytes] = shares.map(percent);
    vec![name, count(volume.messages), of_messages, bytes(volume.bytes), of_bytes]
}

fn volumes(title: &'static str, of: &'static str, rows: Vec<Vec<String>>) -> Listing {
    Listing { title, headings: vec![of, "Messages", "%Mess", "Bytes", "%Bytes"], rows, words: 0 }
}

/// Two to this power, as in `64 KiB`.
fn power_of_two(power: u32) -> String {
    let unit = ["B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"][power as usize / 10];
    format!("{} {unit}", 1 << (power % 10))
}

fn sizes(report: &Report, most: usize) -> Listing {
    let bins = &report.traffic.sizes;
    let power = |bin: &SizeBin| bin.from_bytes.checked_ilog2();
    let ranges = |doublings: u32| {
        bins.chunk_by(move |a, b| {
            power(a).map(|at| at / doublings) == power(b).map(|at| at / doublings)
        })
    };
    let doublings = (1..64).find(|&doublings| ranges(doublings).count() <= most).unwrap_or(64);
    let row = |bins: &[SizeBin]| {
        let range = power(&bins[0]).zip(power(&bins[bins.len() - 1]));
        let range = range
            .map(|(from, to)| format!("{} to under {}", power_of_two(from), power_of_two(to + 1)));
        volume_row(
            report,
            range.unwrap_or("empty".to_owned()),
            bins.iter().map(|bin| bin.volume).sum(),
        )
    };
    volumes(SIZES, "Size", ranges(doublings).map(row).collect())
}

fn pairs(report: &Report, most: usize) -> Listing {
    let traffic = &report.traffic;
    let pairs = traffic.heaviest.iter().take(most);
    let pairs = pairs.map(|pair| (format!("rank {} to rank {}", pair.from, pair.to), pair.volume));
    let leaving =
        traffic.off_host.filter(|volume| volume.messages > 0.0 || report.hosts.count() != Some(1));
    let leaving = leaving.map(|volume| ("all that leaves a host".to_owned(), volume));
    let rows = pairs.chain(leaving).filter(|_| report.ranks > 1 && !traffic.heaviest.is_empty());
    volumes(PAIRS, "Pair", rows.map(|(name, volume)| volume_row(report, name, volume)).collect())
}

/// A sentence for each kind of change in the course of the run.
pub fn changes(report: &Report) -> Vec<String> {
    let changes = report.leading_changes();
    changes.iter().filter(|change| !change.row.is_hidden()).map(sentence).collect()
}

fn sentence(change: &Change) -> String {
    let (row, is_whole) = (change.row, change.row == change.row.report.whole());
    let call = if is_whole { "from one MPI call to the next" } else { "a call" };
    let what = match &change.kind {
        ChangeKind::Growth { first, last } => {
            format!("grows from {} to {} {call}", seconds(*first), seconds(*last))
        }
        ChangeKind::Spikes { times, period, usual } => {
            let every = period.map(|period| format!(", every {},", seconds(period)));
            let times = plural(*times as usize, "time");
            format!(
                "spikes {times}{} above its usual {} {call}",
                every.unwrap_or_default(),
                seconds(*usual)
            )
        }
        ChangeKind::MovingSlowRank { ranks } => {
            let ranks = Vec::from_iter(ranks.iter().take(8).map(u32::to_string));
            format!("has a slow rank that moves, through ranks {}", ranks.join(", "))
        }
        ChangeKind::OneRankAlone { rank, times, lasting } => {
            let times = plural(*times as usize, "time");
            format!("runs on rank {rank} alone {times}, for {} in all", seconds(*lasting))
        }
    };
    let share =
        row.report.whole().get(Metric::Time).map(|time| percent(fraction(change.seconds, time)));
    let cause = if change.outside_mpi < 0.3 { " in MPI" } else { "" };
    format!(
        "{}: {what}. That costs {}{cause} ({}).",
        name(row),
        seconds(change.seconds),
        share.unwrap_or_default()
    )
}
