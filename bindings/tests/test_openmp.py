"""OpenMP programs, under GCC's runtime and LLVM's.

Times are held against what the program itself read from the clock, so a busy machine fails no test.
"""

import json
import os
from collections import defaultdict
from pathlib import Path

import pytest
from support import JSON, MAIN, PYTHON, STAGE, TOOL, Report, flags, play, run

# Another process can take a core for a moment, and then the times really are different.
GOES_BY_THE_CLOCK = pytest.mark.flaky(reruns=2)

TWO = {"OMP_NUM_THREADS": "2", "OMP_WAIT_POLICY": "passive"}
LIBRARY = f"--library={STAGE}/openmpi/lib/libflopsheet.so"
# Our clock's rate is measured, and a thread may be stopped between a reading and its use.
SLACK = 2e-4


def sweep(times):
    """The seconds with any call open, and their sum over threads, from edges of +1 and -1."""
    wall = busy = depth = last = 0
    for time, step in sorted(times):
        wall, busy = wall + (time - last) * (depth > 0), busy + (time - last) * depth
        depth, last = depth + step, time
    return wall, busy


@pytest.fixture(params=["gcc", "clang"])
def marked(build, request):
    """Runs a case, and gives its report and the bounds on each event's wall and busy time."""
    program = build(request.param, "openmp_marks.c", "-fopenmp", *flags("flopsheet", "serial"))

    def marked(case):
        inner, outer = defaultdict(list), defaultdict(list)
        for name, what, time in map(
            str.split, run(program, case, JSON, env=TWO).stdout.splitlines()
        ):
            edges = inner if what in ("begun", "ending") else outer
            edges[name].append((float(time), 1 if what in ("before", "begun") else -1))
        return Report(), {name: (sweep(inner[name]), sweep(outer[name])) for name in inner}

    return marked


def check_time(event, bounds):
    (least, _), (most, _) = bounds
    assert least - SLACK <= event["work"]["time"]["max"] <= most + SLACK


@pytest.mark.parametrize(
    ("case", "events"),
    [
        ("around_the_region", {"A": (4, 800)}),
        ("on_each_thread", {"A": (8, 800)}),
        ("in_each_iteration", {"A": (8, 800)}),
        ("within_single", {"A": (4, 800)}),
        ("without_waiting", {"A": (8, 800), "B": (8, 8)}),
        ("in_tasks", {"A": (8, 800), "B": (8, 8)}),
        ("around_tasks", {"A": (1, 800)}),
        ("master_communicates", {"A": (4, 800), "B": (4, 0)}),
        ("slow_thread_changes", {"A": (8, 800)}),
        ("in_two_regions", {"A": (8, 800)}),
    ],
)
def test_an_event_has_its_own_flops_and_wall_time(marked, case, events):
    report, bounds = marked(case)
    events = {**events, "Step": (1, sum(flops for _, flops in events.values()))}
    assert report.sums("flops") == {(MAIN, name): figures for name, figures in events.items()}
    assert report.notices == {}
    for name in events:
        assert (
            not (report.events[MAIN, name]["thread_use"] or {})
            .get("uncertain_flops", {})
            .get("sum")
        )
        check_time(report.events[MAIN, name], bounds[name])
    paths = report.data["profile"]["calls"]
    assert {paths[path["parent"]]["name"] for path in paths if path["name"] == "A"} == {"Step"}


@GOES_BY_THE_CLOCK
def test_a_stage_that_each_thread_pushes(marked):
    report, bounds = marked("stage_on_each_thread")
    assert report.sums("flops")["Solve", "A"] == (8, 800)
    check_time(report.events["Solve", "A"], bounds["A"])
    stages = sum(stage["work"]["time"]["max"] for stage in report.stages.values())
    assert stages == pytest.approx(report.total("time"), abs=SLACK)


@pytest.mark.parametrize("case", ["on_master", "in_two_singles"])
def test_an_event_that_one_thread_keeps_for_its_team_has_all_flops_or_is_marked(marked, case):
    report, bounds = marked(case)
    event = report.events[MAIN, "A"]
    assert report.sums("flops")[MAIN, "Step"] == (1, 800)
    assert (event["count"]["sum"], report.notices) == (4, {})
    assert event["work"]["flops"]["sum"] == 800 or event["thread_use"]["uncertain_flops"]["sum"] > 0
    assert bounds["work"][0][0] / 4 < event["work"]["time"]["max"] < bounds["Step"][0][0]


