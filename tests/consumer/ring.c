#include <mpi.h>

/* Passes 800 bytes to the next rank. */
void pass_around(void)
{
  double data[100] = {0};
  int    rank, ranks;

  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  MPI_Sendrecv_replace(data, 100, MPI_DOUBLE, (rank + 1) % ranks, 0, MPI_ANY_SOURCE, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}
