"""The Python package. Each script runs in a process of its own, as the recorder is global."""

import signal
import site
import sys
import textwrap
from pathlib import Path

import pytest
from support import MAIN, PYTHON, Report, rows, run

JSON = "--log-summary=run.json"
# So that the wheel's environment finds pandas and mypy.
WITH_TOOLS = {"PYTHONPATH": site.getsitepackages()[0]}


def play(script, *words, **settings):
    heading = "import flopsheet\nfrom flopsheet import event, log_flops, stage\n"
    Path("script.py").write_text(heading + textwrap.dedent(script))
    return run(PYTHON, "script.py", *words, **settings)


def flops_of(script):
    play(script, JSON)
    assert Report().notices == {}
    return Report().sums("flops")


def test_blocks_and_decorators():
    assert flops_of("""
        import contextlib, copy, inspect
        class Solver:
            @event
            def step(self, depth=2):
                "Doc."
                log_flops(1)
                return self.step(depth=depth - 1) if depth else "done"
            @stage("Solve")
            @event
            @classmethod
            def solve(cls):
                return cls().step()
        assert Solver().solve() == "done"
        assert Solver.step.__doc__ == "Doc."
        assert str(inspect.signature(Solver.step)) == "(self, depth=2)"
        with contextlib.ExitStack() as stack:
            stack.enter_context(event("Stacked \\udce4"))
            log_flops(2**70)
        assert copy.deepcopy(event("A")) is event("A") is not stage("A")
    """) == {
        ("Solve", "Solver.solve"): (1, 3),
        ("Solve", "Solver.step"): (1, 3),
        (MAIN, r"Stacked \udce4"): (1, 2**70),
    }


def test_an_exception_passes_and_ends_its_blocks():
    assert flops_of("""
        @event("Inner")
        def fail():
            log_flops(1)
            raise KeyError
        for _ in range(3):
            try:
                with stage("Solve"), event("Outer"):
                    fail()
                raise AssertionError
            except KeyError:
                log_flops(100)
    """) == {("Solve", "Outer"): (3, 3), ("Solve", "Inner"): (3, 3)}


def test_a_generator_is_one_call_without_its_consumer():
    assert flops_of("""
        import threading, time
        @event("Produce")
        def produce():
            with event("Inside"):
                try:
                    while True:
                        log_flops((yield "item") or 1)
                except KeyError:
                    return "thrown"
                finally:
                    log_flops(10)
        items = produce()
        for sent in (None, 5):
            with event("Consume"):
                assert items.send(sent) == "item"
            log_flops(1000)
            time.sleep(0.15)
        elsewhere = threading.Thread(target=next, args=[items])
        elsewhere.start()
        elsewhere.join()
        try:
            items.throw(KeyError())
        except StopIteration as stop:
            assert stop.value == "thrown"
        next(produce())  # dropped half way
        produce()  # never started
    """) == {(MAIN, "Produce"): (2, 26), (MAIN, "Inside"): (2, 26), (MAIN, "Consume"): (2, 5)}
    report = Report()
    assert report.events[MAIN, "Produce"]["work"]["time"]["sum"] < report.total("time") - 0.29


def test_a_recursive_generator():
    assert flops_of("""
        @event("Walk")
        def walk(depth):
            log_flops(1)
            yield depth
            if depth:
                yield from walk(depth - 1)
                yield from walk(depth - 1)
        for _ in walk(3):
            log_flops(1000)
    """) == {(MAIN, "Walk"): (1, 15)}


def test_blocks_in_plain_generators_may_end_in_any_order():
    play(
        """
        def numbers(name):
            with event(name):
                yield
        first, second = numbers("A"), numbers("B")
        for steps, flops in ((first, 1), (second, 10), (first, 100), (second, 1000)):
            next(steps, None)
            log_flops(flops)
        """,
        JSON,
    )
    assert Report().sums("flops") == {(MAIN, "A"): (1, 11), (MAIN, "B"): (1, 110)}
    assert Report().notices == {"out_of_order": 1}


def test_tasks_keep_their_work_apart():
    assert flops_of("""
        import asyncio
        @event("Items")
        async def items():
            for _ in range(2):
                await asyncio.sleep(0)
                log_flops(1)
                yield
        @event("Sum")
        async def add():
            async for _ in items():
                log_flops(10)
        @stage("Side")
        async def side():
            with event("Wait"):
                await asyncio.sleep(0)
                log_flops(100)
                return 5
        async def main():
            assert await asyncio.gather(add(), side(), add()) == [None, 5, None]
        asyncio.run(main())
    """) == {(MAIN, "Sum"): (2, 44), (MAIN, "Items"): (2, 4), ("Side", "Wait"): (1, 100)}


def test_threads_share_an_event():
    assert flops_of("""
        import sys
        from concurrent.futures import ThreadPoolExecutor
        sys.setswitchinterval(1e-5)
        def work(_):
            for _ in range(5000):
                with event("Task"):
                    log_flops(2)
        with stage("Solve"), event("Pool"), ThreadPoolExecutor(4) as pool:
            list(pool.map(work, range(8)))
    """) == {("Solve", "Pool"): (1, 80_000), ("Solve", "Task"): (40_000, 80_000)}


