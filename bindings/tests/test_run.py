"""`flopsheet run`."""

import re
import signal
from pathlib import Path

import pytest
from support import JSON, MAIN, PROGRAMS, PYTHON, STAGE, TOOL, Report, flags, rows, run


def library(mpi):
    return f"--library={STAGE / mpi / 'lib/libflopsheet.so'}"


@pytest.fixture
def plain(build):
    return build("mpicc.openmpi", "plain.c")


@pytest.mark.parametrize("mpi", ["openmpi", "mpich"])
def test_each_mpi_function_has_a_row(build, mpi):
    run(TOOL, "run", library(mpi), JSON, build(f"mpicc.{mpi}", "plain.c"), ranks=3, mpi=mpi)
    report = Report()
    assert report.sums("messages", "message_bytes", "reductions") == {
        (MAIN, "MPI_Irecv"): (30, 0, 0, 0),
        (MAIN, "MPI_Send"): (30, 30, 6000, 0),
        (MAIN, "MPI_Wait"): (30, 0, 0, 0),
        (MAIN, "MPI_Allreduce"): (3, 0, 0, 3),
    }
    reduction = report.events[MAIN, "MPI_Allreduce"]
    assert reduction["slowest"]["rank"] != 2, "the others wait for the last rank"
    assert report.notices == {}


def test_the_table_is_the_default_and_the_status_is_kept(plain):
    output = run(TOOL, "run", plain, "exit", 7, "--log-summary=its-own", status=7)
    assert re.search(r"^  MPI_Send +10 ", output.stdout, re.MULTILINE)
    assert rows(output.stdout) == {}
    assert not Path("its-own").exists()


def test_a_signal_is_kept_and_so_is_the_profile(plain):
    run(TOOL, "run", JSON, plain, "kill", status=-signal.SIGTERM)
    assert Report().total("messages") == 10


def test_a_death_before_mpi_starts_leaves_no_earlier_report_in_its_place(plain):
    Path("run.json").write_text("an earlier run")
    run(TOOL, "run", JSON, "./absent", status=127)
    assert Path("run.json").read_text() == "an earlier run"
    run(TOOL, "run", JSON, plain, ranks=2)
    assert [file.name for file in Path().iterdir()] == ["run.json"]
    finished = Path("run.json").read_text()
    run(TOOL, "run", JSON, "sh", "-c", "kill -KILL $$", status=-signal.SIGKILL)
    [kept] = Path().iterdir()
    assert (kept.name.startswith("run.json.before-"), kept.read_text()) == (True, finished)


def test_a_script_around_the_program_writes_no_report(plain):
    output = run(TOOL, "run", "bash", "-c", f"ls; {plain}; true", ranks=2)
    assert len(re.findall(r"^  MPI_Send +10 .* 20 +150 B", output.stdout, re.MULTILINE)) == 1
    assert output.stderr == ""


def test_a_scripts_last_command_does_not_replace_the_report(plain):
    run(TOOL, "run", JSON, "bash", "-c", f"{plain}; exec ls")
    assert Report().total("messages") == 10


def test_files_are_named_from_where_the_tool_started(plain):
    Path("scratch").mkdir()
    options = [JSON, "--log-trace=trace.json"]
    run(TOOL, "run", *options, "sh", "-c", f"cd scratch && {plain}; cd ..; rm -r scratch")
    assert Report().total("messages") == 10
    assert Path("trace.json").exists()


def test_the_command_line_wins_over_the_environment(plain):
    variables = {"FLOPSHEET_OPTIONS": "--log-trace=environment.json --log-summary=run.json\r"}
    run(TOOL, "run", "--log-trace=command.json", library("openmpi"), plain, env=variables)
    assert {file.name for file in Path().iterdir()} == {"command.json", "run.json"}


def test_children_are_left_alone(plain):
    Path("link.so").symlink_to(STAGE / "openmpi/lib/libflopsheet.so")
    words = ["--library=link.so", JSON, plain, "spawn", "env > seen"]
    run(TOOL, "run", *words, env={"LD_PRELOAD": "libm.so.6"})
    seen = re.findall(r"^(?:LD_PRELOAD|FLOPSHEET).*", Path("seen").read_text(), re.MULTILINE)
    assert seen == ["LD_PRELOAD=libm.so.6"]


def test_an_unmodified_python_script_keeps_its_ctrl_c():
    script = """
import signal
from mpi4py import MPI
MPI.COMM_WORLD.Barrier()
try:
    signal.raise_signal(signal.SIGINT)
except KeyboardInterrupt:
    MPI.COMM_WORLD.Barrier()
"""
    run(TOOL, "run", JSON, PYTHON, "-c", script, ranks=2)
    assert Report().sums()[MAIN, "MPI_Barrier"] == (4,)


