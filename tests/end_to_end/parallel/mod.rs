//! Programs of several ranks, under the launcher of the MPI that the tests were built with.

mod counting;
mod examples;
mod killed;
mod launches;
mod oracle;
mod reducing;
mod runs;
mod sections;
mod waiting;

use std::path::{Path, PathBuf};
use std::process::Command;

use mpi::collective::SystemOperation;
use mpi::topology::SimpleCommunicator;
use mpi::traits::*;

use crate::Test;
use crate::runner::{Launch, needs};

pub const MODULES: &[crate::Tests] = &[
    counting::TESTS,
    examples::TESTS,
    killed::TESTS,
    launches::TESTS,
    oracle::TESTS,
    reducing::TESTS,
    runs::TESTS,
    sections::TESTS,
    waiting::TESTS,
];

fn library() -> String {
    mpi::environment::library_version().unwrap()
}

fn is_open_mpi() -> bool {
    library().contains("Open MPI")
}

/// An installation of MPI.
#[derive(Clone, Copy)]
enum Mpi {
    /// The one that the tests are built with.
    Ours,
    /// Debian's, whose programs have this suffix.
    Debian(&'static str),
}

const OPEN_MPI: Mpi = Mpi::Debian("openmpi");
const MPICH: Mpi = Mpi::Debian("mpich");

impl Mpi {
    /// Beside the `mpicc` whose path `MPICC` gives, or else Debian's, or else the plain name.
    fn tool(self, name: &str) -> String {
        match (self, option_env!("MPICC").and_then(|compiler| compiler.strip_suffix("/mpicc"))) {
            (Self::Ours, Some(folder)) => format!("{folder}/{name}"),
            (Self::Ours, None) => if is_open_mpi() { OPEN_MPI } else { MPICH }.tool(name),
            (Self::Debian(suffix), _) => Some(format!("/usr/bin/{name}.{suffix}"))
                .filter(|suffixed| Path::new(suffixed).exists())
                .unwrap_or_else(|| name.to_owned()),
        }
    }

    fn is_open_mpi(self) -> bool {
        match self {
            Self::Ours => is_open_mpi(),
            Self::Debian(suffix) => suffix == "openmpi",
        }
    }
}

/// One job of these programs, each on that many ranks.
fn job_under(mpi: Mpi, programs: &[(u32, &Launch)]) -> Launch {
    let mut job = programs[0].1.clone();
    job.words = vec![mpi.tool("mpirun").into()];
    if mpi.is_open_mpi() {
        job = job.args(&["--allow-run-as-root", "--oversubscribe"]);
        // Shared memory only, so that it starts without looking for networks. A test may say otherwise.
        let quick = [("OMPI_MCA_pml", "ob1"), ("OMPI_MCA_btl", "self,vader")];
        job.variables.splice(..0, quick.map(|(name, value)| (name.to_owned(), value.into())));
    }
    for (index, (ranks, program)) in programs.iter().enumerate() {
        job = job.args(&[":", "-n", &ranks.to_string()][usize::from(index == 0)..]);
        job.words.extend(program.words.clone());
    }
    job
}

fn job(programs: &[(u32, &Launch)]) -> Launch {
    job_under(Mpi::Ours, programs)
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
    compile_for(Mpi::Ours, source, flags)
}

fn compile_for(mpi: Mpi, source: &str, flags: &[&str]) -> PathBuf {
    let mut compiler = Command::new(mpi.tool("mpicc"));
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

/// As [`needs`], for what `.ci/run` installs, and so must not be missing there.
fn needs_package(what: &'static str, is_there: bool) {
    assert!(is_there || std::env::var_os("CI").is_none(), "CI needs {what}");
    needs(what, is_there);
}
