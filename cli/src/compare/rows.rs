//! Turns what each run measured into rows of changes.

use flopsheet_report::nesting::Nesting;
use flopsheet_report::{self as report, Column, Report};

use super::align::Aligned;
use super::causes::{self, Measure};
use super::{Change, Lead, Presence, Repeats, Row, Sample, Verdict, figures, statistics};

/// Makes rows from what each run measured.
pub struct Rows<'a> {
    pub sides: &'a [&'a Repeats],
    pub runs: &'a [&'a Report],
    pub intervals: usize,
    /// The figures to compare beside the times.
    pub columns: Vec<Column>,
    /// Without this, no change gets an interval or a verdict.
    pub can_judge: bool,
}

impl<'a> Rows<'a> {
    /// Cuts what is given for each run into what is given for each side.
    fn by_side<'b, T>(&self, mut of_runs: &'b [T]) -> Vec<&'b [T]> {
        self.sides.iter().filter_map(|side| of_runs.split_off(..side.runs().len())).collect()
    }

    pub fn row(
        &self,
        stage: Option<&str>,
        event: Option<&str>,
        rows: &[Option<report::Row>],
    ) -> Row {
        let measures: Vec<_> = rows.iter().map(|row| row.map(Measure::of)).collect();
        // The slowest rank's time, unless some source has only the mean.
        let known = || measures.iter().flatten();
        let use_max = known().any(|measure| measure.max.is_some())
            && !known().any(|measure| measure.has_only_mean);
        let time = |measure: &Option<Measure>| {
            measure.map_or(Some(0.0), |measure| if use_max { measure.max } else { measure.mean })
        };
        let sides = self.by_side(&measures);
        let is_there = |side: &[Option<Measure>]| side.iter().any(Option::is_some);
        let samples: Vec<_> = sides
            .iter()
            .map(|side| Sample::of(&side.iter().map(time).collect::<Option<Vec<_>>>()?))
            .collect();
        let means: Vec<_> = sides.iter().map(|side| Measure::mean_of(side)).collect();
        let change = |side: usize| {
            let pair = samples[0].zip(samples[side]);
            // Means of equal times can differ in their last bit.
            let seconds = pair.map(|(before, after)| {
                let by = after.mean - before.mean;
                if by.abs() > 1e-12 * before.mean { by } else { 0.0 }
            });
            let interval = pair
                .filter(|_| self.can_judge)
                .and_then(|(before, after)| statistics::interval(&before, &after, self.intervals));
            let presence = match (is_there(sides[0]), is_there(sides[side])) {
                (true, true) => Presence::Both,
                (false, true) => Presence::Appeared,
                (true, false) => Presence::Vanished,
                (false, false) => Presence::Neither,
            };
            let verdict = match interval {
                Some([least, _]) if least > 0.0 => Verdict::Slower,
                Some([_, most]) if most < 0.0 => Verdict::Faster,
                _ if sides[0].len() == 1 && sides[side].len() == 1 => Verdict::NoiseUnknown,
                _ => Verdict::CantTell,
            };
            let causes = pair.filter(|_| event.is_some()).map(|(before, after)| {
                causes::part((before.mean, &means[0]), (after.mean, &means[side]), use_max)
            });
            let fraction = seconds.zip(samples[0]).map(|(seconds, before)| seconds / before.mean);
            let fraction = fraction.filter(|fraction| fraction.is_finite());
            Change {
                presence,
                seconds,
                fraction,
                interval,
                verdict,
                causes: causes.unwrap_or_default(),
            }
        };
        Row {
            stage: stage.map(str::to_owned),
            event: event.map(str::to_owned),
            inside: None,
            changes: (1..sides.len()).map(change).collect(),
            times: sides
                .iter()
                .zip(&samples)
                .map(|(side, sample)| sample.filter(|_| is_there(side)))
                .collect(),
            counts: means.iter().map(|mean| mean.count).collect(),
            figures: figures::of(&self.columns, &self.by_side(rows)),
        }
    }

    pub fn events(&self, aligned: &[Aligned<'a>], leads: &[Lead]) -> Vec<Row> {
        const MOST_NESTED: usize = 200;
        let mut rows = Vec::new();
        // A run that has no row for any function of MPI did not log them.
        let all_log_mpi = self.runs.iter().all(|run| run.events().any(|row| row.is_mpi_function()));
        let is_mpi =
            |rows: &[Option<report::Row>]| rows.iter().flatten().any(|row| row.is_mpi_function());
        for stage in aligned {
            for (name, events) in
                stage.events.iter().filter(|event| all_log_mpi || !is_mpi(&event.1))
            {
                let row = self.row(Some(stage.name), Some(name), events);
                rows.push((row, events.last().copied().flatten()));
            }
        }
        rows.sort_by(|a, b| b.0.size().total_cmp(&a.0.size()));
        rows.sort_by_cached_key(|(row, _)| {
            leads.iter().position(|lead| lead.is(row)).unwrap_or(usize::MAX)
        });
        let nesting = Nesting::new(self.runs[self.runs.len() - 1]);
        for (row, event) in rows.iter_mut().take(MOST_NESTED) {
            row.inside = event.and_then(|event| nesting.main_caller(event)).map(str::to_owned);
        }
        rows.into_iter().map(|(row, _)| row).collect()
    }

    pub fn renaming(&self, stage: &Aligned) -> Option<Vec<Option<String>>> {
        let name = |side: &[Option<report::Row>]| {
            side.iter().flatten().next().map(|stage| stage.name().to_owned())
        };
        let names: Vec<_> = self.by_side(&stage.stages).into_iter().map(name).collect();
        names.iter().flatten().any(|name| name != stage.name).then_some(names)
    }
}
