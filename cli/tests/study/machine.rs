//! `flopsheet machine` and its file. How true the figures are is for the benchmark to say.

use serde_json::Value;

use crate::support::{MACHINE, Scratch, TOOL, assert_says};

const QUICK: &str = "machine --array-size 100kB --time 10ms";

/// The file that was measured, once the tool has shown that it reads it.
fn measured(tool: &Scratch) -> Value {
    tool.text("model balance --machine machine.json");
    serde_json::from_str(&tool.read("machine.json")).unwrap()
}

fn each<'a>(list: &'a Value, field: &str) -> Vec<&'a Value> {
    list.as_array().unwrap().iter().map(|item| &item[field]).collect()
}

#[test]
fn threads_are_measured_into_a_file_that_is_not_replaced_unasked() {
    let tool = Scratch::new();
    let output = tool.run(&format!("{QUICK} --threads 3"));
    assert_says(&String::from_utf8_lossy(&output.stdout), "Threads Triad");
    let machine = measured(&tool);
    assert_eq!(each(&machine["levels"], "workers"), [1, 2, 3]);
    if machine["cache_bytes"].is_number() {
        assert_says(&String::from_utf8_lossy(&output.stderr), "may be the cache's");
    }
    assert_says(&tool.error(QUICK), "machine.json exists");
    assert_says(&tool.error(&format!("{QUICK} -o no/such/folder")), "can't write");
    tool.text(&format!("{QUICK} --threads 1 --force"));
    assert_eq!(each(&measured(&tool)["levels"], "workers"), [1]);
}

#[test]
fn ranks_that_mpi_does_not_see_are_refused() {
    let tool = Scratch::new();
    let output = tool
        .command(TOOL, QUICK)
        .envs([("SLURM_STEP_NUM_TASKS", "4"), ("SLURM_PROCID", "0")])
        .output()
        .unwrap();
    assert_says(&String::from_utf8_lossy(&output.stderr), "the launcher started 4 ranks");
    assert!(!tool.path("machine.json").exists());
}

#[cfg(feature = "mpi")]
#[test]
fn ranks_and_the_network_are_measured_under_a_launcher() {
    let launcher = std::env::var("MPIRUN").unwrap_or_else(|_| "mpirun".to_owned());
    let tool = Scratch::new();
    let launch = || {
        let mut command = tool.command("timeout", &format!("50 {launcher} -n 3 '{TOOL}' {QUICK}"));
        let permissions = [
            "OMPI_ALLOW_RUN_AS_ROOT",
            "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM",
            "OMPI_MCA_rmaps_base_oversubscribe",
        ];
        command.envs(permissions.map(|name| (name, "1"))).output().unwrap()
    };
    let output = launch();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    let machine = measured(&tool);
    assert_eq!(each(&machine["levels"], "workers"), [1, 2, 3]);
    assert_eq!(each(&machine["network"]["reductions"], "ranks"), [2, 3]);
    let shortest = machine["network"]["messages"][0]["seconds"].as_f64().unwrap();
    let log_p = tool.json("model logp --machine machine.json");
    crate::support::assert_near(&log_p["short_message"], shortest, 1e-9);
    assert_says(&String::from_utf8_lossy(&launch().stderr), "machine.json exists");
}

#[test]
fn a_bad_file_is_refused_with_the_cause() {
    let error = |text: &str| Scratch::with("m.json", text).error("model balance --machine m.json");
    assert_says(&error("{}"), "it has no `flopsheet_machine` version");
    assert_says(
        &error(&MACHINE.replace("\": 1, \"cache", "\": 9, \"cache")),
        "use a newer flopsheet",
    );
    assert_says(&error(&MACHINE.replace("30e9", "0")), "above zero");
    assert_says(&error(&MACHINE[..200]), "line");
}
