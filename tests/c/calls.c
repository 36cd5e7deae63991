/* Makes every kind of MPI call on two ranks, as a C library of a Rust program would. Before each
 * group it tells the program what one rank's messages, their bytes and its reductions should be. */
#include <mpi.h>
#include <stddef.h>

typedef void (*Expect)(const char *what, int messages, int bytes, int reductions);

static double      out[64], in[64];
static int         rank, other;
static MPI_Request receiving, request;
static Expect      expect;

#define WORLD MPI_COMM_WORLD
#define WAIT  MPI_Wait(&request, MPI_STATUS_IGNORE)
#define STARTED_TWICE MPI_Start(&request), WAIT, MPI_Startall(1, &request), WAIT, MPI_Request_free(&request)

/* A ready send needs the receive to be posted. Its buffer is larger than any message. */
#define RECEIVED(call) \
  MPI_Irecv(in, 64, MPI_DOUBLE, other, 0, WORLD, &receiving), MPI_Barrier(WORLD), call, MPI_Wait(&receiving, MPI_STATUS_IGNORE)

#define SEND(Send, Isend, c) \
  expect(#Send #c, 4, 8 * (3 + 5 + 2 * 7), 0); \
  RECEIVED(MPI_##Send##c(out, 3, MPI_DOUBLE, other, 0, WORLD)); \
  RECEIVED((MPI_##Isend##c(out, 5, MPI_DOUBLE, other, 0, WORLD, &request), WAIT)); \
  MPI_##Send##_init##c(out, 7, MPI_DOUBLE, other, 0, WORLD, &request); \
  RECEIVED((MPI_Start(&request), WAIT)); \
  RECEIVED((MPI_Startall(1, &request), WAIT)); \
  MPI_Request_free(&request)

#if MPI_VERSION >= 4
  #define PERSISTENT(Name, c, ...) \
    expect(#Name "_init" #c, 0, 0, 2); \
    MPI_##Name##_init##c(__VA_ARGS__, MPI_INFO_NULL, &request), STARTED_TWICE
#else
  #define PERSISTENT(...)
#endif

#define COLLECTIVE(Name, Iname, c, ...) \
  expect(#Name #c, 0, 0, 2); \
  MPI_##Name##c(__VA_ARGS__), MPI_##Iname##c(__VA_ARGS__, &request), WAIT; \
  PERSISTENT(Name, c, __VA_ARGS__)

#define ONE_SIDED(Name, Rname, c, ...) \
  expect(#Name #c, 2, 2 * 24, 0); \
  MPI_Win_lock(MPI_LOCK_EXCLUSIVE, other, 0, window); \
  MPI_##Name##c(__VA_ARGS__, window), MPI_Win_flush(other, window), MPI_##Rname##c(__VA_ARGS__, window, &request), WAIT; \
  MPI_Win_unlock(other, window)

#define WITH_COUNTS(c, Count, Displacement) \
  { \
    Count        counts[] = {2, 2}; \
    Displacement at[] = {0, 2}, at_bytes[] = {0, 16}; \
    MPI_Aint     at_addresses[] = {0, 16}; \
    MPI_Datatype D = MPI_DOUBLE, types[] = {MPI_DOUBLE, MPI_DOUBLE}; \
    SEND(Send, Isend, c); \
    SEND(Bsend, Ibsend, c); \
    SEND(Ssend, Issend, c); \
    SEND(Rsend, Irsend, c); \
    expect("Sendrecv" #c, 2, 8 * (3 + 4), 0); \
    MPI_Sendrecv##c(out, 3, D, other, 0, in, 64, D, other, 0, WORLD, MPI_STATUS_IGNORE); \
    MPI_Sendrecv_replace##c(in, 4, D, other, 0, other, 0, WORLD, MPI_STATUS_IGNORE); \
    COLLECTIVE(Allreduce, Iallreduce, c, out, in, 2, D, MPI_SUM, WORLD); \
    COLLECTIVE(Reduce, Ireduce, c, out, in, 2, D, MPI_SUM, 0, WORLD); \
    COLLECTIVE(Bcast, Ibcast, c, in, 2, D, 1, WORLD); \
    COLLECTIVE(Scan, Iscan, c, out, in, 2, D, MPI_SUM, WORLD); \
    COLLECTIVE(Exscan, Iexscan, c, out, in, 2, D, MPI_SUM, WORLD); \
    COLLECTIVE(Reduce_scatter, Ireduce_scatter, c, out, in, counts, D, MPI_SUM, WORLD); \
    COLLECTIVE(Reduce_scatter_block, Ireduce_scatter_block, c, out, in, 2, D, MPI_SUM, WORLD); \
    COLLECTIVE(Gather, Igather, c, out, 2, D, in, 2, D, 0, WORLD); \
    COLLECTIVE(Gatherv, Igatherv, c, out, 2, D, in, counts, at, D, 0, WORLD); \
    COLLECTIVE(Scatter, Iscatter, c, out, 2, D, in, 2, D, 0, WORLD); \
    COLLECTIVE(Scatterv, Iscatterv, c, out, counts, at, D, in, 2, D, 0, WORLD); \
    COLLECTIVE(Allgather, Iallgather, c, out, 2, D, in, 2, D, WORLD); \
    COLLECTIVE(Allgatherv, Iallgatherv, c, out, 2, D, in, counts, at, D, WORLD); \
    COLLECTIVE(Alltoall, Ialltoall, c, out, 2, D, in, 2, D, WORLD); \
    COLLECTIVE(Alltoallv, Ialltoallv, c, out, counts, at, D, in, counts, at, D, WORLD); \
    COLLECTIVE(Alltoallw, Ialltoallw, c, out, counts, at_bytes, types, in, counts, at_bytes, types, WORLD); \
    COLLECTIVE(Neighbor_allgather, Ineighbor_allgather, c, out, 2, D, in, 2, D, line); \
    COLLECTIVE(Neighbor_allgatherv, Ineighbor_allgatherv, c, out, 2, D, in, counts, at, D, line); \
    COLLECTIVE(Neighbor_alltoall, Ineighbor_alltoall, c, out, 2, D, in, 2, D, line); \
    COLLECTIVE(Neighbor_alltoallv, Ineighbor_alltoallv, c, out, counts, at, D, in, counts, at, D, line); \
    COLLECTIVE(Neighbor_alltoallw, Ineighbor_alltoallw, c, out, counts, at_addresses, types, in, counts, at_addresses, types, line); \
    expect("in place" #c, 0, 0, 4); \
    MPI_Allreduce##c(MPI_IN_PLACE, in, 2, D, MPI_SUM, WORLD); \
    MPI_Allgather##c(MPI_IN_PLACE, 9, MPI_DATATYPE_NULL, in, 2, D, WORLD); \
    MPI_Allgatherv##c(MPI_IN_PLACE, 9, MPI_DATATYPE_NULL, in, counts, at, D, WORLD); \
    MPI_Alltoall##c(MPI_IN_PLACE, 9, MPI_DATATYPE_NULL, in, 2, D, WORLD); \
    ONE_SIDED(Put, Rput, c, out, 3, D, other, 0, 3, D); \
    ONE_SIDED(Get, Rget, c, in, 3, D, other, 0, 3, D); \
    ONE_SIDED(Accumulate, Raccumulate, c, out, 3, D, other, 0, 3, D, MPI_SUM); \
    ONE_SIDED(Get_accumulate, Rget_accumulate, c, out, 3, D, in, 3, D, other, 0, 3, D, MPI_SUM); \
  }

/* Each must be seen by itself, since the test asks for some time in MPI under every name. */
#define TIMED(Name, ...) expect(#Name, 0, 0, 0), MPI_##Name(__VA_ARGS__)
#define SPLIT(Name, ...) TIMED(File_##Name##_begin, file, __VA_ARGS__, 2, MPI_DOUBLE), TIMED(File_##Name##_end, file, in, MPI_STATUS_IGNORE)

static void only_timed(MPI_Win window)
{
  MPI_Comm   comm;
  MPI_File   file;
  MPI_Info   info;
  MPI_Offset bytes;
  void      *buffer;
  int        number;

  MPI_Info_create(&info);
  TIMED(File_open, WORLD, "more", MPI_MODE_CREATE | MPI_MODE_RDWR, info, &file);
  TIMED(File_set_info, file, info), TIMED(File_set_atomicity, file, 0);
  SPLIT(write_all, in), SPLIT(write_at_all, 16 * rank, in), SPLIT(write_ordered, in);
  TIMED(File_seek, file, 0, MPI_SEEK_SET), TIMED(File_seek_shared, file, 0, MPI_SEEK_SET);
  SPLIT(read_all, in), SPLIT(read_at_all, 16 * rank, in), SPLIT(read_ordered, in);
  TIMED(File_get_size, file, &bytes), TIMED(File_get_position_shared, file, &bytes), TIMED(File_close, &file);
  TIMED(File_delete, "more", info); /* It fails on the later rank, which takes time too. */
  TIMED(Win_set_info, window, info);
  TIMED(Comm_dup, WORLD, &comm), TIMED(Comm_set_info, comm, info), TIMED(Comm_disconnect, &comm);
  TIMED(Recv_init, in, 1, MPI_DOUBLE, other, 0, WORLD, &request);
  TIMED(Request_get_status, request, &number, MPI_STATUS_IGNORE);
#if MPI_VERSION * 10 + MPI_SUBVERSION >= 41
  TIMED(Request_get_status_all, 1, &request, &number, MPI_STATUSES_IGNORE);
  TIMED(Request_get_status_any, 1, &request, &number, (int[]){0}, MPI_STATUS_IGNORE);
  TIMED(Request_get_status_some, 1, &request, &number, (int[]){0}, MPI_STATUSES_IGNORE);
  TIMED(Buffer_flush);
  MPI_Comm_attach_buffer(WORLD, in, sizeof in);
  TIMED(Comm_flush_buffer, WORLD), TIMED(Comm_detach_buffer, WORLD, &buffer, &number);
#endif
  MPI_Request_free(&request);
#if MPI_VERSION >= 4
  TIMED(Comm_idup_with_info, WORLD, info, &comm, &request), PMPI_Wait(&request, MPI_STATUS_IGNORE), MPI_Comm_free(&comm);
  TIMED(Barrier_init, WORLD, info, &request), MPI_Request_free(&request);
#endif
  TIMED(Buffer_detach, &buffer, &number);
  MPI_Info_free(&info);
}

static void odd_cases(MPI_Win window)
{
  long         value = 1, old;
  MPI_Datatype type;
  MPI_Comm     comm, between;
  MPI_File     file;

  expect("atomics", 2, 2 * sizeof value, 0);
  MPI_Win_fence(0, window);
  MPI_Fetch_and_op(&value, &old, MPI_LONG, other, 8, MPI_SUM, window);
  MPI_Win_fence(0, window);
  MPI_Compare_and_swap(&value, &value, &old, MPI_LONG, other, 8, window);
  MPI_Put(out, 3, MPI_DOUBLE, MPI_PROC_NULL, 0, 3, MPI_DOUBLE, window);
  MPI_Win_fence(MPI_MODE_NOSUCCEED, window);

  expect("nobody", 0, 0, 0);
  MPI_Send(out, 3, MPI_DOUBLE, MPI_PROC_NULL, 0, WORLD);
  MPI_Sendrecv(out, 3, MPI_DOUBLE, MPI_PROC_NULL, 0, in, 3, MPI_DOUBLE, MPI_PROC_NULL, 0, WORLD, MPI_STATUS_IGNORE);
  MPI_Send_init(out, 3, MPI_DOUBLE, MPI_PROC_NULL, 0, WORLD, &request), STARTED_TWICE;

  expect("an empty message", 1, 0, 0);
  RECEIVED(MPI_Send(NULL, 0, MPI_DOUBLE, other, 0, WORLD));

  /* The second type may well get the first one's handle. */
  expect("derived types", 2, 2 * (3 * 2 + 3 * 1) * 8, 0);
  for (int block = 2; block > 0; block--) {
    MPI_Type_vector(3, block, 5, MPI_DOUBLE, &type), MPI_Type_commit(&type);
    RECEIVED(MPI_Send(out, 2, type, other, 0, WORLD));
    MPI_Type_free(&type);
  }

  expect("a persistent receive after a freed send", 1, 8, 0);
  MPI_Send_init(out, 9, MPI_DOUBLE, other, 0, WORLD, &request), MPI_Request_free(&request);
  MPI_Recv_init(in, 9, MPI_DOUBLE, other, 0, WORLD, &request), MPI_Start(&request);
  MPI_Send(out, 1, MPI_DOUBLE, other, 0, WORLD), WAIT, MPI_Request_free(&request);

  expect("communicators of one rank, of two, and of one again", 0, 0, 1);
  for (int turn = 0; turn < 3; turn++) {
    MPI_Comm_split(WORLD, turn == 1 ? 0 : rank, 0, &comm);
    MPI_Allreduce(out, in, 1, MPI_DOUBLE, MPI_SUM, comm), MPI_Comm_free(&comm);
  }

  expect("an intercommunicator", 0, 0, 1);
  MPI_Intercomm_create(MPI_COMM_SELF, 0, WORLD, other, 0, &between);
  MPI_Allgatherv(out, 1, MPI_DOUBLE, in, (int[]){1}, (int[]){0}, MPI_DOUBLE, between), MPI_Comm_free(&between);

  expect("barriers and files", 0, 0, 0);
  MPI_Barrier(WORLD), MPI_Ibarrier(WORLD, &request), WAIT;
  MPI_File_open(WORLD, "data", MPI_MODE_CREATE | MPI_MODE_RDWR | MPI_MODE_DELETE_ON_CLOSE, MPI_INFO_NULL, &file);
  MPI_File_write_at_all(file, 16 * rank, out, 2, MPI_DOUBLE, MPI_STATUS_IGNORE), MPI_File_close(&file);

  expect("a call that fails", 0, 0, 0);
  MPI_Comm_dup(WORLD, &comm), MPI_Comm_set_errhandler(comm, MPI_ERRORS_RETURN);
  if (MPI_Send(out, 1, MPI_DATATYPE_NULL, other, 0, comm) == MPI_SUCCESS) MPI_Abort(WORLD, 1);
  MPI_Comm_free(&comm);

#if MPI_VERSION >= 4
  expect("Isendrecv", 2, 8 * (3 + 4), 0);
  MPI_Isendrecv(out, 3, MPI_DOUBLE, other, 0, in, 3, MPI_DOUBLE, other, 0, WORLD, &request), WAIT;
  MPI_Isendrecv_replace_c(in, 4, MPI_DOUBLE, other, 0, other, 0, WORLD, &request), WAIT;

  expect("partitions", 1, 2 * 3 * 8, 0);
  MPI_Precv_init(in, 2, 3, MPI_DOUBLE, other, 0, WORLD, MPI_INFO_NULL, &receiving), MPI_Start(&receiving);
  MPI_Psend_init(out, 2, 3, MPI_DOUBLE, other, 0, WORLD, MPI_INFO_NULL, &request), MPI_Start(&request);
  MPI_Pready_range(0, 1, request), WAIT, MPI_Wait(&receiving, MPI_STATUS_IGNORE);
  MPI_Request_free(&request), MPI_Request_free(&receiving);
#endif
}

void every_call(Expect callback)
{
  static char buffer[1 << 16];
  double     *shared;
  MPI_Comm    line;
  MPI_Win     window;

  expect = callback;
  MPI_Comm_rank(WORLD, &rank);
  other = 1 - rank;
  MPI_Buffer_attach(buffer, sizeof buffer);
  MPI_Cart_create(WORLD, 1, (int[]){2}, (int[]){0}, 0, &line);
  MPI_Win_allocate(sizeof out, sizeof *out, MPI_INFO_NULL, WORLD, &shared, &window);
  WITH_COUNTS(, int, int)
#if MPI_VERSION >= 4
  WITH_COUNTS(_c, MPI_Count, MPI_Aint)
#endif
  MPI_Barrier(WORLD);
  odd_cases(window);
  only_timed(window);
  MPI_Win_free(&window), MPI_Comm_free(&line);
}
