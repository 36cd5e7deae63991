"""What `.ci/bindings build` installed, and running programs with it."""

import json
import os
import shlex
import signal
import subprocess
import textwrap
from pathlib import Path

BINDINGS = Path(__file__).resolve().parents[1]
PROGRAMS = BINDINGS / "tests/programs"
STAGE = BINDINGS / "target/stage"
PYTHON = STAGE / "venv/bin/python"
TOOL = STAGE / "openmpi/bin/flopsheet"
MAIN = "Main Stage"
JSON = "--log-summary=run.json"

ENVIRONMENT = {
    **{name: value for name, value in os.environ.items() if not name.startswith("FLOPSHEET")},
    # Unbuffered, Python writes a line in pieces, and the pieces of several ranks get mixed.
    "PYTHONUNBUFFERED": "",
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "OMPI_MCA_rmaps_base_oversubscribe": "1",
    "PRTE_MCA_rmaps_default_mapping_policy": ":oversubscribe",  # For Open MPI 5.
    # Shared memory only, so that MPI starts without looking for networks.
    "OMPI_MCA_pml": "ob1",
    "OMPI_MCA_btl": "self,vader",
}


def run(*words, ranks=None, mpi="openmpi", status=0, env=None, seconds=60, cwd=None):
    """Runs a command to its end, in the time limit, and checks its status unless that is None."""
    launcher = [f"mpirun.{mpi}", "-n", ranks] if ranks else []
    command = [str(word) for word in [*launcher, *words]]
    with subprocess.Popen(
        command,
        env={**ENVIRONMENT, **(env or {})},
        cwd=cwd,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
    ) as process:
        try:
            out, err = process.communicate(timeout=seconds)
        except subprocess.TimeoutExpired:
            os.killpg(process.pid, signal.SIGKILL)
            raise
    assert status in (None, process.returncode), f"{shlex.join(command)}\n{out}\n{err}"
    return subprocess.CompletedProcess(command, process.returncode, out, err)


def play(script, *words, **settings):
    """Runs Python in a process of its own, as the recorder is global."""
    heading = "import flopsheet\nfrom flopsheet import event, log_flops, stage\n"
    Path("script.py").write_text(heading + textwrap.dedent(script))
    return run(PYTHON, "script.py", *words, **settings)


def flags(package, mpi="openmpi"):
    search = {"PKG_CONFIG_PATH": str(STAGE / mpi / "lib/pkgconfig")}
    return shlex.split(run("pkg-config", "--cflags", "--libs", package, env=search).stdout)


def rows(table):
    """The rows of the one table in a program's output, split into fields, by stage and event."""
    assert table.count("performance summary") == 1, table
    found, stage = {}, None
    for line in table[table.index("--- Event Stage") :].splitlines():
        if line.startswith("--- Event Stage"):
            stage = line.split(": ", 1)[1]
        elif line.startswith("-----"):
            return found
        elif line:
            name, *fields = line.split()
            found[stage, name] = fields
    raise AssertionError(table)


class Report:
    """A report that was written as JSON."""

    def __init__(self, file="run.json"):
        self.data = json.loads(Path(file).read_text())["data"]
        self.stages = {stage["name"]: stage for stage in self.data["profile"]["stages"]}
        self.events = {
            (name, event["name"]): event
            for name, stage in self.stages.items()
            for event in stage["events"]
        }
        self.notices = {notice["kind"]: notice["count"] for notice in self.data["notices"]}

    def total(self, figure):
        return self.data["profile"]["totals"]["work"][figure]["sum"]

    def sums(self, *figures):
        """Each event's calls and other figures, summed over ranks."""
        return {
            key: (event["count"]["sum"], *(event["work"][figure]["sum"] for figure in figures))
            for key, event in self.events.items()
        }
