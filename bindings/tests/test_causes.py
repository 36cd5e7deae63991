"""The first finding on real jobs with planted faults."""

import pytest
from causes import FAULTS, build, misses
from support import run

SPIN = """
import time
start, cpu = time.monotonic(), time.process_time()
while time.monotonic() < start + 1:
    pass
print(f" {time.process_time() - cpu} ")
"""


def has_the_cores():
    shares = run("python3", "-c", SPIN, ranks=2).stdout.split()
    return min(map(float, shares)) > 0.9


def test_the_first_finding_names_the_cause_and_its_place():
    build()
    wrong = [*FAULTS, "none", "none"]
    # Another process can take the cores for a moment, so a miss gets further jobs.
    for seed in (1, 2, 3):
        found = list(misses(wrong, seed))
        wrong = [job.fault for job, _ in found]
        if wrong and not has_the_cores():
            pytest.skip("other processes use the cores, which is then the true finding")
    assert found == []
