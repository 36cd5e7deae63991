//! `flopsheet diagnose`.

use std::ffi::OsString;
use std::process::ExitCode;

use anyhow::Result;

use super::Diagnosis;
use crate::input;
use crate::output::number::{plural, seconds};
use crate::output::{self, BOLD, Document};
use crate::study::machine::MachineOption;

/// `show --machine` lists them all.
const MOST_HELD_EVENTS: usize = 10;
const EXAMPLES: &str = "\
Examples:
  flopsheet diagnose job.out              what is wrong, and what to try
  flopsheet diagnose run.json --all       also what a debug build or too few cores put in doubt
  flopsheet diagnose run.ranks            where the ranks of a killed job stood
  flopsheet diagnose - --format markdown  a reply to a log that you paste";

/// Say what is wrong with a run, by the seconds at stake, and what to try
#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Diagnose {
    /// A file, a folder, or - for standard input. INPUT#2 picks the second of several runs
    #[arg(value_hint = clap::ValueHint::AnyPath)]
    input: OsString,
    /// How to write it
    #[arg(long, short, value_enum, default_value_t = Format::Text)]
    format: Format,
    /// Also show the findings that a debug build, too few cores or an unfinished run put in doubt
    #[arg(long)]
    all: bool,
    #[command(flatten)]
    machine: MachineOption,
}

#[derive(Clone, Copy, Debug, PartialEq, clap::ValueEnum)]
enum Format {
    /// For a terminal
    Text,
    /// The same for an issue or a mail
    #[value(alias = "md")]
    Markdown,
    /// Everything
    Json,
}

impl Diagnose {
    pub fn run(self) -> Result<ExitCode> {
        let runs = input::read(&self.input)?;
        input::warn_of_notes(&runs);
        let mut held = self.machine.hold(&runs)?.into_iter();
        let diagnoses: Vec<_> =
            runs.iter().map(|run| Diagnosis::on_machine(run, held.next())).collect();
        let each = |write: fn(&Document) -> String| {
            diagnoses
                .iter()
                .map(|diagnosis| write(&document(diagnosis, self.all)))
                .collect::<Vec<_>>()
                .join("\n")
        };
        output::print(&match self.format {
            Format::Text => each(Document::text),
            Format::Markdown => each(Document::markdown),
            Format::Json => output::json(&serde_json::json!({ "runs": diagnoses }))?,
        })?;
        Ok(ExitCode::SUCCESS)
    }
}

fn document(diagnosis: &Diagnosis, all: bool) -> Document {
    let mut document = Document::default();
    let time = diagnosis.time.map(|time| format!(", {}", seconds(time))).unwrap_or_default();
    let ranks = diagnosis
        .ranks
        .map(|ranks| format!(" on {}", plural(ranks as usize, "rank")))
        .unwrap_or_default();
    document.styled(BOLD, format!("Diagnosis of {}{time}{ranks}", diagnosis.label));
    diagnosis.all_clear().into_iter().for_each(|text| document.sentence(text));
    let held_back = if all { &diagnosis.held_back[..] } else { &[] };
    for (number, finding) in (1..).zip(diagnosis.findings.iter().chain(held_back)) {
        let stake = diagnosis.stake(finding).map(|stake| format!(": {stake}"));
        document.heading(format!("{number}. {}{}", finding.title, stake.unwrap_or_default()));
        finding.evidence.iter().for_each(|evidence| document.item(evidence));
        document.item(format!("Try: {}", finding.advice));
    }
    let hidden = diagnosis.held_back.len() - held_back.len();
    let hidden = (hidden > 0).then(|| {
        format!(
            "Held back until the above is fixed: {}, which --all shows.",
            plural(hidden, "finding")
        )
    });
    if hidden.is_some() || !diagnosis.remarks.is_empty() {
        document.heading("Also");
    }
    hidden.iter().chain(&diagnosis.remarks).for_each(|remark| document.item(remark));
    if let Some(mut held) = diagnosis.machine.clone() {
        held.events.truncate(MOST_HELD_EVENTS);
        document.append(held.document());
    }
    document
}
