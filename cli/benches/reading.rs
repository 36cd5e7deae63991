//! Times the `flopsheet` binary from start to exit: `cargo bench -p flopsheet-cli --bench reading`.
//!
//! Inputs are made in the temporary folder, which needs 1 GB, and are read from the page cache.

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Instant;

use flopsheet::render::number::Scientific;
use tabled::builder::Builder;
use tabled::settings::Style;

const FIXTURE: &str = include_str!("../tests/fixtures/old-layout.txt");
const OUTPUT_BYTES: usize = 1_000_000_000;

/// A log of `rows` rows, whose times differ with `repeat`.
fn log(rows: usize, repeat: usize) -> String {
    let (head, tail) = FIXTURE.split_once("VecNorm").expect("the fixture has this row");
    let row = |at: usize| {
        let time = Scientific(
            (1.0 + ((at + 1) * (repeat + 1) % 1009) as f64 / 1e4) * 30.0 / (at + 1) as f64,
            4,
        );
        format!(
            "Event{at:<11} {at:7} 1.0 {time} 1.1 3.00e+09 1.1 9.0e+03 5.6e+02 0.0e+00  1  3  9  5  0   2  3100100  0  1134\n"
        )
    };
    format!("{head}{}VecNorm{tail}", (0..rows).map(row).collect::<String>())
}

/// Writes a log in the middle of a gigabyte of `lines`.
fn bury(path: &Path, lines: &str) -> io::Result<()> {
    let block = lines.repeat(1_000_000 / lines.len());
    let blocks = OUTPUT_BYTES.div_ceil(block.len());
    let mut file = BufWriter::new(File::create(path)?);
    for at in 0..blocks {
        file.write_all(block.as_bytes())?;
        if at == blocks / 2 {
            file.write_all(log(150, 0).as_bytes())?;
        }
    }
    file.flush()
}

/// The median seconds of `repeats` runs of `work`.
fn median(repeats: usize, mut work: impl FnMut()) -> f64 {
    let time = |_| {
        let start = Instant::now();
        work();
        start.elapsed().as_secs_f64()
    };
    let mut times: Vec<f64> = (0..repeats).map(time).collect();
    times.sort_by(f64::total_cmp);
    times[repeats / 2]
}

fn flopsheet(command: &str, inputs: &[&Path]) {
    let status = Command::new(env!("CARGO_BIN_EXE_flopsheet"))
        .arg(command)
        .args(inputs)
        .stdout(Stdio::null())
        .status();
    assert!(status.is_ok_and(|status| status.success()));
}

/// The most resident bytes that any child has had so far.
#[allow(unsafe_code)]
fn peak_memory() -> f64 {
    // SAFETY: `rusage` is plain integers, and `getrusage` writes only to the one it is given.
    let usage = unsafe {
        let mut usage: libc::rusage = std::mem::zeroed();
        libc::getrusage(libc::RUSAGE_CHILDREN, &mut usage);
        usage
    };
    usage.ru_maxrss as f64 * if cfg!(target_os = "macos") { 1.0 } else { 1024.0 }
}

fn milliseconds(seconds: f64) -> String {
    format!("{:.1} ms", 1e3 * seconds)
}

fn megabytes(bytes: f64) -> String {
    format!("{:.0} MB", bytes / 1e6)
}

fn main() -> io::Result<()> {
    let folder = tempfile::tempdir()?;
    let path = |name: &str| folder.path().join(name);
    let mut table = Builder::new();
    table.push_record(["Job", "Time", "Also", "Target"]);

    fs::write(path("usual"), log(150, 0))?;
    for (command, inputs) in [("show", 1), ("diagnose", 1), ("compare", 2)] {
        let time = median(101, || flopsheet(command, &vec![&*path("usual"); inputs]));
        table.push_record([
            format!("{command}, a log of 155 rows"),
            milliseconds(time),
            String::new(),
            "10 ms".to_owned(),
        ]);
    }

    for (name, lines) in [
        (
            "residuals",
            "  12 KSP Residual norm 1.234567890123e-05\n  Linear solve converged due to CONVERGED_RTOL iterations 12\n",
        ),
        ("numbers", "Stage 3 Time (sec): 0.5 1.2345e-01 2.3 3.45e+02 4.5678e+03 1.0 17\n"),
    ] {
        bury(&path("job"), lines)?;
        let time = median(3, || flopsheet("show", &[&path("job")]));
        let plain = median(3, || {
            drop(File::open(path("job")).and_then(|file| {
                io::copy(&mut io::BufReader::with_capacity(1 << 17, file), &mut io::sink())
            }))
        });
        let rate = |time: f64| megabytes(OUTPUT_BYTES as f64 / time);
        let also = format!(
            "{}/s in {}; a plain read, {}/s",
            rate(time),
            megabytes(peak_memory()),
            rate(plain)
        );
        table.push_record([
            format!("show, a log in 1 GB of {name}"),
            milliseconds(time),
            also,
            "500 MB/s, 100 MB".to_owned(),
        ]);
    }
    fs::remove_file(path("job"))?;

    for (side, first) in [("before", 0), ("after", 500)] {
        fs::create_dir(path(side))?;
        (first..first + 500).try_for_each(|repeat| {
            fs::write(path(side).join(format!("{repeat}.txt")), log(150, repeat))
        })?;
    }
    let time = median(3, || flopsheet("compare", &[&path("before"), &path("after")]));
    table.push_record([
        "compare, 1,000 logs".to_owned(),
        milliseconds(time),
        format!("in {}", megabytes(peak_memory())),
        "2 s".to_owned(),
    ]);

    fs::write(path("large"), log(100_000, 0))?;
    for (command, inputs) in [("show", 1), ("diagnose", 1), ("compare", 2)] {
        let time = median(3, || flopsheet(command, &vec![&*path("large"); inputs]));
        table.push_record([format!("{command}, a log of 100,000 rows"), milliseconds(time)]);
    }
    println!("{}", table.build().with(Style::markdown()));
    Ok(())
}
