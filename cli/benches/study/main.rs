//! Holds the triad of `flopsheet machine` against plain C, and times the other commands.
//!
//! `cargo bench -p flopsheet-cli --bench study`. It fails if the triads differ by over 10%.

use std::process::Command;
use std::time::Instant;

use anyhow::{Result, ensure};
use serde::Deserialize;

const TOOL: &str = env!("CARGO_BIN_EXE_flopsheet");
const ROUNDS: usize = 5;

/// What is needed here of the tool's file.
#[derive(Deserialize)]
struct Machine {
    array_bytes: u64,
    levels: Vec<Level>,
}

#[derive(Clone, Copy, Deserialize)]
struct Level {
    workers: u32,
    bandwidth: f64,
}

fn main() -> Result<()> {
    let folder = tempfile::tempdir()?;
    std::env::set_current_dir(&folder)?;
    triad()?;
    commands()
}

fn run(program: &str, arguments: &str) -> Result<String> {
    let output = Command::new(program).args(arguments.split(' ')).output()?;
    ensure!(output.status.success(), "{program}: {}", String::from_utf8_lossy(&output.stderr));
    Ok(String::from_utf8(output.stdout)?)
}

fn triad() -> Result<()> {
    std::fs::write("triad.c", include_str!("triad.c"))?;
    if let Err(error) = run("cc", "-O3 -march=native -fopenmp triad.c -o triad") {
        ensure!(std::env::var("CI").as_deref() != Ok("true"), "CI needs a C compiler: {error}");
        eprintln!("skipped the triad: no C compiler with OpenMP ({error})");
        return Ok(());
    }
    // The two take turns, so that a busy neighbour slows both alike.
    let mut best = std::collections::BTreeMap::<u32, (f64, f64)>::new();
    for _ in 0..ROUNDS {
        run(TOOL, "machine --force")?;
        let machine: Machine = serde_json::from_slice(&std::fs::read("machine.json")?)?;
        for level in [machine.levels[0], machine.levels[machine.levels.len() - 1]] {
            let in_c = run("./triad", &format!("{} {} 0.5", machine.array_bytes, level.workers))?;
            let (ours, theirs) = best.entry(level.workers).or_default();
            (*ours, *theirs) = (ours.max(level.bandwidth), theirs.max(in_c.trim().parse()?));
        }
    }
    for (threads, (ours, theirs)) in &best {
        let (ours, theirs) = (ours / 1e9, theirs / 1e9);
        println!(
            "triad, {threads} threads: {ours:.1} GB/s, C {theirs:.1} GB/s, ratio {:.3}",
            ours / theirs
        );
    }
    ensure!(
        best.values().all(|(ours, theirs)| (ours / theirs - 1.0).abs() <= 0.1),
        "the triads differ by over 10%"
    );
    Ok(())
}

/// Writes a table of timings, and gives the command that studies it.
fn timings(sizes: u32, rank_counts: u32, repeats: u32) -> Result<String> {
    let row = |run: u32| {
        let (size, ranks) = (1000 + 37 * (run % sizes), 8 * (1 + run / sizes % rank_counts));
        let time = 2.0 + f64::from(size) / f64::from(ranks) + 0.1 * f64::from(ranks);
        format!("{ranks},{size},{}\n", time * (1.0 + 0.02 * f64::from(run).sin()))
    };
    let rows: String = (0..sizes * rank_counts * repeats).map(row).collect();
    std::fs::write("runs.csv", format!("ranks,size,time\n{rows}"))?;
    Ok("scale runs.csv".to_owned())
}

/// The same for a task graph.
fn tasks(count: u32) -> Result<String> {
    let rows: String =
        (1..count).map(|task| format!("{task},2,{} {}\n", task / 2, task / 3)).collect();
    std::fs::write("tasks.csv", format!("task,cost,after\n0,1,\n{rows}"))?;
    Ok("model graph tasks.csv".to_owned())
}

fn commands() -> Result<()> {
    type Prepare = fn(u32) -> Result<String>;
    let jobs: [(&str, u32, Prepare); 5] = [
        ("scale, series of 10 rank counts", 10, |series| timings(series, 10, 1)),
        ("the same as a page", 10, |series| Ok(timings(series, 10, 1)? + " --format html")),
        ("scale, rows at 10 points", 10_000, |rows| timings(1, 10, rows / 10)),
        ("sweep, runs of true", 200, |runs| {
            Ok(format!("sweep -o {runs} --size 1 --repeats {runs} -- true {{size}}"))
        }),
        ("model graph, tasks", 10_000, tasks),
    ];
    for (job, usual, prepare) in jobs {
        for count in [usual, 10 * usual] {
            let (command, start) = (prepare(count)?, Instant::now());
            run(TOOL, &command)?;
            println!("{job}: {count} in {:.1?}", start.elapsed());
        }
    }
    Ok(())
}
