"""Real programs under `flopsheet run`, beside the same programs alone and their own timers."""

import argparse
import json
import os
import re
import shlex
import statistics
import subprocess
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

HERE = Path(__file__).resolve().parent
ENVIRONMENT = {
    **os.environ,
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "OMP_NUM_THREADS": "1",
}

MELT = """units lj
lattice fcc 0.8442
region box block 0 20 0 20 0 20
create_box 1 box
create_atoms 1 box
mass 1 1.0
velocity all create 3.0 87287 loop geom
pair_style lj/cut 2.5
pair_coeff 1 1 1.0 1.0 2.5
neighbor 0.3 bin
neigh_modify every 20 delay 0 check no
fix 1 all nve
thermo 100
run 800
"""
SILICON = """&control calculation='scf', pseudo_dir='/usr/share/espresso/pseudo', disk_io='none' /
&system ibrav=2, celldm(1)=10.2, nat=2, ntyp=1, ecutwfc=100 /
&electrons conv_thr=1e-10, startingwfc='atomic' /
ATOMIC_SPECIES
Si 28.086 Si.pz-vbc.UPF
ATOMIC_POSITIONS alat
Si 0.00 0.00 0.00
Si 0.25 0.25 0.25
K_POINTS automatic
10 10 10 1 1 1
"""


def output(*words: object) -> str:
    command = [str(word) for word in words]
    return subprocess.check_output(
        command, env=ENVIRONMENT, text=True, timeout=300, stdin=subprocess.DEVNULL
    )


def launch(ranks: int, *words: object, launcher: str = "mpirun.openmpi") -> tuple[str, float]:
    start = time.perf_counter()
    text = output(launcher, "--oversubscribe", "-n", ranks, *words)
    return text, time.perf_counter() - start


def sampled_share(pattern: str) -> float:
    """The percentage of the last run in functions whose name or library fits."""
    run = json.loads(Path("run.json").read_text())["data"]
    seconds = sum(
        function["time"]["seconds"]["sum"]
        for function in run["samples"]["functions"]
        if re.search(pattern, "{function} {library}".format(**function["location"]))
    )
    return 100 * seconds / run["profile"]["totals"]["work"]["time"]["sum"]


Shares = list[tuple[str, float, float]]


def lammps_shares(text: str) -> Shares:
    def own(timer: str) -> float:
        return float(re.findall(rf"^{timer} .*\| *([\d.]+)$", text, re.MULTILINE)[0])

    return [
        ("Pair", own("Pair"), sampled_share(r"::Pair\w+::|::Pair::")),
        ("Neigh", own("Neigh"), sampled_share(r"::N(Pair|Bin|eighbor)\w*::")),
    ]


def espresso_shares(text: str) -> Shares:
    def own(*timers: str) -> float:
        def seconds(timer: str) -> float:
            return float(re.findall(rf"^ +{timer} +:.*CPU +([\d.]+)s WALL", text, re.MULTILINE)[0])

        return 100 * sum(map(seconds, timers)) / seconds("PWSCF")

    # The FFTs' timers hold their transposes, which are nearly all of the program's MPI.
    return [("FFTs", own("fft", "ffts", "fftw"), sampled_share(r"fft|^MPI "))]


@dataclass
class Application:
    words: list[str]
    # The lines of its output that are results, and not times.
    results: str
    shares: Callable[[str], Shares] = lambda _: []
    launcher: str = "mpirun.openmpi"


def lammps() -> Application:
    Path("melt.in").write_text(MELT)
    words = ["lmp", "-in", "melt.in", "-log", "none"]
    return Application(words, r"^ +\d+(?: +-?[\d.]+){5} *$", lammps_shares)


def espresso() -> Application:
    Path("silicon.in").write_text(SILICON)
    # This is conda-forge's build, since Debian's is stripped of its functions' names.
    words = ["../espresso/bin/pw.x", "-in", "silicon.in"]
    return Application(words, r"total energy +=.*", espresso_shares, "../espresso/bin/mpirun")


def petsc() -> Application:
    flags = shlex.split(output("pkg-config", "--cflags", "--libs", "petsc"))
    source = HERE.parent / "tests/programs/petsc_solve.c"
    if not Path("solve").exists():
        output("mpicc.openmpi", "-O2", source, *flags, "-o", "solve")
    options = "-da_grid_x 700 -da_grid_y 700 -pc_type bjacobi -ksp_max_it 900 -ksp_monitor"
    return Application(["./solve", *options.split()], r"KSP Residual norm.*")


