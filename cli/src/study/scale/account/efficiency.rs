//! A series' efficiency in words, with its noise and its superlinear points.

use super::workers;
use crate::output::Remark;
use crate::output::number::{count, percent, short};
use crate::study::fit::USUAL_NOISE;
use crate::study::scale::series::under_from;
use crate::study::scale::{Point, Series, Step, Study};

pub fn remarks(study: &Study, series: &Series) -> Vec<Remark> {
    let remarks =
        [Some(efficiency(study, series)), noise(study, series), superlinear(study, series)];
    remarks.into_iter().flatten().collect()
}

fn efficiency(study: &Study, series: &Series) -> Remark {
    let point = |step: &Step| &study.points[step.point];
    let at = |step: &Step| point(step).workers();
    let (line, steps) = (percent(study.line), &series.steps);
    let is_under = |step: &&Step| point(step).efficiency < study.line;
    let last_above = steps.iter().rfind(|step| !is_under(step)).map(at);
    let dips = steps.iter().filter(is_under).map(at).filter(|&ranks| Some(ranks) < last_above);
    let dips: Vec<_> = dips.map(count).collect();
    let mut text = match (last_above, series.under_line_from) {
        (None, _) => {
            let why = against_cheapest(study, point(&steps[0])).unwrap_or_default();
            format!("It is under {line} from this series' smallest run on.{why}")
        }
        (Some(last), None) if dips.is_empty() => {
            format!("It stays at {line} or more, up to {}.", workers(study, last))
        }
        (Some(last), None) => format!("It is at {line} or more on {}.", workers(study, last)),
        (Some(last), Some(from)) => {
            format!(
                "It holds {line} on {}, and falls under that at {}.",
                workers(study, last),
                workers(study, from)
            )
        }
    };
    if !dips.is_empty() {
        text += &format!(" Earlier it is under the line at {}.", dips.join(", "));
    }
    let own = under_from(steps, |step| step.efficiency < study.line).map(at);
    if own != series.under_line_from {
        let course = match own {
            Some(from) => format!("falls under {line} at {}", workers(study, from)),
            None => format!("ends at {line} or more"),
        };
        text += &format!(" Against the series' own smallest run, it {course}.");
    }
    Remark::new("Efficiency", text)
}

/// Parts a run's low efficiency into more work, which is the algorithm's, and slower work.
fn against_cheapest(study: &Study, point: &Point) -> Option<String> {
    let flops_per_unit = |point: &Point| Some(point.flops? / point.size);
    let work = flops_per_unit(point)? / flops_per_unit(study.cheapest())?;
    Some(format!(
        " That run does {} times the baseline's flops for a unit of size, at {} of its flop rate on a {}.",
        short(work),
        percent(point.efficiency * work),
        study.worker()
    ))
}

fn noise(study: &Study, series: &Series) -> Option<Remark> {
    let points = series.steps.iter().map(|step| &study.points[step.point]);
    let worst = points.max_by(|a, b| a.deviation.total_cmp(&b.deviation))?;
    let text = format!(
        "The repeats on {} deviate by {}, where a quiet machine stays within {}. Was it shared, or were the ranks unbound?",
        workers(study, worst.workers()),
        percent(worst.deviation),
        percent(USUAL_NOISE)
    );
    (worst.deviation > 2.0 * USUAL_NOISE).then(|| Remark::new("Noise", text))
}

fn superlinear(study: &Study, series: &Series) -> Option<Remark> {
    let steps: Vec<_> = series.steps.iter().filter(|step| step.superlinear).collect();
    let best = steps.iter().max_by(|a, b| a.efficiency.total_cmp(&b.efficiency))?;
    let counts: Vec<_> =
        steps.iter().map(|step| count(study.points[step.point].workers())).collect();
    let (base, point) = (&study.points[series.steps[0].point], &study.points[best.point]);
    let noise = match base.repeats > 1 && point.repeats > 1 {
        true => {
            (1.0 - base.time.low / base.time.value).hypot(point.time.high / point.time.value - 1.0)
        }
        false => USUAL_NOISE,
    };
    let cause = match best.efficiency - 1.0 <= noise {
        true => "That is within the noise of timings.",
        false => {
            "The likely cause is that each one's part of the data now fits in cache, or that the smallest run was short of memory; it flatters every speedup here."
        }
    };
    let gain = percent(best.efficiency - 1.0);
    Some(Remark::new(
        "Superlinear",
        format!(
            "At {} {}s the speedup beats the ideal, by up to {gain}. {cause}",
            counts.join(", "),
            study.worker()
        ),
    ))
}
