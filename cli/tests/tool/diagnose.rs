use flopsheet::Report;
use flopsheet::report::findings::{Diagnosis, Rule};
use flopsheet::report::nesting::Nesting;
use flopsheet::report::{Profile, Stat};

use crate::reports::{reduction, report, snapshot, work};
use crate::{FOLDED, GPU, OLD, assert_near, flopsheet, read};

/// The diagnoses of a report's JSON, of its text, and of its table alone, which is what PETSc has.
fn diagnose(report: &Report) -> [Diagnosis; 3] {
    let text = report.to_string();
    let rule = text.rfind("-----\n").unwrap();
    let doubts =
        text.find("\nReasons to").or(text.find("\nMeasured")).or(text.find("\nThe profiler's"));
    let table = text[..rule + 6].to_owned() + &text[doubts.unwrap()..];
    [report.to_json(), text, table].map(|saved| read(&saved).diagnose())
}

fn rules(diagnosis: &Diagnosis) -> Vec<Rule> {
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
    for diagnosis in &diagnose(&uneven()) {
        assert_eq!(rules(diagnosis), [Rule::Imbalance]);
        let finding = &diagnosis.findings[0];
        assert_near(finding.seconds, 1.0, 0.02);
        assert!(
            finding.title.contains("work is uneven") && finding.evidence[0].starts_with("Assemble"),
            "{finding:?}"
        );
    }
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
    assert!(turns.iter().all(|turns| turns.findings[0].advice.contains("can't tell which")));
    for (turns, network) in turns.iter().zip(&network) {
        assert_eq!((rules(turns), rules(network)), (vec![Rule::Waiting], vec![Rule::Latency]));
        assert_near(network.findings[0].seconds, 1.0, 0.02);
        assert!(network.findings[0].evidence.last().unwrap().contains("about 2000 unknowns"));
    }
    // Each takes 20 µs on average, of which the network needs one.
    assert!(with(5e4).iter().all(|short_turns| rules(short_turns) == [Rule::Waiting]));
}

