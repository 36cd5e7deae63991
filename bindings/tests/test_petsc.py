"""Programs that use PETSc, against its own log."""

import csv
import platform
import re
import struct
from dataclasses import dataclass
from pathlib import Path

import pytest
from support import JSON, MAIN, PROGRAMS, PYTHON, STAGE, TOOL, Report, flags, run

CSV = ["-log_view", ":petsc.csv:ascii_csv"]
CONDA = STAGE / "conda"
PETSC4PY = {"PYTHONPATH": "/usr/lib/petsc/lib/python3/dist-packages"}
SOLVES = {
    "gamg": "petsc_solve.c -ksp_type cg -pc_type gamg",
    "multigrid": "petsc_bratu.c -pc_type mg -pc_mg_levels 3 -pc_mg_log",
    "fas": "petsc_bratu.c -snes_type fas -snes_fas_levels 2 -snes_fas_log -snes_max_it 2",
    "schwarz": "petsc_bratu.c -pc_type asm -snes_type newtontr",
    "implicit": "petsc_heat.c -ts_type bdf",
    "explicit": "petsc_heat.c -ts_type rk",
}


@dataclass
class Petsc:
    compiler: str
    flags: list
    launcher: str
    build: object

    def program(self, source, *flags):
        return self.build(self.compiler, source, *flags, *self.flags)

    def run(self, *words, ranks=1, **settings):
        return run(self.launcher, "-n", ranks, *words, **settings)


@pytest.fixture
def debian(build):
    return Petsc("mpicc.openmpi", [*flags("petsc"), "-lm"], "mpirun.openmpi", build)


@pytest.fixture
def conda(build):
    if not CONDA.exists():
        pytest.skip("conda-forge's PETSc needs micromamba")
    links = [f"-L{CONDA}/lib", f"-Wl,-rpath,{CONDA}/lib", "-lpetsc", "-lmpi", "-lm"]
    return Petsc("cc", [f"-I{CONDA}/include", *links], CONDA / "bin/mpiexec", build)


@pytest.fixture(params=["debian", "conda"])
def petsc(request):
    return request.getfixturevalue(request.param)


def own_log():
    """Each row's figures on each rank. A stage's row has the event `summary`."""
    found = {}
    for row in csv.DictReader(Path("petsc.csv").read_text().splitlines()):
        key = tuple(" ".join(row[name].split()) for name in ("Stage Name", "Event Name"))
        found.setdefault(key, []).append((int(row["Count"]), float(row["FLOP"])))
    # Stages that were never pushed are listed too.
    used = {key[0] for key, ranks in found.items() if any(flops for _, flops in ranks)}
    return {
        (stage, event): ranks
        for (stage, event), ranks in found.items()
        if (stage in used if event == "summary" else any(count for count, _ in ranks))
    }


def events_of(report):
    return {key: sums for key, sums in report.sums("flops").items() if key[1][:4] != "MPI_"}


def assert_agreement(least_rows, *, with_stages=True):
    report, theirs = Report(), own_log()
    assert report.notices == {}
    assert set(events_of(report)) == {key for key in theirs if key[1] != "summary"}
    assert len(theirs) >= least_rows
    for (stage, event), ranks in theirs.items():
        if event == "summary" and not with_stages:
            continue
        ours = report.stages[stage] if event == "summary" else report.events[stage, event]
        counts, flops = zip(*ranks, strict=True)
        for part, of in (("sum", sum), ("max", max)):
            assert event == "summary" or ours["count"][part] == of(counts), (stage, event)
            # PETSc prints six digits.
            assert ours["work"]["flops"][part] == pytest.approx(of(flops), rel=5e-6), (stage, event)


