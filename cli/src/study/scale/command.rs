//! The command line of `flopsheet scale`, and the part of it that `sweep` shares.

use std::ffi::OsString;
use std::path::PathBuf;

use anyhow::{Result, ensure};

use super::gather::{self, Scope, SizeSource, Sizing};
use super::{Questions, Study, account, csv};
use crate::html;
use crate::output::{self, Format};
use crate::study::quantity;

const EXAMPLES: &str = r"Examples:
  flopsheet scale runs/                       sizes from set_problem_size
  flopsheet scale times.csv --format csv      a table with ranks,size,time
  flopsheet scale --strong job-*.out --predict 4096
  flopsheet scale logs/ --size-from-name 'grid(\d+)' --exponent 2 --stage Solve
  flopsheet scale logs/ --size-from-output 'unknowns: (\d+)' --format html > study.html";

/// The arguments of `flopsheet scale`.
#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// Reports, logs, folders of them, a sweep's folder, or tables with the columns
    /// ranks,size,time. `-` is standard input
    #[arg(required = true, value_name = "INPUT")]
    inputs: Vec<OsString>,
    #[command(flatten)]
    source: SizeSource,
    #[command(flatten)]
    options: Options,
}

/// What to study, and how to show it.
#[derive(Debug, clap::Args)]
pub struct Options {
    #[command(flatten)]
    pub(crate) sizing: Sizing,
    #[command(flatten)]
    scope: Scope,
    /// Predict the time on these rank counts
    #[arg(long, value_name = "P,..", value_delimiter = ',', value_parser = quantity::ranks, help_heading = "Study")]
    predict: Vec<f64>,
    /// The efficiency under which more ranks aren't worth their cost
    #[arg(long, value_name = "SHARE", value_parser = line, default_value = "75%", help_heading = "Study")]
    efficiency: f64,
    /// The time that size-up holds [default: that of the smallest run]
    #[arg(long, value_name = "TIME", value_parser = quantity::duration, help_heading = "Study")]
    turnaround: Option<f64>,
    /// How to print the study
    #[arg(long, short, value_enum, default_value_t, help_heading = "Output")]
    format: Format,
    /// Also save each plot as an SVG file in this folder
    #[arg(long, value_name = "FOLDER", help_heading = "Output")]
    svg: Option<PathBuf>,
}

fn line(text: &str) -> Result<f64, String> {
    let share = quantity::fraction(text)?;
    if share > 0.0 && share < 1.0 {
        Ok(share)
    } else {
        Err("it lies between 0 and 100%".to_owned())
    }
}

impl Args {
    /// Prints the study.
    pub fn run(self) -> Result<()> {
        self.options.report(&self.inputs, &self.source)
    }
}

impl Options {
    /// Prints the study of a sweep's folder.
    pub(crate) fn report_sweep(&self, folder: PathBuf) -> Result<()> {
        self.report(&[folder.into()], &SizeSource::default())
    }

    fn report(&self, inputs: &[OsString], source: &SizeSource) -> Result<()> {
        let (samples, assumptions) = gather::samples(inputs, source, &self.sizing, &self.scope)?;
        let questions = Questions {
            is_weak: self.sizing.weak,
            line: self.efficiency,
            predict: &self.predict,
            turnaround: self.turnaround,
            scope: &self.scope,
        };
        let study = Study::new(samples, assumptions, questions)?;
        if matches!(self.format, Format::Csv) {
            // A table has no place for them, and they must not go unsaid.
            study.assumptions.iter().for_each(|assumption| output::warn(assumption));
        }
        output::print(&match self.format {
            Format::Text => account::whole(&study).text(),
            Format::Markdown => account::whole(&study).markdown(),
            Format::Csv => csv::render(&study),
            Format::Json => output::json(&study)?,
            Format::Html => html::scale(&study).render()?,
        })?;
        if let Some(folder) = &self.svg {
            html::scale(&study).save_plots(folder)?;
        }
        ensure!(
            self.predict.is_empty()
                || study.series.iter().any(|series| !series.predictions.is_empty()),
            "nothing is predicted, since these runs carry no fit; a fit needs three rank counts or \
             more of one problem, and times that follow its law"
        );
        Ok(())
    }
}
