//! Numbers with units, as they are typed on a command line.

/// The seconds in a unit of time, in any letter case.
pub fn time_unit(unit: &str) -> Option<f64> {
    Some(match unit.to_lowercase().as_str() {
        "ns" => 1e-9,
        "us" | "µs" | "μs" | "usec" | "microseconds" => 1e-6,
        "ms" | "msec" | "millis" | "milliseconds" => 1e-3,
        "" | "s" | "sec" | "secs" | "second" | "seconds" => 1.0,
        "min" | "mins" | "minute" | "minutes" => 60.0,
        "h" | "hr" | "hrs" | "hour" | "hours" => 3600.0,
        _ => return None,
    })
}

/// The factor of a decimal or binary prefix.
fn prefix(prefix: &str) -> Option<f64> {
    let (letter, base) =
        prefix.strip_suffix('i').map_or((prefix, 1e3_f64), |letter| (letter, 1024.0));
    let letter = if letter == "k" { "K" } else { letter };
    let power = ["", "K", "M", "G", "T", "P", "E"].iter().position(|&known| known == letter)?;
    Some(base.powi(power as i32))
}

/// A prefix before one of `units`, or alone.
fn prefixed(text: &str, units: &[&str]) -> Option<f64> {
    prefix(units.iter().find_map(|unit| text.strip_suffix(unit)).unwrap_or(text))
}

/// Splits `1.5e3 ms` into its number and its unit.
pub fn split_unit(text: &str) -> (&str, &str) {
    let end = text.rfind(|c: char| c.is_ascii_digit() || c == '.').map_or(0, |last| last + 1);
    (text[..end].trim(), text[end..].trim())
}

fn parse(text: &str, unit: impl Fn(&str) -> Option<f64>, examples: &str) -> Result<f64, String> {
    let (number, suffix) = split_unit(text);
    let value = number.parse::<f64>().ok().zip(unit(suffix)).map(|(number, unit)| number * unit);
    match value.filter(|value| value.is_finite()) {
        Some(value) if value < 0.0 => Err("it can't be negative".to_owned()),
        Some(value) => Ok(value),
        None => Err(format!("write it like {examples}")),
    }
}

fn above_zero(value: f64) -> Result<f64, String> {
    if value > 0.0 { Ok(value) } else { Err("it must be above zero".to_owned()) }
}

/// Seconds, zero included.
pub fn seconds(text: &str) -> Result<f64, String> {
    parse(text, time_unit, "1.5us, 20ms or 3s")
}

/// Seconds above zero.
pub fn duration(text: &str) -> Result<f64, String> {
    above_zero(seconds(text)?)
}

/// Bytes, zero included.
pub fn bytes(text: &str) -> Result<f64, String> {
    parse(text, |unit| prefixed(unit, &["B"]), "800, 64KiB or 1.5GB")
}

/// Bytes a second.
pub fn bandwidth(text: &str) -> Result<f64, String> {
    above_zero(parse(text, |unit| prefixed(unit, &["B/s"]), "5312MB/s or 200GB/s")?)
}

/// Flops a second.
pub fn flop_rate(text: &str) -> Result<f64, String> {
    let units = ["flop/s", "flops", "Flop/s", "FLOP/s", "FLOPS", "F/s"];
    above_zero(parse(text, |unit| prefixed(unit, &units), "1700Mflop/s or 2.5Tflop/s")?)
}

/// A number above zero, with a prefix or as a quotient.
pub fn positive(text: &str) -> Result<f64, String> {
    let plain = |text| above_zero(parse(text, prefix, "64, 2.5e6, 10M or 1/12")?);
    text.split_once('/')
        .map_or_else(|| plain(text), |(over, under)| Ok(plain(over)? / plain(under)?))
}

/// A count of ranks or nodes.
pub fn ranks(text: &str) -> Result<f64, String> {
    let count = text.trim().parse::<u64>().map_err(|_| "write a whole number, like 1024")?;
    above_zero(count as f64)
}

/// A share from 0 to 1.
pub fn fraction(text: &str) -> Result<f64, String> {
    let unit =
        |unit: &str| ["", "%"].iter().position(|&known| known == unit).map(|at| [1.0, 0.01][at]);
    let value =
        if text.contains('/') { positive(text) } else { parse(text, unit, "0.05, 5% or 2/7") }?;
    if value <= 1.0 {
        Ok(value)
    } else {
        Err("it is at most 1; for a percentage, add %".to_owned())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn units_and_prefixes_are_read() {
        assert_eq!(seconds("2 min"), Ok(120.0));
        assert_eq!(seconds("1e3ms"), Ok(1.0));
        assert_eq!(bytes("64KiB"), Ok(65536.0));
        assert_eq!(bandwidth("5312MB/s"), Ok(5312e6));
        assert_eq!(flop_rate("2Tflop/s"), Ok(2e12));
        assert_eq!(fraction("25%"), Ok(0.25));
        assert_eq!(fraction("2/7"), Ok(2.0 / 7.0));
    }

    #[test]
    fn bits_are_not_taken_for_bytes_nor_percentages_for_fractions() {
        assert!(bandwidth("100Gb/s").is_err());
        assert!(fraction("5").unwrap_err().contains('%'));
        assert!(seconds("-1s").is_err() && seconds("inf").is_err() && positive("1/0").is_err());
    }
}