@pytest.mark.parametrize("ranks", [1, 2, 3])
@pytest.mark.parametrize("solve", SOLVES)
def test_every_row_has_petscs_count_and_flops(petsc, solve, ranks):
    source, *options = SOLVES[solve].split()
    words = [petsc.program(source), *options]
    # On two ranks the logs come from two runs, since PETSc acts otherwise while its own is on.
    if ranks == 2:
        petsc.run(*words, *CSV, ranks=ranks)
    petsc.run(TOOL, "run", JSON, *words, *([] if ranks == 2 else CSV), ranks=ranks)
    assert_agreement(least_rows=8)


def bind_to_itself(library):
    """Makes the relocations of its own functions relative, as `-Bsymbolic-functions` does."""
    data = bytearray(library.read_bytes())
    [start], [count] = struct.unpack_from("Q", data, 40), struct.unpack_from("H", data, 60)
    sections = [struct.unpack_from("IIQQQQI", data, start + 64 * at) for at in range(count)]
    for *_, offset, size, symbols in filter(lambda section: section[1] == 4, sections):
        for at in range(offset, offset + size, 24):
            kind, symbol = struct.unpack_from("II", data, at + 8)
            _, info, _, home, value = struct.unpack_from(
                "IBBHQ", data, sections[symbols][4] + 24 * symbol
            )
            if kind in (6, 7) and info & 15 == 2 and home != 0:
                struct.pack_into("QQ", data, at + 8, 8, value)
    Path(library.name).write_bytes(data)


@pytest.mark.skipif(platform.machine() != "x86_64", reason="the relocations are x86-64's")
@pytest.mark.parametrize("solve", ["gamg", "multigrid", "fortran"])
def test_a_petsc_that_is_linked_as_on_ubuntu_is_logged(debian, build, solve):
    bind_to_itself(Path("/usr/lib/petsc/lib/libpetsc_real.so.3.18"))
    if solve == "fortran":
        words = [build("mpif90.openmpi", "petsc_norms.F90", *flags("petsc"))]
    else:
        source, *options = SOLVES[solve].split()
        words = [debian.program(source), *options]
    variables = {"LD_LIBRARY_PATH": str(Path.cwd()), "LD_BIND_NOW": "1"}
    assert f"{Path.cwd()}/libpetsc" in run("ldd", words[0], env=variables).stdout
    debian.run(TOOL, "run", JSON, *words, *CSV, env=variables)
    assert_agreement(least_rows=4)


@pytest.mark.parametrize("ranks", [1, 2, 3])
def test_petsc4py_is_logged(ranks):
    words = [PYTHON, PROGRAMS / "petsc_solve.py", "-pc_type", "gamg", *CSV]
    run(TOOL, "run", JSON, *words, ranks=ranks, env=PETSC4PY)
    assert_agreement(least_rows=50)


@pytest.mark.parametrize("launch", [[], [TOOL, "run"]], ids=["alone", "run"])
@pytest.mark.parametrize("first", ["", "from petsc4py import PETSc"], ids=["ours", "petsc"])
def test_a_script_that_imports_us_has_one_table(first, launch):
    script = f"""
{first}
import flopsheet
from petsc4py import PETSc
x = PETSc.Vec().createSeq(100)
with flopsheet.stage("Own stage"), flopsheet.event("Own"):
    x.dot(x)
    PETSc.Log.logFlops(1000)
print(PETSc.Log.isActive())
"""
    output = run(*launch, PYTHON, "-c", script, env={**PETSC4PY, "FLOPSHEET_OPTIONS": JSON})
    found = events_of(Report())
    assert (found["Own stage", "Own"], found["Own stage", "VecDot"]) == ((1, 1199), (1, 199))
    assert output.stdout == "False\n"


def test_fortran_is_logged(build):
    program = build("mpif90.openmpi", "petsc_norms.F90", *flags("petsc"))
    run(TOOL, "run", JSON, program, *CSV, ranks=2)
    assert_agreement(least_rows=4)
    assert Report().sums("flops")["Norms", "Step"] == (6, 6 * (200 + 5))


