//! What the job's launcher tells a process, with no MPI call.

use std::hash::{BuildHasher, DefaultHasher, Hash, Hasher, RandomState};
use std::{env, fs};

use once_cell::sync::Lazy;

/// For each launcher, its variables for the rank, the job's size and the rank on the host.
/// Slurm comes last, since the others may run inside it.
const VARIABLES: [[&str; 3]; 4] = [
    ["OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE", "OMPI_COMM_WORLD_LOCAL_RANK"],
    ["PMI_RANK", "PMI_SIZE", "MPI_LOCALRANKID"],
    ["PALS_RANKID", "PMI_SIZE", "PALS_LOCAL_RANKID"],
    ["SLURM_PROCID", "SLURM_STEP_NUM_TASKS", "SLURM_LOCALID"],
];

/// The same on all ranks of a launch, and together different for each launch.
const JOB_VARIABLES: [&str; 6] = [
    "OMPI_MCA_orte_precondition_transports",
    "PMIX_NAMESPACE",
    "PALS_APID",
    "SLURM_JOB_ID",
    "SLURM_STEP_ID",
    "SLURM_RESTART_COUNT",
];

pub(crate) struct Launcher {
    pub rank: u32,
    /// One if there is no launcher.
    pub ranks: u32,
    pub is_first_on_host: bool,
}

fn number(variable: &str) -> Option<u32> {
    env::var(variable).ok()?.parse().ok()
}

pub(crate) fn get() -> &'static Launcher {
    static LAUNCHER: Lazy<Launcher> = Lazy::new(|| {
        let place = |[rank, ranks, _]: &[&str; 3]| {
            Some((number(rank)?, number(ranks)?)).filter(|(rank, ranks)| rank < ranks)
        };
        let (rank, ranks) = VARIABLES.iter().find_map(place).unwrap_or((0, 1));
        let is_first_on_host =
            VARIABLES.iter().find_map(|[.., on_host]| number(on_host)) == Some(0);
        Launcher { rank, ranks, is_first_on_host }
    });
    &LAUNCHER
}

/// How many processes the launcher started. One if there is none.
pub fn launched_ranks() -> u32 {
    get().ranks
}

fn as_id(hash: u64) -> String {
    format!("{:012x}", hash >> 16)
}

/// An id that no other process has.
pub(crate) fn own_id() -> &'static str {
    static ID: Lazy<String> = Lazy::new(|| as_id(RandomState::new().hash_one(std::process::id())));
    &ID
}

/// An id that the ranks of this launch share without talking.
pub(crate) fn shared_id() -> &'static str {
    static ID: Lazy<String> = Lazy::new(|| {
        let mut marks: Vec<_> =
            JOB_VARIABLES.iter().filter_map(|variable| env::var(variable).ok()).collect();
        // MPICH's launcher sets no such variable, but gives all its proxies one address to call.
        for (process, words) in ancestors() {
            if let Some(at) = words.iter().position(|word| word == "--control-port") {
                marks.extend(words.get(at + 1).cloned());
                marks.extend(is_on_one_host().then(|| process.to_string()));
                break;
            }
        }
        if marks.is_empty() {
            marks.push(std::os::unix::process::parent_id().to_string());
        }
        let mut hasher = DefaultHasher::new();
        marks.hash(&mut hasher);
        as_id(hasher.finish())
    });
    &ID
}

fn is_on_one_host() -> bool {
    number("MPI_LOCALNRANKS").is_some_and(|here| here == get().ranks)
}

/// The processes above this one, nearest first, with their command lines.
fn ancestors() -> impl Iterator<Item = (u32, Vec<String>)> {
    let parent = |process: &u32| {
        let status = fs::read_to_string(format!("/proc/{process}/status")).ok()?;
        status
            .lines()
            .find_map(|line| line.strip_prefix("PPid:")?.trim().parse().ok())
            .filter(|&parent| parent > 1)
    };
    std::iter::successors(Some(std::os::unix::process::parent_id()), parent).map(|process| {
        let line = fs::read(format!("/proc/{process}/cmdline")).unwrap_or_default();
        (process, String::from_utf8_lossy(&line).split('\0').map(str::to_owned).collect())
    })
}

/// Whether the job is known to run several programs. All its ranks get the same answer.
#[cfg(wraps_mpi)]
pub(crate) fn runs_several_programs() -> bool {
    if let Some(programs) = number("OMPI_NUM_APP_CTX") {
        return programs > 1;
    }
    if env::var_os("SLURM_HET_SIZE").is_some() {
        return true;
    }
    // MPICH tells a rank only its own program's number. On one host all can read the command line,
    // which is that of the process above the proxy.
    let is_proxy = |words: &[String]| words[0].ends_with("hydra_pmi_proxy");
    let command = || ancestors().skip_while(|(_, words)| !is_proxy(words)).nth(1);
    is_on_one_host()
        && command()
            .is_some_and(|(_, words)| words.iter().any(|word| word == ":" || word == "-configfile"))
}
