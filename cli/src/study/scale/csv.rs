//! A study as a table, with a row for each point and each prediction.

use super::{Kind, Step, Study};
use crate::output::Table;
use crate::output::number::full;
use crate::study::fit::Estimate;
use crate::study::formulas::scaling::Trial;

const COLUMNS: &str = "ranks,size,time,rate,unit_cost,efficiency,time_low,time_high,cost,ideal_rate,\
    predicted,threads,repeats,overhead,iso_size,speedup,strong_efficiency,karp_flatt,weak_efficiency,superlinear";

pub fn render(study: &Study) -> String {
    let steps = |kind: Kind| {
        let mut steps: Vec<Option<&Step>> = vec![None; study.points.len()];
        for step in study
            .series
            .iter()
            .filter(|series| series.kind == kind)
            .flat_map(|series| &series.steps)
        {
            steps[step.point] = Some(step);
        }
        steps
    };
    let best = study.best_unit_cost;
    let first_cells = |ranks: f64, trial: Trial, interval: Option<Estimate>| {
        let measures = [
            ranks,
            trial.size,
            trial.time,
            trial.rate(),
            trial.unit_cost(),
            trial.efficiency(best),
        ]
        .map(Some);
        let (low, high) = interval.map(|time| (time.low, time.high)).unzip();
        let cells = measures.into_iter().chain([
            low,
            high,
            Some(trial.cost()),
            Some(trial.ideal_rate(best)),
        ]);
        cells.map(full).collect::<Vec<_>>()
    };
    let mut table = Table::new(COLUMNS.split(','));
    for (point, (strong, weak)) in
        study.points.iter().zip(steps(Kind::Strong).into_iter().zip(steps(Kind::Weak)))
    {
        let mut row = first_cells(
            point.ranks.into(),
            point.trial(),
            (point.repeats > 1).then_some(point.time),
        );
        row.extend([false.to_string(), point.threads.to_string(), point.repeats.to_string()]);
        let figures = [
            Some(point.overhead),
            Some(point.iso_size),
            strong.map(|step| step.speedup),
            strong.map(|step| step.efficiency),
            strong.and_then(|step| step.karp_flatt),
            weak.map(|step| step.efficiency),
        ];
        row.extend(figures.map(full));
        row.extend(strong.map(|step| step.superlinear.to_string()));
        table.row(row);
    }
    for prediction in study.series.iter().flat_map(|series| &series.predictions) {
        let trial =
            Trial { ranks: prediction.ranks, size: prediction.size, time: prediction.time.value };
        let mut row = first_cells(trial.ranks, trial, Some(prediction.time));
        row.push(true.to_string());
        table.row(row);
    }
    table.csv()
}