def test_objects_are_counted_as_in_petscs_log(petsc):
    log = petsc.run(TOOL, "run", JSON, petsc.program("petsc_bratu.c"), "-log_view").stdout
    solve = log[log.index("Object Type") :].split("--- Event Stage 2: Solve")[1].split("===")[0]
    rows = re.findall(r"^ *(\S.*?) +(\d+) +(\d+)$", solve, re.MULTILINE)
    ours = Report().stages["Solve"]["objects"]
    assert len(rows) > 3
    assert {(row["class"], row["created"]["sum"], row["destroyed"]["sum"]) for row in ours} == {
        (name, int(created), int(destroyed)) for name, created, destroyed in rows
    }


def test_the_printing_of_petscs_log_is_left_out_and_the_logs_compare(petsc):
    def reductions(*options):
        words = ["--log-summary=run.json", petsc.program("petsc_solve.c"), *options]
        petsc.run(TOOL, "run", *words, ranks=2)
        return Report().total("reductions")

    alone = reductions()
    assert alone <= reductions("-log_view", ":petsc.txt") < alone + 20
    compared = run(TOOL, "compare", "petsc.txt", "run.json").stdout
    assert "KSPSolve" in compared
    assert ("MPI_" in compared, "(not set)" in compared) == (False, False)


def test_a_class_can_be_left_out(debian):
    debian.run(TOOL, "run", JSON, "--log-exclude=vector", debian.program("petsc_solve.c"))
    names = {event for _, event in Report().events}
    assert ("MatMult" in names, "VecNorm" in names) == (True, False)


def test_petscs_switches_are_followed(petsc):
    petsc.run(TOOL, "run", JSON, petsc.program("petsc_uses.c"), "switches", *CSV)
    # PETSc leaves the flops during a pause out of every stage.
    assert_agreement(least_rows=4, with_stages=False)


def test_the_program_can_start_petscs_own_log(petsc):
    output = petsc.run(TOOL, "run", JSON, petsc.program("petsc_uses.c"), "own-log")
    assert output.stdout == "active 0 then 1, 1 call of 10. flops\n"
    assert events_of(Report()) == {(MAIN, "Work"): (2, 11)}


def test_the_program_can_wrap_petscs_callbacks(debian):
    output = debian.run(TOOL, "run", JSON, debian.program("petsc_uses.c"), "wrapped")
    assert output.stdout == "wrapped 1 of 2\n"
    assert events_of(Report()) == {(MAIN, "Work"): (2, 11)}


def test_events_end_where_an_error_leaves_them(petsc):
    output = petsc.run(TOOL, "run", JSON, petsc.program("petsc_uses.c"), "caught")
    found = events_of(Report())
    assert "1 2.5 3 4 five" in output.stderr
    assert [found[MAIN, name] for name in ("KSPSolve", "PCApply", "Outer")] == [
        (2, 0),
        (2, 0),
        (1, 1),
    ]
    assert Report().notices == {}


def test_a_warm_up_is_in_a_stage_of_its_own(petsc):
    petsc.run(TOOL, "run", JSON, petsc.program("petsc_uses.c"), "warm-up")
    flops = {name: stage["work"]["flops"]["sum"] for name, stage in Report().stages.items()}
    assert flops == {MAIN: 0, "Timed (switched off)": 1, "Timed": 10}
    assert events_of(Report())["Timed", "Work"] == (1, 10)


def test_petsc_can_start_twice(petsc):
    petsc.run(TOOL, "run", JSON, petsc.program("petsc_uses.c"), "twice")
    assert events_of(Report()) == {(MAIN, "Work"): (2, 11)}


@pytest.mark.parametrize(
    ("order", "early"), [("first", {(MAIN, "Work"): (1, 1), ("Stage", "Outer"): (1, 0)}), ("", {})]
)
def test_a_linked_program_has_one_table(debian, order, early):
    debian.run(debian.program("petsc_uses.c", "-DLINKED", *flags("flopsheet")), order, JSON)
    late = {("Stage", "Own"): (1, 1110), ("Stage", "Work"): (1, 10)}
    assert (events_of(Report()), Report().notices) == ({**early, **late}, {})
    assert Report().stages["Stage"]["work"]["flops"]["sum"] == 11110


