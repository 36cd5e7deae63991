/* An instrumented library: 100 flops, and a message of 64 bytes to the next rank. */
#include <flopsheet.h>
#include <mpi.h>

void kernel(void) {
  static flopsheet_event event;
  char out[64] = {0}, in[64];
  int rank, ranks;

  if (!event) {
    flopsheet_init(NULL, NULL);
    flopsheet_event_register("Kernel", FLOPSHEET_NO_CLASS, &event);
  }
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  flopsheet_event_begin(event);
  flopsheet_log_flops(100);
  MPI_Sendrecv(out, 64, MPI_BYTE, (rank + 1) % ranks, 0, in, 64, MPI_BYTE,
               (rank + ranks - 1) % ranks, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  flopsheet_event_end(event);
}
