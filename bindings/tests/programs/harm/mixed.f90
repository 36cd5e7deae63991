! MPI starts in Fortran, with traps on, and C is handed one of its constants.
program mixed
  use mpi
  integer :: code
  call MPI_Init(code)
  call in_c(MPI_STATUS_IGNORE)
  call MPI_Finalize(code)
end program
