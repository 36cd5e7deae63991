/* Jobs that a profiler could change or miscount. Rank 0 prints what it finds. */
#include "marks.h"

#include <fcntl.h>
#include <mpi.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <time.h>
#include <unistd.h>

#define WORLD MPI_COMM_WORLD
static int rank, ranks;

static void sums(void) {
  int own = rank + 1, sum = 0, found = 0;
  usleep(100000);
  MPI_Iprobe(MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, &found, MPI_STATUS_IGNORE);
  COLLECTIVE("Step", MPI_COMM_SELF);
  if (found) puts("a stray message");
  MPI_Allreduce(&own, &sum, 1, MPI_INT, MPI_SUM, WORLD);
  if (rank == 0) printf("sum %d\n", sum);
}

static void marks_an_event_on_two_communicators(void) {
  MPI_Comm pairs[2];
  for (int pair = 0; pair < 2; pair++) {
    MPI_Comm_split(WORLD, rank == 0 || rank == pair + 1 ? 0 : MPI_UNDEFINED, 0, &pairs[pair]);
    if (pairs[pair] != MPI_COMM_NULL) COLLECTIVE("Dot", pairs[pair]);
  }
  for (int pair = 0; pair < 2; pair++) {
    if (pairs[pair] == MPI_COMM_NULL) continue;
    BEGIN("Dot");
    MPI_Barrier(pairs[pair]);
    END("Dot");
  }
}

static void leaves_before_a_marked_event(void) {
  COLLECTIVE("Dot", WORLD);
  if (rank > 0) return;
  BEGIN("Dot");
  END("Dot");
}

static void checkpoint(int number) {
  char name[] = "checkpoint-0";
  name[11] += rank;
  nanosleep(&(struct timespec){0, 700000000}, 0);
  close(open(name, O_WRONLY | O_CREAT, 0600));
  pause();
  _exit(number);
}

static void checkpoints_on_sigterm(void) {
  signal(SIGTERM, checkpoint);
  MPI_Barrier(WORLD);
  if (rank == 0) kill(getppid(), SIGTERM);
  for (;;) pause();
}

static void crashes(void) {
  MPI_Barrier(WORLD);
  if (rank == 1) *(volatile int *)8 = 1;
  MPI_Barrier(WORLD);
}

static void makes_a_fatal_mpi_error(void) {
  MPI_Barrier(WORLD);
  if (rank == 1) MPI_Send(&rank, 1, MPI_INT, 99, 0, WORLD);
  MPI_Barrier(WORLD);
}

static void is_killed_after_15_seconds(void) {
  if (rank == 1) sleep(15), raise(SIGKILL);
  MPI_Request request;
  BEGIN("Dot");
  MPI_Ibarrier(WORLD, &request);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
}

static char *program;

static void spawns_a_worker(void) {
  MPI_Comm other;
  MPI_Comm_get_parent(&other);
  if (other == MPI_COMM_NULL)
    MPI_Comm_spawn(program, MPI_ARGV_NULL, 1, MPI_INFO_NULL, 0, WORLD, &other, MPI_ERRCODES_IGNORE);
  else
    steps();
  MPI_Comm_disconnect(&other);
}

static void exchange(void) {
  for (int round = 0; round < 10; round++)
    MPI_Sendrecv_replace(&(int){0}, 1, MPI_INT, 1 - rank, 0, 1 - rank, 0, WORLD, MPI_STATUS_IGNORE);
}

static jmp_buf place;
static void jump(MPI_Comm *comm, int *code, ...) { (void)comm, longjmp(place, *code); }

static void jumps_out_of_an_error_handler(void) {
  MPI_Errhandler handler;
  MPI_Comm_create_errhandler(jump, &handler);
  MPI_Comm_set_errhandler(WORLD, handler);
  if (!setjmp(place)) MPI_Send(&rank, 1, MPI_INT, 99, 0, WORLD);
  exchange();
}

static void passes_a_null_type(void) {
  MPI_Comm own;
  MPI_Comm_dup(WORLD, &own);
  MPI_Comm_set_errhandler(own, MPI_ERRORS_RETURN);
  int code = MPI_Send(&rank, 1, MPI_DATATYPE_NULL, 0, 0, own);
  if (rank == 0) printf("refused: %d\n", code != MPI_SUCCESS);
}

enum { LARGE = 100000 };
static char data[LARGE];

static void restarts_a_buffered_send(void) {
  static char room[11 * (LARGE + MPI_BSEND_OVERHEAD)];
  MPI_Request request;
  if (rank == 0) {
    MPI_Buffer_attach(room, sizeof room);
    MPI_Bsend_init(data, LARGE, MPI_CHAR, 1, 0, WORLD, &request);
    for (int round = 0; round < 10; round++) {
      round % 2 ? MPI_Start(&request) : MPI_Startall(1, &request);
      MPI_Wait(&request, MPI_STATUS_IGNORE);
    }
    MPI_Request_free(&request);
    MPI_Buffer_detach(&(void *){0}, &(int){0});
  } else {
    usleep(200000);
    for (int round = 0; round < 10; round++) MPI_Recv(data, LARGE, MPI_CHAR, 0, 0, WORLD, MPI_STATUS_IGNORE);
  }
}

static void *send_with(void *type) {
  MPI_Ssend(data, 1, *(MPI_Datatype *)type, 1, 0, WORLD);
  return 0;
}

static void frees_a_type_in_use(void) {
  if (rank == 0) {
    MPI_Datatype type;
    pthread_t sender;
    MPI_Type_contiguous(1000, MPI_CHAR, &type);
    MPI_Type_commit(&type);
    pthread_create(&sender, 0, send_with, &type);
    MPI_Recv(0, 0, MPI_CHAR, 1, 1, WORLD, MPI_STATUS_IGNORE);
    MPI_Type_free(&type);
    MPI_Send(0, 0, MPI_CHAR, 1, 2, WORLD);
    pthread_join(sender, 0);
  } else {
    MPI_Probe(0, 0, WORLD, MPI_STATUS_IGNORE);
    MPI_Send(0, 0, MPI_CHAR, 0, 1, WORLD);
    MPI_Recv(0, 0, MPI_CHAR, 0, 2, WORLD, MPI_STATUS_IGNORE);
    MPI_Recv(data, 1000, MPI_CHAR, 0, 0, WORLD, MPI_STATUS_IGNORE);
  }
}

int main(int count, char **words) {
  int given, wants_threads = strstr(getenv("CASE"), "type") != 0;
  MPI_Init_thread(&count, &words, wants_threads ? MPI_THREAD_MULTIPLE : MPI_THREAD_SINGLE, &given);
  START(&count, &words);
  MPI_Comm_rank(WORLD, &rank);
  MPI_Comm_size(WORLD, &ranks);
  program = words[0];
  steps();
  CASE(sums);
  CASE(spawns_a_worker);
  CASE(marks_an_event_on_two_communicators);
  CASE(leaves_before_a_marked_event);
  CASE(checkpoints_on_sigterm);
  CASE(crashes);
  CASE(makes_a_fatal_mpi_error);
  CASE(is_killed_after_15_seconds);
  CASE(jumps_out_of_an_error_handler);
  CASE(passes_a_null_type);
  CASE(restarts_a_buffered_send);
  CASE(frees_a_type_in_use);
  return MPI_Finalize();
}
