//! `flopsheet diagnose`.

use std::ffi::OsString;
use std::process::ExitCode;

use anyhow::Result;

use super::{Diagnosis, Finding, LEAST_SHARE};
use crate::input;
use crate::output::number::{percent, plural, seconds};
use crate::output::{self, BOLD, Document};

const EXAMPLES: &str = "\
Examples:
  flopsheet diagnose job.out              what is wrong, and what to try
  flopsheet diagnose run.json             from JSON, waiting is told from transfer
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
}

#[derive(Clone, Copy, Debug, PartialEq, clap::ValueEnum)]
enum Format {
    Text,
    #[value(alias = "md")]
    Markdown,
    Json,
}

impl Diagnose {
    /// Runs it.
    pub fn run(self) -> Result<ExitCode> {
        let runs = input::read(&self.input)?;
        input::warn_of_notes(&runs);
        let diagnoses: Vec<Diagnosis> = runs.iter().map(Diagnosis::new).collect();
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
    if diagnosis.findings.is_empty() {
        document.sentence(format!(
            "No findings: nothing that this log shows has {} of the run at stake.",
            percent(LEAST_SHARE)
        ));
    }
    let held_back = if all { &diagnosis.held_back[..] } else { &[] };
    for (number, finding) in (1..).zip(diagnosis.findings.iter().chain(held_back)) {
        document.heading(format!("{number}. {}{}", finding.title, stake(finding, diagnosis.time)));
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
    document
}

fn stake(finding: &Finding, whole: Option<f64>) -> String {
    let Some(at_stake) = finding.seconds else { return String::new() };
    let share =
        whole.filter(|&whole| whole > 0.0).map(|whole| format!(" ({})", percent(at_stake / whole)));
    format!(": {} at stake{}", seconds(at_stake), share.unwrap_or_default())
}
