//! Each run's problem size: where it is found, and what stands in where it is missing.

use std::collections::HashMap;

use anyhow::{Context, Result, bail, ensure};
use regex::bytes::Regex;

use super::Sample;
use crate::output::number::{count, plural, short};
use crate::study::fit::USUAL_NOISE;
use crate::study::quantity;

const HOW: &str = "give the sizes with `--size`, `--size-from-name` or `--size-from-output`";

/// The options that give sizes. They come before the sizes in the inputs.
#[derive(Clone, Debug, Default, clap::Args)]
#[command(next_help_heading = "Problem size")]
#[group(multiple = false)]
pub struct SizeSource {
    /// The size of all runs, or of each input in order
    #[arg(long, visible_alias = "sizes", value_name = "N,..", value_delimiter = ',', value_parser = quantity::positive)]
    size: Vec<f64>,
    /// A regular expression whose first group finds the size in a file's path
    #[arg(long, value_name = "REGEX", value_parser = Regex::new)]
    size_from_name: Option<Regex>,
    /// A regular expression whose first group finds the size in the job's output
    #[arg(long, value_name = "REGEX", value_parser = |text: &str| Regex::new(&format!("(?mR){text}")))]
    pub size_from_output: Option<Regex>,
}

/// What the sizes mean.
#[derive(Clone, Debug, clap::Args)]
#[command(next_help_heading = "Problem size")]
pub struct Sizing {
    /// The size grows with the ranks
    #[arg(long, conflicts_with = "strong")]
    pub weak: bool,
    /// All runs solve the same problem
    #[arg(long)]
    strong: bool,
    /// The work goes as the size to this power: 2 for an O(N²) method, 3 for a cube's side
    #[arg(long, value_name = "POWER", value_parser = quantity::positive, default_value = "1")]
    pub exponent: f64,
}

/// A size as programs print it: `1e6`, `1,048,576`, `10M`, or `256x256x49` for the product.
fn parse(text: &str, label: &str) -> Result<f64> {
    let factor = |part: &str| {
        let groups: Vec<_> = part.trim().split([',', '_']).collect();
        groups[1..]
            .iter()
            .all(|group| group.len() == 3)
            .then(|| quantity::positive(&groups.concat()).ok())?
    };
    let size: Option<f64> = text.split(['x', '×', '*']).map(factor).product();
    size.with_context(|| format!("{label}: the pattern found `{text}`, which is no size; put parentheses around the number alone"))
}

impl SizeSource {
    /// Sets the sizes of each input's samples.
    pub(super) fn apply(
        &self,
        inputs: &mut [Vec<Sample>],
        assumptions: &mut Vec<String>,
    ) -> Result<()> {
        ensure!(
            self.size.len() <= 1 || self.size.len() == inputs.len(),
            "`--size` lists {} for {}; give one for all, or one for each",
            plural(self.size.len(), "size"),
            plural(inputs.len(), "input")
        );
        let mut chose = false;
        for (index, samples) in inputs.iter_mut().enumerate() {
            for sample in samples {
                let label = &sample.label;
                if let Some(pattern) = &self.size_from_name {
                    // The last match lies nearest to the file's own name.
                    let path = label.rsplit_once(", line ").map_or(&**label, |(path, _)| path);
                    let groups = pattern.captures_iter(path.as_bytes()).last();
                    let groups = groups
                        .with_context(|| format!("`--size-from-name` finds nothing in {path}"))?;
                    let found = groups.get(1).unwrap_or_else(|| groups.get_match());
                    sample.size = Some(parse(&String::from_utf8_lossy(found.as_bytes()), label)?);
                } else if self.size_from_output.is_some() {
                    let found = sample.run.iter().flat_map(|run| &run.origin.matches);
                    let sizes = found.map(|text| parse(text, label)).collect::<Result<Vec<_>>>()?;
                    ensure!(!sizes.is_empty(), "`--size-from-output` finds nothing in {label}");
                    chose |= sizes.iter().any(|&size| size != sizes[0]);
                    sample.size = sizes.into_iter().reduce(f64::max);
                } else if let Some(&size) = self.size.get(index).or(self.size.first()) {
                    sample.size = Some(size);
                }
            }
        }
        if chose {
            assumptions.push(
                "The pattern finds several sizes in a job's output; the largest is taken."
                    .to_owned(),
            );
        }
        Ok(())
    }
}

fn workers(sample: &Sample) -> f64 {
    f64::from(sample.ranks) * f64::from(sample.threads)
}

fn flops(sample: &Sample) -> Option<f64> {
    sample.run.as_ref()?.totals.flops.sum.filter(|&flops| flops > 0.0)
}

