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

#[test]
fn a_launcher_gets_the_ranks_even_where_the_command_names_them() {
    let plan = Scratch::new().text(
        "sweep --ranks 4 --threads 2 --launcher srun --repeats 1 --dry-run -- app out{ranks}",
    );
    assert_eq!(plan, "OMP_NUM_THREADS=2 RAYON_NUM_THREADS=2 srun -n 4 app out4\n");
}

#[test]
fn a_launcher_with_ranks_of_its_own_is_believed() {
    let csv = solver().text("sweep --launcher 'sh solver -n 4' --repeats 1 --format csv -- app");
    assert_eq!(column(&csv, "ranks"), [4.0]);
}

#[test]
fn ranks_that_each_ran_alone_and_runs_that_were_stopped_do_not_count() {
    let tool = solver();
    let alone = "sweep --ranks 2 -- sh -c 'cp 1.json sweep/ranks{ranks}-run1.rank0.json'";
    assert_says(&tool.error(alone), "each rank ran alone");
    let mut stopped = report(1, None, &[("Solve", 1, 1.0, 1.0, 0.0)]);
    stopped.causes.push(("SIGTERM".to_owned(), stopped.present.clone()));
    tool.write("stopped.json", stopped.to_json());
    assert_says(&tool.error("sweep -- cp stopped.json {report}"), "stopped before its end");
    assert!(!tool.path("sweep/sweep.csv").exists());
}

#[test]
fn a_run_that_is_made_again_keeps_its_earlier_files_and_the_table_its_notes() {
    let tool = Scratch::new();
    let sweep = "sweep --repeats 2 -- sh -c 'echo x >> count; cat count'";
    assert_says(&tool.text(sweep), "launcher included");
    let noted =
        tool.read("sweep/sweep.csv").replace("ranks1-run1", "# ranks1-run1") + "# it was slow";
    tool.write("sweep/sweep.csv", &noted);
    tool.text(sweep);
    assert!(tool.read("sweep/sweep.csv").starts_with(&(noted + "\nranks1-run1,1,")));
    assert_eq!(tool.read("sweep/earlier/ranks1-run1-try1.out"), "x\n");
    assert_eq!(tool.read("sweep/ranks1-run1.out"), "x\nx\nx\n");
}

#[test]
fn a_table_that_a_spreadsheet_saved_again_resumes() {
    let tool = Scratch::new();
    let sweep = |repeats| format!("sweep --repeats {repeats} -- sh -c 'echo x >> count'");
    tool.text(&sweep(2));
    let written = tool.read("sweep/sweep.csv");
    let rows = written.replace(',', ";").replace('.', ",").replace('\n', "\r\n");
    let saved = format!("\u{feff}My sweep\r\n{rows}");
    tool.write("sweep/sweep.csv", &saved);
    tool.text(&sweep(3));
    assert_eq!(tool.read("count"), "x\nx\nx\n");
    assert!(tool.read("sweep/sweep.csv").starts_with(&(written + "ranks1-run3,1,")));
    assert_eq!(tool.read("sweep/earlier/sweep.csv.1"), saved);
}

#[test]
fn a_program_on_the_path_that_is_rebuilt_in_mid_sweep_stops_it() {
    let tool = Scratch::new();
    std::fs::create_dir(tool.path("bin")).unwrap();
    // Written by another process, since a file that this one has open can't be run.
    let write =
        r##"-c 'printf "#!/bin/sh\ntouch -t 200101010000 bin/app\n" > bin/app; chmod +x bin/app'"##;
    assert!(tool.command("sh", write).status().unwrap().success());
    let path = format!("{}:{}", tool.path("bin").display(), std::env::var("PATH").unwrap());
    let output = tool.command(TOOL, "sweep -- app").env("PATH", path).output().unwrap();
    assert_says(&String::from_utf8_lossy(&output.stderr), "an earlier build of app");
    assert_eq!(tool.read("sweep/sweep.csv").lines().count(), 2);
}

#[test]
fn a_run_that_outlives_its_sweep_keeps_the_next_from_starting() {
    let tool = Scratch::new();
    let script = "kill $PPID; for i in $(seq 500); do [ -e done ] && break; sleep 0.02; done";
    assert!(!tool.run(&format!("sweep -- sh -c '{script}'")).status.success());
    let error = tool.error("sweep -- true");
    tool.write("done", "");
    assert_says(&error, "a run that one started");
}

#[test]
fn a_sweeps_repeats_are_one_problem_however_slow_the_first_was() {
    let rows = "ranks1-run1,1,,,9,\nranks1-run2,1,,,1,\n";
    let tool =
        Scratch::with("sweep.csv", format!("run,ranks,threads,size,time,flopsheet_report\n{rows}"));
    assert_eq!(column(&tool.text("scale . --format csv"), "time"), [5.0]);
}
