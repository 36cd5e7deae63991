//! Horizontal bars, stacked or side by side.

use super::{Anchor, Axis, Canvas, Ink, Plot, fit, width_of};

/// The most that a row's name may take.
pub const NAME_WIDTH: f64 = 300.0;

/// A named row, with a value for each of the chart's parts.
#[derive(Clone, Debug)]
pub struct Bar {
    pub name: String,
    pub values: Vec<f64>,
    /// The ends of an error bar.
    pub interval: Option<(f64, f64)>,
    /// What stands at the row's right.
    pub note: String,
}

/// Rows over one axis.
pub struct Bars {
    /// The axis' quantity, with its unit.
    pub label: &'static str,
    /// The name and the colour of each value of a row. One part alone gets no legend.
    pub parts: Vec<(String, Ink)>,
    /// Whether a row's values lie end to end, or one under another.
    pub stacked: bool,
    pub rows: Vec<Bar>,
}

impl Bars {
    pub fn draw(&self, name: &str, title: &str) -> Plot {
        let mut canvas = Canvas::new(Canvas::WIDE);
        let widest = |text: fn(&Bar) -> &String| {
            self.rows.iter().map(|row| width_of(text(row))).fold(0.0, f64::max)
        };
        let left = widest(|row| &row.name).min(NAME_WIDTH) + 16.0;
        let right = Canvas::WIDE - widest(|row| &row.note) - 24.0;
        let names: Vec<_> =
            self.parts.iter().filter(|_| self.parts.len() > 1).map(|part| &*part.0).collect();
        let top = canvas.legend(left, &names, |canvas, part, (x, y)| {
            canvas.rectangle((x - 2.0, y - 6.0), (12.0, 12.0), self.parts[part].1)
        });
        let reaches = self.rows.iter().flat_map(|row| {
            let stack = self.stacked.then(|| row.values.iter().sum());
            row.values
                .iter()
                .copied()
                .chain(stack)
                .chain(row.interval.into_iter().flat_map(<[f64; 2]>::from))
        });
        let axis = Axis::linear(self.label, reaches);
        let across = |value: f64| left + axis.share(value) * (right - left);
        let (lanes, thickness) =
            if self.stacked { (1.0, 16.0) } else { (self.parts.len() as f64, 11.0) };
        let pitch = lanes * thickness + 8.0;
        let bottom = top + pitch * self.rows.len() as f64;
        for (share, label) in axis.ticks() {
            let x = left + share * (right - left);
            canvas.line(&[(x, top), (x, bottom)], Ink::Grid, 1.0, "");
            canvas.text((x, bottom + 12.0), Anchor::Middle, Ink::Muted, &label);
        }
        for (row, y) in self.rows.iter().zip((0..).map(|at| top + f64::from(at) * pitch)) {
            let middle = y + pitch / 2.0;
            canvas.with_tip(&format!("{}: {}", row.name, row.note), |canvas| {
                canvas.text(
                    (left - 8.0, middle),
                    Anchor::End,
                    Ink::Text,
                    &fit(&row.name, NAME_WIDTH),
                );
                canvas.text((Canvas::WIDE - 4.0, middle), Anchor::End, Ink::Muted, &row.note);
                let (mut start, mut lane) = (0.0, y + 4.0);
                for (&value, (_, ink)) in row.values.iter().zip(&self.parts) {
                    let (from, to) = (across(start), across(start + value));
                    if value != 0.0 && value.is_finite() {
                        canvas.rectangle(
                            (from.min(to), lane),
                            ((to - from).abs().max(0.5), thickness - 1.0),
                            *ink,
                        );
                    }
                    if self.stacked { start += value } else { lane += thickness }
                }
                if let Some((low, high)) =
                    row.interval.map(|(low, high)| (across(low), across(high)))
                {
                    let (up, down) = (middle - 4.0, middle + 4.0);
                    canvas.line(
                        &[
                            (low, up),
                            (low, down),
                            (low, middle),
                            (high, middle),
                            (high, up),
                            (high, down),
                        ],
                        Ink::Text,
                        1.0,
                        "",
                    );
                }
            });
        }
        canvas.line(&[(across(0.0), top), (across(0.0), bottom)], Ink::Muted, 1.0, "");
        canvas.text(((left + right) / 2.0, bottom + 32.0), Anchor::Middle, Ink::Text, self.label);
        canvas.finish(bottom + 46.0, name, title)
    }
}
