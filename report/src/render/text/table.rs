//! Columns of text. A large report has 100,000 cells, so they share one buffer.

use unicode_width::UnicodeWidthStr;

use crate::model::Row;
use crate::render::functions::Listing;
use crate::render::layout::{Cell, Style};
use crate::words::escape;
use crate::words::number::{Fixed, Scientific};
use crate::words::readable::{self, UNKNOWN};

/// A longer name pushes its own row out of line, rather than make every row that wide.
const WIDEST_ALIGNED: usize = 1000;

/// Less than this is what rounding left of a difference.
const LEAST_SECONDS: f64 = 1e-10;

/// A cell's bytes in the table's text, and how wide they are.
#[derive(Clone, Copy)]
struct Span {
    start: u32,
    length: u32,
    width: u32,
}

/// Rows of a name and words, aligned left, and figures, aligned right.
pub(super) struct Table {
    indent: usize,
    gap: usize,
    widest_aligned: usize,
    /// Headings that each span some columns, with how many.
    groups: Vec<(&'static str, usize)>,
    text: String,
    spans: Vec<Span>,
    /// Positions among the spans.
    cells: Vec<u32>,
    /// Each column's last figure. The next is often the same, and then shares its text.
    last: Vec<Option<(u64, Style, u32)>>,
    /// The width of the names, and then of each column of values.
    widths: Vec<usize>,
    /// The columns of words.
    left: Vec<usize>,
    column: usize,
    /// Text that is no part of the grid, or else a rule, and the row before which it goes.
    asides: Vec<(usize, Option<String>)>,
}

impl Table {
    /// One of the three parts that PETSc has too, which start at the margin.
    pub fn at_margin<'a>(
        groups: &[(&'static str, usize)],
        headings: impl IntoIterator<Item = &'a str>,
    ) -> Self {
        let headings: Vec<_> = [""].into_iter().chain(headings).collect();
        let mut table = Self {
            indent: 0,
            gap: 1,
            widest_aligned: WIDEST_ALIGNED,
            groups: groups.to_vec(),
            text: String::new(),
            spans: Vec::new(),
            cells: Vec::new(),
            last: vec![None; headings.len()],
            widths: vec![0; headings.len()],
            left: Vec::new(),
            column: 0,
            asides: Vec::new(),
        };
        headings.into_iter().for_each(|heading| _ = table.text(heading));
        table
    }

    /// A further section, indented so that only the event table has names at the margin.
    pub fn indented<'a>(headings: impl IntoIterator<Item = &'a str>) -> Self {
        Self { indent: 2, gap: 2, ..Self::at_margin(&[], headings) }
    }

    /// A further section with these columns.
    pub fn of(cells: &[Cell]) -> Self {
        let is_words = |cell: &Cell| matches!(cell.style, Style::Stage | Style::Slowest);
        let left = (1..).zip(cells).filter(|(_, cell)| is_words(cell)).map(|(at, _)| at).collect();
        Self { left, ..Self::indented(cells.iter().map(|cell| &*cell.heading)) }
    }

    /// A table of functions, whose names can be far longer than anyone would call an event.
    pub fn of_functions(listing: &Listing) -> Self {
        let columns = listing.headings.len();
        let mut table = Self {
            left: (columns - listing.words..columns).collect(),
            widest_aligned: 64,
            ..Self::indented(listing.headings[1..].iter().copied())
        };
        listing.rows.iter().flatten().for_each(|cell| _ = table.text(cell));
        table
    }

    /// Makes room for so many rows at once, since fresh memory is much of a large table's cost.
    pub fn reserve(&mut self, rows: usize) {
        self.cells.reserve_exact(rows * self.widths.len());
    }

    /// Starts a row with text that is already safe to show.
    pub fn row(&mut self, label: &str) -> &mut Self {
        self.fill_row();
        self.text(label)
    }

    pub fn text(&mut self, text: &str) -> &mut Self {
        let width = if text.is_ascii() { text.len() } else { text.width() };
        self.text.push_str(text);
        let span = self.add_span(text.len(), width);
        self.end_cell(span)
    }

    /// Of the end of the text.
    #[inline]
    fn add_span(&mut self, length: usize, width: usize) -> u32 {
        let start = (self.text.len() - length) as u32;
        self.spans.push(Span { start, length: length as u32, width: width as u32 });
        self.widths[self.column] = self.widths[self.column].max(width);
        self.spans.len() as u32 - 1
    }

    pub fn cells(&mut self, row: Row, cells: &[Cell]) {
        for cell in cells {
            match cell.style.is_words().then(|| cell.words(row)).flatten() {
                Some(words) => self.text(&words),
                None => self.figure(row.get(cell.column), cell.style),
            };
        }
    }

    /// Adds a row for each of the program's events in `stage`. No cell is of words.
    pub fn events(&mut self, stage: Row, cells: &[Cell]) {
        let readers =
            Vec::from_iter(cells.iter().map(|cell| (stage.reader(cell.column), cell.style)));
        for event in stage.own_events() {
            self.row(&escape::name(event.name()));
            readers.iter().for_each(|(read, style)| _ = self.figure(read(&event), *style));
        }
    }

    #[inline(always)]
    pub fn figure(&mut self, figure: impl Into<Option<f64>>, style: Style) -> &mut Self {
        let figure = figure.into();
        let bits = figure.map_or(u64::MAX, f64::to_bits);
        let span = match self.last[self.column] {
            Some((last, of_last, span)) if (last, of_last) == (bits, style) => span,
            _ => self.spell(figure, bits, style),
        };
        self.end_cell(span)
    }

