//! A run as Markdown, for an issue or a pull request.

use super::summary::{command_line, sentences};
use crate::output::number::{count, known, short, tenths};
use crate::output::{Table, safe};
use crate::run::Run;

pub fn render(run: &Run) -> String {
    let mut text = format!("## {}\n\n", safe::markdown(&run.origin.label));
    let notes = run.notes.iter().map(ToString::to_string);
    for line in sentences(run).into_iter().chain(command_line(run)).chain(notes) {
        text += &format!("- {}\n", safe::markdown(&line));
    }
    let mut stages =
        Table::new(["Stage", "Mean time (s)", "%T", "Flops", "Messages", "Reductions"]);
    for stage in run.stages.iter().filter(|stage| stage.work.time.mean.is_some()) {
        let work = &stage.work;
        let times =
            [safe::name(&stage.name), known(work.time.mean, short), tenths(stage.of_run.time)];
        stages.row(
            times.into_iter().chain(
                [work.flops.sum, work.messages, work.reductions].map(|sum| known(sum, count)),
            ),
        );
    }
    if !stages.is_empty() {
        text += &format!("\n{}", stages.markdown());
    }
    for stage in run.stages.iter().filter(|stage| !stage.events.is_empty()) {
        let mut events = Table::new([
            "Event", "Count", "Time (s)", "Ratio", "%T", "Flop", "Ratio", "Mess", "AvgLen",
            "Reduct", "Mflop/s",
        ]);
        for event in &stage.events {
            let work = &event.work;
            let time = [
                known(work.count.max, count),
                known(work.time.largest(), short),
                tenths(work.time.ratio),
            ];
            let flops = [
                known(event.of_run.time, |share| format!("{share:.0}")),
                known(work.flops.max, count),
                tenths(work.flops.ratio),
            ];
            let rest = [work.messages, work.message_length, work.reductions, event.mflops]
                .map(|figure| known(figure, count));
            events.row([safe::name(&event.name)].into_iter().chain(time).chain(flops).chain(rest));
        }
        text +=
            &format!("\n### {}\n\n{}", safe::markdown(&safe::name(&stage.name)), events.markdown());
    }
    text
}
