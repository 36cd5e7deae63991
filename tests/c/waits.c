/* On two ranks: ways to wait for a late rank, and calls whose bytes are known.
   `begin` ends the event before and begins one of this name. */
#include <mpi.h>
#include <stdio.h>
#include <time.h>

#define WORLD MPI_COMM_WORLD
#define NONE MPI_STATUS_IGNORE
#define LARGE (1 << 18)

static char out[8 * LARGE], in[8 * LARGE];
static int rank;

static void rest(long milliseconds) { nanosleep(&(struct timespec){0, milliseconds * 1000000}, NULL); }

/* Rank 0 is late for each of three rounds. Both print the seconds that they spent in them. */
#define LATE(name, first, second)                \
  {                                              \
    double spent = 0;                            \
    for (int round = 0; round < 3; round++) {    \
      begin("Between");                          \
      MPI_Barrier(WORLD);                        \
      begin(name);                               \
      if (rank == 0) rest(30);                   \
      double start = MPI_Wtime();                \
      if (rank == 0) { first; } else { second; } \
      spent += MPI_Wtime() - start;              \
    }                                            \
    begin("Between");                            \
    printf("spent %s %.6f\n", name, spent);      \
  }
#define BOTH(name, call) LATE(name, call, call)

void late_ranks(void (*begin)(const char *)) {
  MPI_Request q[2];
  MPI_Comm copy;
  MPI_Status statuses[1];
  int other, done, which[2];
  MPI_Comm_rank(WORLD, &rank);
  other = 1 - rank;
  LATE("recv", MPI_Send(out, 8, MPI_CHAR, 1, 0, WORLD), MPI_Recv(in, 8, MPI_CHAR, 0, 0, WORLD, NONE));
  LATE("roomy", MPI_Send(out, 8, MPI_CHAR, 1, 0, WORLD), MPI_Recv(in, sizeof in, MPI_CHAR, 0, 0, WORLD, NONE));
  LATE("large", MPI_Send(out, LARGE, MPI_CHAR, 1, 0, WORLD), MPI_Recv(in, LARGE, MPI_CHAR, 0, 0, WORLD, NONE));
  LATE("send", MPI_Recv(in, LARGE, MPI_CHAR, 1, 0, WORLD, NONE), MPI_Send(out, LARGE, MPI_CHAR, 0, 0, WORLD));
  LATE("wait", MPI_Send(out, 8, MPI_CHAR, 1, 0, WORLD), MPI_Irecv(in, 8, MPI_CHAR, 0, 0, WORLD, q); MPI_Wait(q, NONE));
  LATE("roomy-wait", MPI_Send(out, 8, MPI_CHAR, 1, 0, WORLD), MPI_Irecv(in, sizeof in, MPI_CHAR, 0, 0, WORLD, q); MPI_Wait(q, NONE));
  q[0] = MPI_REQUEST_NULL;
#define POST MPI_Irecv(in, sizeof in, MPI_CHAR, 0, 0, WORLD, q + 1)
  LATE("roomy-all", MPI_Send(out, 8, MPI_CHAR, 1, 0, WORLD), POST; MPI_Waitall(2, q, MPI_STATUSES_IGNORE));
  LATE("roomy-any", MPI_Send(out, 8, MPI_CHAR, 1, 0, WORLD), POST; MPI_Waitany(2, q, which, statuses));
  LATE("roomy-some", MPI_Send(out, 8, MPI_CHAR, 1, 0, WORLD), POST; MPI_Waitsome(2, q, &done, which, MPI_STATUSES_IGNORE));
  LATE("probe", MPI_Send(out, 8, MPI_CHAR, 1, 0, WORLD), MPI_Probe(0, 0, WORLD, NONE); MPI_Recv(in, 8, MPI_CHAR, 0, 0, WORLD, NONE));
  BOTH("waitall", MPI_Irecv(in, LARGE, MPI_CHAR, other, 0, WORLD, q); MPI_Isend(out, LARGE, MPI_CHAR, other, 0, WORLD, q + 1);
       MPI_Waitall(2, q, MPI_STATUSES_IGNORE));
  BOTH("sendrecv", MPI_Sendrecv(out, 9000, MPI_CHAR, other, 0, in, 9000, MPI_CHAR, other, 0, WORLD, NONE));
  BOTH("bcast", MPI_Bcast(in, 100, MPI_CHAR, 0, WORLD));
  BOTH("reduce", MPI_Reduce(out, in, 1, MPI_INT, MPI_SUM, 1, WORLD));
  BOTH("gather", MPI_Gather(out, 1000, MPI_CHAR, in, 1000, MPI_CHAR, 1, WORLD));
  BOTH("iallreduce", MPI_Iallreduce(out, in, 1, MPI_INT, MPI_SUM, WORLD, q); MPI_Wait(q, NONE));
  BOTH("ibcast", MPI_Ibcast(in, 100, MPI_CHAR, 0, WORLD, q); MPI_Wait(q, NONE));
  BOTH("dup", MPI_Comm_dup(WORLD, &copy); MPI_Comm_free(&copy));
  fflush(stdout);
}

