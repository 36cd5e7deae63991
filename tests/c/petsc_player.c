/* Plays a scenario through PETSc, as examples/scenario.rs does through flopsheet. */
#include <petscsys.h>

static int rank, ranks;

/* "N K" stands for N + K * rank, and K may be left out. */
static long amount(const char *numbers, int of_rank) {
  long base = 0, for_each_rank = 0;
  sscanf(numbers, "%ld %ld", &base, &for_each_rank);
  return base + for_each_rank * of_rank;
}

static PetscErrorCode ring(const char *numbers) {
  static char outgoing[1 << 20], incoming[1 << 20];
  int before = (rank + ranks - 1) % ranks, next = (rank + 1) % ranks;
  MPI_Request both[2];

  PetscCallMPI(MPI_Irecv(incoming, amount(numbers, before), MPI_BYTE, before, 0, MPI_COMM_WORLD, &both[0]));
  PetscCallMPI(MPI_Isend(outgoing, amount(numbers, rank), MPI_BYTE, next, 0, MPI_COMM_WORLD, &both[1]));
  PetscCallMPI(MPI_Waitall(2, both, MPI_STATUSES_IGNORE));
  return 0;
}

/* PETSc needs every name on every rank in one order, so a first reading only registers them. */
static PetscErrorCode play(const char *line, PetscBool only_registers) {
  char verb[16] = "", rest[200] = "", inner[200] = "";
  int player = -1, id = -1;
  double value = 1;

  sscanf(line, "%15s %199[^\n]", verb, rest);
  if (!strcmp(verb, "only")) {
    sscanf(rest, "%d %199[^\n]", &player, inner);
    return only_registers || player == rank ? play(inner, only_registers) : 0;
  }
  if (!strcmp(verb, "push")) {
    PetscCall(PetscLogStageGetId(rest, &id));
    if (id < 0) PetscCall(PetscLogStageRegister(rest, &id));
  } else if (!strcmp(verb, "begin") || !strcmp(verb, "end")) {
    PetscCall(PetscLogEventRegister(rest, PETSC_OBJECT_CLASSID, &id));
  }
  if (only_registers) return 0;

  if (!strcmp(verb, "push")) PetscCall(PetscLogStagePush(id));
  if (!strcmp(verb, "pop")) PetscCall(PetscLogStagePop());
  if (!strcmp(verb, "begin")) PetscCall(PetscLogEventBegin(id, 0, 0, 0, 0));
  if (!strcmp(verb, "end")) PetscCall(PetscLogEventEnd(id, 0, 0, 0, 0));
  if (!strcmp(verb, "flops")) PetscCall(PetscLogFlops(amount(rest, rank)));
  if (!strcmp(verb, "ring")) PetscCall(ring(rest));
  if (!strcmp(verb, "bcast")) PetscCallMPI(MPI_Bcast(&value, 1, MPI_DOUBLE, 0, MPI_COMM_WORLD));
  if (!strcmp(verb, "allreduce"))
    PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD));
  return 0;
}

int main(int argc, char **argv) {
  char line[256];

  PetscCall(PetscInitialize(&argc, &argv, NULL, NULL));
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  FILE *scenario = fopen(argv[1], "r");
  for (int reading = 0; reading < 2; reading++, rewind(scenario))
    while (fgets(line, sizeof line, scenario)) PetscCall(play(line, reading == 0));
  fclose(scenario);
  return PetscFinalize();
}
