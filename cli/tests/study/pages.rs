//! The pages, in headless Chromium.

use flopsheet::report::{EventRow, Place, Profile, RankProfile, Report, StageRow, Work};
use serde_json::{Value, json};

use crate::support::{Called, MACHINE, Scratch, assert_says, report};

const HOSTILE: [&str; 5] = [
    "</script><script>window.attacked=1</script>",
    "\"><img src=x onerror=\"window.attacked=1\">",
    "</title></text></svg><b>{{ 7*7 }}&amp;",
    "\u{1b}[31m\u{0}\u{202e}\u{ffff}\nline",
    "行列ベクトル積の計算と通信を重ねる処理の名前がとても長い場合にも図からはみ出さない",
];

/// Half of the run is `Inner`, in which are twelve leaves. `Other` doesn't scale.
fn run(ranks: u32) -> Report {
    let (long, time) = ("W".repeat(500), 24.0 / f64::from(ranks));
    let leaves: Vec<_> = (1..=12).map(|leaf| format!("leaf {leaf}")).collect();
    let mut events: Vec<Called> = vec![("Inner", 1, 1.0, time, 1e9)];
    events.extend(
        (1..).zip(&leaves).map(|(at, name)| (&**name, 2, f64::from(at * 9), time / 12.0, 0.0)),
    );
    events.push(("Other", 1, 2.0, 6.0, 0.0));
    events.extend(HOSTILE.into_iter().chain([&*long]).map(|name| (name, 1, 3.0, 1.0, 1e8)));
    let mut report = report(ranks, Some(1e6), &events);
    report.run.program = HOSTILE[0].replace('/', "");
    report.run.metadata.insert(HOSTILE[1].to_owned(), HOSTILE[2].to_owned());
    let stage = &mut report.profile.stages[0];
    stage.events.iter_mut().for_each(|event| event.work.bytes.sum = 8.0 * event.work.flops.sum);
    for rank in 0..ranks {
        let row = |event: &EventRow<_>| EventRow {
            name: event.name.clone(),
            work: Work { time: 0.5, ..Work::default() },
            ..EventRow::default()
        };
        let stages = vec![StageRow {
            name: stage.name.clone(),
            events: stage.events.iter().map(row).collect(),
            ..StageRow::default()
        }];
        let place = Place { rank, host: HOSTILE[1].to_owned() };
        report
            .per_rank
            .push(RankProfile { place, profile: Profile { stages, ..Profile::default() } });
    }
    report
}

fn runs() -> Scratch {
    let tool = Scratch::with("m.json", MACHINE);
    for ranks in [2, 4, 128] {
        tool.write(&format!("<b>{ranks}.json"), run(ranks).to_json());
    }
    tool
}

/// What `probe.js` sees on the page that `arguments` make, with what holds for every page checked.
fn open(arguments: &str) -> Value {
    let browser = std::env::var("CHROMIUM").unwrap_or_else(|_| "chromium".to_owned());

    let tool = runs();
    let page = tool.text(&format!("{arguments} --format html --svg plots"));
    let files = std::fs::read_dir(tool.path("plots")).unwrap();
    let files: Vec<_> =
        files.map(|file| std::fs::read_to_string(file.unwrap().path()).unwrap()).collect();
    let as_script = serde_json::to_string(&files).unwrap().replace('<', "\\u003c");
    tool.write(
        "page.html",
        format!(
            "{page}<script>const SVG_FILES = {as_script};{}</script>",
            include_str!("probe.js")
        ),
    );
    let is_root = tool.command("id", "-u").output().is_ok_and(|id| id.stdout == b"0\n");
    let options = format!(
        "--headless --disable-gpu --no-first-run --disable-background-networking --disable-component-update \
         --disable-sync --disable-dev-shm-usage --user-data-dir=profile --window-size=1280,900 --timeout=30000 --dump-dom {} page.html",
        if is_root { "--no-sandbox" } else { "" }
    );
    let output = tool.command(&browser, &options).output().unwrap();
    let dom = String::from_utf8_lossy(&output.stdout);
    let title = dom.split_once("<title>bytes ").and_then(|(_, rest)| rest.split_once('<'));
    let (bytes, _) = title.unwrap_or_else(|| {
        panic!("the probe didn't finish: {}", String::from_utf8_lossy(&output.stderr))
    });
    let bytes: Vec<u8> = bytes.split(' ').map(|byte| byte.parse().unwrap()).collect();
    let seen: Value = serde_json::from_slice(&bytes).unwrap();

    assert_eq!(seen["attacked"], false);
    for count in ["requests", "foreign", "overflow", "badFiles"] {
        assert_eq!(seen[count], 0, "{count}");
    }
    assert_eq!(seen["cutLabels"], json!([]));
    assert_eq!(seen["paper"], json!(["rgb(255, 255, 255)", "rgb(26, 32, 41)"]));
    assert_eq!([&seen["saved"], &json!(seen["plots"].as_array().unwrap().len())], [files.len(); 2]);
    let text = seen["text"].as_str().unwrap();
    assert!(!text.contains(['\u{1b}', '\u{202e}']) && !text.contains("NaN"));
    seen
}