@GOES_BY_THE_CLOCK
def test_a_thread_at_a_barrier_is_idle(marked):
    for case in ("around_the_region", "on_each_thread", "in_a_chain"):
        report, bounds = marked(case)
        (wall, _), (_, working) = bounds["A"][0], bounds["work"][0]
        used = report.events[MAIN, "A"]["thread_use"]
        assert used["threads"]["max"] == 2
        assert working - SLACK <= used["busy_time"]["max"] < (working + 2 * wall) / 2


@GOES_BY_THE_CLOCK
@pytest.mark.parametrize("case", ["behind_a_lock", "among_quick_turns"])
def test_a_thread_that_waits_for_a_lock_is_idle(marked, case):
    report, bounds = marked(case)
    _, working = bounds["work"][0]
    busy = report.events[MAIN, "A"]["thread_use"]["busy_time"]["max"]
    assert working - SLACK <= busy < 1.15 * working


def test_an_untied_task_takes_its_events_from_thread_to_thread(marked):
    report, _ = marked("in_untied_tasks")
    assert (report.sums("flops")[MAIN, "A"], report.notices) == ((8, 800), {})


@GOES_BY_THE_CLOCK
def test_a_team_of_one_is_serial_work(marked):
    used = marked("too_small_to_share")[0].events[MAIN, "A"]["thread_use"]
    assert used["serial_loss"]["max"] >= 0.09 and used["uneven_loss"]["max"] < 0.02


@GOES_BY_THE_CLOCK
def test_one_slow_thread_is_a_finding(marked):
    report, bounds = marked("one_slow_thread")
    (wall, least), (_, most) = bounds["A"]
    used = report.events[MAIN, "A"]["thread_use"]
    assert least - SLACK <= used["busy_time"]["max"] <= most + SLACK
    found = findings("run.json")["thread_imbalance"]
    assert (found["event"], found["seconds"]) == ("A", pytest.approx(wall - least / 2, rel=0.2))


@GOES_BY_THE_CLOCK
@pytest.mark.parametrize("case", ["uneven_then_even", "on_a_worker"])
def test_only_the_event_in_which_a_thread_is_late_is_blamed(marked, case):
    marked(case)
    found = findings("run.json")
    first = found["thread_imbalance"]
    assert (first["event"], first["seconds"]) == ("A", pytest.approx(0.07, rel=0.2))
    assert "own_time" not in found


@GOES_BY_THE_CLOCK
def test_even_teams_of_two_sizes_lose_nothing(marked):
    used = marked("teams_of_two_sizes")[0].events[MAIN, "Step"]["thread_use"]
    assert used["uneven_loss"]["max"] < 0.01


CONSTRUCTS = """static,dynamic,monotonic,guided,runtime,if,teams,ordered,reductions,sections,nested,
ten shared,five shared,task,undeferred,untied,depend,large,constructed,taskloop,
constructed taskloop"""
NEWER = "taskloop reduction,task reduction,detach"


def check_constructs(with_newer=True, calls=1):
    names = [name.strip() for name in f"{CONSTRUCTS},{NEWER * with_newer}".split(",") if name]
    flops = {name: figures for (_, name), figures in Report().sums("flops").items()}
    flops.pop("Main", None)
    assert flops == dict.fromkeys(names, (calls, 64 * calls))
    assert Report().notices == {}


def constructs(build, compiler, *more):
    return build(
        compiler, "openmp_constructs.cpp", "-fopenmp", *more, *flags("flopsheet", "serial")
    )


@pytest.mark.parametrize(
    ("compiler", "linking"),
    [("g++", "-Wl,-z,lazy"), ("g++", "-fno-plt"), ("clang++", "-Wl,-z,lazy"), ("clang++", "-O2")],
)
def test_every_construct_gives_its_work_to_the_event_around_it(build, compiler, linking):
    program = constructs(build, compiler, linking)
    run(program, env=TWO)
    run(program, JSON, env=TWO)
    check_constructs()


