//! Tables of timings, as people save them.

use std::io::Write;
use std::process::Stdio;

use crate::support::{Scratch, TOOL, assert_says, column, report};

const CLEAN: &str = "ranks,size,time\n2,1500000,1200.5\n1024,1500000,3.25\n";

fn study(table: impl AsRef<[u8]>) -> String {
    Scratch::with("t.csv", table).text("scale t.csv --format csv")
}

#[test]
fn every_usual_form_gives_the_same_study() {
    let clean = study(CLEAN);
    for table in [
        "\u{feff}Ranks,Size,Time\r\n2,1500000,1200.5\r\n\r\n,,\r\n1024,1.5e6,3.25",
        "sep=;\nRuns of March;;\nranks;size;time\n2;1500000;1200,5\n1024;1500000;3,250\n",
        "Wall time and size by number of cores;\n;\nranks;size;time\n2;1500000;1200,5\n1024;1500000;3,25\n",
        "Time vs ranks\nin March\n\nranks size time\n# time on 2 ranks\n2 1500000 1200.5\n1024 1500000 3.25\n",
        "time (ms)\tnote\tProblem size\tNP\n1200500\tfirst\t1500000\t2\n3250\t\t1500000\t1024\n",
        "ranks,size,time\n\"2\",\"1500000\",\"1200,5\"\n\"1024\",1500000,\"3,25 s\"\n",
        "# ranks  size  time(s)\n    2  1500000  1200.5\n# 512 failed\n 1024  1500000  3.25\n",
        ",ranks,size,elapsed\r0,1024.0,1500000,00:00:03.25\r1,2.0,1500000,0:20:00.5\r",
        "ranks,size,time_s\n2,1500000,1200.5\nranks,size,time_s\n1024,1500000,3.25\n",
        "# of MPI ranks,Num DOFs,Wall clock\n2,1.5M,20m0.5s\n1024,150x100x100,0:03.25\n",
        &clean,
    ] {
        assert_eq!(study(table), clean, "{table}");
    }
    let utf16: Vec<u8> =
        format!("\u{feff}{CLEAN}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert_eq!(study(utf16), clean);
}

#[test]
fn what_is_wrong_or_ambiguous_is_named_with_its_line() {
    for (rows, message) in [
        ("1,10,5\n\n2,10,fast\n", "line 4: `fast` under `time` is not a number"),
        ("1,10,5\n2,10,\n", "line 3: the cell under `time` is empty"),
        ("1,10,5\n2,10,2,5\n", "line 3: 4 cells under 3 headings"),
        ("1,10,5\n#REF!,10,5\n", "`#REF!` under `ranks`"),
        ("1,10,0\n", "must be above zero"),
        ("1.5,10,5\n", "is not a whole number"),
        ("1,10,\"1,234\"\n", "could be 1234 or 1.234"),
        ("1,10,2.5\n2,10,\"1,5\"\n", "lacks the column's decimal mark, `.`"),
        ("1.024,10,5\n", "could be 1024 or 1.024"),
        ("1,1.500,\"2,5\"\n", "could be 1500 or 1.5"),
        ("1,\"1,500,000\",5\n", "has grouped digits"),
        ("1,10,1 200.5\n", "has grouped digits"),
        ("-,unknowns,ms\n1,10,5\n", "line 2: `-` under `ranks` is not a number"),
        ("1,10,5\nMeasured in March\n", "put # before the row"),
        ("1,10,12:30\n", "H:MM:SS"),
        ("1,10,5 years\n", "no known unit of time"),
        ("1,10,5\nTotal,10,5\n", "`Total` under `ranks`"),
        ("1,1e300,1e-300\n", "out of range"),
        ("", "a header but no rows"),
    ] {
        assert_says(
            &Scratch::with("t.csv", format!("ranks,size,time\n{rows}")).error("scale t.csv"),
            message,
        );
    }
    assert_says(
        &Scratch::with("t.csv", "a,b\n1,2\n").error("scale t.csv"),
        "no header with the columns ranks,size,time",
    );
    assert_says(
        &Scratch::with("t.csv", "ranks,time (s),time (ms)\n1,2,3\n").error("scale t.csv"),
        "could both be the time",
    );
}

#[test]
fn a_table_is_read_from_a_pipe() {
    let tool = Scratch::new();
    let mut command = tool.command(TOOL, "scale - --format csv");
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    child.stdin.take().unwrap().write_all(CLEAN.as_bytes()).unwrap();
    let output = String::from_utf8(child.wait_with_output().unwrap().stdout).unwrap();
    assert_eq!(column(&output, "time"), [1200.5, 3.25]);
}

#[test]
fn threads_are_counted_once_however_they_are_headed() {
    let clean = study("ranks,threads,time\n2,1,8\n2,2,5\n4,4,2\n");
    assert_eq!(column(&clean, "efficiency"), [1.0, 0.8, 0.5]);
    assert_eq!(study("np,OMP_NUM_THREADS,time\n2,1,8\n2,2,5\n4,4,2\n"), clean);
    assert_eq!(study("cores,nthreads,time\n2,1,8\n4,2,5\n16,4,2\n"), clean);
    let alone = study("threads,time\n1,8\n2,5\n");
    assert_eq!([column(&alone, "ranks"), column(&alone, "threads")], [[1.0, 1.0], [1.0, 2.0]]);
}

#[test]
fn two_cases_in_one_table_are_not_taken_for_repeats() {
    let table = |heading| format!("ranks,{heading},time\n1,1,10\n2,1,5\n1,2,14\n2,2,7\n");
    for heading in ["solver", "size (per rank)"] {
        let error = Scratch::with("t.csv", table(heading)).error("scale t.csv --strong");
        assert_says(&error, &format!("with `1` and with `2` under `{heading}` differ"));
    }
    assert_eq!(column(&study(table("Run no")), "time"), [12.0, 6.0]);
    let by_chance = "ranks,host,time\n1,a,10\n2,a,7\n1,b,14\n2,b,5\n";
    assert_eq!(column(&study(by_chance), "time"), [12.0, 6.0]);
}

#[test]
fn a_runs_own_csv_is_no_table_of_timings() {
    let tool = Scratch::new();
    let run = report(2, None, &[("Solve", 1, 1.0, 2.0, 0.0), ("Save", 1, 1.0, 1.0, 0.0)]);
    run.save(tool.path("run.csv")).unwrap();
    assert_says(&tool.error("scale run.csv --size 1"), "lists a run's events");
}

#[test]
fn cells_that_slipped_and_rows_that_a_quote_took_in_are_refused() {
    let error = |table| Scratch::with("t.txt", table).error("scale t.txt");
    let spaced = "MPI ranks size time speedup\n1 1000 8 1\n2 1000 5 1.6\n";
    assert_says(&error(spaced), "write each heading as one word");
    assert_says(&error("ranks time (ms)\n1 8\n2 5\n"), "write each heading as one word");
    assert_says(&error("ranks time (ms)\n1 8 ms\n2 5 ms\n"), "write each heading as one word");
    let quoted = "ranks,size,time,note\n1,1,8\n2,1,5,\"slow\n4,1,3\n";
    assert_says(&error(quoted), "line 3: a quote is never closed");
    assert_eq!(column(&study(quoted.replace("slow", "slow\nnode\"")), "time"), [8.0, 5.0, 3.0]);
}
