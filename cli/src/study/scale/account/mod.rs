//! A study in words and tables, which the text and the page both show.

mod efficiency;
mod fits;
mod limits;

use super::{Kind, Point, Reach, Series, SizeUp, Step, Study};
use crate::output::number::{count, known, percent, plural, seconds, short};
use crate::output::{Document, Remark, Table};

/// How many runs there are, and the best of them.
pub fn overview(study: &Study) -> String {
    let runs = study.points.iter().map(|point| point.repeats).sum();
    let best = study.cheapest();
    let size = (study.points.iter().any(|point| point.size != best.size))
        .then(|| format!(", problem size {}", count(best.size)));
    format!(
        "{} in {}. Baseline: the most efficient run ({}{}, {}). Rate = problem size / time. \
         Unit cost = {worker}s x time / problem size. Efficiency = the baseline's unit cost / a run's. \
         Size for {line} = the least problem size at which those {worker}s would be that efficient.",
        plural(runs, "run"),
        plural(study.points.len(), "configuration"),
        workers(study, best.workers()),
        size.unwrap_or_default(),
        seconds(best.time.value),
        worker = study.worker(),
        line = percent(study.line),
    )
}

/// The overview, the assumptions and every section.
pub fn whole(study: &Study) -> Document {
    let mut document = Document::default();
    document.heading(format!("Scaling of {}", study.subject));
    document.sentence(overview(study));
    study.assumptions.iter().for_each(|assumption| document.item(assumption));
    document.append(sections(study));
    document
}

/// A section for each series, then for the points in none, and for size-up.
pub fn sections(study: &Study) -> Document {
    let mut document = Document::default();
    study.series.iter().for_each(|series| add_series(&mut document, study, series));
    let loose: Vec<_> = study.loose_points().into_iter().map(|point| (point, None)).collect();
    if !loose.is_empty() {
        let title = if study.series.is_empty() { "Runs" } else { "Runs in no series" };
        let text = "A series needs two rank counts with one size, or with one size for each rank.";
        document.section(title, table(study, None, &loose), vec![Remark::new("No series", text)]);
    }
    if let Some(size_up) = &study.size_up {
        document.table(
            format!("Size-up: finishing in {}", seconds(size_up.time)),
            size_up_table(study, size_up),
        );
    }
    document
}

/// A series' short name, for a legend.
pub fn name(study: &Study, series: &Series) -> String {
    let threads =
        series.threads.map(|threads| format!(", {} a rank", plural(threads as usize, "thread")));
    let size = match series.kind {
        Kind::Strong => format!("size {}", count(series.size)),
        Kind::Weak => format!("size {} a {}", count(series.size), study.worker()),
    };
    size + &threads.unwrap_or_default()
}

/// Such as `64 ranks`.
pub fn workers(study: &Study, count: f64) -> String {
    plural(count.round() as usize, study.worker())
}

/// With a decimal, so that one can see on which side of the line it falls.
fn share(efficiency: f64) -> String {
    format!("{:.1}%", 100.0 * efficiency)
}

fn table(study: &Study, kind: Option<Kind>, rows: &[(&Point, Option<&Step>)]) -> Table {
    type Cell<'a> = &'a dyn Fn(&Point, Option<&Step>) -> String;
    let of_step = |figure: fn(&Step) -> String| {
        move |_: &Point, step: Option<&Step>| step.map(figure).unwrap_or_default()
    };
    let (strong, repeated) = (kind == Some(Kind::Strong), rows.iter().any(|row| row.0.repeats > 1));
    let iso_size = format!("Size for {}", percent(study.line));
    let error = |point: &Point| {
        Some(point.time.high / point.time.value - 1.0).filter(|_| point.repeats > 1)
    };
    let columns: [(bool, &str, Cell); 13] = [
        (true, "Ranks", &|point, _| point.ranks.to_string()),
        (study.varies_threads(), "Threads", &|point, _| point.threads.to_string()),
        (!strong, "Size", &|point, _| count(point.size)),
        (true, "Rate", &|point, _| short(point.rate)),
        (true, "Efficiency", &|point, _| share(point.efficiency)),
        (true, "Unit cost", &|point, _| short(point.unit_cost)),
        (true, "Time (s)", &|point, _| short(point.time.value)),
        (repeated, "± (95%)", &|point, _| known(error(point), percent)),
        (repeated, "Runs", &|point, _| point.repeats.to_string()),
        (
            kind.is_some(),
            if strong { "Speedup" } else { "Scaled speedup" },
            &of_step(|step| short(step.speedup)),
        ),
        (
            kind.is_some(),
            if strong { "Strong eff." } else { "Weak eff." },
            &of_step(|step| share(step.efficiency)),
        ),
        (
            strong,
            "Serial fraction",
            &of_step(|step| known(step.karp_flatt, |fraction| format!("{fraction:.4}"))),
        ),
        (true, &iso_size, &|point, _| {
            if point.iso_size > 0.0 { short(point.iso_size) } else { "any".to_owned() }
        }),
    ];
    let columns = || columns.iter().filter(|column| column.0);
    let mut table = Table::new(columns().map(|column| column.1)).left([]);
    for &(point, step) in rows {
        table.row(columns().map(|column| column.2(point, step)));
    }
    table
}

fn add_series(document: &mut Document, study: &Study, series: &Series) {
    let rows: Vec<_> =
        series.steps.iter().map(|step| (&study.points[step.point], Some(step))).collect();
    let mut remarks = efficiency::remarks(study, series);
    remarks.extend(limits::remarks(study, series));
    remarks.extend(fits::remarks(study, series));
    let kind = if series.kind == Kind::Strong { "Strong" } else { "Weak" };
    document.section(
        format!("{kind} scaling, {}", name(study, series)),
        table(study, Some(series.kind), &rows),
        remarks,
    );
}

fn size_up_table(study: &Study, size_up: &SizeUp) -> Table {
    let needed = if study.varies_threads() { "Threads needed" } else { "Ranks needed" };
    let mut table = Table::new(["Size", needed, "Size for each", "From"]).left([3]);
    for &(size, reach) in &size_up.sizes {
        let (ranks, from) = match reach {
            Reach::Measured(ranks) => (Some(ranks), "the runs of this size".to_owned()),
            Reach::Fitted(ranks) => (Some(ranks), "the fitted law".to_owned()),
            Reach::Nearby(ranks) => (Some(ranks), "the efficiency of the nearest run".to_owned()),
            Reach::Never(least) => {
                (None, format!("the fitted law, which stays over {}", seconds(least)))
            }
            Reach::Unknown => (None, "no run near that time".to_owned()),
        };
        // A hair of rounding must not cost a whole rank.
        let ranks = ranks.map(|ranks| (ranks - 1e-6).ceil());
        table.row([
            count(size),
            known(ranks, count),
            known(ranks, |ranks| count(size / ranks)),
            from,
        ]);
    }
    table
}
