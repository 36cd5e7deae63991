//! A table with what it means, in a form that a terminal and a page can both show.

use serde::Serialize;

use crate::output::safe::terminal;
use crate::output::{BOLD, Table, paint, wrap};

/// The columns to which remarks are wrapped.
pub const WIDTH: usize = 100;

/// A part of an account.
#[derive(Clone, Debug)]
pub struct Section {
    /// Its heading.
    pub title: String,
    /// Its figures.
    pub table: Table,
    /// What they mean.
    pub remarks: Vec<Remark>,
}

/// Some sentences under a short lead.
#[derive(Clone, Debug, Serialize)]
pub struct Remark {
    /// What they are about.
    pub topic: String,
    /// The sentences.
    pub text: String,
}

impl Remark {
    /// Makes one.
    pub fn new(topic: impl Into<String>, text: impl Into<String>) -> Self {
        Self { topic: topic.into(), text: text.into() }
    }
}

impl Section {
    /// For a terminal, after an empty line.
    pub fn text(&self) -> String {
        let table = if self.table.is_empty() { String::new() } else { self.table.text() };
        let gap = if table.is_empty() || self.remarks.is_empty() { "" } else { "\n" };
        let remark =
            |remark: &Remark| wrap(&terminal(&remark.text), WIDTH, &format!("{:15}", remark.topic));
        let remarks: String = self.remarks.iter().map(remark).collect();
        format!("\n{}\n{table}{gap}{remarks}", paint(BOLD, terminal(&self.title)))
    }
}