def measure(name: str, program: Application, tool: list[str], pairs: int) -> None:
    """Each pair is the program alone and under the tool, from the launcher's start to its end."""
    times: dict[bool, list[float]] = {False: [], True: []}
    results, shares = set(), []
    for pair in range(pairs):
        for is_profiled in (pair % 2 == 0, pair % 2 != 0):
            words = [*(tool if is_profiled else []), *program.words]
            text, seconds = launch(2, *words, launcher=program.launcher)
            times[is_profiled].append(seconds)
            results.add(tuple(re.findall(program.results, text, re.MULTILINE)))
            shares = program.shares(text) if is_profiled else shares
    longer = sorted(100 * (on / off - 1) for off, on in zip(times[False], times[True], strict=True))
    is_same = len(results) == 1 and all(results)
    print(
        f"{name}: {statistics.median(times[False]):.2f} s alone, and",
        f"{statistics.median(longer):+.1f}% under run ({longer[0]:+.1f} to {longer[-1]:+.1f});",
        "the same results" if is_same else "OTHER RESULTS",
    )
    for timer, own, ours in shares:
        print(f"  {timer}: {own:.1f}% by its own timers, and {ours:.1f}% by samples")


def measure_polling(tool: list[str], pairs: int) -> None:
    """HPCC's RandomAccess, which polls MPI between updates, by its own rate."""
    lines = Path("/usr/share/doc/hpcc/examples/_hpccinf.txt").read_text().splitlines()
    lines[5], lines[10] = "5000 Ns", "1 Ps"
    Path("hpccinf.txt").write_text("\n".join(lines) + "\n")

    def rate(*words: str) -> float:
        results = Path("hpccoutf.txt")
        results.write_text("")
        # It is the first of HPCC's tests, and the others would take minutes.
        command = ["mpirun.openmpi", "-n", "2", *words, "hpcc"]
        with subprocess.Popen(command, env=ENVIRONMENT, stderr=subprocess.DEVNULL) as job:
            while job.poll() is None and "GUP/s" not in results.read_text():
                time.sleep(0.5)
            job.terminate()
        return float(re.findall(r"(\S+) Billion", results.read_text())[0])

    shares = sorted(100 * rate(*tool) / rate() for _ in range(pairs))
    print(
        f"RandomAccess under run: {statistics.median(shares):.0f}% of its rate alone",
        f"({shares[0]:.0f} to {shares[-1]:.0f})",
    )


def measure_names(tool: list[str]) -> None:
    """What sampling adds to MPI_Finalize, in which the names are found."""
    library = Path("liblarge.so").resolve()
    if not library.exists():
        compiler = ["mpicxx.openmpi", "-g", "-O1", "-fPIC", "-DOMPI_SKIP_MPICXX"]
        Path("list.cpp").write_text("#include <vector>\nstd::vector<void (*)()> kernels;\n")
        output(*compiler, "-c", HERE / "large_library.cpp", "-o", "part.o")
        output(*compiler, "-shared", "list.cpp", *["part.o"] * 60, "-o", library)
        output(*compiler, HERE / "large_program.cpp", library, "-o", "large")
    for ranks in (2, 32):
        off, on = (
            min(float(launch(ranks, *tool, option, "./large")[0]) for _ in range(2))
            for option in ("--log-sample=off", "--log-sample")
        )
        functions = json.loads(Path("run.json").read_text())["data"]["samples"]["functions"]
        places = [row["location"] for row in functions if "Kernel" in row["location"]["function"]]
        print(
            f"names in {library.stat().st_size / 1e6:.0f} MB on {ranks} ranks: {on - off:.2f} s,",
            f"with lines for {sum(place['line'] > 0 for place in places)} of {len(places)}",
        )


def main() -> None:
    programs = {"lammps": lammps, "espresso": espresso, "petsc": petsc}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--prefix", type=Path, required=True, help="where flopsheet is installed")
    parser.add_argument("--pairs", type=int, default=11, help="of runs, with and without")
    parser.add_argument("--only", choices=[*programs, "polling", "names"])
    asked = parser.parse_args()
    prefix = asked.prefix.resolve()
    tool = [str(prefix / "bin/flopsheet"), "run", "--log-summary=run.json,run.txt"]
    (prefix / "applications").mkdir(exist_ok=True)
    os.chdir(prefix / "applications")
    for name, program in programs.items():
        if asked.only in (None, name):
            measure(name, program(), tool, asked.pairs)
    if asked.only in (None, "polling"):
        measure_polling(tool, asked.pairs)
    if asked.only in (None, "names"):
        measure_names(tool)


if __name__ == "__main__":
    main()
