! A profiling layer replaces procedures of mpi_f08 by their specific names.
module counts
    implicit none
    integer :: sends = 0, receives = 0
end module

program profiled
    use counts
    use mpi_f08
    implicit none
    integer, asynchronous :: numbers(4)
    type(MPI_Request) :: request
    numbers = [0, 1, 0, 2]
    call MPI_Init()
    call MPI_Irecv(numbers(1:4:2), 2, MPI_INTEGER, 0, 0, MPI_COMM_SELF, request)
    call MPI_Send(numbers(2:4:2), 2, MPI_INTEGER, 0, 0, MPI_COMM_SELF)
    call MPI_Wait(request, MPI_STATUS_IGNORE)
    call check(sends == 1 .and. receives == 1, 'both calls were seen')
    call check(all(numbers == [1, 1, 2, 2]), 'both were passed on')
    call MPI_Finalize()
end program

subroutine MPI_Send_f08ts(buf, count, datatype, dest, tag, comm, ierror)
    use counts
    use mpi_f08, only: MPI_Comm, MPI_Datatype, PMPI_Send
    implicit none
    type(*), intent(in) :: buf(..)
    integer, intent(in) :: count, dest, tag
    type(MPI_Datatype), intent(in) :: datatype
    type(MPI_Comm), intent(in) :: comm
    integer, optional, intent(out) :: ierror
    sends = sends + 1
    call PMPI_Send(buf, count, datatype, dest, tag, comm, ierror)
end subroutine

subroutine MPI_Irecv_f08ts(buf, count, datatype, source, tag, comm, request, ierror) bind(C)
    use, intrinsic :: iso_c_binding, only: c_int
    use counts
    use mpi_f08, only: MPI_Comm, MPI_Datatype, MPI_Request, PMPI_Irecv
    implicit none
    type(*), asynchronous, target :: buf(..)
    integer(c_int), intent(in) :: count, source, tag
    type(MPI_Datatype), intent(in) :: datatype
    type(MPI_Comm), intent(in) :: comm
    type(MPI_Request), intent(out) :: request
    integer(c_int), optional, intent(out) :: ierror
    receives = receives + 1
    call PMPI_Irecv(buf, count, datatype, source, tag, comm, request, ierror)
end subroutine
