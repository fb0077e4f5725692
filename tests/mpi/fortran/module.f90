! The mpi module, beside mpif.h in free form and a profiling layer.
program with_module
    use mpi
    implicit none
    integer :: ierror, provided, rank, ranks, barriers

    call MPI_Init_thread(MPI_THREAD_FUNNELED, provided, ierror)
    call MPI_Comm_rank(comm=MPI_COMM_WORLD, ierror=ierror, rank=rank)
    call PMPI_Comm_size(MPI_COMM_WORLD, ranks, ierror)
    call take_any_buffer()
    call receive_late()
    call tell_sizes()
    call pass_strings()
    call allocate_memory()
    call make_topologies()
    call share_constants(MPI_IN_PLACE)
    call MPI_Barrier(MPI_COMM_WORLD, barriers)
    call check(barriers == 1234, 'the program replaces a procedure')
    call MPI_Finalize(ierror)

contains

    subroutine take_any_buffer()
        real :: grid(3, 4)
        character(len=5) :: word
        integer :: requests(2), indices(2), statuses(MPI_STATUS_SIZE, 2), done, count
        type(MPI_Status) :: typed
        grid = real(rank)
        call PMPI_Bcast(grid(2, :), 4, MPI_REAL, 0, MPI_COMM_WORLD, ierror)
        call check(all(nint(grid(2, :)) == 0) .and. all(nint(grid(1, :)) == rank), 'a row')
        requests(1) = MPI_REQUEST_NULL
        call MPI_Irecv(word, 5, MPI_CHARACTER, 0, 3, MPI_COMM_SELF, requests(2), ierror)
        call MPI_Send('hello', 5, MPI_CHARACTER, 0, 3, MPI_COMM_SELF, ierror)
        call MPI_Waitsome(2, requests, done, indices, statuses, ierror)
        call MPI_F_sync_reg(word)
        call check(done == 1 .and. indices(1) == 2 .and. word == 'hello', 'MPI_Waitsome')
        call MPI_Waitany(2, requests, done, MPI_STATUS_IGNORE, ierror)
        call check(done == MPI_UNDEFINED, 'no index')
        call MPI_Get_count(statuses(:, 1), MPI_CHARACTER, count, ierror)
        call MPI_Status_f2f08(statuses(:, 1), typed, ierror)
        call check(count == 5 .and. typed%MPI_TAG == 3, 'its status')
    end subroutine

    ! The optimizer must not carry the old value across the wait.
    subroutine receive_late()
        integer :: number, request
        number = 0
        call MPI_Irecv(number, 1, MPI_INTEGER, 0, 0, MPI_COMM_SELF, request, ierror)
        provided = number
        call MPI_Send(8, 1, MPI_INTEGER, 0, 0, MPI_COMM_SELF, ierror)
        call MPI_Wait(request, MPI_STATUS_IGNORE, ierror)
        call check(number == 8 .and. provided == 0, 'a variable changes in a later call')
    end subroutine

    subroutine tell_sizes()
        complex(kind(0d0)) :: numbers(2, 2, 2)
        integer :: bytes
        numbers = 0
        call MPI_Sizeof(numbers, bytes, ierror)
        call check(bytes == 16, 'the size of an element')
        call MPI_Sizeof(0_MPI_OFFSET_KIND, bytes, ierror)
        call check(bytes == 8, 'the size of a scalar')
        call check(MPI_Aint_diff(MPI_Aint_add(2_MPI_ADDRESS_KIND**40, 3_MPI_ADDRESS_KIND), &
            1_MPI_ADDRESS_KIND) == 2_MPI_ADDRESS_KIND**40 + 2, 'address arithmetic')
    end subroutine

    subroutine pass_strings()
        character(len=MPI_MAX_OBJECT_NAME) :: name
        character(len=8) :: text
        integer :: info, length
        logical :: found
        call MPI_Comm_set_name(MPI_COMM_SELF, ' mine  ', ierror)
        call MPI_Comm_get_name(MPI_COMM_SELF, name, length, ierror)
        call check(name == ' mine' .and. length == 5, 'a name keeps its leading blank')
        call MPI_Comm_set_name(MPI_COMM_SELF, repeat('n', len(name)), ierror)
        call MPI_Comm_get_name(MPI_COMM_SELF, name, length, ierror)
        call check(name == repeat('n', len(name)), 'the longest name')
        call MPI_Info_create(info, ierror)
        call MPI_Info_set(info, ' key ', '  a value ', ierror)
        call MPI_Info_get(info, 'key', 3, text, found, ierror)
        call check(found .and. text == 'a v', 'a value is cut and padded')
        length = 0
        call MPI_Info_get_string(info, 'key', length, text, found, ierror)
        call check(length == 7 .and. text == 'a v', 'only its length')
        call MPI_Info_get_string(info, 'key', length, text, found, ierror)
        call check(length == 7 .and. text == 'a value', 'all of it')
        call MPI_Info_get(info, 'other', 8, text, found, ierror)
        call check(.not. found .and. text == 'a value', 'a missing key changes nothing')
        call MPI_Info_free(info, ierror)
    end subroutine

    subroutine allocate_memory()
        use, intrinsic :: iso_c_binding, only: c_f_pointer, c_ptr
        type(c_ptr) :: pointer
        integer, pointer, contiguous :: numbers(:)
        integer(MPI_ADDRESS_KIND) :: address, base
        integer :: window
        logical :: found
        call MPI_Alloc_mem(400_MPI_ADDRESS_KIND, MPI_INFO_NULL, pointer, ierror)
        call c_f_pointer(pointer, numbers, [100])
        numbers = 1
        call MPI_Free_mem(numbers, ierror)
        call MPI_Win_allocate(8_MPI_ADDRESS_KIND, 4, MPI_INFO_NULL, MPI_COMM_WORLD, address, &
            window, ierror)
        call MPI_Win_get_attr(window, MPI_WIN_BASE, base, found, ierror)
        call check(found .and. base == address, 'an address as an integer')
        call MPI_Win_free(window, ierror)
    end subroutine

    subroutine make_topologies()
        integer :: comm, dims(2), coords(2), sources, destinations
        logical :: periods(2), is_weighted
        call MPI_Cart_create(MPI_COMM_WORLD, 2, [ranks, 1], [.false., .true.], .false., comm, &
            ierror)
        call MPI_Cart_get(comm, 2, dims, periods, coords, ierror)
        call check(all(periods .eqv. [.false., .true.]) .and. coords(1) == rank, 'a grid')
        call MPI_Comm_free(comm, ierror)
        call MPI_Dist_graph_create_adjacent(MPI_COMM_WORLD, 1, [rank], MPI_UNWEIGHTED, 1, [rank], &
            MPI_UNWEIGHTED, MPI_INFO_NULL, .false., comm, ierror)
        call MPI_Dist_graph_neighbors_count(comm, sources, destinations, is_weighted, ierror)
        call check(sources == 1 .and. .not. is_weighted, 'MPI_UNWEIGHTED')
        call MPI_Comm_free(comm, ierror)
    end subroutine

end program

subroutine share_constants(in_place)
    implicit none
    include 'mpif.h'
    integer, intent(in) :: in_place
    call check(loc(in_place) == loc(MPI_IN_PLACE), 'the module and mpif.h share MPI_IN_PLACE')
end subroutine

subroutine MPI_Barrier(comm, ierror)
    use mpi, only: PMPI_Barrier
    implicit none
    integer, intent(in) :: comm
    integer :: ierror
    call PMPI_Barrier(comm, ierror)
    ierror = ierror + 1234
end subroutine