@pytest.mark.parametrize("method", ["fork", "spawn", "forkserver"])
def test_worker_processes_write_no_report(method):
    script = """
        import multiprocessing, sys
        @event
        def work(flops):
            log_flops(flops)
        if __name__ == "__main__":
            worker = multiprocessing.get_context(sys.argv[1]).Process(target=work, args=[1000])
            worker.start()
            worker.join()
            work(1)
    """
    table = rows(play(script, method, env={"FLOPSHEET_OPTIONS": "--log-summary"}).stdout)
    assert table[MAIN, "work"][4] == "1.00e+00"


@pytest.mark.parametrize(
    ("ending", "status"),
    [("sys.exit(3)", 3), ("1 / 0", 1), ("signal.raise_signal(signal.SIGINT)", -signal.SIGINT)],
)
def test_the_report_comes_however_the_script_ends(ending, status):
    play(
        f"import signal, sys\nwith event('A'):\n    log_flops(5)\n    {ending}", JSON, status=status
    )
    assert Report().sums("flops") == {(MAIN, "A"): (1, 5)}


def test_our_options_leave_the_arguments():
    script = "import sys; print(sys.argv[1:], flopsheet.is_logging())"
    assert play(script, "-n", JSON, "--log-level=2").stdout == "['-n', '--log-level=2'] True\n"
    assert play(script).stdout == "[] False\n"
    assert "--log-every=x: give a number" in play(script, "--log-every=x", status=2).stderr


def test_petsc4py_keeps_its_option():
    Path("petsc4py.py").touch()
    script = "import sys; print(sys.argv[1:], flopsheet.is_logging())"
    assert play(script, "-log_view").stdout == "['-log_view'] False\n"


def test_wrong_uses_raise():
    play("""
        for wrong, error in [
            (lambda: event(5), TypeError),
            (lambda: event("A")(dict), TypeError),
            (lambda: log_flops("many"), TypeError),
            (lambda: flopsheet.start("--log-sumary"), ValueError),
            (lambda: flopsheet.load("absent.json"), FileNotFoundError),
            (lambda: flopsheet.load("script.py"), ValueError),
        ]:
            try:
                wrong()
                raise AssertionError(error)
            except error:
                pass
    """)


def test_figures_in_a_notebook():
    output = play("""
        assert flopsheet.report() is None
        flopsheet.start("--log-exclude=vec")
        event("Dot").set_class("Vec")
        event("Off").set_active(False)
        with event("<b>&"), event("Dot"), event("Off"):
            log_flops(8)
            flopsheet.log_bytes(64)
            flopsheet.log_count("iterations", 3)
        flopsheet.set_metadata("levels", 4)
        [record] = records = flopsheet.report()
        assert (record["event"], record["flop"], record["bytes_sum"]) == ("<b>&", 8, 64)
        assert "&lt;b&gt;&amp;" in records._repr_html_() and "<b>" not in records._repr_html_()
        assert records.runs[0]["about"]["metadata"] == [{"name": "levels", "value": "4"}]
        print(flopsheet.finalize())
    """)
    assert list(rows(output.stdout)) == [(MAIN, "<b>&")]
    assert "iterations" in output.stdout


def test_load_gives_pandas_the_columns_of_the_csv():
    play("with event('MatMult'):\n    log_flops(2e6)", "--log-summary=run.json,run.txt")
    Path("mail.txt").write_text(
        "> MatMult 274 1.0 4.0426e-03 1.1 6.35e+06 1.1 5.4e+02 5.0e+02\n"
        "> 0.0e+00  5 39 48 60  0   5 39 48 60  0  2986\n"
    )
    script = """
        import pandas, pathlib
        table = pandas.DataFrame(flopsheet.load("run.json", pathlib.Path("run.txt"), "mail.txt"))
        assert table.flop.tolist() == [2e6, 2e6, 6.35e6]
        assert table.groupby("event")["count"].sum().to_dict() == {"MatMult": 276}
        assert table.sync_time.dtype == float
    """
    before = Path("run.json").read_text()
    play(script, env={**WITH_TOOLS, "FLOPSHEET_OPTIONS": JSON})
    assert Path("run.json").read_text() == before, "reading a report must not replace it"


def test_the_types_match_the_module_and_serve_users():
    run(PYTHON, "-m", "mypy.stubtest", "flopsheet._native", env=WITH_TOOLS)
    Path("use.py").write_text(
        "import flopsheet\n"
        "@flopsheet.event\n@flopsheet.stage('S')\ndef half(x: int) -> float:\n"
        "    with flopsheet.event('A'):\n        return x / 2\n"
        "half('text')\n"
    )
    found = run(sys.executable, "-m", "mypy", "--python-executable", PYTHON, "use.py", status=1)
    assert (
        found.stdout.startswith("use.py:7: error: Argument 1") and "Found 1 error" in found.stdout
    )