impl Sizing {
    /// Turns sizes into work, and gives one to each sample that has none.
    pub(super) fn complete(
        &self,
        samples: &mut [Sample],
        assumptions: &mut Vec<String>,
    ) -> Result<()> {
        for sample in samples.iter_mut() {
            sample.size = sample.size.map(|size| size.powf(self.exponent));
            ensure!(
                sample.size.is_none_or(|size| size > 0.0 && size.is_finite()),
                "{}: its size is out of range",
                sample.label
            );
        }
        let per_worker = |weak: bool, sample: &Sample| if weak { workers(sample) } else { 1.0 };
        let known = |weak| {
            samples
                .iter()
                .filter_map(|sample| Some(sample.size? / per_worker(weak, sample)))
                .collect::<Vec<_>>()
        };
        let stated = (self.weak || self.strong).then_some(self.weak);
        let option = if self.weak { "--weak" } else { "--strong" };
        let sizes = known(self.weak);
        let agree = sizes.iter().all(|size| {
            (size / sizes[0] - 1.0).abs() <= if self.weak { 2.0 * USUAL_NOISE } else { 0.0 }
        });
        if self.exponent != 1.0 && !sizes.is_empty() {
            assumptions.push(format!(
                "Sizes are raised to the power {}, as a measure of work.",
                count(self.exponent)
            ));
        }
        let Some(missing) = samples.iter().find(|sample| sample.size.is_none()) else {
            if self.strong && !agree {
                assumptions.push("The runs give their own sizes, which differ; these are used in spite of --strong.".to_owned());
            }
            return Ok(());
        };
        ensure!(
            sizes.is_empty() || (stated.is_some() && agree),
            "{} has no problem size, though other runs have; {HOW}",
            missing.label
        );
        check_repeats(samples)?;
        let (weak, reason) = match stated {
            Some(weak) => (weak, format!("as {option} says")),
            None => guess(samples)?,
        };
        let unit = sizes.first().copied().unwrap_or(1.0);
        let (kind, size) = match weak {
            true => ("weak", format!("a size of {} for each rank", count(unit))),
            false => ("strong", format!("one size, {}", count(unit))),
        };
        let runs = if sizes.is_empty() { "The runs" } else { "Some runs" };
        assumptions.push(format!(
            "{runs} give no problem size. Assumed {kind} scaling, with {size}, {reason}."
        ));
        for sample in samples {
            sample.size.get_or_insert(unit * per_worker(weak, sample));
        }
        Ok(())
    }
}

/// Runs on the same ranks will count as repeats, so they must have done the same work.
fn check_repeats(samples: &[Sample]) -> Result<()> {
    let mut first_on = HashMap::new();
    for sample in samples {
        let first = *first_on.entry((sample.ranks, sample.threads)).or_insert(sample);
        let (factor, figure, most) = match flops(sample).zip(flops(first)) {
            Some((own, other)) => (own / other, "flops", 1.5),
            None => (sample.time / first.time, "time", 3.0),
        };
        let factor = factor.max(factor.recip());
        ensure!(
            factor.is_nan() || factor <= most,
            "{} and {} have no problem size and the same ranks, but differ {} times in their {figure}, \
             so they are not one problem; {HOW}, or study each problem alone",
            first.label,
            sample.label,
            short(factor)
        );
    }
    Ok(())
}

/// Whether a study with no sizes is weak, and the evidence. Where there is none, it is an error.
fn guess(samples: &[Sample]) -> Result<(bool, String)> {
    let by_workers = |a: &&Sample, b: &&Sample| workers(a).total_cmp(&workers(b));
    let (Some(first), Some(last)) =
        (samples.iter().min_by(by_workers), samples.iter().max_by(by_workers))
    else {
        bail!("there are no runs");
    };
    let growth = workers(last) / workers(first);
    let mean_time = |like: &Sample| {
        let times: Vec<_> = samples
            .iter()
            .filter(|sample| workers(sample) == workers(like))
            .map(|sample| sample.time)
            .collect();
        times.iter().sum::<f64>() / times.len() as f64
    };
    let fastest = samples.iter().min_by(|a, b| a.time.total_cmp(&b.time)).unwrap_or(last);
    // The power of the ranks by which the flops grow: 0 for a fixed problem, and 1 for a weak one.
    let power = flops(last).zip(flops(first)).map(|(last, first)| (last / first).log(growth));
    // Redundant work can make a fixed problem's flops grow, but nothing makes a weak one's time fall.
    let (weak, evidence) = match power {
        _ if growth == 1.0 => (false, "all have the same ranks"),
        _ if mean_time(fastest) < mean_time(first) / 1.5 => {
            (false, "the time falls as ranks are added")
        }
        Some(power) if power.abs() < 0.25 => (false, "the flops stay about the same"),
        Some(power) if power > 0.85 => {
            (true, "the flops grow with the ranks and the time doesn't fall")
        }
        _ => bail!(
            "the runs give no problem size, and don't show how it changes; say `--strong` or `--weak`, or {HOW}"
        ),
    };
    Ok((weak, format!("since {evidence}; say --strong or --weak to state it")))
}
