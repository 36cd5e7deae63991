//! Fits find known laws, their intervals cover as they claim, and thin data is refused.

use flopsheet_cli::study::fit::{GustafsonFit, Refusal, TimeFit, TimeModel, fit_ranges};
use flopsheet_cli::study::formulas::laws::{TimeLaw, gustafson};
use rand::SeedableRng;
use rand::rngs::StdRng;
use rand_distr::{Distribution, Normal};

use crate::support::{assert_near, assert_prints};

const LAW: TimeLaw = TimeLaw { serial: 2.0, parallel: 1000.0, overhead: 0.001, exponent: 1.5 };
const AMDAHL: TimeLaw = TimeLaw { serial: 20.0, overhead: 0.0, ..LAW };

fn doublings(count: i32, mut value: impl FnMut(f64) -> f64) -> Vec<(f64, f64)> {
    (0..count).map(|power| 2_f64.powi(power)).map(|ranks| (ranks, value(ranks))).collect()
}

/// Factors with 3% noise.
fn noise() -> impl FnMut() -> f64 {
    let mut random = StdRng::seed_from_u64(7);
    move || Normal::new(1.0, 0.03).unwrap().sample(&mut random)
}

#[test]
fn exact_times_give_back_their_law() {
    let law = TimeLaw { exponent: 1.37, ..LAW };
    let fit = TimeFit::new(TimeModel::Overhead, &doublings(11, |p| law.time(p))).unwrap();
    assert_near(fit.serial.value, 2.0, 1e-3);
    assert_near(fit.parallel.unwrap().value, 1000.0, 1e-3);
    assert_near(fit.overhead.unwrap().value, 0.001, 1e-3);
    assert_near(fit.exponent.unwrap().value, 1.37, 1e-3);
    assert!(fit.quality.left_out_worst < 1e-3);
    let fit = TimeFit::new(TimeModel::Overhead, &doublings(11, |p| LAW.time(p))).unwrap();
    assert_prints(fit.fastest_ranks.unwrap().value, "213.6");
}

#[test]
fn amdahl_intervals_cover_the_truth_95_times_in_100() {
    let (mut noise, mut covered) = (noise(), [0; 3]);
    for _ in 0..400 {
        let fit =
            TimeFit::new(TimeModel::Amdahl, &doublings(7, |p| AMDAHL.time(p) * noise())).unwrap();
        covered[0] += u32::from(fit.serial.contains(20.0));
        covered[1] += u32::from(fit.serial_fraction.unwrap().contains(20.0 / 1020.0));
        covered[2] += u32::from(fit.predict(512.0).contains(AMDAHL.time(512.0) * noise()));
    }
    assert!(covered.iter().all(|count| (368..=392).contains(count)), "{covered:?}");
}

#[test]
fn overhead_intervals_cover_the_truth() {
    let (mut noise, mut covered) = (noise(), [0; 2]);
    for _ in 0..12 {
        let fit =
            TimeFit::new(TimeModel::Overhead, &doublings(11, |p| LAW.time(p) * noise())).unwrap();
        let fastest = fit.fastest_ranks.unwrap();
        covered[0] += u32::from(fit.exponent.unwrap().contains(1.5));
        covered[1] += u32::from(fastest.contains(213.6));
        assert!(fastest.low > 150.0 && fastest.high < 300.0, "{fastest:?}");
    }
    assert!(covered.iter().all(|&count| count >= 10), "{covered:?}");
}

#[test]
fn gustafson_intervals_cover_the_truth() {
    let (mut noise, mut covered) = (noise(), 0);
    for _ in 0..400 {
        let mut speedups = doublings(7, |p| gustafson(0.2, p) * noise());
        let base = speedups[0].1;
        speedups.iter_mut().for_each(|point| point.1 /= base);
        covered += u32::from(GustafsonFit::new(&speedups).unwrap().serial_fraction.contains(0.2));
    }
    assert!((368..=396).contains(&covered), "{covered}");
}

#[test]
fn a_fit_that_the_data_cannot_carry_is_refused() {
    let refusal = |model, points: &[_]| TimeFit::new(model, points).unwrap_err();
    let few = doublings(4, |p| LAW.time(p));
    assert_eq!(refusal(TimeModel::Overhead, &few), Refusal::TooFewPoints { found: 4, needed: 5 });
    assert_eq!(
        refusal(TimeModel::Amdahl, &few[..2]),
        Refusal::TooFewPoints { found: 2, needed: 3 }
    );
    assert!(matches!(
        refusal(TimeModel::Amdahl, &doublings(12, |p| LAW.time(p))),
        Refusal::PoorFit { .. }
    ));
    assert_eq!(refusal(TimeModel::Amdahl, &doublings(4, |p| 100.0 + p)), Refusal::NoSpeedup);
    assert_eq!(
        refusal(TimeModel::Overhead, &doublings(9, |p| AMDAHL.time(p))),
        Refusal::NoOverhead
    );
}

#[test]
fn a_change_of_protocol_starts_a_range() {
    let time = |bytes| if bytes < 4096.0 { 1e-6 + 1e-9 * bytes } else { 9e-6 + 1e-10 * bytes };
    let ranges = fit_ranges(&doublings(22, time));
    assert_eq!(ranges.iter().map(|range| range.from_bytes).collect::<Vec<_>>(), [1.0, 4096.0]);
    assert_near(ranges[0].link.latency, 1e-6, 1e-9);
    assert_near(ranges[1].link.seconds_per_byte, 1e-10, 1e-9);
}
