//! Numbers with units, as they are typed on a command line or in a cell.

/// The seconds in a unit of time, in any letter case.
pub fn time_unit(unit: &str) -> Option<f64> {
    let unit = unit.to_lowercase();
    let singular = unit.strip_suffix('s').filter(|singular| singular.chars().count() > 1);
    Some(match singular.unwrap_or(&unit) {
        "ps" => 1e-12,
        "ns" | "nsec" | "nanosecond" => 1e-9,
        "us" | "µs" | "μs" | "usec" | "microsecond" => 1e-6,
        "ms" | "msec" | "milli" | "millisecond" => 1e-3,
        "" | "s" | "sec" | "second" => 1.0,
        "m" | "min" | "minute" => 60.0,
        "h" | "hr" | "hour" => 3600.0,
        "d" | "day" => 86400.0,
        _ => return None,
    })
}

/// Whether `text` is a time in several parts, which [`time_in_parts`] reads.
pub fn has_parts(text: &str) -> bool {
    split_unit(text).0.trim_start_matches(char::is_alphabetic).contains([':', 'd', 'h', 'm'])
}

/// Seconds in the shell's `1m30.5s`, in `H:MM:SS`, in Slurm's `D-HH:MM:SS` or in GNU time's
/// `M:SS.ss`. A bare `12:30` could be hours or minutes, and is not read.
pub fn time_in_parts(text: &str) -> Option<f64> {
    let text = text.trim().replace(',', ".");
    let (days, clock) = text.split_once('-').unwrap_or(("0", &text));
    let spelled = match clock.split(':').collect::<Vec<_>>()[..] {
        [hours, minutes, seconds] => format!("{days}d {hours}h {minutes}m {seconds}s"),
        [minutes, seconds] if seconds.contains('.') && clock == text => {
            format!("{minutes}m {seconds}s")
        }
        _ => text.to_lowercase(),
    };
    humantime::parse_duration(&spelled).ok().map(|duration| duration.as_secs_f64())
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
    let number = number.replace('_', "").parse::<f64>().ok();
    let value = number.zip(unit(suffix)).map(|(number, unit)| number * unit);
    match value.filter(|value| value.is_finite()) {
        Some(value) if value < 0.0 => Err("it can't be negative".to_owned()),
        Some(value) => Ok(value),
        None => Err(format!("write it like {examples}")),
    }
}

fn above_zero(value: f64) -> Result<f64, String> {
    match value {
        f64::INFINITY => Err("it is too large".to_owned()),
        _ if value > 0.0 => Ok(value),
        _ => Err("it must be above zero".to_owned()),
    }
}

/// Seconds, zero included.
pub fn seconds(text: &str) -> Result<f64, String> {
    parse(text, time_unit, "1.5us, 3s, 1h30m or 1:30:00")
        .or_else(|error| time_in_parts(text).filter(|_| has_parts(text)).ok_or(error))
}

/// Seconds above zero.
pub fn duration(text: &str) -> Result<f64, String> {
    above_zero(seconds(text)?)
}

/// Bytes, zero included.
pub fn bytes(text: &str) -> Result<f64, String> {
    parse(text, |unit| prefixed(unit, &["B", "bytes"]), "800, 64KiB or 1.5GB")
}

/// Bytes above zero.
pub fn width(text: &str) -> Result<f64, String> {
    above_zero(bytes(text)?)
}

/// Bytes a second. `Gb/s` is typed for bits and for bytes alike, so it is not read.
pub fn bandwidth(text: &str) -> Result<f64, String> {
    let unit = |unit: &str| {
        prefixed(unit, &["B/s", "B/sec", "Bps"])
            .or_else(|| Some(prefixed(unit, &["bit/s", "bps"])? / 8.0))
    };
    above_zero(parse(text, unit, "5312MB/s, 200GB/s or 100Gbit/s")?)
}

/// Flops a second, in any letter case.
pub fn flop_rate(text: &str) -> Result<f64, String> {
    let units = ["FLOP/S", "FLOPS/S", "FLOPS", "F/S", "F"];
    let unit = |unit: &str| prefixed(&unit.to_uppercase(), &units);
    above_zero(parse(text, unit, "1700Mflop/s or 2.5Tflop/s")?)
}