#[test]
fn what_spoils_every_time_holds_the_rest_back() {
    let (mut debug, mut crowded) = (uneven(), uneven());
    debug.run.debug_build = true;
    crowded.hosts.listed[0].busy_threads = 4;
    let partial = Report::from(snapshot(0, 2, &[work("MatMult", 1.0, 1.0, 0.0)]));
    for (report, rule, held_back) in [
        (debug, Rule::DebugBuild, 1),
        (crowded, Rule::Oversubscribed, 1),
        (partial, Rule::Unfinished, 0),
    ] {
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
    (run.profile.totals.probe_time, run.costs.probe) = (Stat::of(0.3), 3e-8);
    for diagnosis in &diagnose(&run)[..2] {
        assert_eq!(rules(diagnosis), [Rule::SlowCall, Rule::ShortEvents]);
        assert_near(diagnosis.findings[0].seconds, 1.0, 1e-9);
        assert_near(diagnosis.findings[1].seconds, 0.3, 1e-4);
    }
}

#[test]
fn nested_events_are_not_counted_twice() {
    let log = OLD
        .replace("MatMult         ", "Mesh Partition  ")
        .replace("KSPSolve        ", "DMPlexDistribute");
    let diagnosis = read(&log).diagnose();
    assert_eq!(
        (rules(&diagnosis), diagnosis.findings[0].seconds),
        (vec![Rule::MeshDistribution], Some(90.0))
    );
}

#[test]
fn waiting_that_log_sync_moved_out_of_the_events_is_still_found() {
    let rank = vec![work("Sweep", 100.0, 1.0, 1e9), reduction("Sum", 100.0, 1e-4)];
    let mut run = report(&[rank.clone(), rank]);
    run.measured.sync = true;
    // Each rank waits a second in the barriers, which is in its stage but in no event.
    let Profile { totals, stages, calls } = &mut run.profile;
    let (stage, root) = (&mut stages[0], &mut calls[0]);
    stage.mpi_calls[0].time += 2.0;
    let of_run = [&mut totals.work.time, &mut totals.cpu_time, &mut root.time, &mut root.self_time];
    let of_stage = [&mut stage.work.time, &mut stage.work.mpi_time, &mut stage.events[1].sync_time];
    for stat in of_run.into_iter().chain(of_stage) {
        *stat = Stat { min: stat.min + 1.0, max: stat.max + 1.0, sum: stat.sum + 2.0 };
    }
    // The table alone has only the greatest wait, and takes half of that for the mean.
    for (diagnosis, seconds) in diagnose(&run).iter().zip([1.0, 1.0, 0.5]) {
        assert_eq!((rules(diagnosis), diagnosis.remarks.len()), (vec![Rule::Waiting], 0));
        assert_near(diagnosis.findings[0].seconds, seconds, 1e-3);
        assert!(diagnosis.to_string().contains("Sum: ranks wait up to 1.00 s"));
    }
}

#[test]
fn no_imbalance_is_found_where_nothing_shows_a_second_rank() {
    let row =
        "VecNorm 9 1.0 5.0000e+01 1.0 1.00e+03 1.0 0.0e+00 0.0e+00 0.0e+00 50 0 0 0 0 50 0 0 0 0 0";
    for (log, found) in [
        (&*FOLDED.replace("MatMult", "VecNorm"), 0),
        (row, 0),
        (&row.replace("e+01 1.0", "e+01 1.5"), 1),
    ] {
        assert_eq!(read(log).diagnose().findings.len(), found, "{log}");
    }
}

#[test]
fn ranks_that_are_equally_busy_in_different_stages_are_balanced() {
    let in_stage = |rank, stage: &str| {
        let mut snapshot = snapshot(rank, 2, &[work("Step", 1.0, 1.0, 0.0)]);
        snapshot.profile.stages[0].name = stage.to_owned();
        Report::from(snapshot)
    };
    let mut coupled = in_stage(0, "Fluid");
    coupled.merge(&in_stage(1, "Solid"));
    for diagnosis in &diagnose(&coupled)[..2] {
        assert_eq!(diagnosis.findings, []);
    }
    // With no MPI call to wait in, a rank with less to do is idle at the end.
    let early = report(&[1.0, 3.0].map(|seconds| vec![work("Step", 1.0, seconds, 0.0)]));
    for diagnosis in diagnose(&early) {
        assert_near(diagnosis.findings[0].seconds, 1.0, 2e-3);
    }
}

#[test]
fn a_stage_on_one_rank_loses_more_than_its_mean_time() {
    let in_stage = |rank| {
        let spent =
            if rank == 0 { work("Read", 1.0, 8.0, 0.0) } else { work("Idle", 1.0, 1e-3, 0.0) };
        Report::from(snapshot(rank, 8, &[spent]))
    };
    let mut run = in_stage(0);
    (1..8).for_each(|rank| run.merge(&in_stage(rank)));
    for diagnosis in diagnose(&run) {
        assert_near(diagnosis.findings[0].seconds, 7.0, 0.01);
    }
}

#[test]
fn nesting_comes_from_a_tree_from_names_or_from_shares() {
    let (stacks, table) = (FOLDED, OLD);
    let row = |name: &str, flops: &str| {
        format!(
            "{name} 9 1.0 1.0000e+00 1.0 {flops} 1.0 0.0e+00 0.0e+00 0.0e+00 1 1 0 0 0 1 1 0 0 0 5\n"
        )
    };
    let pair = |flops| row("VecNormalize", "3.00e+06") + &row("VecScale", flops);
    for (log, outer, inner, contains) in [
        (&*pair("1.00e+06"), "VecNormalize", "VecScale", true),
        (&*pair("9.00e+06"), "VecNormalize", "VecScale", false),
        (stacks, "PC Apply 2", "MatMult", true),
        (stacks, "PC Apply 2", "KSPSolve", false),
        (table, "KSPSolve", "VecNorm", true),
        (table, "MatMult", "VecNorm", false),
        (table, "KSPSolve", "Level 2", true),
        (table, "MatMult", "Level 2", false),
    ] {
        let run = &read(log);
        let row = |name: &str| run.events().find(|row| row.name() == name).unwrap();
        let found = Nesting::new(run).contains(row(outer), row(inner));
        assert_eq!(found, contains, "{inner} in {outer}");
    }
}
