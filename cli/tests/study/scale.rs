//! The metrics of `flopsheet scale`, and where sizes come from.

use rand::SeedableRng;
use rand::rngs::StdRng;
use rand_distr::{Distribution, Normal};

use crate::support::{Scratch, assert_near, assert_says, column, report};

fn table(rows: impl IntoIterator<Item = (u32, f64, f64)>) -> Scratch {
    let rows = rows.into_iter().map(|(ranks, size, time)| format!("{ranks},{size},{time}\n"));
    Scratch::with("t.csv", "ranks,size,time\n".to_owned() + &rows.collect::<String>())
}

#[test]
fn strong_and_weak_runs_share_one_scale() {
    let tool = table([(4, 100.0, 10.0), (8, 100.0, 6.25), (16, 400.0, 12.5)]);
    let csv = tool.text("scale t.csv --format csv");
    assert_eq!(column(&csv, "rate"), [10.0, 16.0, 32.0]);
    assert_eq!(column(&csv, "unit_cost"), [0.4, 0.5, 0.5]);
    assert_eq!(column(&csv, "efficiency"), [1.0, 0.8, 0.8]);
    assert_eq!(column(&csv, "speedup")[1], 1.6);
    assert_near(column(&csv, "karp_flatt")[1], 0.25, 1e-12);
    assert_near(column(&csv, "iso_size")[1], 75.0, 1e-12);
    assert_eq!(column(&csv, "weak_efficiency")[2], 0.8);
    assert_says(
        &tool.text("scale t.csv --efficiency 90%"),
        "90% on 4 ranks, and falls under that at 8 ranks",
    );
}

#[test]
fn repeats_give_error_bars() {
    let csv = table([(1, 1.0, 9.0), (1, 1.0, 11.0), (1, 1.0, 10.0), (2, 1.0, 6.0)])
        .text("scale t.csv --format csv");
    assert_eq!(column(&csv, "repeats"), [3.0, 1.0]);
    // t = 4.303 for two degrees of freedom, and the logarithms deviate by 0.10038.
    assert_near(column(&csv, "time_high")[0], 10.0 * (4.303 * 0.10038 / 3_f64.sqrt()).exp(), 1e-4);
    assert!(column(&csv, "time_high")[1].is_nan());
    let noisy = table([(1, 1.0, 8.0), (1, 1.0, 10.0), (1, 1.0, 12.0), (2, 1.0, 6.0)]);
    assert_says(&noisy.text("scale t.csv"), "The repeats on 1 rank deviate by 20%");
}

#[test]
fn superlinear_points_are_explained_or_put_down_to_noise() {
    assert_says(&table([(1, 1.0, 10.0), (2, 1.0, 4.0)]).text("scale t.csv"), "now fits in cache");
    assert_says(&table([(1, 1.0, 10.0), (2, 1.0, 4.9)]).text("scale t.csv"), "within the noise");
    assert!(!table([(1, 1.0, 0.3), (3, 1.0, 0.1)]).text("scale t.csv").contains("Superlinear"));
}

#[test]
fn the_fastest_rank_count_and_a_prediction_come_from_the_fit() {
    let time = |ranks: f64| 2.0 + 1000.0 / ranks + 0.001 * ranks.powf(1.5);
    let tool = table([8, 16, 32, 64, 128, 256, 512].map(|ranks| (ranks, 1.0, time(ranks.into()))));
    let series = &tool.json("scale t.csv --predict 1024")["series"][0];
    assert_near(&series["overhead"]["fastest_ranks"]["value"], 213.6, 1e-3);
    assert_near(&series["predictions"][0]["time"]["value"], time(1024.0), 1e-3);
    assert!(series["amdahl"]["refused"].is_string());
    // Read back, a prediction is not taken for a measurement.
    tool.write("again.csv", tool.text("scale t.csv --predict 1024 --format csv"));
    assert_eq!(column(&tool.read("again.csv"), "ranks").len(), 8);
    assert_eq!(tool.text("scale again.csv --format csv"), tool.text("scale t.csv --format csv"));
}

