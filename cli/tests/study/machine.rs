//! `flopsheet machine` and its file. How true the figures are is for the benchmark to say.

use flopsheet_cli::study::machine::Machine;

use crate::support::{MACHINE, Scratch, TOOL, assert_near, assert_says};

const QUICK: &str = "machine --array-size 100kB --time 10ms";

#[test]
fn threads_are_measured_into_a_file_that_is_not_replaced_unasked() {
    let tool = Scratch::new();
    let output = tool.run(&format!("{QUICK} --threads 3"));
    assert_says(&String::from_utf8_lossy(&output.stdout), "Threads Triad");
    let machine = Machine::load(&tool.path("machine.json")).unwrap();
    assert_eq!(machine.levels.iter().map(|level| level.workers).collect::<Vec<_>>(), [1, 2, 3]);
    if machine.cache_bytes.is_some() {
        assert_says(&String::from_utf8_lossy(&output.stderr), "may be the cache's");
    }
    assert_says(&tool.error(QUICK), "machine.json exists");
    assert_says(&tool.error(&format!("{QUICK} -o no/such/folder")), "can't write");
    tool.text(&format!("{QUICK} --threads 1 --force"));
    assert_eq!(Machine::load(&tool.path("machine.json")).unwrap().levels.len(), 1);
}

#[test]
fn ranks_that_mpi_does_not_see_are_refused() {
    let tool = Scratch::new();
    let output = tool.command(TOOL, QUICK).env("SLURM_STEP_NUM_TASKS", "4").output().unwrap();
    assert_says(&String::from_utf8_lossy(&output.stderr), "the launcher started 4 ranks");
    assert!(!tool.path("machine.json").exists());
}

#[cfg(feature = "mpi")]
#[test]
fn ranks_and_the_network_are_measured_under_a_launcher() {
    let launcher = std::env::var("MPIRUN").unwrap_or_else(|_| "mpirun".to_owned());
    if !crate::support::installed(launcher.split(' ').next().unwrap()) {
        return;
    }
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
    let machine = Machine::load(&tool.path("machine.json")).unwrap();
    assert_eq!(machine.levels.len(), 3);
    let network = machine.network.unwrap();
    assert_eq!(network.reductions.iter().map(|each| each.ranks).collect::<Vec<_>>(), [2, 3]);
    assert_near(network.log_gp.short_message_time(), network.messages[0].seconds, 1e-9);
    assert_says(&String::from_utf8_lossy(&launch().stderr), "machine.json exists");
}

#[test]
fn roofs_grow_with_hosts_and_never_dip() {
    let mut machine: Machine = serde_json::from_str(MACHINE).unwrap();
    assert_eq!(machine.roofline(3, 2).bandwidth, 50e9);
    assert_eq!(machine.roofline(8, 1).peak, 200e9);
    assert_near(machine.network.as_ref().unwrap().reduction_time(1000), 20e-6, 1e-12);
    machine.levels[1].bandwidth = 15e9;
    assert_eq!(machine.roofline(2, 1).bandwidth, 20e9);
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
