/* Times two kinds of MPI call through whatever wraps them and past it, turn by turn, on 2 ranks. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

enum { CALLS = 5000, ROUNDS = 41 };

static int rank;

static void exchange(int is_wrapped) {
  double out = 1, in;
  (is_wrapped ? MPI_Sendrecv : PMPI_Sendrecv)(&out, 1, MPI_DOUBLE, 1 - rank, 0, &in, 1, MPI_DOUBLE,
                                              1 - rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

static void probe(int is_wrapped) {
  int found;
  (is_wrapped ? MPI_Iprobe : PMPI_Iprobe)(1 - rank, 1, MPI_COMM_WORLD, &found, MPI_STATUS_IGNORE);
}

static int by_value(const void *a, const void *b) {
  return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static void compare(const char *name, void (*call)(int)) {
  double times[2][ROUNDS];

  for (int round = 0; round < ROUNDS; round++)
    for (int side = 0; side < 2; side++) {
      double start = MPI_Wtime();
      for (int i = 0; i < CALLS; i++) call(side);
      times[side][round] = (MPI_Wtime() - start) / CALLS * 1e9;
    }
  for (int side = 0; side < 2; side++) qsort(times[side], ROUNDS, sizeof(double), by_value);
  if (rank == 0)
    printf("%s: bare %.1f ns, under `flopsheet run` %.1f ns\n", name, times[0][ROUNDS / 2],
           times[1][ROUNDS / 2]);
}

int main(int argc, char **argv) {
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  compare("MPI_Sendrecv of 8 bytes", exchange);
  compare("MPI_Iprobe", probe);
  return MPI_Finalize();
}