/// A number above zero: plain, with a prefix, or as a power or a quotient.
pub fn positive(text: &str) -> Result<f64, String> {
    let plain = |text| above_zero(parse(text, prefix, "64, 2.5e6, 10M, 128^3 or 1/12")?);
    above_zero(match (text.split_once('/'), text.split_once('^')) {
        (Some((over, under)), _) => plain(over)? / plain(under)?,
        (_, Some((base, power))) => plain(base)?.powf(plain(power)?),
        _ => plain(text)?,
    })
}

/// The same, or a grid such as `256x256x49`, which is multiplied out.
pub fn size(text: &str) -> Result<f64, String> {
    above_zero(text.split(['x', '×', '*']).map(positive).product::<Result<_, _>>()?)
}

/// Refuses the `024` that is left where `1,024` was split as a list.
pub fn listed(text: &str) -> Result<&str, String> {
    match text.as_bytes() {
        [b'0', b'0'..=b'9', b'0'..=b'9'] => {
            Err("a comma begins the next value, so don't group digits with it".to_owned())
        }
        _ => Ok(text),
    }
}

/// A count, such as of ranks.
pub fn count(text: &str) -> Result<u32, String> {
    // `4k` ranks are as often 4,096 as 4,000.
    let count = positive(listed(text)?).ok().filter(|_| split_unit(text).1.is_empty());
    let fits = |count: &f64| count.fract() == 0.0 && *count <= f64::from(u32::MAX);
    let count = count.filter(fits).ok_or("write a whole number from 1 up, like 1024")?;
    Ok(count as u32)
}

/// The same, for the formulas.
pub fn ranks(text: &str) -> Result<f64, String> {
    count(text).map(f64::from)
}

/// A share from 0 to 1.
pub fn fraction(text: &str) -> Result<f64, String> {
    let unit = |unit: &str| match unit {
        "" => Some(1.0),
        "%" => Some(0.01),
        _ => None,
    };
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
    fn times_are_read_as_people_and_programs_write_them() {
        for text in ["90", "90 Secs", "9e4ms", "1.5 min", "1.5m", "1m30.000s", "0:01:30", "1:30.00"]
        {
            assert_eq!(seconds(text), Ok(90.0), "{text}");
        }
        assert_eq!(seconds("1-02:00:00.5"), Ok(93_600.5));
        assert_eq!(seconds("2µs"), Ok(2e-6));
        for text in ["-1s", "inf", "12:30", "0:00:-5", "1-2:3.5", "1,500ms", "3 months"] {
            assert!(seconds(text).is_err(), "{text}");
        }
    }

    #[test]
    fn rates_are_read_and_bits_are_not_taken_for_bytes() {
        for text in ["12.5GB/s", "12.5 GB/sec", "12500MBps", "100Gbit/s", "100 Gbps"] {
            assert_eq!(bandwidth(text), Ok(12.5e9), "{text}");
        }
        assert!(bandwidth("100Gb/s").is_err() && bytes("64kb").is_err());
        for text in ["2Tflop/s", "2 TFlops", "2000GFLOPs/s", "2TF", "2e12"] {
            assert_eq!(flop_rate(text), Ok(2e12), "{text}");
        }
    }

    #[test]
    fn sizes_counts_and_shares_are_read() {
        for text in ["2097152", "2_097_152", "2Mi", "128^3", "128x128 x 128"] {
            assert_eq!(size(text), Ok(2_097_152.0), "{text}");
        }
        assert_eq!(bytes("64KiB"), Ok(65536.0));
        assert_eq!([count("2^10"), count("1e3")], [Ok(1024), Ok(1000)]);
        assert!(["024", "4k", "1.5", "0", "1e10"].iter().all(|text| count(text).is_err()));
        assert!(positive("1/0").is_err() && positive("10^999").is_err());
        assert_eq!([fraction("25%"), fraction("2/7")], [Ok(0.25), Ok(2.0 / 7.0)]);
        assert!(fraction("5").unwrap_err().contains('%'));
    }
}
