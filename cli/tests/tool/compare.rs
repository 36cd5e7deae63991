use flopsheet::Report;
use flopsheet::report::StageRow;
use flopsheet_cli::compare::{Comparison, Factor, Presence, Repeats, Verdict};
use rand::SeedableRng;
use rand::rngs::StdRng;
use rand_distr::{Distribution, Normal};

use crate::reports::{Spent, reduction, report, work};
use crate::{FOLDED, OLD, assert_near, flopsheet, read};

fn compare(before: Vec<Report>, after: Vec<Report>) -> Comparison {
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

fn repeats(random: &mut StdRng, factor: f64) -> Vec<Report> {
    (0..5).map(|_| report(&[noisy(random, factor)])).collect()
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
        for save in [Report::to_json, Report::to_string] {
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
fn calls_that_only_wait_longer_are_not_called_slower() {
    let run = |late: f64| {
        let rank = |own: f64| {
            vec![work("Sweep", 10.0, own, 1e9), reduction("VecDot", 10.0, 1.001 + late - own)]
        };
        report(&[rank(1.0), rank(1.0 + late)])
    };
    let comparison = compare(vec![run(0.5)], vec![run(2.0)]);
    let dot = comparison.events.iter().find(|row| row.event.as_deref() == Some("VecDot"));
    assert_eq!(dot.unwrap().why(), "more waiting (time x3.99)");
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
    assert_eq!(presence, [Presence::Appeared, Presence::Vanished, Presence::Both]);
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

#[test]
fn one_overloaded_rank_of_many_is_worse_balance_in_text_too() {
    let with = |factor: f64| {
        let mut ranks = vec![vec![work("MatMult", 10.0, 1.0, 1e9)]; 64];
        ranks[0][0] = work("MatMult", 10.0, factor, factor * 1e9);
        report(&ranks)
    };
    // The bare table has no section on imbalance to give the mean.
    let table = |report: &Report| flopsheet(&["show", "-"], &report.to_string()).out;
    for save in [Report::to_json, Report::to_string, table] {
        let side = |factor| vec![read(&save(&with(factor)))];
        let causes = &compare(side(1.0), side(2.0)).events[0].changes[0].causes;
        assert_eq!(causes[0].factor, Factor::Balance);
        assert_near(causes[0].ratio, 2.0 * 64.0 / 65.0, 0.01);
    }
}

/// Saves each of `files` in a new folder.
fn folder_of(files: &[(&str, String)]) -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    files.iter().for_each(|(name, text)| std::fs::write(folder.path().join(name), text).unwrap());
    folder
}

#[test]
fn a_killed_job_is_not_faster_and_passes_no_check() {
    let lasting = |seconds| report(&[vec![work("Step", 1.0, seconds, 0.0)]]);
    let whole = [10.0, 10.1, 10.2].map(|seconds| lasting(seconds).to_json());
    let whole =
        folder_of(&[("1", whole[0].clone()), ("2", whole[1].clone()), ("3", whole[2].clone())]);
    let whole = whole.path().to_str().unwrap();
    let mut killed = lasting(1.0);
    killed.causes.push(("SIGTERM".to_owned(), killed.present.clone()));
    for saved in [killed.to_json(), killed.to_string()] {
        let compare = |more: &[&str]| flopsheet(&[&["compare", whole, "-"], more].concat(), &saved);
        let text = compare(&[]).out;
        assert!(text.contains("didn't finish") && !text.contains(" faster,"), "{text}");
        let sheet = compare(&["--format", "csv"]);
        assert!(sheet.err.contains("didn't finish") && !sheet.out.contains("faster"));
        assert_eq!(compare(&["--fail-above", "5%"]).status, 2);
        for format in ["text", "tree", "json", "csv", "markdown", "folded"] {
            let shown = flopsheet(&["show", "-", "--top", "1", "--format", format], &saved);
            assert!(shown.out.contains("SIGTERM") || shown.err.contains("didn't finish"));
        }
    }
}

#[test]
fn stacks_are_not_judged_against_a_run_with_stages() {
    let folder = folder_of(&[("stacks", FOLDED.to_owned())]);
    let stacks = folder.path().to_str().unwrap();
    let status = |log| flopsheet(&["compare", stacks, "-", "--fail-above", "5%"], log).status;
    assert_eq!([status(FOLDED), status(OLD)], [0, 2]);
}

#[test]
fn a_snapshot_or_a_text_with_a_hidden_stage_is_no_repeat_of_its_report() {
    let lasting = |seconds| {
        let mut report = report(&[vec![work("Step", 1.0, seconds, 0.0)]]);
        let hidden = StageRow { name: "Warm".to_owned(), ..report.profile.stages[0].clone() };
        report.profile.stages.push(StageRow { hidden: true, ..hidden });
        report.run.id = "one run".to_owned();
        report
    };
    let (mut early, whole) = (lasting(1.0), lasting(2.0));
    early.causes.push(("--log-every".to_owned(), early.present.clone()));
    let runs = [early.to_json(), whole.to_json(), whole.to_string()].map(|saved| read(&saved));
    let repeats = Repeats::new("a", runs.into()).unwrap();
    assert_eq!(repeats.runs().iter().map(Report::time).collect::<Vec<_>>(), [Some(2.0)]);
}

#[test]
fn other_files_in_a_folder_say_nothing_of_its_logs() {
    let machine = r#"{"format": "flopsheet-machine", "version": 1}"#.to_owned();
    let folder = folder_of(&[("job", OLD.to_owned()), ("machine.json", machine)]);
    let folder = folder.path().to_str().unwrap();
    for arguments in [&["compare", folder, folder][..], &["diagnose", folder], &["show", folder]] {
        let outcome = flopsheet(arguments, "");
        assert!(outcome.status == 0 && outcome.err.contains("no log: "), "{}", outcome.err);
        assert!(!outcome.out.contains("whole log") && !outcome.out.contains("Not all"));
    }
}

#[test]
fn a_table_and_the_json_of_its_run_differ_for_no_reason() {
    let rank = |seconds| vec![work("Part", 9.0, seconds, 0.0), work("Rest", 9.0, 8.0, 0.0)];
    let run = report(&[rank(0.8), rank(1.45)]);
    let text = run.to_string();
    let comparison =
        compare(vec![read(&text[..text.find("Call tree").unwrap()])], vec![read(&run.to_json())]);
    let part = comparison.events.iter().find(|row| row.event.as_deref() == Some("Part")).unwrap();
    assert!(part.changes[0].causes.iter().any(|cause| cause.ratio > 1.01), "{part:?}");
    assert_eq!(part.why(), "");
}
