"""Heat on a ring, by explicit steps: mpirun -n 3 python heat.py --log-summary"""

# Before mpi4py, so that messages are counted.
import flopsheet  # isort: split

import argparse
from array import array

from mpi4py import MPI

CELLS = 1000  # on each rank
world = MPI.COMM_WORLD


@flopsheet.event("Exchange")
def exchange(u: array) -> None:
    """Fills the ghost cells at both ends from the neighbours."""
    left, right = (world.rank - 1) % world.size, (world.rank + 1) % world.size
    cells = memoryview(u)
    world.Sendrecv(cells[1:2], left, recvbuf=cells[-1:], source=right)
    world.Sendrecv(cells[-2:-1], right, recvbuf=cells[:1], source=left)


@flopsheet.event("Diffuse")
def diffuse(u: array) -> None:
    u[1:-1] = array("d", (0.5 * u[i] + 0.25 * (u[i - 1] + u[i + 1]) for i in range(1, CELLS + 1)))
    flopsheet.log_flops(4 * CELLS)


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("--steps", type=int, default=100)
    steps = parser.parse_args().steps
    flopsheet.set_problem_size(CELLS * world.size)

    u = array("d", [0.0] * (CELLS + 2))
    u[1] = world.rank == 0
    with flopsheet.stage("Time steps"):
        for _ in range(steps):
            exchange(u)
            diffuse(u)

    with flopsheet.event("Total"):
        heat = array("d", [sum(u[1:-1])])
        flopsheet.log_flops(CELLS)
        world.Allreduce(MPI.IN_PLACE, heat)
    if world.rank == 0:
        print(f"Total heat: {heat[0]:.6f}")


if __name__ == "__main__":
    main()
