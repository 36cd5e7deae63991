/* PETSc's side of the benchmark. `petsc-peer on|off` times its probes, and `petsc-peer report FILE`
 * its report. It prints a line of `key value` for each figure. */
#include <petscsys.h>
#include <petscviewer.h>
#include <stdlib.h>
#include <string.h>

enum { EVENTS = 1000, STAGES = 4, CALLS = 20000, BATCHES = 101 };

static PetscLogEvent events[EVENTS];
static PetscLogStage stages[STAGES];

static PetscErrorCode call(int event)
{
  PetscCall(PetscLogEventBegin(events[event], 0, 0, 0, 0));
  PetscCall(PetscLogFlops(8));
  PetscCall(PetscLogEventEnd(events[event], 0, 0, 0, 0));
  return 0;
}

static PetscErrorCode one_event(void)
{
  for (int i = 0; i < CALLS; i++) PetscCall(call(0));
  return 0;
}

static PetscErrorCode many_events(void)
{
  for (int i = 0; i < CALLS / 200; i++)
    for (int event = 0; event < 200; event++) PetscCall(call(event));
  return 0;
}

static PetscErrorCode nested_events(void)
{
  for (int i = 0; i < CALLS / 8; i++) {
    for (int event = 0; event < 8; event++) {
      PetscCall(PetscLogEventBegin(events[event], 0, 0, 0, 0));
      PetscCall(PetscLogFlops(8));
    }
    for (int event = 7; event >= 0; event--) PetscCall(PetscLogEventEnd(events[event], 0, 0, 0, 0));
  }
  return 0;
}

static PetscErrorCode one_stage(void)
{
  for (int i = 0; i < CALLS; i++) {
    PetscCall(PetscLogStagePush(stages[0]));
    PetscCall(PetscLogStagePop());
  }
  return 0;
}

static int by_value(const void *a, const void *b) { return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b); }

static PetscErrorCode print_median(const char *key, PetscErrorCode (*batch)(void))
{
  double nanoseconds[BATCHES];

  for (int i = 0; i < BATCHES; i++) {
    double start = MPI_Wtime();
    PetscCall(batch());
    nanoseconds[i] = 1e9 * (MPI_Wtime() - start) / CALLS;
  }
  qsort(nanoseconds, BATCHES, sizeof *nanoseconds, by_value);
  return PetscPrintf(PETSC_COMM_WORLD, "%s %f\n", key, nanoseconds[BATCHES / 2]);
}

static PetscErrorCode time_report(const char *file)
{
  PetscViewer viewer;

  for (int stage = 0; stage < STAGES; stage++) {
    PetscCall(PetscLogStagePush(stages[stage]));
    for (int event = 0; event < EVENTS; event++) PetscCall(call(event));
    PetscCall(PetscLogStagePop());
  }
  PetscCallMPI(MPI_Barrier(PETSC_COMM_WORLD));
  double start = MPI_Wtime();
  PetscCall(PetscViewerASCIIOpen(PETSC_COMM_WORLD, file, &viewer));
  PetscCall(PetscLogView(viewer));
  PetscCall(PetscViewerDestroy(&viewer));
  return PetscPrintf(PETSC_COMM_WORLD, "report %f\n", 1e3 * (MPI_Wtime() - start));
}

int main(int argc, char **argv)
{
  PetscClassId class_id;
  char         name[32];

  if (argc < 2) return 2;
  PetscCall(PetscInitialize(NULL, NULL, NULL, NULL));
  if (strcmp(argv[1], "off")) PetscCall(PetscLogDefaultBegin());
  PetscCall(PetscClassIdRegister("Bench", &class_id));
  for (int i = 0; i < EVENTS; i++) {
    snprintf(name, sizeof name, "Event%d", i);
    PetscCall(PetscLogEventRegister(name, class_id, &events[i]));
    snprintf(name, sizeof name, "Stage%d", i);
    if (i < STAGES) PetscCall(PetscLogStageRegister(name, &stages[i]));
  }
  if (argc > 2) PetscCall(time_report(argv[2]));
  else {
    PetscCall(print_median("one", one_event));
    PetscCall(print_median("many", many_events));
    PetscCall(print_median("nested", nested_events));
    PetscCall(print_median("stage", one_stage));
  }
  return PetscFinalize();
}
