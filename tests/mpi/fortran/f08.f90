! mpi_f08: handles, large counts and callbacks.
module callbacks
    use, intrinsic :: iso_c_binding, only: c_f_pointer, c_ptr
    use mpi_f08
    implicit none
    integer :: heard = MPI_SUCCESS

contains

    subroutine subtract(invec, inoutvec, len, datatype)
        type(c_ptr), value :: invec, inoutvec
        integer :: len
        type(MPI_Datatype) :: datatype
        integer(MPI_COUNT_KIND) :: large
        large = len
        call subtract_many(invec, inoutvec, large, datatype)
    end subroutine

    subroutine subtract_many(invec, inoutvec, len, datatype)
        type(c_ptr), value :: invec, inoutvec
        integer(MPI_COUNT_KIND) :: len
        type(MPI_Datatype) :: datatype
        integer, pointer :: left(:), right(:)
        call check(datatype == MPI_INTEGER, 'an operation learns its datatype')
        call c_f_pointer(invec, left, [len])
        call c_f_pointer(inoutvec, right, [len])
        right = left - right
    end subroutine

    subroutine hear(comm, error_code)
        type(MPI_Comm) :: comm
        integer :: error_code
        call check(comm == MPI_COMM_WORLD, 'a handler learns its communicator')
        call MPI_Error_class(error_code, heard)
    end subroutine

    subroutine query(extra_state, status, ierror)
        integer(MPI_ADDRESS_KIND) :: extra_state
        type(MPI_Status) :: status
        integer :: ierror
        status%MPI_TAG = int(extra_state)
        call MPI_Status_set_cancelled(status, heard == -1, ierror)
    end subroutine

    subroutine release(extra_state, ierror)
        integer(MPI_ADDRESS_KIND) :: extra_state
        integer :: ierror
        heard = int(extra_state)
        ierror = MPI_SUCCESS
    end subroutine

    subroutine cancel(extra_state, complete, ierror)
        integer(MPI_ADDRESS_KIND) :: extra_state
        logical :: complete
        integer :: ierror
        if (extra_state == 17 .and. .not. complete) heard = -1
        ierror = MPI_SUCCESS
    end subroutine

    ! A representation that keeps each integer negated, plus the extra state.
    subroutine negate(userbuf, datatype, count, filebuf, position, extra_state, ierror)
        type(c_ptr), value :: userbuf, filebuf
        type(MPI_Datatype) :: datatype
        integer :: count, ierror
        integer(MPI_OFFSET_KIND) :: position
        integer(MPI_ADDRESS_KIND) :: extra_state
        integer, pointer :: memory(:), file(:)
        call check(datatype == MPI_INTEGER, 'a conversion learns its datatype')
        call c_f_pointer(userbuf, memory, [position + count])
        call c_f_pointer(filebuf, file, [count])
        file = int(extra_state) - memory(position + 1:)
        ierror = MPI_SUCCESS
    end subroutine

    subroutine extent_in_file(datatype, extent, extra_state, ierror)
        type(MPI_Datatype) :: datatype
        integer(MPI_ADDRESS_KIND) :: extent, extra_state, lower
        integer :: ierror
        call check(extra_state == 100, "a representation's state")
        call MPI_Type_get_extent(datatype, lower, extent, ierror)
    end subroutine

end module

program f08
    use callbacks
    implicit none

    call MPI_Init()
    call compare_handles()
    call count_large()
    call reduce()
    call handle_errors()
    call generalize()
    call represent()
    call agree_with_c()
    call detach()
    call MPI_Finalize()

