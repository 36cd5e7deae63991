//! The text of folded stacks, which hold nothing but times.

use super::summary::sentences;
use crate::output::number::{known, short, tenths};
use crate::output::{Table, safe};
use crate::run::Run;

pub fn render(run: &Run) -> String {
    let mut table = Table::new(["Event", "Time (s)", "%T", "Under"]).left([0, 3]);
    for (stage, event) in run.events() {
        let time = known(event.work.time.largest(), short);
        table.row([
            safe::name(&event.name),
            time,
            tenths(event.of_stage.time),
            safe::name(&stage.name),
        ]);
    }
    let lines: String =
        sentences(run).iter().map(|line| format!("{}\n", safe::terminal(line))).collect();
    format!("{lines}\n{}", table.text())
}
