//! Runs the children, and prints their figures as Markdown tables.

use std::collections::HashMap;
use std::path::PathBuf;
use std::process::Command;

use crate::timing::median;

type Figures = HashMap<String, f64>;

/// Each figure's median over `runs` runs. With one rank there is no launcher.
fn run(program: PathBuf, words: &[&str], ranks: u32, runs: usize) -> Figures {
    let mut command =
        Command::new(if ranks == 1 { program.clone() } else { "mpirun.openmpi".into() });
    if ranks > 1 {
        command
            .args(["--allow-run-as-root", "--oversubscribe", "-n", &ranks.to_string()])
            .arg(program);
    }
    command.args(words).env_remove("FLOPSHEET_OPTIONS");
    let mut values: HashMap<String, Vec<f64>> = HashMap::new();
    for _ in 0..runs {
        let output = command.output().expect("the child starts");
        assert!(output.status.success(), "{words:?}: {}", String::from_utf8_lossy(&output.stderr));
        for (key, value) in
            String::from_utf8_lossy(&output.stdout).lines().filter_map(|line| line.split_once(' '))
        {
            values.entry(key.to_owned()).or_default().push(value.parse().expect("a number"));
        }
    }
    values.into_iter().map(|(key, values)| (key, median(values))).collect()
}

fn ours(words: &[&str], ranks: u32, runs: usize) -> Figures {
    run(std::env::current_exe().unwrap(), &[&["--child"], words].concat(), ranks, runs)
}

fn petsc(words: &[&str], ranks: u32, runs: usize) -> Figures {
    run(std::env::current_exe().unwrap().with_file_name("petsc-peer"), words, ranks, runs)
}

fn heading(columns: &[&str]) {
    println!("\n| {} |\n|{}", columns.join(" | "), "---|".repeat(columns.len()));
}

fn beside_floor(label: &str, figures: &Figures, key: &str, petsc: Option<f64>) {
    let (own, floor) = (figures[key], figures[&format!("{key}-floor")]);
    let petsc = petsc.map_or(" | ".to_owned(), |petsc| format!("{petsc:.1} | {:.1}", petsc / own));
    println!("| {label} | {own:.1} | {:.2} | {petsc} |", own / floor);
}

const PROBE_COLUMNS: [&str; 5] = ["Work", "ns", "× two clock reads", "PETSc, ns", "PETSc ÷ ours"];

pub fn probes() {
    let shared =
        [("one", "One event"), ("many", "200 events"), ("nested", "Depth 8"), ("stage", "A stage")];
    let (on, threads, peer) =
        (ours(&["probes", "on"], 1, 3), ours(&["threads"], 1, 3), petsc(&["on"], 1, 3));
    heading(&PROBE_COLUMNS);
    println!("| Two clock reads | {:.1} | 1.00 | | |", on["one-floor"]);
    shared.iter().for_each(|(key, label)| beside_floor(label, &on, key, Some(peer[*key])));
    beside_floor("Two workers under the main thread's event", &threads, "workers", None);
    beside_floor("Two threads, one in a stage of its own", &threads, "apart", None);
    beside_floor("Two threads, one in a context", &threads, "context", None);
    beside_floor("Two threads with the same event, and nothing around it", &threads, "own", None);
    beside_floor("Two of rayon's workers", &threads, "rayon", None);
    beside_floor("The same inside `install`", &threads, "install", None);
    beside_floor("The same through `flopsheet::rayon`", &threads, "import", None);
    beside_floor("One of rayon's workers alone", &threads, "alone", None);
    let timeline = ours(&["probes", "timeline"], 1, 3);
    beside_floor("One event, `--log-trace`", &timeline, "one", None);
    beside_floor("The same, with the timeline full", &timeline, "full", None);
    beside_floor("One event, `--log-memory`", &ours(&["probes", "memory"], 1, 1), "one", None);
    beside_floor("Adding to a counter", &on, "counter", None);
    beside_floor("An object's creation and drop", &on, "object", None);
    let (off, peer) = (ours(&["probes", "off"], 1, 1), petsc(&["off"], 1, 1));
    shared.iter().for_each(|(key, label)| {
        beside_floor(&format!("{label}, logging not asked for"), &off, key, Some(peer[*key]))
    });

    heading(&["Work", "Bare, ns", "Added, ns"]);
    let added = |label, figures: &Figures, key: &str| {
        let bare = figures[&format!("{key}-bare")];
        println!("| {label} | {bare:.1} | {:.1} |", figures[key] - bare);
    };
    added("An event around an AXPY", &on, "body");
    added("Two clock reads around the same", &on, "clocked");
    added(
        "An allocation and its free, through `Allocator`",
        &ours(&["allocator", "on"], 1, 3),
        "allocation",
    );
    added("The same under `--log-memory`", &ours(&["allocator", "memory"], 1, 3), "allocation");
}

