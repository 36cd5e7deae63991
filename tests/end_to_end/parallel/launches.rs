//! Jobs whose ranks are not all alike, or are started wrongly.

use flopsheet::report::{MAIN_STAGE as MAIN, NoticeKind};
use flopsheet::{Options, log_event, log_flops};

use super::{MPICH, OPEN_MPI, compile, is_open_mpi, job, job_under, lacks, sum};
use crate::Test;
use crate::runner::{Launch, SUMMARY, assert_has, case};

tests![
    options_on_some_ranks_reach_all,
    options_in_code_on_one_rank_give_a_partial_report,
    programs_without_flopsheet_cause_no_hang,
    another_mpis_launcher_is_named,
    a_file_that_cannot_be_written_ends_the_whole_job,
];

fn summing(test: &Test) -> Launch {
    test.program(|| {
        (case() == "init first").then(flopsheet::init);
        let universe = mpi::initialize().unwrap();
        flopsheet::init();
        log_event!("Sum", log_flops(sum(&universe.world(), 1.0)));
    })
}

fn options_on_some_ranks_reach_all(test: &Test) {
    let launch = summing(test);
    // As when a launcher does not pass the environment on.
    let mut on_one = launch.clone();
    let script = format!(
        r#"[ "$OMPI_COMM_WORLD_RANK$PMI_RANK" = 1 ] && export FLOPSHEET_OPTIONS={SUMMARY}; exec "$0""#
    );
    on_one.words.splice(..0, ["sh".into(), "-c".into(), script.into()]);
    let jobs = [
        on_one.on(3),
        on_one.case("init first").on(3),
        job(&[(2, &launch), (1, &launch.args(&[SUMMARY]))]),
    ];
    for (job, late_starts) in jobs.iter().zip([0, 2, 0]) {
        let outcome = job.succeed();
        assert_eq!(
            (outcome.event(MAIN, "Sum").work.flops.sum, outcome.rows("Sum ").len()),
            (9.0, 1)
        );
        assert_eq!(
            outcome.notices(),
            Vec::from_iter((late_starts > 0).then_some((NoticeKind::LateStart, late_starts)))
        );
    }
}

fn options_in_code_on_one_rank_give_a_partial_report(test: &Test) {
    let launch = test.program(|| {
        let universe = mpi::initialize().unwrap();
        if mpi::traits::Communicator::rank(&universe.world()) == 1 {
            Options::new().summary().start().unwrap();
        }
    });
    let outcome = launch.on(3).succeed();
    assert_eq!(
        outcome.section("PARTIAL REPORT"),
        ["Missing: ranks 0,2. Sums and averages are over the other 1."]
    );
}

fn programs_without_flopsheet_cause_no_hang(test: &Test) {
    let ours = summing(test);
    let mut plain = ours.clone();
    plain.words = vec![compile("tests/c/plain.c", &[]).into()];
    assert_eq!(job(&[(1, &ours), (1, &plain)]).succeed().files().len(), 0);
    for option in [SUMMARY, "--log-local"] {
        let logging = ours.args(&[option]);
        for (programs, missing) in
            [([(2, &logging), (1, &plain)], "2"), ([(1, &plain), (2, &logging)], "0")]
        {
            let outcome = job(&programs).succeed();
            let report = outcome.saved();
            assert_eq!(
                (
                    report.missing().to_string().as_str(),
                    report.event(MAIN, "Sum").unwrap().work.flops.sum
                ),
                (missing, 6.0)
            );
            assert_eq!(outcome.stderr.matches("flopsheet show ").count(), 1);
        }
    }
}

fn another_mpis_launcher_is_named(test: &Test) {
    let launch = summing(test).args(&["--log-summary=run.txt"]);
    if lacks("both Open MPI and MPICH", OPEN_MPI.tool("mpirun") != MPICH.tool("mpirun")) {
        return;
    }
    let outcome = job_under(if is_open_mpi() { MPICH } else { OPEN_MPI }, &[(2, &launch)]).run();
    if !outcome.status.success() {
        // A newer MPICH refuses such a launch itself.
        return assert_has(&outcome.stderr, "unsupported PMI version");
    }
    assert_eq!(outcome.files(), ["run.rank0.txt", "run.rank1.txt"]);
    [&outcome.stderr, &outcome.file("run.rank1.txt")]
        .iter()
        .for_each(|text| assert_has(text, "use the launcher of the MPI that the program links"));
}

fn a_file_that_cannot_be_written_ends_the_whole_job(test: &Test) {
    let launch = summing(test).args(&["--log-summary=absent/run.txt"]);
    for case in ["init first", "MPI first"] {
        let outcome = launch.case(case).on(3).run();
        assert_has(&outcome.stderr, "absent/run.txt: No such file");
        assert_eq!(
            (outcome.status.code(), outcome.rows("Sum").len()),
            (Some(2), 0),
            "{case}: {}",
            outcome.stderr
        );
    }
}
