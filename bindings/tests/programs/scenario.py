"""Plays a scenario, as examples/scenario.rs does."""

import flopsheet  # isort: split

import sys
import time
from pathlib import Path

from mpi4py import MPI

world = MPI.COMM_WORLD
stages = []


def amount(numbers, rank):
    base, for_each_rank, *_ = [*numbers.split(), 0]
    return int(base) + int(for_each_rank) * rank


def ring(numbers):
    left, right = (world.rank - 1) % world.size, (world.rank + 1) % world.size
    incoming, outgoing = bytearray(amount(numbers, left)), bytes(amount(numbers, world.rank))
    MPI.Request.Waitall([world.Irecv(incoming, left), world.Isend(outgoing, right)])


def play(line):
    match line.split(maxsplit=1):
        case ["push", name]:
            stages.append(flopsheet.stage(name))
            stages[-1].push()
        case ["pop"]:
            stages.pop().pop()
        case ["begin", name]:
            flopsheet.event(name).begin()
        case ["end", name]:
            flopsheet.event(name).end()
        case ["flops", numbers]:
            flopsheet.log_flops(amount(numbers, world.rank))
        case ["sleep", numbers]:
            time.sleep(amount(numbers, world.rank) / 1000)
        case ["ring", numbers]:
            ring(numbers)
        case ["allreduce"]:
            world.Allreduce(MPI.IN_PLACE, [bytearray(8), MPI.DOUBLE])
        case ["bcast"]:
            world.Bcast([bytearray(8), MPI.DOUBLE])
        case ["only", rest]:
            rank, command = rest.split(maxsplit=1)
            if int(rank) == world.rank:
                play(command)
        case _:
            sys.exit(f"unknown command: {line}")


for line in Path(sys.argv[1]).read_text().splitlines():
    if line.strip() and not line.startswith("#"):
        play(line.strip())
