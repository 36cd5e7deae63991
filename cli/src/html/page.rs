//! What a page holds, and its one template.

use std::path::Path;

use anyhow::{Context, Result};
use minijinja::{Environment, Value};
use serde::Serialize;

use super::svg::Plot;
use crate::output::{Table, safe};
use crate::study::save;
use crate::study::section::{Remark, Section};

/// A browser gets slow on longer tables.
const MOST_ROWS: usize = 5000;

/// A page. All its text is given raw, and escaped as it renders.
#[derive(Debug, Default, Serialize)]
pub struct Page {
    /// Which kind of page it is.
    pub(super) kind: &'static str,
    pub(super) title: String,
    pub(super) subtitle: String,
    pub(super) tiles: Vec<Tile>,
    /// Assumptions, and reasons to distrust the figures.
    pub(super) notes: Vec<String>,
    pub(super) blocks: Vec<Block>,
}

/// A headline figure.
#[derive(Debug, Serialize)]
pub(super) struct Tile {
    pub label: &'static str,
    pub value: String,
    pub detail: String,
}

impl Tile {
    pub fn new(label: &'static str, value: impl Into<String>, detail: impl Into<String>) -> Self {
        Self { label, value: value.into(), detail: detail.into() }
    }
}

/// A finding.
#[derive(Debug, Serialize)]
pub(super) struct Card {
    pub title: String,
    /// What is at stake.
    pub badge: String,
    pub remarks: Vec<Remark>,
}

/// A part of a page, under one heading.
#[derive(Debug, Default, Serialize)]
pub(super) struct Block {
    pub title: String,
    pub intro: String,
    pub cards: Vec<Card>,
    pub plots: Vec<Plot>,
    pub table: Option<Grid>,
    pub remarks: Vec<Remark>,
}

/// A table that sorts.
#[derive(Debug, Serialize)]
pub(super) struct Grid {
    header: Vec<String>,
    left: Vec<usize>,
    rows: Vec<Vec<String>>,
    left_out: usize,
}

impl Block {
    pub fn new(title: impl Into<String>, intro: impl Into<String>) -> Self {
        Self { title: title.into(), intro: intro.into(), ..Self::default() }
    }

    pub fn with_plots(mut self, plots: impl IntoIterator<Item = Plot>) -> Self {
        self.plots.extend(plots);
        self
    }

    /// A table's most important rows should come first, since a very long one is cut.
    pub fn with_table(mut self, table: &Table) -> Self {
        let csv = table.csv();
        let mut rows: Vec<Vec<String>> = csv::ReaderBuilder::new()
            .has_headers(false)
            .from_reader(csv.as_bytes())
            .records()
            .flatten()
            .map(|r| r.iter().map(str::to_owned).collect())
            .collect();
        let header = rows.remove(0);
        let left = (0..header.len())
            .filter(|&c| {
                table.markdown().lines().nth(1).unwrap().split('|').nth(c + 1) == Some(" :-- ")
            })
            .collect();
        let left_out = rows.len().saturating_sub(MOST_ROWS);
        self.table = (!rows.is_empty()).then_some(Grid { header, left, rows, left_out });
        self
    }

    fn is_empty(&self) -> bool {
        self.cards.is_empty()
            && self.plots.is_empty()
            && self.table.is_none()
            && self.remarks.is_empty()
    }
}

impl From<Section> for Block {
    fn from(section: Section) -> Self {
        Self { remarks: section.remarks, ..Self::new(section.title, "").with_table(&section.table) }
    }
}

impl Page {
    /// Adds `block`, unless it has nothing to show.
    pub(super) fn add(&mut self, block: Block) {
        if !block.is_empty() {
            self.blocks.push(block);
        }
    }

    /// The HTML.
    pub fn render(&self) -> Result<String> {
        let mut templates = Environment::new();
        // Control characters and those that reorder text are spelled out, as in a terminal.
        templates.set_formatter(|out, state, value| {
            match value.as_str().filter(|_| !value.is_safe()) {
                Some(text) => {
                    minijinja::escape_formatter(out, state, &Value::from(&*safe::terminal(text)))
                }
                None => minijinja::escape_formatter(out, state, value),
            }
        });
        // The share that a cell such as `42%` stands for, to be drawn behind it.
        templates.add_filter("percentage", |cell: &str| {
            let number = cell
                .trim_start_matches('~')
                .strip_suffix('%')
                .filter(|number| !number.starts_with(['+', '-']));
            number
                .and_then(|number| number.parse::<f64>().ok())
                .filter(|number| number.is_finite())
                .map(|number| number.min(100.0))
        });
        templates.add_template("page.html", include_str!("assets/page.html"))?;
        let context = minijinja::context! {
            page => self,
            style => Value::from_safe_string(include_str!("assets/page.css").to_owned()),
            script => Value::from_safe_string(include_str!("assets/page.js").to_owned()),
            version => env!("CARGO_PKG_VERSION"),
        };
        Ok(templates.get_template("page.html")?.render(context)? + "\n")
    }

    /// Saves each plot in `folder`, which is made if it is missing.
    pub fn save_plots(&self, folder: &Path) -> Result<()> {
        std::fs::create_dir_all(folder)
            .with_context(|| format!("can't make the folder {}", folder.display()))?;
        for plot in self.blocks.iter().flat_map(|block| &block.plots) {
            save::write(&folder.join(format!("{}.svg", plot.name)), &plot.svg)?;
        }
        Ok(())
    }
}