@pytest.mark.parametrize(
    ("ours", "theirs", "files"),
    [
        ("openmpi", "mpich", "libmpich.so.*libmpi.so"),
        ("mpich", "openmpi", "libmpi.so.*libmpich.so"),
    ],
)
def test_another_mpi_is_refused(build, ours, theirs, files):
    refused = run(TOOL, "run", library(ours), build(f"mpicc.{theirs}", "plain.c"), status=2)
    assert re.search(f"this program uses the MPI in .*{files}.*MPICC", refused.stderr)


def test_a_library_without_mpi_is_refused_for_an_mpi_program(plain):
    assert "built without MPI" in run(TOOL, "run", library("serial"), plain, status=2).stderr


@pytest.mark.parametrize("around", [[], ["env"], ["sh", "-c"]], ids=["alone", "env", "script"])
@pytest.mark.parametrize("mpi", ["openmpi", "mpich"])
def test_the_library_for_the_programs_mpi_is_picked(build, mpi, around):
    run(TOOL, "run", JSON, *around, build(f"mpicc.{mpi}", "plain.c"), ranks=2, mpi=mpi)
    assert Report().total("messages") == 20


def test_a_shells_command_tells_the_mpi_without_a_launcher(build):
    run(TOOL, "run", JSON, "sh", "-c", f"{build('mpicc.mpich', 'plain.c')} exit 0")
    assert Report().total("messages") == 10


def test_an_mpi_of_our_abi_under_another_soname_is_used_alone():
    """conda-forge and Intel call MPICH's library `libmpi.so.12`, and Debian `libmpich.so.12`."""
    debians = Path(run("cc", "-print-file-name=libmpich.so.12").stdout.strip()).read_bytes()
    Path("libmpi.so.12").write_bytes(debians.replace(b"libmpich.so.12\0", b"libmpi.so.12\0\0\0"))
    includes = [flag for flag in flags("mpich") if flag.startswith("-I")]
    run("cc", *includes, PROGRAMS / "plain.c", "libmpi.so.12", f"-Wl,-rpath,{Path.cwd()}")
    look = "cat /proc/$PPID/maps > maps; env > seen"
    run(TOOL, "run", JSON, "./a.out", "spawn", look, ranks=2, mpi="mpich")
    assert Report().total("messages") == 20
    assert set(re.findall(r"/(libmpi[^/\n]*)$", Path("maps").read_text(), re.M)) == {"libmpi.so.12"}
    assert "LD_PRELOAD" not in Path("seen").read_text()


@pytest.mark.parametrize("mpi", ["openmpi", "serial"])
def test_a_program_without_mpi_has_a_report(mpi):
    script = "import subprocess, time; subprocess.run(['true']); time.sleep(0.1); exit(3)"
    output = run(TOOL, "run", library(mpi), JSON, PYTHON, "-c", script, status=3)
    about = Report().data["run"]
    assert (about["mpi_library"], about["unmodified"], output.stderr) == (None, True, "")
    assert Report().total("time") > 0.1


def test_a_driver_without_mpi_leaves_the_report_to_its_child(plain):
    script = f"import subprocess; subprocess.run(['mpirun.openmpi', '-n', '2', '{plain}'])"
    output = run(TOOL, "run", "--log-summary=-,run.json", PYTHON, "-c", script)
    assert output.stdout.count("performance summary") == 1
    assert (Report().total("messages"), output.stderr) == (20, "")
    assert [file.name for file in Path().iterdir()] == ["run.json"]


def test_one_rank_is_timed_from_the_start_of_mpi_as_several_are():
    script = """
import time
time.sleep(1)
start = time.monotonic()
from mpi4py import MPI
MPI.Finalize()
print(time.monotonic() - start)
"""
    output = run(TOOL, "run", JSON, PYTHON, "-c", script)
    assert Report().total("time") < float(output.stdout)


def test_the_wheel_has_the_command_and_needs_no_other_library():
    command, nothing_installed = PYTHON.with_name("flopsheet"), {"HOME": str(Path.cwd())}
    script = (
        "import os; assert os.system('ls') == 0; from mpi4py import MPI; MPI.COMM_WORLD.Barrier()"
    )
    output = run(command, "run", JSON, PYTHON, "-c", script, ranks=2, env=nothing_installed)
    assert (Report().sums()[MAIN, "MPI_Barrier"], output.stderr) == ((2,), "")
    assert run(command, "show", "run.json").stdout == run(TOOL, "show", "run.json").stdout
    assert "absent.json" in run(command, "show", "absent.json", status=2).stderr


def test_another_mpi_is_refused_for_python_too():
    script = "import flopsheet; from mpi4py import MPI"
    refused = run(TOOL, "run", library("mpich"), PYTHON, "-c", script, status=2)
    assert refused.stdout == ""
    assert re.search("uses the MPI in .*libmpi.so.*built for .*libmpich.so", refused.stderr)