contains

    subroutine compare_handles()
        type(MPI_Comm) :: comms(2)
        integer :: ierror
        ierror = -1
        call PMPI_Comm_dup(newcomm=comms(1), comm=MPI_COMM_WORLD, ierror=ierror)
        comms(2) = MPI_COMM_NULL
        call check(ierror == MPI_SUCCESS, 'ierror is set if it is there')
        call check(all((comms /= MPI_COMM_NULL) .eqv. [.true., .false.]), 'unequal handles')
        call MPI_Comm_free(comms(1))
        call check(all(comms == MPI_COMM_NULL), 'equal handles')
    end subroutine

    subroutine count_large()
        integer(MPI_COUNT_KIND), parameter :: many = 2_MPI_COUNT_KIND**33, three = 3
        integer(MPI_COUNT_KIND) :: large
        integer :: small, got(3)
        type(MPI_Datatype) :: datatype
        type(MPI_Status) :: status
        call MPI_Type_contiguous(many, MPI_INTEGER, datatype)
        call MPI_Type_size(datatype, large)
        call MPI_Type_size(datatype, small)
        call check(large == 4*many .and. small == MPI_UNDEFINED, 'the size of a large type')
        call MPI_Type_free(datatype)
        call MPI_Sendrecv([1, 2, 3], three, MPI_INTEGER, 0, 0, got, three, MPI_INTEGER, 0, 0, &
            MPI_COMM_SELF, status)
        call MPI_Get_count(status, MPI_INTEGER, large)
        call check(large == 3 .and. all(got == [1, 2, 3]), 'a message with large counts')
    end subroutine

    subroutine reduce()
        type(MPI_Op) :: plain, large
        integer :: numbers(2)
        call MPI_Op_create(subtract, .false., plain)
        call MPI_Op_create_c(subtract_many, .false., large)
        numbers = [1, 2]
        call MPI_Reduce_local([10, 20], numbers, 2, MPI_INTEGER, plain)
        call MPI_Reduce_local([100, 200], numbers, 2, MPI_INTEGER, large)
        call check(all(numbers == [91, 182]), "the program's operations")
        call MPI_Op_free(plain)
        call MPI_Op_free(large)
    end subroutine

    subroutine handle_errors()
        type(MPI_Errhandler) :: handler
        integer :: ierror
        call MPI_Comm_create_errhandler(hear, handler)
        call MPI_Comm_set_errhandler(MPI_COMM_WORLD, handler)
        call MPI_Errhandler_free(handler)
        call MPI_Send(0, 1, MPI_INTEGER, 0, -7, MPI_COMM_WORLD, ierror)
        call check(ierror /= MPI_SUCCESS .and. heard == MPI_ERR_TAG, 'an error reaches its handler')
        call MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_ARE_FATAL)
    end subroutine

    subroutine generalize()
        type(MPI_Request) :: request
        type(MPI_Status) :: status
        integer(MPI_ADDRESS_KIND), volatile :: state
        logical :: is_cancelled
        state = 17
        call MPI_Grequest_start(query, release, cancel, state, request)
        call MPI_Cancel(request)
        call MPI_Grequest_complete(request)
        call MPI_Wait(request, status)
        call MPI_Test_cancelled(status, is_cancelled)
        call check(status%MPI_TAG == 17 .and. is_cancelled .and. heard == state, 'its callbacks')
    end subroutine

    subroutine represent()
        integer(MPI_OFFSET_KIND), parameter :: start = 0
        character(len=MPI_MAX_DATAREP_STRING) :: name
        integer :: numbers(2)
        type(MPI_File) :: file
        call MPI_Register_datarep('negated ', MPI_CONVERSION_FN_NULL, negate, extent_in_file, &
            100_MPI_ADDRESS_KIND)
        call choose_file_name(name)
        call MPI_File_open(MPI_COMM_SELF, name, &
            MPI_MODE_CREATE + MPI_MODE_RDWR + MPI_MODE_DELETE_ON_CLOSE, MPI_INFO_NULL, file)
        call MPI_File_set_errhandler(file, MPI_ERRORS_ARE_FATAL)
        call MPI_File_set_view(file, start, MPI_INTEGER, MPI_INTEGER, 'negated', MPI_INFO_NULL)
        call MPI_File_write_at(file, start, [1, 2], 2, MPI_INTEGER, MPI_STATUS_IGNORE)
        call MPI_File_read_at(file, start, numbers, 2, MPI_INTEGER, MPI_STATUS_IGNORE)
        call check(all(numbers == [99, 98]), 'only writing converts')
        call MPI_File_close(file)
    end subroutine

    subroutine agree_with_c()
        logical :: truth, falsity, is_set
        integer :: bytes
        call MPI_Sizeof(is_set, bytes)
        call MPI_Abi_get_fortran_booleans(bytes, truth, falsity, is_set)
        call check(is_set .and. transfer(truth, 0) == transfer(.true., 0) .and. &
            transfer(falsity, 0) == transfer(.false., 0), "the compiler's logical values")
    end subroutine

    subroutine detach()
        use, intrinsic :: iso_c_binding, only: c_associated, c_loc
        integer, target, asynchronous :: room(100)
        type(c_ptr) :: address
        integer :: bytes
        call MPI_Buffer_attach(room, 400)
        call MPI_Buffer_detach(address, bytes)
        call check(c_associated(address, c_loc(room)) .and. bytes == 400, 'the detached buffer')
    end subroutine

end program
