//! The same logging calls played through real PETSc and through us.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::process::Command;

use super::{OPEN_MPI, compile_for, example, is_open_mpi, job_under, needs_package};
use crate::Test;
use crate::runner::Launch;

tests![scenarios_agree_with_petsc];

const MULTIGRID: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/multigrid.scn");

/// Of an event's 20 fields: all but the times, the global %R and the rate.
const EVENT_FIELDS: [usize; 14] = [0, 1, 4, 5, 6, 7, 8, 10, 11, 12, 15, 16, 17, 18];
/// Of a stage's 10: flops and messages, with their shares.
const STAGE_FIELDS: [usize; 6] = [2, 3, 4, 5, 6, 7];

/// The fields that should agree, by stage and event.
fn fields(table: &str) -> BTreeMap<String, Vec<String>> {
    let (mut rows, mut stage) = (BTreeMap::new(), "");
    for line in table.lines().skip_while(|line| !line.starts_with("Summary of Stages")) {
        let words: Vec<_> = line.split_whitespace().collect();
        let (name, picked) = if let Some(heading) = line.strip_prefix("--- Event Stage ") {
            stage = heading.split_once(": ").unwrap().1;
            continue;
        } else if stage.is_empty() && words.len() > 11 && words[words.len() - 1].ends_with('%') {
            (
                words[1..words.len() - 10].join(" "),
                STAGE_FIELDS.map(|at| words[words.len() - 10 + at]).to_vec(),
            )
        } else if !stage.is_empty() && words.len() == 21 && words[1].parse::<u32>().is_ok() {
            (format!("{stage} > {}", words[0]), EVENT_FIELDS.map(|at| words[1 + at]).to_vec())
        } else {
            continue;
        };
        // PETSc counts its own start-up's reductions in this stage, and prints an infinite ratio as 0.
        let kept = picked.len() - usize::from(stage == "Main Stage");
        rows.insert(name, picked[..kept].iter().map(|field| field.replace("inf", "0.0")).collect());
    }
    rows
}

/// Keeps to what PETSc and we define alike: no stage is pushed inside an event, and no message is
/// sent in an event that only some ranks open.
fn random_scenario(seed: u64) -> String {
    let mut state = seed;
    let mut below = |bound: u64| {
        state =
            state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (state >> 33) % bound
    };
    let (mut text, mut open, mut depth) = (String::new(), Vec::new(), 0);
    for _ in 0..300 {
        let _ = match below(12) {
            0..=2 if open.len() < 5 => {
                open.push(below(6));
                writeln!(text, "begin E{}", open[open.len() - 1])
            }
            0..=6 if !open.is_empty() => {
                let at =
                    if below(4) == 0 { below(open.len() as u64) as usize } else { open.len() - 1 };
                writeln!(text, "end E{}", open.remove(at))
            }
            3..=4 if depth < 3 => {
                depth += 1;
                writeln!(text, "push Stage {}", below(3))
            }
            5..=6 if depth > 0 => {
                depth -= 1;
                writeln!(text, "pop")
            }
            7 => writeln!(text, "ring {} {}", 2 * below(3000), 2 * below(50)),
            8 => writeln!(text, "{}", ["allreduce", "bcast"][below(2) as usize]),
            9 => {
                let (only, event) = (format!("only {}", below(3)), below(2));
                writeln!(
                    text,
                    "{only} begin Rare{event}\n{only} flops {}\n{only} end Rare{event}",
                    below(9000)
                )
            }
            _ => writeln!(text, "flops {} {}", below(90_000), below(4000)),
        };
    }
    open.iter().for_each(|event| text += &format!("end E{event}\n"));
    text + &"pop\n".repeat(depth)
}

fn scenarios_agree_with_petsc(_: &Test) {
    let flags = Command::new("pkg-config")
        .args(["--cflags", "--libs", "petsc"])
        .output()
        .ok()
        .filter(|found| found.status.success());
    needs_package("PETSc", flags.is_some());
    // Debian builds its PETSc with Open MPI, whichever MPI we are built with.
    let flags = String::from_utf8(flags.unwrap().stdout).unwrap();
    let petsc = Launch::of([compile_for(
        OPEN_MPI,
        "tests/c/petsc_player.c",
        &flags.split_whitespace().collect::<Vec<_>>(),
    )]);

    let folder = tempfile::tempdir().unwrap();
    let random = (0..if is_open_mpi() { 5 } else { 2 }).map(|seed| {
        let file = folder.path().join(format!("random-{seed}.scn"));
        std::fs::write(&file, random_scenario(seed)).unwrap();
        file.display().to_string()
    });
    for file in [MULTIGRID.to_owned()].into_iter().chain(random) {
        for ranks in [1, 2, 3, 7] {
            let theirs = fields(
                &job_under(OPEN_MPI, &[(ranks, &petsc.args(&[&file, "-log_view"]))])
                    .succeed()
                    .stdout,
            );
            let ours =
                fields(&example("scenario").args(&[&file, "-log_view"]).on(ranks).succeed().stdout);
            assert!(theirs.len() >= 9, "{theirs:?}");
            assert!(
                ours.keys().eq(theirs.keys()),
                "{file} on {ranks}: {:?} {:?}",
                ours.keys(),
                theirs.keys()
            );
            ours.iter().for_each(|(row, fields)| {
                assert_eq!(fields, &theirs[row], "{row} of {file} on {ranks} ranks")
            });
        }
    }
}
