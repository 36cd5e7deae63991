/* A program of a job that does not link flopsheet. */
#include <mpi.h>

int main(int argc, char **argv)
{
  double one = 1, sum;
  int    ranks;

  MPI_Init(&argc, &argv);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  MPI_Allreduce(&one, &sum, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
  MPI_Finalize();
  return sum != ranks;
}
