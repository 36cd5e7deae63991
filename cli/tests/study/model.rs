//! The formulas through `flopsheet model`.

use crate::support::{MACHINE, Scratch, assert_near, assert_prints, assert_says};

/// Work 7 and span 5.
const TASKS: &str = "task,cost,after\na,1,\nb,3,a\nc,2,a\nd,1,b c\n";

#[test]
fn laws() {
    let tool = Scratch::new();
    let amdahl = tool.json("model amdahl --serial 2/7 --ranks 2,8");
    assert_near(&amdahl["rows"][1]["speedup"], 56.0 / 21.0, 1e-12);
    assert_near(&amdahl["most_speedup"], 3.5, 1e-12);
    assert_says(&tool.text("model gustafson -f 10% -p 64"), "64 57.7 90%");
    assert_prints(
        &tool.json("model overhead -A 2 -B 1000 -C 1ms --alpha 1.5")["fastest_ranks"],
        "213.6",
    );
    assert_says(&tool.text("model refine -d 3 -r 2 --format csv"), "2,16,0.5,3");
    assert_says(&tool.error("model amdahl -f 1% -p 1,024"), "don't group digits");
    assert_says(&tool.error("model amdahl --serial 5"), "for a percentage, add %");
}

#[test]
fn a_task_graph_however_it_is_typed() {
    let typed = [
        TASKS,
        "My plan\r\n\r\nName;Time;Depends on\r\nd;1,0;\"b, c\"\r\na;1;-\r\nb;3;a\r\nc;2;a\r\n",
        "task  cost  after\na 1\nb 3 a\nc 2 a\nd 1 b c\n",
        "task,cost,after\na,1\nb,3,a\nc,2,a\nd,1,b,c\n",
    ];
    for text in typed {
        let graph = Scratch::with("tasks", text).json("model graph tasks -p 2");
        assert_eq!([&graph["work"], &graph["span"]], [7.0, 5.0], "{text}");
        assert_eq!([&graph["rows"][0]["least_time"], &graph["rows"][0]["most_time"]], [5.0, 6.0]);
        assert_eq!(graph["critical_path"], "a > b > d");
    }
}

#[test]
fn a_bad_task_graph_is_refused_by_name() {
    let error = |text: String| Scratch::with("tasks", text).error("model graph tasks");
    assert_says(&error(TASKS.replace("a,1,", "a,1,b")), "none can start: a, b");
    assert_says(&error(TASKS.replace("b c", "b x")), "line 5: `d` comes after `x`");
    assert_says(&error(TASKS.replace("c,2", "b,2")), "line 4: `b` under `task` is there twice");
    assert_says(&error(format!("{TASKS}Total,7,\n")), "looks like the sum");
    assert_says(&error(TASKS.replace("c,2", "c,-2")), "is negative");
    assert_says(&error(TASKS.replace("cost", "effort")), "if `effort` is the cost");
}

#[test]
fn a_long_chain_of_tasks_does_not_overflow_the_stack() {
    let chain: String = (1..50_000).map(|task| format!("{task},{}\n", task - 1)).collect();
    let tool = Scratch::with("chain", format!("task,after\n0,\n{chain}"));
    assert_eq!(tool.json("model graph chain")["span"], 50_000.0);
    tool.write("ring", format!("task,after\n0,49999\n{chain}"));
    assert_says(&tool.error("model graph ring"), "(50000 in all)");
}

#[test]
fn memory() {
    let tool = Scratch::with("machine.json", MACHINE);
    let triad = tool.json("model balance --peak 38400Mflop/s --bandwidth 5312MB/s");
    assert_prints(&triad["peak_flops_per_word"], "57.8");
    assert_near(&triad["best_rate"], 442.7e6, 1e-4);
    let product = "model sparse --rows 1M --nonzeros 5M --machine machine.json";
    assert_near(&tool.json(product)["best_rate"], 30e9 / 8.0, 1e-12);
    assert_near(
        &tool.json(&format!("{product} -p 1 --index-bytes 8"))["best_rate"],
        20e9 / 10.4,
        1e-12,
    );
    assert_near(&tool.json(&format!("{product} -p 8"))["bandwidth"], 120e9, 1e-12);
    let per_row = "model sparse --rows 1M --nonzeros 7 --bandwidth 1GB/s";
    assert_says(&tool.error(per_row), "the whole matrix's, not a row's");
    assert_says(&tool.error("model balance"), "give the memory's `--bandwidth`");
}

#[test]
fn messages_and_networks() {
    let tool = Scratch::with("machine.json", MACHINE);
    let messages = tool.json("model message -n 1000,1MB -p 5 --machine machine.json");
    assert_near(&messages["rows"][0]["reduction"], 3.0 * 2e-6, 1e-12);
    assert_near(&messages["rows"][1]["message"], 105e-6, 1e-12);
    let logp = tool.json("model logp -L 6us -o 2us -g 4us -G 1ns -n 1001 -p 4");
    assert_near(&logp["rows"][0]["logp_message"], 510e-6, 1e-12);
    assert_near(&logp["rows"][0]["loggp_reduction"], 22e-6, 1e-12);
    let torus = tool.json("model network --topology 2d-torus -s 100ns --bandwidth 1GB/s -n 1kB");
    assert_near(&torus["rows"][0]["capacity"], 256e9, 1e-12);
    assert_near(&torus["rows"][0]["message"], 1.6e-6 + 4e-6, 1e-12);
    assert_says(&tool.text("model network -p 98304"), "3d-torus 98304 34.6");
}
