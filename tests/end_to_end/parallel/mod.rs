//! Programs of several ranks, under the launcher of the MPI that the tests were built with.

mod counting;
mod examples;
mod killed;
mod launches;
mod oracle;
mod reducing;
mod sections;

use std::path::{Path, PathBuf};
use std::process::Command;

use mpi::collective::SystemOperation;
use mpi::topology::SimpleCommunicator;
use mpi::traits::*;

use crate::Test;
use crate::runner::Launch;

pub const MODULES: &[crate::Tests] = &[
    counting::TESTS,
    examples::TESTS,
    killed::TESTS,
    launches::TESTS,
    oracle::TESTS,
    reducing::TESTS,
    sections::TESTS,
];

fn is_open_mpi() -> bool {
    mpi::environment::library_version().unwrap().contains("Open MPI")
}

/// Debian installs each MPI's programs with a suffix. Another MPI's lie beside the `mpicc` that
/// `MPICC` gives the path of, or else the plain name must be the right one.
fn tool(name: &str, of_open_mpi: bool) -> String {
    let folder = option_env!("MPICC").and_then(|compiler| compiler.strip_suffix("/mpicc"));
    if let Some(folder) = folder.filter(|_| of_open_mpi == is_open_mpi()) {
        return format!("{folder}/{name}");
    }
    let suffixed = format!("/usr/bin/{name}.{}", if of_open_mpi { "openmpi" } else { "mpich" });
    if Path::new(&suffixed).exists() { suffixed } else { name.to_owned() }
}

/// One job of these programs, each on that many ranks.
fn job_under(open_mpi: bool, programs: &[(u32, &Launch)]) -> Launch {
    let mut job = programs[0].1.clone();
    job.words = vec![tool("mpirun", open_mpi).into()];
    if open_mpi {
        job = job.args(&["--allow-run-as-root", "--oversubscribe"]);
    }
    for (index, (ranks, program)) in programs.iter().enumerate() {
        job = job.args(&[":", "-n", &ranks.to_string()][usize::from(index == 0)..]);
        job.words.extend(program.words.clone());
    }
    job
}

fn job(programs: &[(u32, &Launch)]) -> Launch {
    job_under(is_open_mpi(), programs)
}

impl Launch {
    fn on(&self, ranks: u32) -> Launch {
        job(&[(ranks, self)])
    }
}

impl Test {
    /// A program that starts MPI and then logging, and leaves the report to `MPI_Finalize`.
    fn ranks(&self, program: impl FnOnce(&SimpleCommunicator)) -> Launch {
        self.program(|| {
            let universe = mpi::initialize().unwrap();
            flopsheet::init();
            program(&universe.world());
        })
    }
}

fn sum(communicator: &impl Communicator, own: f64) -> f64 {
    let mut sum = 0.0;
    communicator.all_reduce_into(&own, &mut sum, SystemOperation::sum());
    sum
}

/// Where [`compile`] puts what it makes of a source file.
fn compiled(source: &str) -> PathBuf {
    Path::new(env!("CARGO_TARGET_TMPDIR")).join(Path::new(source).file_stem().unwrap())
}

/// `source` is a path from the repository's root.
fn compile(source: &str, flags: &[&str]) -> PathBuf {
    compile_for(is_open_mpi(), source, flags)
}

fn compile_for(open_mpi: bool, source: &str, flags: &[&str]) -> PathBuf {
    let mut compiler = Command::new(tool("mpicc", open_mpi));
    compiler
        .current_dir(env!("CARGO_MANIFEST_DIR"))
        .arg(source)
        .args(flags)
        .arg("-o")
        .arg(compiled(source));
    assert!(compiler.status().unwrap().success());
    compiled(source)
}

/// `cargo test` builds the examples, but not when it is given one test target.
fn example(name: &str) -> Launch {
    let path =
        std::env::current_exe().unwrap().ancestors().nth(2).unwrap().join("examples").join(name);
    assert!(path.exists(), "build the examples first: cargo build --features mpi --examples");
    Launch::of([path])
}

/// For a test that needs something that not every machine has. CI has it all.
fn lacks(what: &str, is_there: bool) -> bool {
    assert!(is_there || std::env::var_os("CI").is_none(), "CI needs {what}");
    if !is_there {
        eprintln!("skipped: needs {what}");
    }
    !is_there
}