#[test]
#[ignore = "needs Chromium"]
fn the_page_of_a_run_sorts_filters_and_zooms() {
    let seen = open("show '<b>2.json' --machine m.json");
    assert_eq!(seen["plots"], json!(["stages", "events", "flame", "ranks", "roofline"]));
    HOSTILE[..3].iter().for_each(|name| assert_says(seen["text"].as_str().unwrap(), name));
    assert_says(seen["text"].as_str().unwrap(), "Kernels run far under the machine's roof");
    assert_eq!([&seen["sorted"][0][0], &seen["sorted"][1][0]], ["leaf 12", "Inner"]);
    assert_eq!(seen["filtered"], json!(["leaf 1", "leaf 10", "leaf 11", "leaf 12"]));
    assert_eq!(seen["zoom"], json!([[539, 44, 269], [1079, 89, 0], [539, 44, 269]]));
}

#[test]
#[ignore = "needs Chromium"]
fn the_page_of_a_comparison() {
    let seen = open("compare '<b>2.json' '<b>4.json'");
    assert_eq!(seen["plots"], json!(["changes", "stages"]));
    assert_says(seen["text"].as_str().unwrap(), "<b>4.json against <b>2.json");
}

#[test]
#[ignore = "needs Chromium"]
fn the_page_of_a_study_repeats_its_plots_for_the_small_runs() {
    let seen = open("scale '<b>2.json' '<b>4.json' '<b>128.json'");
    assert_eq!(seen["plots"], json!(["rate", "efficiency", "rate-small", "efficiency-small"]));
    assert_eq!(seen["sorted"], json!([["128", "4", "2"], ["2", "4", "128"]]));
    assert_says(seen["text"].as_str().unwrap(), HOSTILE[0]);
}

#[test]
fn anonymize_and_filters_reach_the_page() {
    let mut report = run(2);
    report.per_rank[1].place.host = "secret-node".to_owned();
    let tool = Scratch::with("run.json", report.to_json());
    assert!(tool.text("show run.json --format html").contains("secret-node"));
    assert!(!tool.text("show run.json --format html --anonymize").contains("secret-node"));
    assert!(!tool.text("show run.json --format html --event Other").contains("leaf 7"));
}

#[test]
fn a_run_with_nothing_in_it_still_has_a_page() {
    let page = Scratch::with("run.json", report(1, None, &[]).to_json())
        .text("show run.json --format html");
    let (page, _script) = page.split_once("<script>").unwrap();
    assert!(page.contains("<h1>run.json</h1>") && !page.contains("NaN") && !page.contains("<svg"));
}

#[test]
fn a_shared_column_of_the_heat_map_shows_its_slowest_and_its_fastest_rank() {
    let mut report = run(400);
    for (rank, time) in [(5, 0.75), (6, 0.25)] {
        report.per_rank[rank].place.host = "odd".to_owned();
        report.per_rank[rank].profile.stages[0].events[13].work.time = time;
    }
    let tool = Scratch::with("run.json", report.to_json());
    tool.text("show run.json --svg plots");
    assert_says(&tool.read("plots/ranks.svg"), "rank 5 on odd: 0.750 s");
    assert_says(&tool.read("plots/ranks.svg"), "rank 6 on odd: 0.250 s");
}

#[test]
fn an_error_bar_that_leaves_the_plot_has_no_cap_there() {
    let tool = Scratch::with("t.csv", "ranks,size,time\n1,1,1\n1,1,2\n");
    tool.text("scale t.csv --svg plots");
    let bars = regex::Regex::new(
        r#"points="\S+ \S+ ([\d.]+),\S+ ([\d.]+),[\d.]+" fill="none" class="stroke-0""#,
    );
    let plot = tool.read("plots/rate.svg");
    let has_cap: Vec<_> =
        bars.unwrap().captures_iter(&plot).map(|ends| ends[1] != ends[2]).collect();
    assert_eq!(has_cap, [true, false]);
}
