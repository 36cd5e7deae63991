"""As rust/mixed.rs: mixed.py LIBRARY ORDER, where ORDER lists what to load first."""

import ctypes
import importlib
import sys

for part in sys.argv[2].split(","):
    if part == "library":
        ctypes.CDLL(sys.argv[1])
    elif part == "unstarted":
        importlib.import_module("mpi4py").rc.initialize = False
    else:
        importlib.import_module(part)

flopsheet, MPI = sys.modules["flopsheet"], sys.modules["mpi4py.MPI"]
if not MPI.Is_initialized():
    MPI.Init()
kernel = ctypes.CDLL(sys.argv[1]).kernel


@flopsheet.event("Outer")
def steps():
    flopsheet.log_flops(10)
    yield
    kernel()
    MPI.COMM_WORLD.Allreduce(MPI.IN_PLACE, [bytearray(8), MPI.DOUBLE])


with flopsheet.stage("Solve"):
    for _ in range(5):
        for _ in steps():
            flopsheet.log_flops(1000)
if "unstarted" in sys.argv[2]:
    MPI.Finalize()
