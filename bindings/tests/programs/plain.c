/* An MPI program that knows nothing of flopsheet: plain [exit STATUS | kill | spawn COMMAND].
 * Rank r sends 10 messages of 100 (r + 1) bytes, and the last comes late to a reduction. */
#include <mpi.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

int main(int argc, char **argv) {
  static char out[10000], in[10000];
  const char *verb = argc > 1 ? argv[1] : "";
  int rank, ranks, one = 1;
  MPI_Request request;

  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  for (int i = 0; i < 10; i++) {
    MPI_Irecv(in, sizeof in, MPI_BYTE, MPI_ANY_SOURCE, 0, MPI_COMM_WORLD, &request);
    MPI_Send(out, 100 * (rank + 1), MPI_BYTE, (rank + 1) % ranks, 0, MPI_COMM_WORLD);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
  }
  if (rank == ranks - 1) usleep(100000);
  MPI_Allreduce(MPI_IN_PLACE, &one, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);

  if (!strcmp(verb, "kill")) raise(SIGTERM);
  if (!strcmp(verb, "spawn") && system(argv[2]) != 0) return 1;
  MPI_Finalize();
  return strcmp(verb, "exit") ? 0 : atoi(argv[2]);
}
