! ring_mpi.c in Fortran.
program ring
    use mpi
    implicit none
    character(len=MPI_MAX_LIBRARY_VERSION_STRING) :: library
    integer :: rank, ranks, length, previous, error

    call MPI_Init(error)
    call MPI_Comm_rank(MPI_COMM_WORLD, rank, error)
    call MPI_Comm_size(MPI_COMM_WORLD, ranks, error)
    call MPI_Sendrecv(rank, 1, MPI_INTEGER, mod(rank + 1, ranks), 0, previous, 1, MPI_INTEGER, &
        MPI_ANY_SOURCE, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE, error)
    call MPI_Get_library_version(library, length, error)
    if (rank == 0) print '(a, ": rank 0 follows rank ", i0)', library(1:4), previous
    call MPI_Finalize(error)
end program
