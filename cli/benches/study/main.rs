//! Holds the triad of `flopsheet machine` against plain C, and times `flopsheet scale`.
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
    scale()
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

fn scale() -> Result<()> {
    for (sizes, rank_counts, repeats) in [(2, 10, 1), (20, 50, 100)] {
        let mut table = "ranks,size,time\n".to_owned();
        for run in 0..sizes * rank_counts * repeats {
            let (size, ranks) = (1000 * (1 + run % sizes), 8 * (1 + run / sizes % rank_counts));
            let time = 2.0 + f64::from(size) / f64::from(ranks) + 0.01 * f64::from(ranks);
            table += &format!("{ranks},{size},{}\n", time * (1.0 + 0.02 * f64::from(run).sin()));
        }
        std::fs::write("runs.csv", table)?;
        for format in ["text", "html"] {
            let start = Instant::now();
            run(TOOL, &format!("scale runs.csv --format {format}"))?;
            println!(
                "scale, {} runs, {format}: {:.1?}",
                sizes * rank_counts * repeats,
                start.elapsed()
            );
        }
    }
    Ok(())
}
