// An error handler that throws, and ten exchanges after it.
#define OMPI_SKIP_MPICXX
#define MPICH_SKIP_MPICXX
#undef _GNU_SOURCE
#include "marks.h"

#include <iostream>
#include <mpi.h>

static void thrower(MPI_Comm *, int *code, ...) { throw *code; }

int main(int count, char **words) {
  int rank, value = 0;
  MPI_Errhandler handler;
  MPI_Init(&count, &words);
  START(&count, &words);
  steps();
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_create_errhandler(thrower, &handler);
  MPI_Comm_set_errhandler(MPI_COMM_WORLD, handler);
  try {
    MPI_Send(&value, 1, MPI_INT, 99, 0, MPI_COMM_WORLD);
  } catch (int) {
    std::ios::sync_with_stdio(false);
    for (int line = 0; line < 2000 && rank == 0; line++) std::cout << "caught " << line << '\n';
  }
  for (int round = 0; round < 10; round++)
    MPI_Sendrecv_replace(&value, 1, MPI_INT, 1 - rank, 0, 1 - rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  return MPI_Finalize();
}
