//! An axis: its range, its ticks, and where a value falls on it.

/// A labelled range of values.
#[derive(Clone, Debug)]
pub struct Axis {
    /// The quantity, with its unit.
    pub label: String,
    low: f64,
    high: f64,
    is_log: bool,
    ticks: Vec<f64>,
}

fn extent(values: impl IntoIterator<Item = f64>, start: (f64, f64)) -> (f64, f64) {
    let values = values.into_iter().filter(|value| value.is_finite());
    values.fold(start, |(low, high), value| (low.min(value), high.max(value)))
}

impl Axis {
    /// From zero, or from below it, to a round number past all `values`.
    pub fn linear(label: &str, values: impl IntoIterator<Item = f64>) -> Self {
        let (low, high) = extent(values, (0.0, 0.0));
        let high = if (high - low).is_normal() { high } else { low + 1.0 };
        let rough = (high - low) / 6.0;
        let power = 10_f64.powf(rough.log10().floor());
        let step =
            [1.0, 2.0, 5.0].map(|factor| factor * power).into_iter().find(|&step| step >= rough);
        Self::stepped(label, low, high, step.unwrap_or(10.0 * power))
    }

    /// For rank counts, which people choose as a small odd number times a power of two.
    pub fn ranks(label: &str, most: f64) -> Self {
        let divides = |parts: &f64| (most / parts).fract() == 0.0;
        match [4.0, 6.0, 5.0, 3.0, 7.0, 2.0, 1.0]
            .into_iter()
            .filter(|&parts| parts > 2.0 || most <= 2.0)
            .find(divides)
        {
            Some(parts) => Self::stepped(label, 0.0, most, most / parts),
            None => Self::linear(label, [most]),
        }
    }

    /// From zero to `high` or a little past it, with a tick at each `step`.
    pub fn stepped(label: &str, low: f64, high: f64, step: f64) -> Self {
        let (first, last) = ((low / step + 1e-9).floor(), (high / step - 1e-9).ceil());
        let ticks = (first as i32..=last as i32).map(|count| f64::from(count) * step).collect();
        Self { label: label.to_owned(), low: first * step, high: last * step, is_log: false, ticks }
    }

    /// Over the powers of ten around `values`, which are above zero.
    pub fn logarithmic(label: &str, values: impl IntoIterator<Item = f64>) -> Self {
        let (low, high) = extent(values.into_iter().map(f64::log10), (f64::MAX, f64::MIN));
        let (low, high) =
            if low <= high { ((low - 0.1).floor(), (high + 0.1).ceil()) } else { (0.0, 1.0) };
        let every = ((high - low) / 8.0).ceil() as usize;
        let between: &[f64] = if high - low <= 3.0 { &[1.0, 2.0, 5.0] } else { &[1.0] };
        let powers = (low as i32..=high as i32).step_by(every).map(|power| 10_f64.powi(power));
        let ticks = powers.flat_map(|power| between.iter().map(move |factor| factor * power));
        let ticks = ticks.filter(|tick| tick.log10() < high + 0.1).collect();
        Self {
            label: label.to_owned(),
            low: 10_f64.powf(low),
            high: 10_f64.powf(high),
            is_log: true,
            ticks,
        }
    }

    /// Its two ends.
    pub fn range(&self) -> (f64, f64) {
        (self.low, self.high)
    }

    /// How far along `value` lies, from 0 to 1 within the range.
    pub fn share(&self, value: f64) -> f64 {
        let scale = |value: f64| if self.is_log { value.log10() } else { value };
        (scale(value) - scale(self.low)) / (scale(self.high) - scale(self.low))
    }

    /// Each tick's share of the way, and its label.
    pub fn ticks(&self) -> impl Iterator<Item = (f64, String)> {
        self.ticks.iter().map(|&tick| {
            // Rounding drops the last bit's error from a multiple of a step such as 0.1.
            let round: f64 = format!("{tick:.9e}").parse().unwrap_or(tick);
            let size = if self.is_log { round } else { self.high.max(-self.low) };
            let plain = round == 0.0 || (1e-3..=1e6).contains(&size);
            (
                self.share(tick),
                if plain { format!("{}", round + 0.0) } else { format!("{round:e}") },
            )
        })
    }
}

#[cfg(test)]
mod tests {
    use super::Axis;

    fn labels(axis: Axis) -> String {
        axis.ticks().map(|tick| tick.1).collect::<Vec<_>>().join(" ")
    }

    #[test]
    fn ticks_are_round() {
        assert_eq!(labels(Axis::linear("", [0.31])), "0 0.1 0.2 0.3 0.4");
        assert_eq!(labels(Axis::linear("", [-3.0, 7.5])), "-4 -2 0 2 4 6 8");
        assert_eq!(labels(Axis::linear("", [0.0, f64::NAN])), "0 0.2 0.4 0.6 0.8 1");
        assert_eq!(labels(Axis::linear("", [6.1e9])), "0 2e9 4e9 6e9 8e9");
        assert_eq!(labels(Axis::ranks("", 6144.0)), "0 1536 3072 4608 6144");
        assert_eq!(labels(Axis::ranks("", 2.0)), "0 1 2");
        assert_eq!(labels(Axis::logarithmic("", [0.02, 50.0])), "0.01 0.1 1 10 100");
        assert_eq!(labels(Axis::logarithmic("", [2.0, 5.0])), "1 2 5 10");
    }
}
