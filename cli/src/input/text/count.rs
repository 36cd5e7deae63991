//! Parts an event's name, count and ratio, which older tables print with nothing between.

use super::figures::{self, is_digits, is_ratio};

/// Where a count ends in an old table, unless the name or the count is too long for its field.
const COUNT_END: usize = 24;
const NAME_WIDTH: usize = 16;
const COUNT_WIDTH: usize = 7;

/// One way to read the start of a row.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Reading<'a> {
    pub name: &'a str,
    pub count: Option<f64>,
    pub ratio: Option<f64>,
    digits: usize,
    end: usize,
}

impl Reading<'_> {
    /// Whether some rank's whole number of calls gives this ratio.
    fn is_possible(&self) -> bool {
        let (count, ratio) = (self.count.unwrap_or(0.0), self.ratio.unwrap_or(0.0));
        let least = count / ratio;
        let gives_ratio = |least: f64| least >= 1.0 && (count / least - ratio).abs() < 0.0501;
        gives_ratio(least.floor()) || gives_ratio(least.ceil())
    }

    /// Whether the count ends where the table would have put it.
    fn is_in_its_column(&self, indent: usize) -> bool {
        let name_end = (indent + self.name.len()).max(NAME_WIDTH);
        let overflow = name_end - NAME_WIDTH + self.digits.saturating_sub(COUNT_WIDTH);
        indent + self.end == COUNT_END + overflow
    }
}

/// The readings of `start`, all that comes before a row's time, which stood `indent` from the margin.
/// That is `None` if its spacing is lost. In a `spaced` table nothing runs together.
pub fn readings(start: &str, indent: Option<usize>, spaced: bool) -> Vec<Reading<'_>> {
    let (before, last) = split_last_word(start);
    let (name, count) = split_last_word(before);
    let apart = figures::ratio(last)
        .zip(figures::figure(count).filter(|_| is_digits(count) || count == "n/a"));
    let apart = apart.map(|(ratio, value)| Reading {
        name,
        count: value,
        ratio,
        digits: count.len(),
        end: before.len(),
    });
    // Only a ratio of ten or more fills its field, and so touches the count.
    let count_digits =
        1..if !spaced && is_ratio(last) && last.len() < 32 { last.len() - 3 } else { 0 };
    let together = count_digits.filter_map(|digits| {
        let (count, ratio) = last.split_at(digits);
        (!count.starts_with('0') && !ratio.starts_with('0')).then_some(Reading {
            name: before,
            count: Some(count.parse().ok()?),
            ratio: Some(ratio.parse().ok()?),
            digits,
            end: start.len() - ratio.len(),
        })
    });
    let mut readings: Vec<_> = together.filter(Reading::is_possible).collect();
    readings.extend(apart.filter(|apart| readings.is_empty() || apart.is_possible()));
    if let Some(indent) = indent
        && readings.iter().any(|reading| reading.is_in_its_column(indent))
    {
        readings.retain(|reading| reading.is_in_its_column(indent));
    }
    readings
}

fn split_last_word(text: &str) -> (&str, &str) {
    text.rsplit_once([' ', '\t']).map_or(("", text), |(before, last)| (before.trim_end(), last))
}
