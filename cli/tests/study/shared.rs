//! Published studies and real logs, from `../shared`.

use crate::support::{Scratch, assert_near, assert_prints, assert_says, column, shared};

const ELEMENTS: &str = r"--size-from-output 'num elements.*\(\s*(\d+)\),'";

#[test]
#[ignore = "needs the outside data in ../shared"]
fn moreland_and_oldfields_results_are_reproduced() {
    for name in ["hacc", "fragments"] {
        let input = shared(&format!("scaling/{name}.csv"));
        let found = Scratch::new().text(&format!("scale {input} --format csv"));
        let expected = input.trim_matches('\'').replace(".csv", ".expected.csv");
        let expected = std::fs::read_to_string(expected).unwrap();
        for heading in ["ranks", "size"] {
            assert_eq!(column(&found, heading), column(&expected, heading));
        }
        for (found, expected) in column(&found, "rate").into_iter().zip(column(&expected, "rate")) {
            assert_near(found, expected, 1e-7);
        }
        for (found, expected) in
            column(&found, "efficiency").into_iter().zip(column(&expected, "efficiency"))
        {
            assert_prints(found, &format!("{expected:.6}"));
        }
    }
}

#[test]
#[ignore = "needs the outside data in ../shared"]
fn hacc_has_one_strong_and_one_weak_series() {
    let input = shared("scaling/hacc.csv");
    let study = Scratch::new().json(&format!("scale {input}"));
    assert_near(&study["best_unit_cost"], 1.621486e-06, 1e-6);
    let series = study["series"].as_array().unwrap();
    let found: Vec<_> = series
        .iter()
        .map(|series| (series["kind"].as_str().unwrap(), series["steps"].as_array().unwrap().len()))
        .collect();
    assert_eq!(found, [("strong", 9), ("weak", 8)]);
    assert_eq!(series[1]["under_line_from"], 2048.0);
}

#[test]
#[ignore = "needs the outside data in ../shared"]
fn the_ice_sheet_is_limited_by_its_coarse_factorisation() {
    let folder = shared("petsc-logs/study-ice-sheet");
    let tool = Scratch::new();
    let study = tool.json(&format!("scale {folder} {ELEMENTS}"));
    for (at, size, serial, time) in
        [(0, 3_211_264.0, "78.4", "57"), (1, 12_845_056.0, "781", "611")]
    {
        let series = &study["series"][at];
        assert_eq!(series["size"], size);
        assert_prints(&series["amdahl"]["serial"]["value"], serial);
        let limit = &series["limits"]["events"][0];
        assert_eq!(
            [&limit["event"], &limit["stage"], &limit["callers"][0]],
            ["MatLUFactorNum", "Full solve", "PCSetUp"]
        );
        assert_prints(&limit["base_time"], time);
        assert_prints(&limit["time"], time);
    }
    assert_says(&tool.error(&format!("scale {folder} --strong")), "so they are not one problem");
    let by_name = tool.json(&format!(r"scale {folder} --size-from-name 'grid(\d+)' --exponent 2"));
    assert_near(
        &by_name["points"][11]["efficiency"],
        study["points"][11]["efficiency"].as_f64().unwrap(),
        1e-12,
    );
}

#[test]
#[ignore = "needs the outside data in ../shared"]
fn four_small_runs_predict_256_ranks() {
    let runs = ["0008", "0016", "0032", "0064"]
        .map(|ranks| shared(&format!("petsc-logs/study-ice-sheet/grid16-ranks{ranks}.txt")));
    let study = Scratch::new().json(&format!("scale {} --predict 256", runs.join(" ")));
    assert_says(study["assumptions"][0].as_str().unwrap(), "Assumed strong scaling");
    assert_near(&study["series"][0]["predictions"][0]["time"]["value"], 115.2, 0.1);
}

#[test]
#[ignore = "needs the outside data in ../shared"]
fn convection_is_limited_by_mesh_distribution() {
    let folder = shared("petsc-logs/study-convection-weak");
    let tool = Scratch::new();
    let study = tool.json(&format!("scale {folder} --weak"));
    let limit = &study["series"][0]["limits"]["events"][0];
    assert_eq!([&limit["event"], &limit["stage"]], ["Mesh Partition", "Main Stage"]);
    assert_eq!(limit["callers"], serde_json::json!(["DMPlexDistribute", "CreateMesh"]));
    assert!(limit["base_time"].as_f64().unwrap() < 1.0 && limit["time"].as_f64().unwrap() > 240.0);
    assert_says(&tool.text(&format!("scale {folder}")), "Mesh Partition (mesh distribution)");
    // The last stage's name differs from run to run.
    let solve = tool.text(&format!("scale {folder} --weak --stage 'warm solve' --format csv"));
    assert_eq!([column(&solve, "time")[0], column(&solve, "time")[8]], [31.825, 168.17]);
    assert_says(&tool.error(&format!("scale {folder} --weak --stage warm")), "could be `Warmup`");
}