#[test]
fn a_weak_series_follows_gustafson() {
    let tool = table(
        [1, 2, 4]
            .map(|ranks| (ranks, ranks.into(), f64::from(ranks) / (0.1 + 0.9 * f64::from(ranks)))),
    );
    let series = &tool.json("scale t.csv --predict 64")["series"][0];
    assert_near(&series["gustafson"]["serial_fraction"]["value"], 0.1, 1e-9);
    assert_near(&series["predictions"][0]["time"]["value"], 64.0 / 57.7, 1e-9);
}

#[test]
fn two_runs_predict_nothing() {
    assert_says(
        &table([(1, 1.0, 10.0), (2, 1.0, 6.0)]).error("scale t.csv --predict 8"),
        "nothing is predicted",
    );
}

#[test]
fn size_up_finds_the_ranks_that_hold_the_time() {
    let runs = [10.0, 40.0, 160.0, 2000.0]
        .into_iter()
        .flat_map(|size| [1, 2, 8].map(|p| (p, size, 0.01 * size + size / f64::from(p))));
    let sizes = &table(runs).json("scale t.csv")["size_up"]["sizes"];
    assert_near(&sizes[1][1]["measured"], 40.0 / 9.7, 1e-9);
    assert_near(&sizes[2][1]["fitted"], 160.0 / 8.5, 1e-9);
    assert_near(&sizes[3][1]["never"], 20.0, 1e-9);
}

#[test]
fn threads_count_only_where_they_vary() {
    let tool =
        Scratch::with("t.csv", "ranks,threads,size,time\n1,1,1,8\n1,2,1,4\n2,1,1,5\n2,2,1,4\n");
    assert_eq!(column(&tool.text("scale t.csv --format csv"), "efficiency"), [1.0, 0.8, 1.0, 0.5]);
    assert_eq!(tool.json("scale t.csv")["series"][1]["threads"], 2);
}

#[test]
fn a_missing_size_is_stated_or_inferred_and_always_reported() {
    let tool = Scratch::with("t.csv", "ranks,time\n1,10\n4,8\n");
    assert_says(&tool.error("scale t.csv"), "say `--strong` or `--weak`");
    assert_says(&tool.text("scale t.csv --weak"), "Assumed weak scaling");
    assert_eq!(column(&tool.text("scale t.csv --weak --format csv"), "efficiency"), [0.8, 1.0]);
    assert_eq!(
        column(&tool.text("scale t.csv --strong --format csv"), "efficiency"),
        [1.0, 0.3125]
    );
}

#[test]
fn sizes_come_from_the_report_an_option_or_a_name() {
    let tool = Scratch::new();
    for (name, ranks, size) in
        [("n10.json", 1, Some(7.0)), ("n20.json", 4, Some(9.0)), ("bare.json", 2, None)]
    {
        tool.write(name, report(ranks, size, &[("Solve", 1, 1.0, 2.0, 0.0)]).to_json());
    }
    let sizes = |options: &str| {
        column(&tool.text(&format!("scale n10.json n20.json {options} --format csv")), "size")
    };
    assert_eq!(sizes(""), [7.0, 9.0]);
    assert_eq!(sizes("--size 1k,2k"), [1000.0, 2000.0]);
    assert_eq!(sizes(r"--size-from-name 'n(\d+)' --exponent 2"), [100.0, 400.0]);
    assert_says(
        &tool.error("scale n10.json bare.json"),
        "bare.json has no problem size, though other runs have",
    );
    assert_says(
        &tool.error(r"scale bare.json --size-from-name 'n(\d+)'"),
        "finds nothing in bare.json",
    );
    assert_says(&tool.text("scale n10.json n10.json n20.json"), "Left out 1 run, given twice");
}

#[test]
fn a_run_saved_in_two_formats_or_a_table_given_twice_is_no_repeat() {
    let tool = Scratch::with("t.csv", "ranks,size,time\n4,1,0.4\n");
    let run = report(2, Some(1.0), &[("Solve", 1, 1.0, 0.712_345_678, 0.0)]);
    for name in ["run.txt", "run.json"] {
        run.save(tool.path(name)).unwrap();
    }
    let csv = tool.text("scale run.txt run.json t.csv t.csv --format csv");
    assert_eq!([column(&csv, "repeats"), column(&csv, "time")], [[1.0, 1.0], [0.712_345_678, 0.4]]);
}

