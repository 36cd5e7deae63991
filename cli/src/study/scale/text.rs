//! A study for a terminal.

use super::{Study, account};
use crate::output::safe::terminal;
use crate::output::{BOLD, paint, wrap};
use crate::study::section::{Section, WIDTH};

pub fn render(study: &Study) -> String {
    let mut text = paint(BOLD, terminal(&format!("Scaling of {}", study.subject))) + "\n";
    text += &wrap(&account::overview(study), WIDTH, "");
    text.extend(
        study.assumptions.iter().map(|assumption| wrap(&terminal(assumption), WIDTH, "Note: ")),
    );
    text.extend(account::sections(study).iter().map(Section::text));
    text
}