pub fn peers() {
    let figures = ours(&["peers"], 1, 1);
    heading(&["A begin and an end", "ns", "× ours"]);
    let labels = [
        "flopsheet",
        "firestorm",
        "puffin",
        "tracing, with a layer that only times",
        "tracing, with our layer",
    ];
    for (key, label) in
        ["flopsheet", "firestorm", "puffin", "tracing", "layer"].into_iter().zip(labels)
    {
        println!("| {label} | {:.1} | {:.1} |", figures[key], figures[key] / figures["flopsheet"]);
    }
}

pub fn mpi() {
    let (on, off) = (ours(&["calls", "on"], 2, 3), ours(&["calls", "off"], 2, 3));
    heading(&[
        "Call, on 2 ranks",
        "Bare, ns",
        "Added, ns",
        "× two clock reads",
        "Added with logging not asked for, ns",
    ]);
    let labels = [
        "`MPI_Sendrecv` to itself",
        "`MPI_Iprobe`",
        "`MPI_Allreduce` of nothing",
        "`MPI_Allreduce` of a double",
    ];
    for (key, label) in
        ["sendrecv", "iprobe", "empty-allreduce", "allreduce"].into_iter().zip(labels)
    {
        let bare = on[&format!("{key}-bare")];
        println!(
            "| {label} | {bare:.1} | {:.1} | {:.2} | {:.1} |",
            on[key],
            on[key] / on["floor"],
            off[key]
        );
    }
}

pub fn report() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("report.txt").display().to_string();
    heading(&["Work", "ms", "PETSc, ms", "PETSc ÷ ours"]);
    for (ranks, runs) in [(2, 15), (32, 1)] {
        let in_turn = |_| {
            let own = ours(&["report", &file, "1000", "4"], ranks, 1)["report"];
            (own, petsc(&["report", &file], ranks, 1)["report"])
        };
        let (own, peer): (Vec<_>, Vec<_>) = (0..runs).map(in_turn).unzip();
        let (own, peer) = (median(own), median(peer));
        println!(
            "| The report of 1,000 events in 4 stages on {ranks} ranks, to a file | {own:.1} | {peer:.1} | {:.1} |",
            peer / own
        );
    }
    println!(
        "| Of that, reading one rank's figures | {:.1} | | |",
        ours(&["snapshot"], 1, 15)["snapshot"]
    );
    for (events, open) in [("1000", "1000"), ("2000", "2000"), ("4000", "4000"), ("4000", "500")] {
        let own = ours(&["overlapping", events, open], 1, 5)["overlapping"];
        println!("| {events} events that end oldest first, {open} open at once | {own:.1} | | |");
    }
    println!(
        "| A stage's edge at which I/O and core wait are read | {:.2} | | |",
        ours(&["metered"], 1, 3)["edge"]
    );
    for events in ["100", "10000"] {
        let own = ours(&["figures", events], 1, 3)["figures"];
        println!("| `Event::figures` among {events} events | {own:.3} | | |");
    }
    println!("| `init` | {:.2} | | |", ours(&["init", &file], 1, 21)["init"]);
}

pub fn merge() {
    heading(&["Ranks of 200 events", "Seconds", "Peak memory, MB", "JSON, kB"]);
    for ranks in ["1000", "100000", "1000000"] {
        let merged = ours(&["merge", ranks], 1, 1);
        println!(
            "| {ranks}, simulated | {:.2} | {:.1} | {:.0} |",
            merged["time"] / 1e3,
            merged["memory"],
            merged["size"] / 1e3
        );
    }
    let folder = tempfile::tempdir().unwrap();
    let folder = folder.path().to_str().unwrap();
    ours(&["save-snapshots", folder, "10000"], 1, 1);
    let read = ours(&["read-snapshots", folder], 1, 1);
    println!(
        "| 10000, from a `.ranks` folder | {:.2} | {:.1} | |",
        read["time"] / 1e3,
        read["memory"]
    );
}

pub fn shapes() {
    heading(&[
        "Run",
        "First calls, ms",
        "Reduce",
        "Text",
        "JSON",
        "CSV",
        "Folded",
        "Peak memory, MB",
    ]);
    let shapes = [
        ("events", ["1000", "10000"], "events in 4 stages"),
        ("stages", ["100", "1000"], "stages of 20 events"),
        ("depth", ["100", "1000"], "events, nested"),
        ("threads", ["6", "64"], "threads of 200 events"),
    ];
    for (shape, sizes, label) in shapes {
        for size in sizes {
            let figures = ours(&["shape", shape, size], 1, 3);
            let cells = ["record", "reduce", "text", "json", "csv", "folded", "memory"]
                .map(|key| format!("{:.1}", figures[key]));
            println!("| {size} {label} | {} |", cells.join(" | "));
        }
    }
}
