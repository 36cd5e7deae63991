//! Tables with named columns, as people and spreadsheets save them.

mod column;
mod numbers;

pub use column::Column;

use std::io::Read;

use anyhow::{Context, Result, bail, ensure};

/// Far above any table of runs or tasks, and small enough to hold in memory.
pub const MOST_BYTES: u64 = 64 << 20;
const MOST_ROWS: usize = 1_000_000;
const MOST_CELLS: usize = 8_000_000;
const MOST_LINE_BYTES: usize = 1 << 20;
const MOST_HEADER_BYTES: usize = 64 << 10;
/// How far down a header is sought, under titles and notes.
const MOST_TITLE_LINES: usize = 100;
const SEPARATORS: [u8; 4] = [b',', b';', b'\t', b' '];

/// A row, with its line counted from 1.
#[derive(Clone, Debug)]
pub struct Row {
    /// Its line.
    pub line: u64,
    /// Its cells, trimmed, up to the last that isn't empty.
    pub cells: Vec<String>,
}

impl Row {
    /// The cell at `position`, which is empty past the row's end.
    pub fn cell(&self, position: usize) -> &str {
        self.cells.get(position).map_or("", String::as_str)
    }
}

/// A table's header and its rows, less empty ones and comments.
#[derive(Clone, Debug)]
pub struct Sheet {
    name: String,
    separator: u8,
    /// The header.
    pub header: Row,
    /// The rows under it.
    pub rows: Vec<Row>,
}

impl Sheet {
    /// Reads the table headed by `columns`. `None` if there is no such header. `name` is for errors.
    pub fn read(name: &str, from: impl Read, columns: &[Column]) -> Result<Option<Self>> {
        let mut bytes = Vec::new();
        let mut decoder = encoding_rs_io::DecodeReaderBytes::new(from).take(MOST_BYTES + 1);
        decoder.read_to_end(&mut bytes).with_context(|| format!("can't read {name}"))?;
        let text = String::from_utf8_lossy(&bytes).replace("\r\n", "\n").replace('\r', "\n");
        if let Some(at) = text.lines().position(|line| line.len() > MOST_LINE_BYTES) {
            let most = MOST_LINE_BYTES >> 20;
            bail!("{name}, line {}: over the limit of {most} MiB for a line of a table", at + 1);
        }
        let Some((mut sheet, body)) = Self::find_header(name, &text, columns) else {
            return Ok(None);
        };
        let most = MOST_BYTES >> 20;
        ensure!(
            bytes.len() as u64 <= MOST_BYTES,
            "{name} is over the limit of {most} MiB for a table"
        );
        let mut last = None;
        let rows = split(body, sheet.separator, sheet.header.line + 1)
            .inspect(|row| last = Some(row.line));
        let mut cells = 0;
        let has_room = |row: &Row| {
            cells += row.cells.len();
            cells <= MOST_CELLS
        };
        let rows = rows.take_while(has_room).filter(|row| sheet.holds_data(row));
        sheet.rows = rows.take(MOST_ROWS + 1).collect();
        ensure!(cells <= MOST_CELLS, "{name} is over the limit of {MOST_CELLS} cells");
        ensure!(sheet.rows.len() <= MOST_ROWS, "{name} is over the limit of {MOST_ROWS} rows");
        // Such a cell takes in all the rows under it.
        if let Some(line) = last {
            let rest: Vec<_> = text.trim_end().lines().skip(line as usize - 1).collect();
            let quotes: usize = rest.iter().map(|line| line.matches('"').count()).sum();
            ensure!(
                rest.len() <= 1 || quotes.is_multiple_of(2),
                "{name}, line {line}: a quote is never closed"
            );
        }
        Ok(Some(sheet))
    }

