/* Heat on a ring, by explicit steps: mpirun -n 3 ./heat --log-summary */
#include <flopsheet.h>
#include <mpi.h>
#include <stdio.h>

enum { CELLS = 1000, STEPS = 100 }; /* cells on each rank */

static flopsheet_event exchanging, diffusing, summing;

/* Fills the ghost cells u[0] and u[CELLS + 1] from the neighbours. */
static void exchange(double *u, int rank, int ranks) {
  int left = (rank + ranks - 1) % ranks, right = (rank + 1) % ranks;

  flopsheet_event_begin(exchanging);
  MPI_Sendrecv(&u[1], 1, MPI_DOUBLE, left, 0, &u[CELLS + 1], 1, MPI_DOUBLE, right, 0,
               MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  MPI_Sendrecv(&u[CELLS], 1, MPI_DOUBLE, right, 1, &u[0], 1, MPI_DOUBLE, left, 1, MPI_COMM_WORLD,
               MPI_STATUS_IGNORE);
  flopsheet_event_end(exchanging);
}

static void diffuse(const double *u, double *next) {
  flopsheet_event_begin(diffusing);
  for (int i = 1; i <= CELLS; i++) next[i] = 0.5 * u[i] + 0.25 * (u[i - 1] + u[i + 1]);
  flopsheet_log_flops(4.0 * CELLS);
  flopsheet_log_bytes(16.0 * CELLS);
  flopsheet_event_end(diffusing);
}

static double total(const double *u) {
  double sum = 0;

  flopsheet_event_begin(summing);
  for (int i = 1; i <= CELLS; i++) sum += u[i];
  flopsheet_log_flops(CELLS);
  MPI_Allreduce(MPI_IN_PLACE, &sum, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
  flopsheet_event_end(summing);
  return sum;
}

int main(int argc, char **argv) {
  static double u[2][CELLS + 2];
  flopsheet_class grid;
  flopsheet_stage stepping;
  int rank, ranks;

  MPI_Init(&argc, &argv);
  if (flopsheet_init(&argc, &argv) != FLOPSHEET_OK) MPI_Abort(MPI_COMM_WORLD, 2);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);

  flopsheet_class_register("Grid", &grid);
  flopsheet_event_register("Exchange", grid, &exchanging);
  flopsheet_event_register("Diffuse", grid, &diffusing);
  flopsheet_event_register("Total", grid, &summing);
  flopsheet_stage_register("Time steps", &stepping);
  flopsheet_set_problem_size((double)CELLS * ranks);

  u[0][1] = rank == 0;
  flopsheet_stage_push(stepping);
  for (int step = 0; step < STEPS; step++) {
    exchange(u[step % 2], rank, ranks);
    diffuse(u[step % 2], u[1 - step % 2]);
  }
  flopsheet_stage_pop();

  double heat = total(u[STEPS % 2]);
  if (rank == 0) printf("Total heat: %.6f\n", heat);
  return MPI_Finalize(); /* prints the table */
}
