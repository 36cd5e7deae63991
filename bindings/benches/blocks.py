"""Times a `with` block through flopsheet and through petsc4py, turn by turn."""

import statistics
import timeit

import flopsheet
from petsc4py import PETSc

CALLS, ROUNDS = 20_000, 101

CASES = {
    "a kept event": ("with ours: pass", "with theirs: pass"),
    "an event by name": ("with flopsheet.event('A'): pass", "with PETSc.Log.Event('A'): pass"),
    "ours by name, theirs kept": ("with flopsheet.event('A'): pass", "with theirs: pass"),
    "a kept event with flops": (
        "with ours: flopsheet.log_flops(8)",
        "with theirs: PETSc.Log.logFlops(8)",
    ),
}


def compare(logging: str) -> None:
    setup = "ours, theirs = flopsheet.event('A'), PETSc.Log.Event('A')"
    for case, statements in CASES.items():
        timers = [timeit.Timer(statement, setup, globals=globals()) for statement in statements]
        rounds = [[timer.timeit(CALLS) / CALLS * 1e9 for timer in timers] for _ in range(ROUNDS)]
        ours, theirs = map(statistics.median, zip(*rounds, strict=True))
        print(
            f"Python, logging {logging + ',':4} {case + ':':26} flopsheet {ours:5.1f} ns, "
            f"petsc4py {theirs:5.1f} ns, ratio {theirs / ours:.2f}"
        )


if __name__ == "__main__":
    compare("off")
    flopsheet.start()
    PETSc.Log.begin()
    compare("on")
