//! The columns that a table derives, for sources that give exact sums instead.

use crate::run::{Run, Shares, Work};

/// `part / whole`, and zero where there is no whole, as in the table.
pub fn quotient(part: f64, whole: f64) -> f64 {
    if whole > 0.0 { part / whole } else { 0.0 }
}

/// The figures of which `%T`, `%F`, `%M`, `%L` and `%R` are shares.
pub type Amounts = [Option<f64>; 5];

/// Those of a stage or an event.
pub fn amounts(work: &Work) -> Amounts {
    [work.time.mean, work.flops.sum, work.messages, work.message_bytes(), work.reductions]
}

/// Each part as a percentage of its whole.
pub fn shares(parts: Amounts, wholes: Amounts) -> Shares {
    Shares::from_columns(std::array::from_fn(|at| Some(100.0 * quotient(parts[at]?, wholes[at]?))))
}

/// Works out every row's percentages and rate.
pub fn add_shares(run: &mut Run) {
    let totals = &run.totals;
    let whole = [
        totals.time.mean,
        totals.flops.sum,
        totals.messages.sum,
        totals.message_bytes.sum,
        totals.reductions.mean,
    ];
    for stage in &mut run.stages {
        stage.of_run = shares(amounts(&stage.work), whole);
        for event in &mut stage.events {
            let work = &event.work;
            event.of_run = shares(amounts(work), whole);
            event.of_stage = shares(amounts(work), amounts(&stage.work));
            event.mflops =
                work.flops.sum.zip(work.time.max).map(|(flops, time)| quotient(flops, time) / 1e6);
        }
    }
}
