//! `flopsheet sweep`, with shell scripts for the launcher and the program.

use std::os::unix::fs::PermissionsExt;
use std::time::{Duration, Instant, SystemTime};

use crate::support::{Scratch, TOOL, assert_says, column, report};

/// Notes its call, and hands over a report as the library would. It fails while `fail-N` exists.
const PROGRAM: &str = r#"#!/bin/sh
echo "$2 $3" >> calls
if [ -e "fail-$2" ]; then echo "out of memory"; exit 3; fi
if [ -e "kill-$2" ]; then kill -INT $PPID; exit 130; fi
eval "set -- $2 $FLOPSHEET_OPTIONS"
sed "s/RUN/$$/" "$1.json" > "${2#--log-summary=}"
"#;
const SWEEP: &str = "sweep --launcher 'sh solver' --sizes 10 -o 'my runs' --format csv";

fn solver() -> Scratch {
    let tool = Scratch::with("solver", PROGRAM);
    for ranks in [1, 2, 4] {
        let mut report =
            report(ranks, Some(100.0), &[("Solve", 1, 1.0, 8.0 / f64::from(ranks), 0.0)]);
        report.run.id = "RUN".to_owned();
        tool.write(&format!("{ranks}.json"), report.to_json());
    }
    tool
}

#[test]
fn runs_go_round_by_round_and_on_to_scale() {
    let tool = solver();
    let csv = tool.text(&format!("{SWEEP} --ranks 1..4 --repeats 2 -- {{size}}"));
    assert_eq!(tool.read("calls"), "1 10\n2 10\n4 10\n".repeat(2));
    assert_eq!(column(&csv, "time"), [8.0, 4.0, 2.0]);
    assert_eq!(column(&csv, "size"), [100.0; 3]);
    assert_eq!(column(&csv, "repeats"), [2.0; 3]);
    assert_eq!(tool.text("scale 'my runs' --format csv"), csv);
}

#[test]
fn it_resumes_after_a_failure_and_after_an_interruption() {
    let tool = solver();
    let sweep = format!("{SWEEP} --ranks 1,2,4 --repeats 1 -- {{size}}");
    tool.write("fail-2", "");
    assert_says(&tool.error(&sweep), "ranks2-size10-run1.out: out of memory");
    std::fs::rename(tool.path("fail-2"), tool.path("kill-4")).unwrap();
    assert!(!tool.run(&sweep).status.success());
    std::fs::remove_file(tool.path("kill-4")).unwrap();
    assert_eq!(column(&tool.text(&sweep), "ranks"), [1.0, 2.0, 4.0]);
    tool.text(&sweep);
    assert_eq!(tool.read("calls"), "1 10\n2 10\n2 10\n4 10\n4 10\n");
}

#[test]
fn keep_going_studies_the_rest_and_still_fails() {
    let tool = solver();
    tool.write("fail-2", "");
    let output = tool.run(&format!("{SWEEP} --ranks 1..4 --repeats 1 --keep-going -- {{size}}"));
    assert_eq!(output.status.code(), Some(2));
    assert_eq!(column(&String::from_utf8_lossy(&output.stdout), "ranks"), [1.0, 4.0]);
}

#[test]
fn runs_of_another_command_or_build_are_never_mixed_in() {
    let tool = solver();
    std::fs::set_permissions(tool.path("solver"), PermissionsExt::from_mode(0o755)).unwrap();
    let sweep = "sweep --ranks 1 --repeats 1 -- sh solver -n {ranks}";
    tool.text(sweep);
    assert_says(&tool.error(&format!("{sweep} --other")), "holds runs of `sh solver -n {ranks}`");
    let rebuilt = SystemTime::now() + Duration::from_secs(5);
    std::fs::File::open(tool.path("solver")).unwrap().set_modified(rebuilt).unwrap();
    assert_says(&tool.error(sweep), "an earlier build");
    assert_says(&tool.error("sweep -o . -- true"), "holds files that are no sweep's");
}

#[test]
fn a_launcher_that_starts_the_wrong_ranks_is_caught() {
    let error = solver().error("sweep --ranks 2 -- sh solver {ranks} 1");
    assert_says(&error, "was to run on 2 ranks, but reports 1");
}

#[test]
fn a_program_with_no_report_is_timed_from_outside() {
    let tool = Scratch::new();
    let start = Instant::now();
    let csv = tool.text("sweep --threads 1,2 --strong --repeats 1 --format csv -- sh -c 'echo $OMP_NUM_THREADS; sleep 0.05'");
    assert!(
        column(&csv, "time")
            .iter()
            .all(|time| (0.05..start.elapsed().as_secs_f64()).contains(time))
    );
    assert_eq!(tool.read("sweep/ranks1-threads2-run1.out"), "2\n");
}

#[test]
fn two_sweeps_do_not_share_a_folder() {
    let tool = Scratch::new();
    tool.text(&format!("sweep --repeats 1 -- sh -c '\"{TOOL}\" sweep -- true; true'"));
    assert_says(&tool.read("sweep/ranks1-run1.out"), "another sweep is running");
}

#[test]
fn a_weak_sweep_grows_the_size_and_a_dry_run_shows_it() {
    let tool = Scratch::new();
    let plan = tool.text("sweep --ranks 8,16,64 --size 100 --weak --dimensions 3 --repeats 1 --dry-run -- app 'n {size}'");
    assert_eq!(
        plan,
        "mpirun -n 8 app 'n 100'\nmpirun -n 16 app 'n 126'\nmpirun -n 64 app 'n 200'\n"
    );
    assert!(!tool.path("sweep").exists());
    assert_says(&tool.error("sweep --sizes 1,2 -- app"), "put {size} in the command");
}
