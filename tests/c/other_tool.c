/* Another profiler, to be preloaded. It counts the program's reductions, and the messages that
 * anyone sends through the profiling interface, which only flopsheet does. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <mpi.h>
#include <stdio.h>

static int started, reductions, own_calls;

int MPI_Init_thread(int *count, char ***arguments, int wanted, int *given)
{
  started = 1;
  return PMPI_Init_thread(count, arguments, wanted, given);
}

int MPI_Allreduce(const void *data, void *into, int count, MPI_Datatype type, MPI_Op op, MPI_Comm comm)
{
  reductions++;
  return PMPI_Allreduce(data, into, count, type, op, comm);
}

#define COUNTED(name, parameters, arguments) \
  int name parameters \
  { \
    own_calls++; \
    return ((int(*) parameters)dlsym(RTLD_NEXT, #name))arguments; \
  }

COUNTED(PMPI_Send, (const void *a, int b, MPI_Datatype c, int d, int e, MPI_Comm f), (a, b, c, d, e, f))
COUNTED(PMPI_Recv, (void *a, int b, MPI_Datatype c, int d, int e, MPI_Comm f, MPI_Status *g), (a, b, c, d, e, f, g))
COUNTED(PMPI_Bcast, (void *a, int b, MPI_Datatype c, int d, MPI_Comm e), (a, b, c, d, e))
COUNTED(PMPI_Iallreduce, (const void *a, void *b, int c, MPI_Datatype d, MPI_Op e, MPI_Comm f, MPI_Request *g), (a, b, c, d, e, f, g))
COUNTED(PMPI_Comm_create, (MPI_Comm a, MPI_Group b, MPI_Comm *c), (a, b, c))
COUNTED(PMPI_Barrier, (MPI_Comm a), (a))

int MPI_Finalize(void)
{
  int rank, code;

  PMPI_Comm_rank(MPI_COMM_WORLD, &rank);
  code = PMPI_Finalize();
  if (rank == 0) printf("other tool: %d start, %d reductions, %d other calls\n", started, reductions, own_calls);
  return code;
}