    fn spell(&mut self, figure: Option<f64>, bits: u64, style: Style) -> u32 {
        let (start, out) = (self.text.len(), &mut self.text);
        match (figure, style) {
            (None, _) => out.push_str(UNKNOWN),
            (Some(value), Style::Fixed(decimals)) => Fixed(value, decimals).push_to(out),
            (Some(value), Style::Scientific(decimals)) => Scientific(value, decimals).push_to(out),
            (Some(value), Style::Percent) => {
                Fixed(value, 1).push_to(out);
                out.push('%');
            }
            (Some(time), Style::Seconds) if time.abs() < LEAST_SECONDS => out.push_str("0 s"),
            (Some(time), Style::Seconds) => out.push_str(&readable::seconds(time)),
            (Some(bytes), Style::Bytes) => out.push_str(&readable::bytes(bytes)),
            (Some(bytes), Style::Megabytes) => Fixed(bytes / 1e6, 0).push_to(out),
            (Some(bytes), Style::ScientificMegabytes) => Scientific(bytes / 1e6, 2).push_to(out),
            (Some(value), _) if value.fract() == 0.0 && value.abs() < 1e15 => {
                Fixed(value, 0).push_to(out)
            }
            (Some(value), _) => Scientific(value, 4).push_to(out),
        }
        let length = self.text.len() - start;
        let span = self.add_span(length, length);
        self.last[self.column] = Some((bits, style, span));
        span
    }

    /// As [`Table::figure`], but empty where the figure doesn't apply.
    pub fn if_known(&mut self, figure: Option<f64>, style: Style) -> &mut Self {
        if figure.is_some() { self.figure(figure, style) } else { self.text("") }
    }

    /// Puts lines of text before the next row.
    pub fn aside(&mut self, text: String) {
        self.asides.push((self.rows(), Some(text)));
    }

    /// Puts a line as wide as the table before the next row.
    pub fn rule(&mut self) {
        self.asides.push((self.rows(), None));
    }

    /// Whether it has any row under its headings.
    pub fn has_rows(&self) -> bool {
        self.rows() > 1
    }

    fn rows(&self) -> usize {
        self.cells.len().div_ceil(self.widths.len())
    }

    #[inline(always)]
    fn end_cell(&mut self, span: u32) -> &mut Self {
        self.cells.push(span);
        self.column = if self.column + 1 == self.widths.len() { 0 } else { self.column + 1 };
        self
    }

    fn fill_row(&mut self) {
        while self.column > 0 {
            self.text("");
        }
    }

    pub fn write(mut self, out: &mut String) {
        self.fill_row();
        let span = |&at: &u32| self.spans[at as usize];
        let names =
            self.cells.iter().step_by(self.widths.len()).map(|name| span(name).width as usize);
        self.widths[0] = names.filter(|&width| width <= self.widest_aligned).max().unwrap_or(0);
        self.widths[1..].iter_mut().for_each(|width| *width += self.gap);
        self.write_groups(out);

        let whole: usize = self.widths.iter().sum();
        let is_left =
            Vec::from_iter((0..self.widths.len()).map(|column| self.left.contains(&column)));
        // Most cells are a few bytes, and a copy of a fixed length is far quicker than one of theirs.
        const CHUNK: usize = 16;
        self.text.push_str(&" ".repeat(CHUNK));
        let text = self.text.as_bytes();
        let span = |&at: &u32| self.spans[at as usize];
        let mut line = vec![b' '; self.indent + whole + 2 * CHUNK];
        // With room for what follows, a large text need not be moved.
        out.reserve(self.rows() * (self.indent + whole + 1) * 9 / 8);
        let mut asides = self.asides.iter().peekable();
        for (row, cells) in (1..).zip(self.cells.chunks(self.widths.len())) {
            // A line ends with its last text, and not with the spaces after that.
            let (mut at, mut end) = (self.indent, 0);
            for (column, (cell, room)) in cells.iter().map(span).zip(&self.widths).enumerate() {
                let (start, length) = (cell.start as usize, cell.length as usize);
                let free = room.saturating_sub(cell.width as usize);
                let before = match column {
                    0 => 0,
                    _ if is_left[column] => self.gap,
                    _ => free,
                };
                let from = at + before;
                if line.len() < from + length + 2 * CHUNK {
                    line.resize(from + length + 2 * CHUNK, b' ');
                }
                if length <= CHUNK {
                    line[from..from + CHUNK].copy_from_slice(&text[start..start + CHUNK]);
                    line[from + length..from + length + CHUNK].fill(b' ');
                } else {
                    line[from..from + length].copy_from_slice(&text[start..start + length]);
                }
                end = if length > 0 { from + length } else { end };
                at += free + length;
            }
            out.push_str(str::from_utf8(&line[..end]).expect("whole cells and spaces"));
            out.push('\n');
            line[..end].fill(b' ');
            while let Some((_, aside)) = asides.next_if(|aside| aside.0 == row) {
                out.extend([aside.clone().unwrap_or_else(|| "-".repeat(whole)).as_str(), "\n"]);
            }
        }
    }

    /// Widens the columns to hold their groups' headings, and writes those.
    fn write_groups(&mut self, out: &mut String) {
        let mut first = 0;
        for &(heading, columns) in &self.groups {
            let spanned: usize = self.widths[first..first + columns].iter().sum();
            let width = spanned.max(heading.len() + if first == 0 { 0 } else { self.gap + 1 });
            self.widths[first] += width - spanned;
            out.push_str(&if first == 0 {
                format!("{heading:width$}")
            } else {
                format!("{heading:>width$}")
            });
            first += columns;
        }
        out.extend((first > 0).then_some('\n'));
    }
}