def test_the_programs_output_is_the_same(petsc):
    Path("plugin.c").write_text(
        '#include <stdio.h>\nint PetscDLLibraryRegister_plugin(void) { return puts("plugin") < 0; }'
    )
    run("cc", "-shared", "-fPIC", "plugin.c", "-o", "libplugin.so")
    options = "-dll_append ./libplugin.so -snes_monitor -options_left -objects_dump -malloc_dump"
    words = [petsc.program("petsc_bratu.c"), *options.split(), "-fp_trap"]
    bare, ours = petsc.run(*words), petsc.run(TOOL, "run", JSON, *words)
    assert (ours.stdout, ours.stderr) == (bare.stdout, bare.stderr)
    assert "plugin\n" in ours.stdout
    assert Report().sums()["Solve", "SNESSolve"] == (1,)


def test_one_rank_under_run_adds_no_collective(petsc):
    solve = petsc.program("petsc_solve.c")
    petsc.run(TOOL, "run", "--log-local", solve, ":", "-n", 1, solve, seconds=30)
    [snapshot] = Path().glob("*.ranks/*.json")
    assert "KSPSolve" in snapshot.read_text()


def test_a_killed_solve_names_its_open_events(petsc):
    petsc.run(TOOL, "run", JSON, petsc.program("petsc_uses.c"), "killed", status=None)
    assert "KSPSolve > PCApply > Work" in run(TOOL, "show", "run.json").stdout


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("enum { MINOR = 99 };", "it is release 3.99, and we know 3.18 to 3.26"),
        ("enum { MINOR = 22 };", "it was configured with --with-log=0"),
        (
            "enum { MINOR = 22 }; void PetscLogStagePush(void) {}",
            "this build of 3.22 is unlike those that we know",
        ),
    ],
)
def test_an_unknown_petsc_gets_one_line(source, cause):
    Path("petsc.c").write_text(
        f"#include <mpi.h>\n{source}\nint PetscInitialize(void) {{ return MPI_Init(0, 0); }}\n"
        "int PetscGetVersionNumber(int *a, int *b) { *a = 3; *b = MINOR; return 0; }"
    )
    Path("main.c").write_text(
        "#include <mpi.h>\nint PetscInitialize(void);\n"
        "int main(void) { return PetscInitialize() || MPI_Finalize(); }"
    )
    run("mpicc.openmpi", "-shared", "-fPIC", "petsc.c", "-o", "libpetsc.so")
    run("mpicc.openmpi", "main.c", "./libpetsc.so")
    said = run(TOOL, "run", JSON, "./a.out", ranks=2).stderr
    assert said == f"flopsheet: PETSc's events are not logged, since {cause}\n"
    assert Report().events == {}


def test_each_thread_of_a_thread_safe_petsc_has_its_own_flops():
    source = PROGRAMS / "petsc_stand_in.c"
    run("cc", "-shared", "-fPIC", "-DLIBRARY", source, "-o", "libpetsc.so")
    run("cc", "-pthread", source, "./libpetsc.so")
    run(TOOL, "run", JSON, "./a.out")
    assert events_of(Report()) == {(MAIN, "First"): (1, 1), (MAIN, "Second"): (1, 10)}
    assert Report().data["run"]["metadata"]["PETSc"].startswith("3.22.1, with debugging")


def test_petscs_flops_count_for_the_events_of_rust(debian):
    library = debian.program("petsc_flops.c", "-shared", "-fPIC")
    debian.run(STAGE / "openmpi/bin/petsc-flops", library, JSON)
    report = Report()
    assert report.sums("flops") == {("Solve", "Outer"): (10, 43000), ("Solve", "Inner"): (10, 3000)}
    assert [stage["work"]["flops"]["sum"] for stage in report.stages.values()] == [10, 43200]
