! A Fortran program for 2 ranks that knows nothing of flopsheet. -DF08 picks the newer module.
program plain
#ifdef F08
  use mpi_f08
  implicit none
  type(MPI_Request) :: requests(2)
#else
  use mpi
  implicit none
  integer :: requests(2)
#endif
  integer :: code, rank, step, out(10), in(10)

  call MPI_Init(code)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank, code)
  out = 1
  call MPI_Recv_init(in, 10, MPI_INTEGER, 1 - rank, 0, MPI_COMM_WORLD, requests(1), code)
  call MPI_Send_init(out, 10, MPI_INTEGER, 1 - rank, 0, MPI_COMM_WORLD, requests(2), code)
  do step = 1, 5
    call MPI_Startall(2, requests, code)
    call MPI_Waitall(2, requests, MPI_STATUSES_IGNORE, code)
  end do
  call MPI_Allreduce(MPI_IN_PLACE, in, 10, MPI_INTEGER, MPI_SUM, MPI_COMM_WORLD, code)
  print '(a, i0)', 'total ', sum(in)
  call MPI_Finalize(code)
end program plain
