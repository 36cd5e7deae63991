use flopsheet_cli::compare::{Comparison, Factor, Presence, Repeats, Verdict};
use flopsheet_cli::input::run_of_report;
use flopsheet_cli::run::Run;
use rand::SeedableRng;
use rand::rngs::StdRng;
use rand_distr::{Distribution, Normal};

use crate::reports::{Spent, report, work};
use crate::{OLD, assert_near, flopsheet, read};

fn compare(before: Vec<Run>, after: Vec<Run>) -> Comparison {
    Comparison::new(
        &Repeats::new("before", before).unwrap(),
        &[Repeats::new("after", after).unwrap()],
    )
}

/// Fifty events with 3% noise, the first and largest of which takes `factor` times as long.
fn noisy(random: &mut StdRng, factor: f64) -> Vec<Spent> {
    let noise = Normal::new(1.0, 0.03).unwrap();
    let event = |at: u32| {
        let seconds = if at == 1 { factor } else { 1.0 / f64::from(at) };
        work(&format!("E{at}"), 1.0, seconds * noise.sample(random), 0.0)
    };
    (1..=50).map(event).collect()
}

fn repeats(random: &mut StdRng, factor: f64) -> Vec<Run> {
    (0..5).map(|_| run_of_report(report(&[noisy(random, factor)]))).collect()
}

#[test]
fn false_alarms_are_rare_and_a_slowdown_is_caught() {
    const TRIALS: usize = 1000;
    let mut random = StdRng::seed_from_u64(5);
    let (mut alarms, mut caught) = (0, 0);
    for _ in 0..TRIALS {
        let before = repeats(&mut random, 1.0);
        let equal = compare(before.clone(), repeats(&mut random, 1.0));
        let mut rows = [&equal.run].into_iter().chain(&equal.stages).chain(&equal.events);
        alarms += usize::from(rows.any(|row| row.changes[0].verdict != Verdict::CantTell));
        let slower = compare(before, repeats(&mut random, 1.2));
        caught += usize::from(
            slower.regressions(0.05).iter().any(|(row, _)| row.event.as_deref() == Some("E1")),
        );
    }
    println!("{alarms} false alarms and {caught} caught, of {TRIALS}");
    assert!(
        alarms <= TRIALS / 20 && caught >= TRIALS * 9 / 10,
        "{alarms} false alarms, {caught} caught"
    );
}

#[test]
fn each_cause_is_told_from_the_others() {
    let base = work("MatMult", 10.0, 1.0, 1e9);
    let cases = [
        (
            Factor::Calls,
            [work("MatMult", 20.0, 2.0, 2e9), work("MatMult", 20.0, 2.0, 2e9)],
            "more calls (10 to 20)",
        ),
        (
            Factor::Flops,
            [work("MatMult", 10.0, 2.0, 2e9), work("MatMult", 10.0, 2.0, 2e9)],
            "more flops a call (x2.00)",
        ),
        (
            Factor::Speed,
            [work("MatMult", 10.0, 2.0, 1e9), work("MatMult", 10.0, 2.0, 1e9)],
            "slower calls (time x2.00)",
        ),
        (
            Factor::Balance,
            [work("MatMult", 10.0, 1.5, 1.5e9), work("MatMult", 10.0, 0.5, 0.5e9)],
            "worse balance (max/mean x1.50)",
        ),
    ];
    let before = report(&[vec![base.clone()], vec![base]]);
    for (factor, ranks, why) in cases {
        let after = report(&ranks.map(|event| vec![event]));
        for save in [flopsheet::Report::to_json, flopsheet::Report::to_string] {
            let row = &compare(vec![read(&save(&before))], vec![read(&save(&after))]).events[0];
            let change = &row.changes[0];
            assert_eq!(
                (change.causes[0].factor, change.verdict, &*row.why()),
                (factor, Verdict::NoiseUnknown, why)
            );
            assert_near(change.causes[0].seconds, change.seconds.unwrap(), 1e-9);
        }
    }
}

#[test]
fn renamed_stages_are_paired_and_new_rows_and_options_listed() {
    let after = OLD
        .replace("N = 64", "N = 96")
        .replace("Level 2", "Level 3")
        .replace("type cg", "type gmres")
        .replace("--download-hypre", "--with-64-bit-indices");
    let comparison = compare(vec![read(OLD)], vec![read(&after)]);
    assert_eq!(
        comparison.renamed,
        [["Solve: N = 64", "Solve: N = 96"].map(|name| Some(name.to_owned()))]
    );
    let presence: Vec<_> =
        comparison.events[..3].iter().map(|row| row.changes[0].presence).collect();
    assert_eq!(presence, [Presence::Vanished, Presence::Appeared, Presence::Both]);
    let differences: Vec<_> = comparison
        .differences
        .iter()
        .map(|row| row.values.iter().flatten().cloned().collect::<Vec<_>>())
        .collect();
    assert_eq!(differences, [["cg", "gmres"], ["--download-hypre", "--with-64-bit-indices"]]);
    assert!(comparison.regressions(0.05).is_empty());
}

#[test]
fn copies_and_other_rank_counts_are_not_repeats() {
    let report = report(&[noisy(&mut StdRng::seed_from_u64(1), 1.0)]);
    assert_eq!(
        Repeats::new("a", vec![read(&report.to_string()), read(&report.to_json())])
            .unwrap()
            .runs()
            .len(),
        1
    );
    assert!(
        Repeats::new("a", vec![read(OLD), read(&report.to_json())])
            .unwrap_err()
            .to_string()
            .contains("not repeats")
    );
}

#[test]
fn the_exit_status_tells_a_regression_from_an_error() {
    let parent = tempfile::tempdir().unwrap();
    let mut random = StdRng::seed_from_u64(2);
    let [main, same, slow] = [("main", 1.0), ("same", 1.0), ("slow", 1.6)].map(|(name, factor)| {
        let folder = parent.path().join(name);
        std::fs::create_dir(&folder).unwrap();
        for repeat in 0..5 {
            std::fs::write(
                folder.join(format!("{repeat}.json")),
                report(&[noisy(&mut random, factor)]).to_json(),
            )
            .unwrap();
        }
        folder.to_str().unwrap().to_owned()
    });
    let status = |sides: &[&str], format| {
        flopsheet(&[&["compare", "--fail-above", "5%", "--format", format], sides].concat(), "")
            .status
    };
    for format in ["text", "markdown", "csv", "json"] {
        assert_eq!(
            [
                status(&[&main, &same], format),
                status(&[&main, &same, &slow], format),
                status(&[&slow, &main], format)
            ],
            [0, 1, 0]
        );
    }
    assert_eq!(status(&[&format!("{main}#1"), &format!("{slow}#1")], "text"), 1);
    assert_eq!([status(&[&main, "-"], "text"), status(&[&format!("{main}#1")], "text")], [2, 2]);
    assert!(flopsheet(&["compare", &main, &slow], "").out.contains("Events: 1 slower, 0 faster"));
    assert!(
        flopsheet(&["compare", &format!("{main}#1"), &format!("{slow}#1")], "")
            .out
            .contains("the noise is unknown")
    );
}
