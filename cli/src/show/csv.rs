//! A row for each event in each stage, with every digit.

use crate::output::Table;
use crate::output::number::full;
use crate::run::{Event, Run};
use crate::study::machine::roofline::{Held, RooflineEvent};

/// A figure's name, and how to get it.
pub type Column = (&'static str, fn(&Event) -> Option<f64>);

/// Those that the library's CSV has too go by the same names.
const COLUMNS: [Column; 24] = [
    ("count", |event| event.work.count.max),
    ("count_ratio", |event| event.work.count.ratio),
    ("time", |event| event.work.time.max),
    ("time_ratio", |event| event.work.time.ratio),
    ("flop", |event| event.work.flops.max),
    ("flop_ratio", |event| event.work.flops.ratio),
    ("messages", |event| event.work.messages),
    ("avg_len", |event| event.work.message_length),
    ("reductions", |event| event.work.reductions),
    ("time_avg", |event| event.work.time.mean),
    ("flop_sum", |event| event.work.flops.sum),
    ("bytes_sum", |event| event.work.bytes),
    ("mflops", |event| event.mflops),
    ("sync_time", |event| event.sync_time),
    ("time_percent", |event| event.of_run.time),
    ("flop_percent", |event| event.of_run.flops),
    ("messages_percent", |event| event.of_run.messages),
    ("length_percent", |event| event.of_run.message_bytes),
    ("reductions_percent", |event| event.of_run.reductions),
    ("stage_time_percent", |event| event.of_stage.time),
    ("stage_flop_percent", |event| event.of_stage.flops),
    ("stage_messages_percent", |event| event.of_stage.messages),
    ("stage_length_percent", |event| event.of_stage.message_bytes),
    ("stage_reductions_percent", |event| event.of_stage.reductions),
];

/// Only where some event has them.
const RARE_COLUMNS: [Column; 10] = [
    ("malloc_bytes", |event| event.memory?.kept),
    ("emalloc_bytes", |event| event.memory?.temporary),
    ("mmalloc_bytes", |event| event.memory?.peak_growth),
    ("rmi_bytes", |event| event.memory?.resident_growth),
    ("gpu_mflops", |event| event.gpu.as_ref()?.mflops),
    ("to_gpu_count", |event| event.gpu.as_ref()?.copies_in),
    ("to_gpu_bytes", |event| event.gpu.as_ref()?.bytes_in),
    ("from_gpu_count", |event| event.gpu.as_ref()?.copies_out),
    ("from_gpu_bytes", |event| event.gpu.as_ref()?.bytes_out),
    ("gpu_flop_percent", |event| event.gpu.as_ref()?.flop_share),
];

/// The figures of a row of CSV for these runs.
pub fn columns(runs: &[Run]) -> Vec<Column> {
    let is_used = |column: &Column| {
        runs.iter().flat_map(Run::events).any(|(_, event)| column.1(event).is_some())
    };
    COLUMNS.into_iter().chain(RARE_COLUMNS.into_iter().filter(is_used)).collect()
}

type MachineColumn = (&'static str, fn(&RooflineEvent) -> Option<String>);

/// Only under `--machine`.
const MACHINE_COLUMNS: [MachineColumn; 9] = [
    ("roof", |held| Some(held.roof?.bound.name().to_owned())),
    ("roof_share", |held| Some(full(Some(held.roof?.share)))),
    ("roof_reading", |held| held.reading().map(str::to_owned)),
    ("bytes_assumed", |held| Some(held.rate?.bytes_assumed.to_string())),
    ("messages_should_take", |held| Some(full(Some(held.messages?.should_take)))),
    ("messages_took", |held| Some(full(held.messages?.took))),
    ("reductions_should_take", |held| Some(full(Some(held.reductions?.should_take)))),
    ("reductions_took", |held| Some(full(held.reductions?.took))),
    ("reductions_waiting", |held| Some(full(held.reductions?.waiting))),
];

/// `held` has each run beside a machine, or is empty.
pub fn render(runs: &[Run], held: &[Held]) -> String {
    let columns = columns(runs);
    let on_machine = if held.is_empty() { &[][..] } else { &MACHINE_COLUMNS };
    let headings =
        columns.iter().map(|column| column.0).chain(on_machine.iter().map(|column| column.0));
    let mut table = Table::new(["run", "ranks", "stage", "event"].into_iter().chain(headings));
    for (at, run) in runs.iter().enumerate() {
        let held = held.get(at).map(Held::by_name).unwrap_or_default();
        for (stage, event) in run.events() {
            let names = [
                run.origin.label.clone(),
                full(run.ranks.map(f64::from)),
                stage.name.clone(),
                event.name.clone(),
            ];
            let figures = columns.iter().map(|column| full(column.1(event)));
            let held = held.get(&(&*stage.name, &*event.name));
            let more = on_machine
                .iter()
                .map(|column| held.and_then(|held| column.1(held)).unwrap_or_default());
            table.row(names.into_iter().chain(figures).chain(more));
        }
    }
    table.csv()
}
