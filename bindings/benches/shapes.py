"""Times whole runs from C and from Python that are large in one way, each at two sizes.

`shapes.py C_PROGRAM` prints the table. `shapes.py SHAPE SIZE` is one run from Python.
"""

import contextlib
import os
import subprocess
import sys
import threading
import time

SHAPES = {
    "events": (1000, 10_000),
    "stages": (100, 1000),
    "depth": (100, 1000),
    "threads": (6, 64),
}


def run(shape: str, size: int) -> None:
    import flopsheet

    def call_all(events: int, stages: int) -> None:
        for stage in range(stages):
            with flopsheet.stage(f"Stage{stage}"):
                for event in range(events):
                    with flopsheet.event(f"Event{event}"):
                        flopsheet.log_flops(8)

    def work() -> None:
        call_all(200, 1)
        all_alive.wait()

    start = time.perf_counter()
    if shape == "depth":
        with contextlib.ExitStack() as open_events:
            for event in range(size):
                open_events.enter_context(flopsheet.event(f"Event{event}"))
    elif shape == "threads":
        all_alive = threading.Barrier(size)
        threads = [threading.Thread(target=work) for _ in range(size)]
        for step in (threading.Thread.start, threading.Thread.join):
            for thread in threads:
                step(thread)
    else:
        call_all(*((size, 4) if shape == "events" else (20, size)))
    flopsheet.finalize()
    print(1e3 * (time.perf_counter() - start))


def milliseconds(program: list[str], shape: str, size: int) -> str:
    variables = os.environ | {"FLOPSHEET_OPTIONS": "--log-summary=/dev/null"}
    command = [*program, shape, str(size)]
    return f"{min(float(subprocess.check_output(command, env=variables)) for _ in range(3)):.1f}"


if len(sys.argv) == 3:
    run(sys.argv[1], int(sys.argv[2]))
else:
    for name, sizes in SHAPES.items():
        for language, program in (("C", [sys.argv[1]]), ("Python", [sys.executable, __file__])):
            times = ", ".join(milliseconds(program, name, size) for size in sizes)
            print(f"{language}, {name} {sizes}: {times} ms")