@pytest.mark.parametrize(
    ("words", "status", "message"),
    [
        (["--library=absent.so", "true"], 2, "can't load"),
        (["--log-sumary", "true"], 2, "`--log-sumary` is not one of"),
        (["--log-summary"], 2, "name a program"),
        (["./absent"], 127, "can't run ./absent"),
        (["--log-summary", "run.json", "true"], 127, "write --log-summary=run.json"),
        (["/dev/null"], 126, "can't run /dev/null"),
        (["sh", "-c", "exec bash -c :"], 0, "never called MPI_Init"),
    ],
)
def test_what_gives_no_report_says_why(words, status, message):
    assert message in run(TOOL, "run", *words, status=status).stderr


def test_an_unwritable_report_is_refused_at_the_start(plain):
    assert "can't write" in run(TOOL, "run", "--log-summary=no/run.json", plain, status=2).stderr


def test_a_static_program_is_refused():
    Path("empty.c").write_text("int main(void) { return 0; }")
    run("cc", "-static", "empty.c")
    assert "linked statically" in run(TOOL, "run", "./a.out", status=2).stderr


@pytest.mark.parametrize("module", ["-UF08", "-DF08"])
@pytest.mark.parametrize("mpi", ["openmpi", "mpich"])
def test_fortran_is_counted(build, mpi, module):
    program = build(f"mpif90.{mpi}", "plain.F90", module)
    assert "total 20" in run(TOOL, "run", library(mpi), JSON, program, ranks=2, mpi=mpi).stdout
    assert Report().sums("messages", "message_bytes", "reductions") == {
        (MAIN, "MPI_Recv_init"): (2, 0, 0, 0),
        (MAIN, "MPI_Send_init"): (2, 0, 0, 0),
        (MAIN, "MPI_Startall"): (10, 10, 400, 0),
        (MAIN, "MPI_Waitall"): (10, 0, 0, 0),
        (MAIN, "MPI_Allreduce"): (2, 0, 0, 2),
    }
    assert Report().notices == {}


def test_a_hardened_fortran_library_is_counted_in_a_linked_program():
    """Such a library's imports are read-only, as on Fedora."""
    Path("mpifort.c").write_text(
        "#include <mpi.h>\nvoid send_(void) { PMPI_Sendrecv_replace((int[1]){0}, 1, MPI_INT, "
        "0, 0, 0, 0, MPI_COMM_SELF, MPI_STATUS_IGNORE); }"
    )
    Path("main.c").write_text(
        "#include <flopsheet.h>\n#include <mpi.h>\nvoid send_(void);\nint main(void) "
        "{ MPI_Init(0, 0); flopsheet_init(0, 0); send_(); return MPI_Finalize(); }"
    )
    hardened = ["-shared", "-fPIC", "-fno-plt", "-Wl,-z,relro,-z,now"]
    run("mpicc.openmpi", *hardened, "mpifort.c", "-o", "libmpifort.so")
    run("mpicc.openmpi", "main.c", *flags("flopsheet"), "./libmpifort.so")
    run("./a.out", JSON)
    assert (Report().total("messages"), Report().total("message_bytes")) == (1, 4)


def test_a_programs_own_pmpi_calls_stay_uncounted():
    Path("own.c").write_text(
        "#include <mpi.h>\nint main(void) { MPI_Init(0, 0); PMPI_Barrier(MPI_COMM_WORLD); "
        "MPI_Barrier(MPI_COMM_WORLD); return MPI_Finalize(); }"
    )
    run("mpicc.openmpi", "own.c")
    run(TOOL, "run", JSON, "./a.out")
    assert Report().sums() == {(MAIN, "MPI_Barrier"): (1,)}


def test_fortran_that_is_loaded_after_mpi_has_started_is_counted():
    """A library is known by what it imports. Its name differs between MPIs and their versions."""
    Path("late.c").write_text(
        "#include <mpi.h>\nvoid mpi_send_(void) { PMPI_Sendrecv_replace((int[1]){0}, 1, MPI_INT, "
        "0, 0, 0, 0, MPI_COMM_SELF, MPI_STATUS_IGNORE); }"
    )
    run("mpicc.openmpi", "-shared", "-fPIC", "late.c", "-o", "late.so")
    script = "from mpi4py import MPI; import ctypes; ctypes.CDLL('./late.so').mpi_send_()"
    for words in (
        [TOOL, "run", PYTHON, "-c", script],
        [PYTHON, "-c", f"import flopsheet; {script}"],
    ):
        run(*words, env={"FLOPSHEET_OPTIONS": JSON})
        assert (Report().total("messages"), Report().notices) == (1, {})


@pytest.mark.parametrize("preconditioner", ["bjacobi", "gamg"])
def test_a_petsc_solve_shows_the_messages_of_its_own_log(build, preconditioner):
    solve = [build("mpicc.openmpi", "petsc_solve.c", *flags("petsc")), "-pc_type", preconditioner]
    log = run(TOOL, "run", JSON, *solve, "-log_view", ranks=3).stdout
    [printed] = re.findall(r"^MPI Msg Count:.* (\S+)$", log, re.MULTILINE)
    assert Report().total("messages") == float(printed)
    run(TOOL, "run", JSON, *solve, ranks=3)
    assert Report().total("messages") == float(printed)
