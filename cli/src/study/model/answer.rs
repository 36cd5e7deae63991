//! What a model says: some named values and a table of them, as text, CSV or JSON.

use anyhow::Result;
use serde_json::{Map, json};

use crate::output::{self, Table, number};

/// The formats of an answer.
#[derive(Clone, Copy, Debug, Default, clap::ValueEnum)]
pub enum Format {
    /// For people, with units.
    #[default]
    Text,
    /// In seconds, bytes and flops, with every digit.
    Csv,
    /// The same as JSON.
    Json,
}

/// A value with its kind, which decides how people see it.
#[derive(Clone, Debug)]
pub enum Value {
    Number(f64),
    Count(f64),
    Share(f64),
    Seconds(f64),
    Bytes(f64),
    Bandwidth(f64),
    FlopRate(f64),
    Text(String),
}

impl Value {
    fn plain(&self) -> Result<f64, &str> {
        use Value::*;
        match *self {
            Number(x) | Count(x) | Share(x) | Seconds(x) | Bytes(x) | Bandwidth(x)
            | FlopRate(x) => Ok(x),
            Text(ref text) => Err(text),
        }
    }

    fn shown(&self) -> String {
        match *self {
            _ if self.plain() == Ok(f64::INFINITY) => "no limit".to_owned(),
            Self::Number(x) => number::short(x),
            Self::Count(x) => number::count(x),
            Self::Share(x) if x > 0.0 && x < 0.01 => number::short(100.0 * x) + "%",
            Self::Share(x) => number::percent(x),
            Self::Seconds(x) => number::seconds(x),
            Self::Bytes(x) => number::bytes(x),
            Self::Bandwidth(x) => number::per_second(x, "B"),
            Self::FlopRate(x) => number::per_second(x, "flop"),
            Self::Text(ref text) => text.clone(),
        }
    }
}

/// Values by label. A label in lower case, with `_` for spaces, is the key in CSV and JSON.
pub type Values = Vec<(&'static str, Value)>;

/// A model's answer.
#[derive(Clone, Debug)]
pub struct Answer {
    /// The model and its formula.
    pub title: &'static str,
    /// What it was given, and what follows from that alone.
    pub facts: Values,
    /// One row for each case asked about, all with the same labels.
    pub rows: Vec<Values>,
}

fn key(label: &str) -> String {
    label.to_lowercase().replace([' ', '-'], "_")
}

impl Answer {
    /// It, in `format`.
    pub fn render(&self, format: Format) -> Result<String> {
        match format {
            Format::Text => Ok(self.text()),
            Format::Csv => Ok(self.csv()),
            Format::Json => self.json(),
        }
    }

    fn text(&self) -> String {
        let width = self.facts.iter().map(|fact| fact.0.len()).max().unwrap_or(0);
        let mut text = output::paint(output::BOLD, self.title) + "\n\n";
        for (label, value) in &self.facts {
            text += &output::wrap(
                &output::safe::terminal(&value.shown()),
                100,
                &format!("{label:width$}  "),
            );
        }
        if let Some(first) = self.rows.first() {
            let words = (0..first.len()).filter(|&column| first[column].1.plain().is_err());
            let mut table = Table::new(first.iter().map(|cell| cell.0)).left(words);
            for row in &self.rows {
                table.row(row.iter().map(|cell| cell.1.shown()));
            }
            text = text + "\n" + &table.text();
        }
        text
    }

    fn csv(&self) -> String {
        let none = [Values::new()];
        let rows = if self.rows.is_empty() { &none[..] } else { &self.rows };
        let mut table = Table::new(rows[0].iter().chain(&self.facts).map(|cell| key(cell.0)));
        for row in rows {
            let cells = row.iter().chain(&self.facts).map(|cell| cell.1.plain());
            table.row(cells.map(|cell| cell.map_or_else(str::to_owned, |x| number::full(Some(x)))));
        }
        table.csv()
    }

    fn json(&self) -> Result<String> {
        let object = |values: &Values| -> Map<_, _> {
            let plain = |value: &Value| value.plain().map_or_else(|text| json!(text), |x| json!(x));
            values.iter().map(|(label, value)| (key(label), plain(value))).collect()
        };
        let mut all = object(&self.facts);
        all.insert("rows".to_owned(), self.rows.iter().map(object).collect());
        output::json(&all)
    }
}
