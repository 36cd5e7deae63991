use flopsheet::Report;
use flopsheet_cli::diagnose::Diagnosis;
use flopsheet_cli::nesting::Nesting;

use crate::reports::{reduction, report, snapshot, work};
use crate::{FOLDED, GPU, OLD, assert_near, flopsheet, read};

/// The diagnoses of a report's JSON and of its text.
fn diagnose(report: &Report) -> [Diagnosis; 2] {
    [report.to_json(), report.to_string()].map(|saved| Diagnosis::new(&read(&saved)))
}

fn rules(diagnosis: &Diagnosis) -> Vec<&str> {
    diagnosis.findings.iter().map(|finding| finding.rule).collect()
}

fn uneven() -> Report {
    let rank = |seconds: f64| {
        vec![
            work("Assemble", 10.0, seconds, seconds * 1e9),
            reduction("Sum", 10.0, 3.001 - seconds),
        ]
    };
    report(&[rank(1.0), rank(3.0)])
}

#[test]
fn a_healthy_run_has_nothing_said_of_it() {
    // A huge ratio on an event that takes no time means nothing.
    let rank = |tiny| {
        vec![
            work("MatMult", 100.0, 9.0, 1e10),
            work("Tiny", 1.0, tiny, 0.0),
            reduction("VecDot", 100.0, 0.01),
        ]
    };
    for diagnosis in diagnose(&report(&[rank(1e-7), rank(1e-2)])) {
        assert_eq!((diagnosis.findings.len(), diagnosis.remarks.len()), (0, 0), "{diagnosis:?}");
    }
}

#[test]
fn imbalance_and_the_waiting_it_causes_are_one_finding() {
    let diagnoses = diagnose(&uneven());
    for diagnosis in &diagnoses {
        assert_eq!(rules(diagnosis), ["imbalance"]);
        let finding = &diagnosis.findings[0];
        assert_near(finding.seconds, 1.0, 0.02);
        assert!(
            finding.title.contains("work is uneven") && finding.evidence[0].starts_with("Assemble"),
            "{finding:?}"
        );
    }
    assert!(diagnoses[0].findings[0].evidence[0].contains("rank 1 on frost1"));
}

#[test]
fn waiting_is_told_from_the_network() {
    let with = |calls| {
        let rank = vec![work("Sweep", 100.0, 2.0, 1e9), reduction("VecDot", calls, 1.0)];
        let mut report = report(&[rank.clone(), rank]);
        (report.costs.barrier, report.run.problem_size) = (Some(1e-6), Some(4000.0));
        diagnose(&report)
    };
    let (turns, network) = (with(100.0), with(1e6));
    assert!(turns[0].findings[0].title.contains("take turns"));
    for (turns, network) in turns.iter().zip(&network) {
        assert_eq!((rules(turns), rules(network)), (vec!["imbalance"], vec!["latency"]));
        assert_near(network.findings[0].seconds, 1.0, 0.02);
        assert!(network.findings[0].evidence.last().unwrap().contains("about 2000 unknowns"));
    }
}

#[test]
fn what_spoils_every_time_holds_the_rest_back() {
    let (mut debug, mut crowded) = (uneven(), uneven());
    debug.run.debug_build = true;
    crowded.hosts.listed[0].busy_threads = 4;
    let partial = Report::from(snapshot(0, 2, &[work("MatMult", 1.0, 1.0, 0.0)]));
    for (report, rule, held_back) in
        [(debug, "debug_build", 1), (crowded, "oversubscribed", 1), (partial, "unfinished", 0)]
    {
        for diagnosis in diagnose(&report) {
            assert_eq!((rules(&diagnosis), diagnosis.held_back.len()), (vec![rule], held_back));
        }
    }
    assert!(flopsheet(&["diagnose", "-"], GPU).out.contains("1. This is a debug build"));
}

#[test]
fn single_calls_show_a_slow_first_one_and_the_cost_of_probes() {
    let mut run = report(&[vec![work("Kernel", 100.0, 2.0, 0.0), work("Add", 1e7, 1.0, 0.0)]]);
    let calls = &mut run.profile.stages[0].events[0].call_times;
    (calls.shortest, calls.longest) = (0.01, 1.01);
    run.profile.totals.probe_time = flopsheet::report::Stat::of(0.3);
    let [diagnosis, _] = diagnose(&run);
    assert_eq!(rules(&diagnosis), ["slow_call", "short_events"]);
    assert_near(diagnosis.findings[0].seconds, 1.0, 1e-9);
}

#[test]
fn nested_events_are_not_counted_twice() {
    let log = OLD
        .replace("MatMult         ", "Mesh Partition  ")
        .replace("KSPSolve        ", "DMPlexDistribute");
    let diagnosis = Diagnosis::new(&read(&log));
    assert_eq!(
        (rules(&diagnosis), diagnosis.findings[0].seconds),
        (vec!["mesh_distribution"], Some(90.0))
    );
}

#[test]
fn nesting_comes_from_a_tree_from_names_or_from_shares() {
    for (log, outer, inner, contains) in [
        (FOLDED, "PC Apply 2", "MatMult", true),
        (FOLDED, "PC Apply 2", "KSPSolve", false),
        (OLD, "KSPSolve", "VecNorm", true),
        (OLD, "MatMult", "VecNorm", false),
        (OLD, "KSPSolve", "Level 2", true),
        (OLD, "MatMult", "Level 2", false),
    ] {
        let run = read(log);
        let row = |name: &str| run.events().find(|row| row.1.name == name).unwrap();
        assert_eq!(
            Nesting::new(&run).contains(row(outer), row(inner)),
            contains,
            "{inner} in {outer}"
        );
    }
}