/* Each event's name ends in the bytes that the two ranks give to it together. */
void known_bytes(void (*begin)(const char *)) {
  int counts[] = {3, 5}, at[] = {0, 8}, two = 2, yes = 1;
  MPI_Request q;
  MPI_Comm ring;
  MPI_File file;
  MPI_Datatype triple;
  MPI_Comm_rank(WORLD, &rank);
  MPI_Cart_create(WORLD, 1, &two, &yes, 0, &ring);
  MPI_Type_contiguous(3, MPI_INT, &triple);
  MPI_Type_commit(&triple);
  begin("allreduce 80"), MPI_Allreduce(MPI_IN_PLACE, in, 10, MPI_INT, MPI_SUM, WORLD);
  begin("alltoall 4000"), MPI_Alltoall(out, 1000, MPI_CHAR, in, 1000, MPI_CHAR, WORLD);
  begin("allgather 48"), MPI_Allgather(MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, in, 2, triple, WORLD);
  begin("allgatherv 32"), MPI_Allgatherv(out, counts[rank], MPI_INT, in, counts, at, MPI_INT, WORLD);
  begin("bcast 120"), MPI_Bcast(in, 10, triple, 1, WORLD);
  begin("ibcast 7"), MPI_Ibcast(in, 7, MPI_CHAR, 0, WORLD, &q), MPI_Wait(&q, NONE);
  begin("gather 56"), MPI_Gather(out, 7, MPI_INT, in, 7, rank ? MPI_DATATYPE_NULL : MPI_INT, 0, WORLD);
  begin("gatherv 32"), MPI_Gatherv(out, counts[rank], MPI_INT, in, rank ? NULL : counts, at, MPI_INT, 0, WORLD);
  begin("scatterv 32"), MPI_Scatterv(out, rank ? counts : NULL, at, MPI_INT, in, counts[rank], MPI_INT, 1, WORLD);
  begin("alltoallv 64"), MPI_Alltoallv(out, counts, at, MPI_INT, in, (int[]){counts[rank], counts[rank]}, at, MPI_INT, WORLD);
  begin("reduce_scatter 64"), MPI_Reduce_scatter(out, in, counts, MPI_INT, MPI_SUM, WORLD);
  begin("neighbours 160"), MPI_Neighbor_alltoall(out, 10, MPI_INT, in, 10, MPI_INT, ring);
  begin("file 0");
  MPI_File_open(WORLD, "data.bin", MPI_MODE_CREATE | MPI_MODE_RDWR, MPI_INFO_NULL, &file);
  MPI_File_write_at_all(file, rank * LARGE, out, LARGE, MPI_CHAR, NONE);
  MPI_File_iread_at(file, 0, in, 100, triple, &q), MPI_Wait(&q, NONE);
  MPI_File_close(&file);
}