#[test]
fn a_run_that_was_killed_is_not_taken_for_a_fast_one() {
    let tool = Scratch::new();
    let mut run = report(1, Some(1.0), &[("Solve", 1, 1.0, 2.0, 0.0)]);
    run.causes.push(("SIGTERM".to_owned(), run.present.clone()));
    for name in ["run.txt", "run.json"] {
        run.save(tool.path(name)).unwrap();
        assert_says(&tool.error(&format!("scale {name}")), "didn't finish");
    }
}

#[test]
fn runs_on_threads_that_log_nothing_are_not_taken_for_repeats() {
    let tool = Scratch::new();
    for (name, time) in [("one.json", 8.0), ("four.json", 2.0)] {
        let mut run = report(1, Some(1.0), &[("Solve", 1, 1.0, time, 0.0)]);
        run.profile.totals.cpu_time.sum = 8.0;
        tool.write(name, run.to_json());
    }
    assert_says(&tool.error("scale one.json four.json"), "kept 1.00 and 4.00 cores busy");
}

#[test]
fn weak_scaling_is_believed_where_it_is_stated() {
    let local = table([(1, 100.0, 10.0), (4, 100.0, 12.5)]);
    assert_eq!(column(&local.text("scale t.csv --weak --format csv"), "efficiency"), [1.0, 0.8]);
    assert_says(&local.text("scale t.csv --weak"), "taken as that of each rank");
    let drifting = table([(1, 100.0, 10.0), (8, 1000.0, 25.0), (64, 9600.0, 60.0)]);
    let csv = drifting.text("scale t.csv --weak --format csv");
    for (found, expected) in column(&csv, "weak_efficiency").into_iter().zip([1.0, 0.5, 0.25]) {
        assert_near(found, expected, 1e-12);
    }
}

#[test]
fn half_the_time_is_serial_where_the_two_terms_meet() {
    let tool = table([1, 2, 4, 8].map(|ranks| (ranks, 1.0, 1.0 + 3.0 / f64::from(ranks))));
    assert_says(&tool.text("scale t.csv"), "past 3 ranks most of it is serial");
}

#[test]
fn a_prediction_allows_for_an_overhead_that_the_runs_cannot_rule_out() {
    let mut random = StdRng::seed_from_u64(11);
    let mut noise = || Normal::new(1.0, 0.02).unwrap().sample(&mut random);
    let strong: fn(f64) -> f64 = |ranks| 1.0 + 100.0 / ranks + 0.02 * ranks;
    for (is_weak, law) in [(false, strong), (true, |ranks| 10.0 + 0.05 * ranks)] {
        let mut runs = Vec::new();
        for size in (0..20).map(|series| 1e3_f64.powi(series)) {
            for ranks in [1, 2, 4, 8, 16] {
                let growth = if is_weak { f64::from(ranks) } else { 1.0 };
                runs.push((ranks, size * growth, law(ranks.into()) * noise()));
            }
        }
        let study = table(runs).json("scale t.csv --predict 64");
        let covers = |series: &&serde_json::Value| {
            let end = |end| series["predictions"][0]["time"][end].as_f64().unwrap();
            (end("low")..end("high")).contains(&law(64.0))
        };
        let covered = study["series"].as_array().unwrap().iter().filter(covers).count();
        assert!(covered >= 18, "{covered} of 20");
    }
}

#[test]
fn one_rank_is_enough_for_a_size_that_finishes_in_time_on_it() {
    let study = table([(1, 1.0, 2.0), (2, 1.0, 1.0)]).json("scale t.csv --turnaround 1m30s");
    assert_eq!(
        [&study["size_up"]["time"], &study["size_up"]["sizes"][0][1]["measured"]],
        [90.0, 1.0]
    );
}

#[test]
fn a_series_that_recovers_is_not_said_to_stay_under_the_line() {
    let cached = table([(1, 1.0, 16.0), (2, 1.0, 4.0), (4, 1.0, 2.5), (8, 1.0, 2.0)]);
    assert_says(
        &cached.text("scale t.csv"),
        "It holds 75% on 4 ranks, and falls under that at 8 ranks. Earlier it is under the line at 1.",
    );
    assert_eq!(cached.json("scale t.csv")["series"][0]["under_line_from"], 8.0);
}