def test_gccs_code_on_llvms_runtime(build):
    program = constructs(build, "g++", "-Wl,-z,lazy")
    run(program, "older", JSON, env={**TWO, "LD_PRELOAD": "libomp.so.5"})
    check_constructs(with_newer=False)


@pytest.mark.parametrize("compiler", ["g++", "clang++"])
@pytest.mark.parametrize("is_loaded_first", [False, True])
def test_python_calls_code_that_was_loaded_and_run_before_or_after(
    build, compiler, is_loaded_first
):
    load = f"library = ctypes.CDLL('{constructs(build, compiler, '-shared', '-fPIC')}')"
    steps = ["import flopsheet", f"{load}; library.constructs(True)"][
        :: -1 if is_loaded_first else 1
    ]
    script = ["import ctypes", *steps, "flopsheet.reset()", "library.constructs(True)"]
    run(PYTHON, "-c", "\n".join(script), JSON, env=TWO)
    check_constructs()


def test_each_library_keeps_its_own_copy_of_the_runtime():
    """Python's packages bring such copies. On the wrong one, each thread would run all the loop."""
    Path("count.c").write_text("""
        int count(void) {
          int count = 0;
          #pragma omp parallel for num_threads(3) reduction(+: count)
          for (int i = 0; i < 30; i++) count++;
          return count;
        }""")
    runtime = Path(run("gcc", "-print-file-name=libgomp.so.1").stdout.strip()).read_bytes()
    run("gcc", "-c", "-fPIC", "-fopenmp", "count.c")
    for letter in "abcdefghij":
        name = f"libgom{letter}.so.1"
        Path(name).write_bytes(runtime.replace(b"libgomp.so.1", name.encode()))
        run("gcc", "-shared", "count.o", name, f"-Wl,-rpath,{Path.cwd()}", "-o", f"{letter}.so")
    script = "import ctypes\nprint({ctypes.CDLL(f'./{name}.so').count() for name in 'abcdefghij'})"
    assert play(script, JSON, env=TWO).stdout == "{30}\n"
    assert Report().data["profile"]["totals"]["threads"]["max"] >= 3


@pytest.fixture(params=["gcc", "clang"])
def unmodified(build, request):
    """Runs it on one rank, behind these words, and gives the findings in its JSON and its text."""
    program = build(request.param, "openmp_plain.c", "-fopenmp", *flags("ompi-c"))

    def unmodified(*before, **env):
        options = [LIBRARY, "--log-summary=run.json,run.txt"]
        run("--bind-to", "none", *before, TOOL, "run", *options, program, ranks=1, env=TWO | env)
        return [findings("run.json"), findings("run.txt")]

    return unmodified


def findings(file):
    """By rule. The tests' library is not optimised, which holds the other findings back."""
    [diagnosis] = json.loads(run(TOOL, "diagnose", "--format=json", file).stdout)["runs"]
    return {found["rule"]: found for found in diagnosis["findings"] + diagnosis["held_back"]}


def test_an_unmodified_programs_threads_are_counted_and_judged(unmodified):
    for found in unmodified(OMP_NUM_THREADS="4"):
        assert "of 4 threads busy" in found["thread_imbalance"]["evidence"][0]
    assert "1, with 4 threads" in Path("run.txt").read_text()
    assert Report().data["hosts"]["listed"][0]["busy_threads"] == 4


@pytest.mark.skipif(len(os.sched_getaffinity(0)) < 2, reason="needs two cores")
def test_threads_that_are_bound_to_one_core_are_a_finding(unmodified):
    first, second = sorted(os.sched_getaffinity(0))[:2]
    by_launcher = unmodified("taskset", "-c", first)
    by_runtime = unmodified(OMP_PLACES=f"{{{first}}}", OMP_PROC_BIND="true")
    for found in by_launcher + by_runtime:
        assert "2 threads at work but is bound to 1 of" in found["binding"]["evidence"][0]
        assert "--cpus-per-task=2" in found["binding"]["advice"] and "oversubscribed" not in found
    for found in unmodified(OMP_PLACES=f"{{{first}}},{{{second}}}", OMP_PROC_BIND="true"):
        assert not {"binding", "oversubscribed"} & set(found)
