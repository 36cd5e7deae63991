! A Fortran program that knows nothing of flopsheet.
program plain
  use mpi
  implicit none
  integer :: code, total(1)

  call MPI_Init(code)
  total = 1
  call MPI_Allreduce(MPI_IN_PLACE, total, 1, MPI_INTEGER, MPI_SUM, MPI_COMM_WORLD, code)
  print '(a, i0)', 'total ', total
  call MPI_Finalize(code)
end program plain