    /// The table with no rows yet, and the text under its header.
    fn find_header<'a>(name: &str, text: &'a str, columns: &[Column]) -> Option<(Self, &'a str)> {
        let (mut body, mut found) = (text, None::<(Self, &str)>);
        for (line, content) in (1..).zip(text.split_inclusive('\n').take(MOST_TITLE_LINES)) {
            body = &body[content.len()..];
            let headed = |separator| {
                let header = split(content.trim_start_matches('#'), separator, line).next()?;
                let sheet = Self { name: name.to_owned(), separator, header, rows: Vec::new() };
                columns.iter().all(|column| !sheet.matching(column).is_empty()).then_some(sheet)
            };
            let mut separators =
                SEPARATORS.into_iter().filter(|_| content.len() <= MOST_HEADER_BYTES);
            // A title such as `Time by ranks` reads as a header too, until the true one follows it.
            match (&found, separators.find_map(headed)) {
                (None, sheet) => found = sheet.map(|sheet| (sheet, body)),
                (Some((first, _)), _) if first.separator != b' ' => break,
                _ if content.trim_start().starts_with(|first: char| first.is_ascii_digit()) => {
                    break;
                }
                (Some((title, _)), Some(sheet))
                    if title.holds_data(&sheet.header) && !content.starts_with('#') =>
                {
                    found = Some((sheet, body));
                }
                _ => {}
            }
        }
        found
    }

    fn holds_data(&self, row: &Row) -> bool {
        // A spreadsheet's errors, such as #REF!, begin as a comment does.
        let first = row.cell(0);
        let is_error =
            first == "#N/A" || (first.ends_with(['!', '?']) && !first.contains(char::is_lowercase));
        let is_comment = (first.starts_with('#') && !is_error) || first.starts_with("```");
        !is_comment && row.cells != self.header.cells
    }

    /// The positions of the headings that have the column's most preferred name.
    fn matching(&self, column: &Column) -> Vec<usize> {
        let distances: Vec<_> =
            self.header.cells.iter().map(|cell| column.distance(cell)).collect();
        let Some(&least) = distances.iter().flatten().min() else { return Vec::new() };
        (0..distances.len()).filter(|&at| distances[at] == Some(least)).collect()
    }

    /// Where `column` is, if the table has it.
    pub fn position(&self, column: &Column) -> Result<Option<usize>> {
        match self.matching(column)[..] {
            [] => Ok(None),
            [only] => Ok(Some(only)),
            [first, second, ..] => bail!(
                "{}: columns `{}` and `{}` could both be the {}; rename one",
                self.place(&self.header),
                self.header.cell(first),
                self.header.cell(second),
                column.name()
            ),
        }
    }

    /// Where a column is that the table was read by.
    pub fn required(&self, column: &Column) -> Result<usize> {
        self.position(column)?.with_context(|| format!("{} has no {}", self.name, column.name()))
    }

    /// Whether the heading at `position` is one of the names of `column`.
    pub fn is(&self, position: usize, column: &Column) -> bool {
        column.distance(self.header.cell(position)).is_some()
    }

    /// Refuses rows whose cells may have slipped from under their headings.
    pub fn check_widths(&self) -> Result<()> {
        let width = self.header.cells.len();
        let is_unit = |heading: &String| heading.starts_with(['(', '[']);
        let is_filled =
            self.rows.is_empty() || self.rows.iter().any(|row| row.cells.len() >= width);
        ensure!(
            self.separator != b' ' || (is_filled && !self.header.cells.iter().any(is_unit)),
            "{}: where spaces part the columns, write each heading as one word, such as `time(ms)`",
            self.place(&self.header)
        );
        match self.rows.iter().find(|row| row.cells.len() > width) {
            Some(row) => bail!(
                "{}: {} cells under {width} headings; if a number holds the separator, put it in quotes",
                self.place(row),
                row.cells.len()
            ),
            None => Ok(()),
        }
    }

    /// The file and the line, for a message.
    pub fn place(&self, row: &Row) -> String {
        format!("{}, line {}", self.name, row.line)
    }
}

/// The rows of `text` that aren't empty.
fn split(text: &str, separator: u8, first_line: u64) -> impl Iterator<Item = Row> {
    let mut builder = csv::ReaderBuilder::new();
    builder.has_headers(false).flexible(true).delimiter(separator);
    let (mut line, mut counted) = (first_line, 0);
    // Text in memory gives no error: records may be of any length, and it is UTF-8 already.
    builder.from_reader(text.as_bytes()).into_records().flatten().filter_map(move |record| {
        // The reader's own position is that of the empty lines before a record.
        let from = record.position()?.byte() as usize;
        let start = text.len() - text[from..].trim_start_matches('\n').len();
        line += text[counted..start].matches('\n').count() as u64;
        counted = start;
        let cells = record.iter().map(|cell| cell.trim().trim_matches('"').trim());
        let mut cells: Vec<_> = match separator {
            b' ' => cells.flat_map(|cell| cell.split_terminator('\t')).map(str::to_owned).collect(),
            _ => cells.map(str::to_owned).collect(),
        };
        cells.truncate(cells.iter().rposition(|cell| !cell.is_empty())? + 1);
        cells.shrink_to_fit();
        Some(Row { line, cells })
    })
}
