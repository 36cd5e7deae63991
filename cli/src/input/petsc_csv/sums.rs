//! Reduces the rows of one stage or event over ranks, as PETSc's table would.

use flopsheet::report::Stat;

use crate::input::exact::quotient;
use crate::run::{Figure, Totals, Work};

/// A row's count, time, messages, their bytes, reductions and flops. The three of MPI may be NaN,
/// which is how flopsheet writes what it didn't measure.
pub type Figures = [f64; 6];

/// One stage's or event's figures over the ranks seen so far.
#[derive(Clone, Default)]
pub struct Sums {
    figures: [Stat; 6],
    pub ranks: u32,
    pub last_rank: Option<u32>,
}

impl Sums {
    pub fn add(&mut self, rank: u32, figures: Figures) {
        for (stat, value) in self.figures.iter_mut().zip(figures) {
            let min = if self.ranks == 0 { value } else { stat.min.min(value) };
            *stat = Stat { min, max: stat.max.max(value), sum: stat.sum + value };
        }
        self.ranks = self.ranks.saturating_add(1);
        self.last_rank = Some(rank);
    }

    pub fn was_called(&self) -> bool {
        self.figures[0].max > 0.0
    }

    fn reduced(&self) -> [Figure; 6] {
        let mut figures = self.figures;
        // A message is counted by its sender and by its receiver, so it is half of each.
        for Stat { min, max, sum } in &mut figures[2..4] {
            [*min, *max, *sum] = [*min, *max, *sum].map(|figure| figure / 2.0);
        }
        figures.map(|stat| match stat.sum.is_nan() {
            true => Figure::default(),
            false => Figure::exact(&stat, self.ranks),
        })
    }

    pub fn work(&self) -> Work {
        let [count, time, messages, bytes, reductions, flops] = self.reduced();
        let (message_length, messages) = (mean_length(bytes, messages), messages.sum);
        let reductions = reductions.mean;
        Work { count, time, flops, messages, message_length, reductions, ..Work::default() }
    }

    /// The run's reductions stay unknown: PETSc counts some that are in no stage.
    pub fn totals(&self) -> Totals {
        let [_, time, messages, bytes, _, flops] = self.reduced();
        let message_bytes = Figure { mean: mean_length(bytes, messages), ..bytes };
        Totals { time, flops, messages, message_bytes, ..Totals::default() }
    }
}

fn mean_length(bytes: Figure, messages: Figure) -> Option<f64> {
    Some(quotient(bytes.sum?, messages.sum?))
}
