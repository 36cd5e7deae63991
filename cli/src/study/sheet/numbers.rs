//! A column of numbers, with a decimal point or comma, grouped digits, and units of time.

use anyhow::{Result, anyhow};

use super::column::heading;
use super::{Row, Sheet};
use crate::study::quantity::{self, has_parts, split_unit, time_in_parts, time_unit};

/// What groups digits in any country.
const SPACES: [char; 6] = [' ', '\u{a0}', '\u{202f}', '\'', '’', '_'];

fn other(mark: char) -> char {
    if mark == '.' { ',' } else { '.' }
}

/// The number in `text`, if it is one where `mark` is the decimal mark.
fn read(text: &str, mark: char) -> Option<f64> {
    let (whole, rest) = text.split_at(text.find([mark, 'e', 'E']).unwrap_or(text.len()));
    let groups: Vec<_> = whole.split(|c| c == other(mark) || SPACES.contains(&c)).collect();
    if let [first, middle @ .., last] = &groups[..] {
        // India groups all but the last three digits in pairs.
        let sizes_fit = last.len() == 3 && middle.iter().all(|group| matches!(group.len(), 2 | 3));
        let has_exponent = rest.contains(['e', 'E']);
        if !sizes_fit || !(1..=3).contains(&first.len()) || first.starts_with('0') || has_exponent {
            return None;
        }
    }
    (groups.concat() + &rest.replace(mark, "."))
        .parse()
        .ok()
        .filter(|value: &f64| value.is_finite())
}

/// The decimal mark that `text` must have, where only one reads it.
fn telling_mark(text: &str) -> Option<char> {
    match (read(text, '.'), read(text, ',')) {
        (Some(_), None) => Some('.'),
        (None, Some(_)) => Some(','),
        _ => None,
    }
}

impl Sheet {
    /// The numbers at `position`, one for each row.
    pub fn numbers(&self, position: usize) -> Result<Vec<f64>> {
        let mark = self.decimal_mark(position, false);
        self.rows.iter().map(|row| self.number(row, position, row.cell(position), mark)).collect()
    }

    /// The same for sizes, which may also be written `2M`, `128^3` or `64x64x32`.
    pub fn sizes(&self, position: usize) -> Result<Vec<f64>> {
        let mark = self.decimal_mark(position, false);
        let size = |row: &Row| {
            let cell = row.cell(position);
            let is_plain = read(cell, '.').or(read(cell, ',')).is_some();
            match quantity::size(cell) {
                Ok(size) if !is_plain => Ok(size),
                _ => self.number(row, position, cell, mark),
            }
        };
        self.rows.iter().map(size).collect()
    }

    /// The same for counts, in which `1,024` can only be a thousand and more.
    pub fn counts(&self, position: usize) -> Result<Vec<u32>> {
        let mark = self.decimal_mark(position, true);
        let count = |row| {
            let value = self.number(row, position, row.cell(position), mark)?;
            let fits = value.fract() == 0.0 && (1.0..=f64::from(u32::MAX)).contains(&value);
            fits.then_some(value as u32)
                .ok_or_else(|| self.bad(row, position, "is not a whole number from 1 up"))
        };
        self.rows.iter().map(count).collect()
    }

    /// The same for times, in seconds. A unit may stand in the heading or in each cell.
    pub fn seconds(&self, position: usize) -> Result<Vec<f64>> {
        let mark = self.decimal_mark(position, false);
        let column_unit = heading(self.header.cell(position)).1;
        let no_unit = |row: &Row| {
            self.bad(row, position, "has no known unit of time; use s, ms, us, min, h or H:MM:SS")
        };
        let seconds = |row: &'_ Row| {
            let cell = row.cell(position);
            if has_parts(cell) {
                return time_in_parts(cell).ok_or_else(|| {
                    self.bad(
                        row,
                        position,
                        "must be H:MM:SS with all three parts, 1m30s, or seconds",
                    )
                });
            }
            let (number, unit) = split_unit(cell);
            let value = self.number(row, position, number, mark)?;
            let (unit, from) =
                if unit.is_empty() { (column_unit, &self.header) } else { (unit, row) };
            Ok(value * time_unit(unit).ok_or_else(|| no_unit(from))?)
        };
        self.rows.iter().map(seconds).collect()
    }

    /// An error about a cell.
    pub fn bad(&self, row: &Row, position: usize, problem: &str) -> anyhow::Error {
        let (place, column) = (self.place(row), self.header.cell(position));
        match row.cell(position) {
            "" => anyhow!(
                "{place}: the cell under `{column}` is empty; fill it, or put # before the row"
            ),
            cell => anyhow!(
                "{place}: `{}` under `{column}` {problem}",
                cell.chars().take(60).collect::<String>()
            ),
        }
    }

    /// What the column's own numbers tell, or else the other columns', or else the separator.
    fn decimal_mark(&self, position: usize, whole: bool) -> Option<char> {
        let number = |cell| split_unit(cell).0;
        let own = || self.rows.iter().map(|row| number(row.cell(position)));
        let groups_digits = |text: &str| {
            ['.', ',']
                .into_iter()
                .find(|&mark| read(text, mark).is_some_and(|n| n.fract() != 0.0))
                .map(other)
        };
        let all = self.rows.iter().flat_map(|row| &row.cells).map(|cell| number(cell));
        (own().find_map(telling_mark))
            .or_else(|| own().find_map(groups_digits).filter(|_| whole))
            .or_else(|| all.filter_map(telling_mark).next())
            .or_else(|| {
                (self.separator != b';' && !own().any(|text| text.contains(','))).then_some('.')
            })
    }

    fn number(&self, row: &Row, position: usize, text: &str, mark: Option<char>) -> Result<f64> {
        let value = read(text, mark.unwrap_or('.'));
        let otherwise = read(text, other(mark.unwrap_or('.')));
        match (value, otherwise) {
            (Some(point), Some(comma)) if mark.is_none() && point != comma => {
                let problem = format!(
                    "could be {point} or {comma}; leave out the thousands separator, or add a 0 to the decimals"
                );
                Err(self.bad(row, position, &problem))
            }
            (Some(value), _) => Ok(value),
            (None, Some(_)) => {
                Err(self.bad(row, position, "has another decimal mark than the numbers above it"))
            }
            (None, None) => Err(self.bad(row, position, "is not a number")),
        }
    }
}
