#include "marks.h"

#include <mpi.h>

void in_c_(MPI_Fint *status) {
  START(0, 0);
  steps();
  printf("is the constant: %d\n", status == MPI_F_STATUS_IGNORE);
}
