//! A study for a terminal.

use super::{Study, account};
use crate::output::safe::terminal;
use crate::output::{BOLD, paint, wrap};

const WIDTH: usize = 100;

pub fn render(study: &Study) -> String {
    let heading = |text: &str| paint(BOLD, terminal(text)) + "\n";
    let labelled = |topic: &str, text: &str| wrap(&terminal(text), WIDTH, &format!("{topic:14}"));
    let mut text = heading(&format!("Scaling of {}", study.subject));
    text += &wrap(&account::overview(study), WIDTH, "");
    for assumption in &study.assumptions {
        text += &wrap(&terminal(assumption), WIDTH, "Note: ");
    }
    for section in account::sections(study) {
        text += &format!("\n{}{}", heading(&section.title), section.table.text());
        if !section.remarks.is_empty() {
            text.push('\n');
        }
        text.extend(section.remarks.iter().map(|remark| labelled(remark.topic, &remark.text)));
    }
    text
}
