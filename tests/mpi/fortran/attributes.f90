! Attributes that cross between C, default integers and address-sized ones. It is also built with
! MPICH's modules. in_c.c has the other half.
program attributes
    use mpi
    implicit none
    integer(MPI_ADDRESS_KIND), parameter :: wide = 2_MPI_ADDRESS_KIND**40 + 5
    integer(MPI_ADDRESS_KIND), external :: set_in_c, read_in_c
    integer, external :: key_from_c
    logical, external :: is_ignored_in_c
    integer :: ierror

    call MPI_Init(ierror)
    call read_predefined()
    call cross()
    call copy_in_fortran()
    call copy_in_c()
    call check(is_ignored_in_c(MPI_STATUS_IGNORE), 'MPI_F_STATUS_IGNORE')
    call use_f08()
    call MPI_Finalize(ierror)

contains

    integer(MPI_ADDRESS_KIND) function attribute(comm, key)
        integer, intent(in) :: comm, key
        logical :: found
        call MPI_Comm_get_attr(comm, key, attribute, found, ierror)
        call check(found, 'the attribute is there')
    end function

    subroutine read_predefined()
        integer(MPI_ADDRESS_KIND) :: base, address, bytes, unit
        integer :: memory(4), window
        logical :: found(3)
        bytes = attribute(MPI_COMM_WORLD, MPI_TAG_UB)
        call check(bytes >= 32767 .and. bytes <= huge(0), 'MPI_TAG_UB')
        call check(attribute(MPI_COMM_WORLD, MPI_IO) == MPI_ANY_SOURCE, 'MPI_IO')
        memory = 0
        call MPI_Win_create(memory, 16_MPI_ADDRESS_KIND, 4, MPI_INFO_NULL, MPI_COMM_WORLD, window, &
            ierror)
        call MPI_Get_address(memory, address, ierror)
        call MPI_Win_get_attr(window, MPI_WIN_BASE, base, found(1), ierror)
        call MPI_Win_get_attr(window, MPI_WIN_SIZE, bytes, found(2), ierror)
        call MPI_Win_get_attr(window, MPI_WIN_DISP_UNIT, unit, found(3), ierror)
        call check(all(found) .and. base == address .and. bytes == 16 .and. unit == 4, 'a window')
        call MPI_Win_free(window, ierror)
    end subroutine

    subroutine cross()
        integer(MPI_ADDRESS_KIND) :: address
        integer :: key, narrow
        logical :: found
        call MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, MPI_COMM_NULL_DELETE_FN, key, wide, &
            ierror)
        address = set_in_c(MPI_COMM_SELF, key)
        call check(attribute(MPI_COMM_SELF, key) == address, "Fortran reads C's pointer")
        call MPI_Comm_set_attr(MPI_COMM_SELF, key, wide, ierror)
        call check(read_in_c(MPI_COMM_SELF, key, 8) == wide, 'C reads a wide value')
        call MPI_Attr_get(MPI_COMM_SELF, key, narrow, found, ierror)
        call check(narrow == 5, 'a wide value is cut')
        call MPI_Attr_put(MPI_COMM_SELF, key, -6, ierror)
        call check(read_in_c(MPI_COMM_SELF, key, 4) == -6, 'C reads a narrow value')
        call check(attribute(MPI_COMM_SELF, key) == -6, 'a narrow value keeps its sign')
        call MPI_Comm_free_keyval(key, ierror)
    end subroutine

    subroutine copy_in_fortran()
        external :: add_state, check_sum
        integer :: key, first, second
        call MPI_Comm_create_keyval(add_state, check_sum, key, wide, ierror)
        call MPI_Comm_dup(MPI_COMM_SELF, first, ierror)
        call MPI_Comm_set_attr(first, key, wide, ierror)
        call MPI_Comm_dup(first, second, ierror)
        call check(read_in_c(second, key, 8) == 2*wide, "a callback's copy")
        call MPI_Comm_free(first, ierror)
        call MPI_Comm_free(second, ierror)
        call MPI_Comm_free_keyval(key, ierror)
    end subroutine

    subroutine copy_in_c()
        integer :: key, first, second
        key = key_from_c()
        call MPI_Comm_dup(MPI_COMM_SELF, first, ierror)
        call MPI_Comm_set_attr(first, key, 42_MPI_ADDRESS_KIND, ierror)
        call MPI_Comm_dup(first, second, ierror)
        call MPI_Comm_free(first, ierror)
        call check(attribute(second, key) == 42, "a copy by C's callback outlives the original")
        call MPI_Comm_free(second, ierror)
        call MPI_Comm_free_keyval(key, ierror)
    end subroutine

end program

subroutine add_state(comm, key, extra_state, old, new, flag, ierror)
    use mpi
    implicit none
    integer :: comm, key, ierror
    integer(MPI_ADDRESS_KIND) :: extra_state, old, new
    logical :: flag
    flag = comm /= MPI_COMM_NULL .and. key /= MPI_KEYVAL_INVALID
    new = old + extra_state
    ierror = MPI_SUCCESS
end subroutine

subroutine check_sum(comm, key, sum, extra_state, ierror)
    use mpi
    implicit none
    integer :: comm, key, ierror
    integer(MPI_ADDRESS_KIND) :: sum, extra_state
    call check(comm /= MPI_COMM_NULL .and. key /= MPI_KEYVAL_INVALID, 'a deletion')
    call check(sum == extra_state .or. sum == 2*extra_state, 'the deleted value')
    ierror = MPI_SUCCESS
end subroutine

! MPICH's mpi_f08 takes these constants from the C library.
subroutine use_f08()
    use mpi_f08
    implicit none
    integer(MPI_ADDRESS_KIND) :: bound
    integer :: sources, destinations
    type(MPI_Comm) :: graph
    logical :: flag
    call MPI_Comm_get_attr(MPI_COMM_WORLD, MPI_TAG_UB, bound, flag)
    call check(flag .and. bound >= 32767 .and. bound <= huge(0), 'MPI_TAG_UB in mpi_f08')
    call MPI_Dist_graph_create_adjacent(MPI_COMM_SELF, 1, [0], MPI_UNWEIGHTED, 1, [0], &
        MPI_UNWEIGHTED, MPI_INFO_NULL, .false., graph)
    call MPI_Dist_graph_neighbors_count(graph, sources, destinations, flag)
    call check(.not. flag, 'MPI_UNWEIGHTED in mpi_f08')
    call MPI_Comm_free(graph)
end subroutine
