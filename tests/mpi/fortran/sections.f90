! Noncontiguous array sections in mpi_f08. The compiler's own assignments give the expected results.
module operations
    use mpi_f08
    implicit none

contains

    subroutine add(invec, inoutvec, len, datatype)
        use, intrinsic :: iso_c_binding, only: c_f_pointer, c_ptr
        type(c_ptr), value :: invec, inoutvec
        integer :: len
        type(MPI_Datatype) :: datatype
        integer, pointer :: left(:), right(:)
        call check(datatype == MPI_INTEGER, "an operation sees the program's datatype")
        call c_f_pointer(invec, left, [len])
        call c_f_pointer(inoutvec, right, [len])
        right = left + right
    end subroutine

end module

program sections
    use operations
    implicit none
    integer :: rank, ranks, i
    type(MPI_Comm), parameter :: world = MPI_COMM_WORLD, self = MPI_COMM_SELF

    call check(MPI_SUBARRAYS_SUPPORTED, 'MPI_SUBARRAYS_SUPPORTED')
    call MPI_Init()
    call MPI_Comm_rank(world, rank)
    call MPI_Comm_size(world, ranks)
    call send_every_prefix()
    call send_other_elements()
    call send_derived_types()
    call fail_and_cancel()
    call reduce()
    call come_late()
    call gather_in_parts()
    call repeat_persistent()
    call access_window()
    call use_file()
    call refuse()
    call MPI_Finalize()

contains

    subroutine send_every_prefix()
        integer, asynchronous :: from(6, 5, 4), to(4, 7, 5)
        integer :: expected(4, 7, 5), flat(36), count, got
        type(MPI_Request) :: requests(2)
        type(MPI_Status) :: statuses(2)
        from = reshape([(i, i=1, size(from))], shape(from))
        do count = 0, 36
            to = 0
            call MPI_Irecv(to(2:4, 1:7:2, 5:1:-2), 36, MPI_INTEGER, 0, 0, self, requests(1))
            call MPI_Issend(from(6:1:-2, 2:4, :), count, MPI_INTEGER, 0, 0, self, requests(2))
            call MPI_Waitall(2, requests, statuses)
            flat = reshape(from(6:1:-2, 2:4, :), [36])
            flat(count + 1:) = 0
            expected = 0
            expected(2:4, 1:7:2, 5:1:-2) = reshape(flat, [3, 4, 3])
            call MPI_Get_count(statuses(1), MPI_INTEGER, got)
            call check(all(to == expected) .and. got == count, 'the first elements of a section')
        end do
    end subroutine

    subroutine send_other_elements()
        type :: particle
            double precision :: mass
            integer :: number
        end type
        type(particle), target, asynchronous :: particles(4)
        integer, pointer, asynchronous :: numbers(:)
        character(len=3), asynchronous :: words(4)
        type(MPI_Request) :: request
        particles = particle(1, 0)
        numbers => particles%number
        call MPI_Irecv(numbers, 4, MPI_INTEGER, 0, 0, self, request)
        call MPI_Send([1, 2, 3, 4], 4, MPI_INTEGER, 0, 0, self)
        call MPI_Wait(request, MPI_STATUS_IGNORE)
        call check(all(particles%number == [1, 2, 3, 4]) .and. all(nint(particles%mass) == 1), &
            'a pointer to a component')
        call MPI_Irecv(particles(4:1:-2)%number, 2, MPI_INTEGER, 0, 0, self, request)
        call MPI_Send(particles(1:3:2)%number, 2, MPI_INTEGER, 0, 0, self)
        call MPI_Wait(request, MPI_STATUS_IGNORE)
        call check(all(particles%number == [1, 3, 3, 1]), 'a section of components')
        words = '...'
        call MPI_Irecv(words(1:4:2), 6, MPI_CHARACTER, 0, 0, self, request)
        call MPI_Send('abcde', 5, MPI_CHARACTER, 0, 0, self)
        call MPI_Wait(request, MPI_STATUS_IGNORE)
        call check(all(words == ['abc', '...', 'de.', '...']), 'strings')
        call send_assumed_size([5, 6])
    end subroutine

    subroutine send_assumed_size(numbers)
        integer, intent(in) :: numbers(*)
        integer :: got(2)
        call MPI_Allgather(numbers, 2, MPI_INTEGER, got, 2, MPI_INTEGER, self)
        call check(all(got == [5, 6]), 'an array of assumed size')
    end subroutine

    subroutine send_derived_types()
        integer, asynchronous :: numbers(12)
        type(MPI_Datatype) :: three, gapped
        type(MPI_Request) :: request
        call MPI_Type_contiguous(3, MPI_INTEGER, three)
        call MPI_Type_vector(2, 1, 2, MPI_INTEGER, gapped)
        call MPI_Type_commit(three)
        call MPI_Type_commit(gapped)
        numbers = 0
        call MPI_Recv_init(numbers(1:12:2), 2, three, 0, 0, self, request)
        call MPI_Start(request)
        call MPI_Send([(i, i=1, 6)], 6, MPI_INTEGER, 0, 0, self)
        call MPI_Wait(request, MPI_STATUS_IGNORE)
        call MPI_Request_free(request)
        call check(all(numbers == [(i, 0, i=1, 6)]), 'items that span gaps')
        call MPI_Irecv(numbers(1:12:2), 2, gapped, 0, 0, self, request)
        numbers(3) = 99
        call MPI_Send([11, 12, 13, 14], 4, MPI_INTEGER, 0, 0, self)
        call MPI_Wait(request, MPI_STATUS_IGNORE)
        call check(all(numbers(1:12:2) == [11, 99, 12, 13, 5, 14]), "a datatype's holes stay")
        call MPI_Issend(numbers(1:12:2), 1, gapped, 0, 0, self, request)
        call MPI_Request_free(request)
        call MPI_Recv(numbers(2:4:2), 2, MPI_INTEGER, 0, 0, self, MPI_STATUS_IGNORE)
        call check(all(numbers(2:4:2) == [11, 12]), 'a copy outlives its freed request')
        call MPI_Type_free(three)
        call MPI_Type_free(gapped)
    end subroutine

    ! A pair spans a gap here, so these requests have copies.
    subroutine fail_and_cancel()
        integer, asynchronous :: numbers(4)
        integer :: ierror, error_class
        type(MPI_Request) :: request
        type(MPI_Status) :: status
        logical :: is_cancelled
        numbers = 0
        call MPI_Irecv(numbers(1:4:2), 1, MPI_2INTEGER, 0, 0, self, request)
        call MPI_Cancel(request)
        call MPI_Wait(request, status)
        call MPI_Test_cancelled(status, is_cancelled)
        call check(is_cancelled .and. all(numbers == 0), 'a cancelled receive')
        call MPI_Comm_set_errhandler(self, MPI_ERRORS_RETURN)
        call MPI_Irecv(numbers(1:4:2), 1, MPI_2INTEGER, 0, MPI_ANY_TAG, self, request)
        call MPI_Send([1, 2, 3, 4], 2, MPI_2INTEGER, 0, 8, self)
        call MPI_Wait(request, status, ierror)
        call MPI_Error_class(ierror, error_class)
        call check(error_class == MPI_ERR_TRUNCATE .and. status%MPI_TAG == 8, 'a truncated message')
        call MPI_Comm_set_errhandler(self, MPI_ERRORS_ARE_FATAL)
    end subroutine

    subroutine reduce()
        integer, asynchronous :: grid(3, 4)
        type(MPI_Request) :: request
        type(MPI_Op) :: op
        logical :: is_done
        grid = reshape([(i, 0, -1, i=1, 4)], [3, 4])
        call MPI_Allreduce(grid(1, :), grid(2, 4:1:-1), 4, MPI_INTEGER, MPI_SUM, world)
        call check(all(grid == reshape([(i, (5 - i)*ranks, -1, i=1, 4)], [3, 4])), 'a sum of rows')
        call MPI_Op_create(add, .true., op)
        call MPI_Iallreduce(MPI_IN_PLACE, grid(3, :), 4, MPI_INTEGER, op, world, request)
        call MPI_Op_free(op)
        is_done = .false.
        do while (.not. is_done)
            call MPI_Request_get_status(request, is_done, MPI_STATUS_IGNORE)
        end do
        call check(all(grid(3, :) == -ranks), 'a nonblocking sum in place')
        call MPI_Wait(request, MPI_STATUS_IGNORE)
    end subroutine

    ! The others are asleep by the time that rank 0 joins in.
    subroutine come_late()
        integer, asynchronous :: numbers(4)
        type(MPI_Request) :: request
        double precision :: start
        numbers = rank
        start = MPI_Wtime()
        do while (rank == 0)
            if (MPI_Wtime() > start + 0.05d0) exit
        end do
        call MPI_Ibcast(numbers(1:4:2), 2, MPI_INTEGER, 0, world, request)
        call MPI_Wait(request, MPI_STATUS_IGNORE)
        call check(all(numbers == [0, rank, 0, rank]), 'a broadcast that comes late')
    end subroutine

    subroutine gather_in_parts()
        integer, asynchronous :: grid(2, 2*ranks), ones(ranks), evens(ranks), odds(ranks), mine(2)
        type(MPI_Request) :: requests(2)
        grid = -1
        ones = 1
        evens = [(2*i, i=0, ranks - 1)]
        odds = evens + 1
        mine = [rank, 100 + rank]
        call MPI_Iallgatherv(mine(1), 1, MPI_INTEGER, grid(2, :), ones, evens, MPI_INTEGER, world, &
            requests(1))
        call MPI_Iallgatherv(mine(2), 1, MPI_INTEGER, grid(2, :), ones, odds, MPI_INTEGER, world, &
            requests(2))
        call MPI_Waitall(2, requests, MPI_STATUSES_IGNORE)
        call check(all(grid(1, :) == -1) .and. all(grid(2, :) == [(i, 100 + i, i=0, ranks - 1)]), &
            'two collectives fill one section')
    end subroutine

    subroutine repeat_persistent()
        integer, asynchronous :: grid(2, 3)
        type(MPI_Request) :: request
        integer :: round
        grid = 0
        call MPI_Allreduce_init(grid(1, :), grid(2, :), 3, MPI_INTEGER, MPI_SUM, world, &
            MPI_INFO_NULL, request)
        do round = 1, 3
            grid(1, :) = [1, 2, 3]*min(round, 2)
            grid(2, :) = 0
            call MPI_Start(request)
            call MPI_Wait(request, MPI_STATUS_IGNORE)
            call check(all(grid(2, :) == grid(1, :)*ranks), 'each start reads the section again')
        end do
        call MPI_Request_free(request)
    end subroutine

    subroutine access_window()
        integer, asynchronous :: memory(3), grid(2, 3)
        integer(MPI_ADDRESS_KIND), parameter :: start = 0, bytes = 12
        type(MPI_Win) :: window
        memory = 10
        grid = reshape([1, 0, 2, 0, 3, 0], [2, 3])
        call MPI_Win_create(memory, bytes, 4, MPI_INFO_NULL, world, window)
        call MPI_Win_fence(0, window)
        call MPI_Get_accumulate(grid(1, :), 3, MPI_INTEGER, grid(2, :), 3, MPI_INTEGER, &
            mod(rank + 1, ranks), start, 3, MPI_INTEGER, MPI_SUM, window)
        call MPI_Win_fence(0, window)
        call check(all(memory == [11, 12, 13]) .and. all(grid(2, :) == 10), 'a one-sided call')
        call MPI_Win_free(window)
    end subroutine

    subroutine use_file()
        integer, asynchronous :: grid(3, 2)
        integer(MPI_OFFSET_KIND) :: offset
        character(len=40) :: name
        type(MPI_File) :: file
        type(MPI_Request) :: request
        offset = 8*rank
        call choose_file_name(name)
        call MPI_Bcast(name, len(name), MPI_CHARACTER, 0, world)
        call MPI_File_open(world, name, &
            MPI_MODE_CREATE + MPI_MODE_RDWR + MPI_MODE_DELETE_ON_CLOSE, MPI_INFO_NULL, file)
        call MPI_File_set_errhandler(file, MPI_ERRORS_ARE_FATAL)
        grid = reshape([rank, 0, 0, 7, 0, 0], [3, 2])
        call MPI_File_write_at_all_begin(file, offset, grid(1, :), 2, MPI_INTEGER)
        call MPI_File_write_at_all_end(file, grid(1, :), MPI_STATUS_IGNORE)
        call MPI_File_read_at(file, offset, grid(2, 2:1:-1), 2, MPI_INTEGER, MPI_STATUS_IGNORE)
        call MPI_File_iread_at(file, offset, grid(3, :), 1, MPI_2INTEGER, request)
        call MPI_Wait(request, MPI_STATUS_IGNORE)
        call check(all(grid == reshape([rank, 7, rank, 7, rank, 7], [3, 2])), 'a file')
        call MPI_File_close(file)
        call check(file == MPI_FILE_NULL, 'a closed file')
    end subroutine

    subroutine expect_refusal(code, words)
        integer, intent(in) :: code
        character(len=*), intent(in) :: words
        character(len=MPI_MAX_ERROR_STRING) :: text
        integer :: length, error_class
        call MPI_Error_class(code, error_class)
        call MPI_Error_string(code, text, length)
        call check(error_class == MPI_ERR_BUFFER .and. index(text, words) > 0, words)
    end subroutine

    subroutine refuse()
        integer, asynchronous :: numbers(8)
        integer(MPI_ADDRESS_KIND), parameter :: start = 0, bytes = 16
        integer :: code
        type(MPI_Win) :: window
        numbers = 0
        call MPI_Comm_set_errhandler(self, MPI_ERRORS_RETURN)
        call MPI_Send(numbers(1:8:2), 5, MPI_INTEGER, 0, 0, self, code)
        call expect_refusal(code, 'MPI_Send: the count and the datatype reach outside')
        call MPI_Buffer_attach(numbers(1:8:2), 16, code)
        call expect_refusal(code, 'MPI_Buffer_attach: the array section must be contiguous')
        call MPI_Win_create(numbers(1:8:2), bytes, 4, MPI_INFO_NULL, self, window, code)
        call expect_refusal(code, 'MPI_Win_create: the array section must be contiguous')
        call MPI_Win_create(numbers(5:8), bytes, 4, MPI_INFO_NULL, self, window)
        call MPI_Win_set_errhandler(window, MPI_ERRORS_RETURN)
        call MPI_Win_fence(0, window)
        call MPI_Put(numbers(1:4:2), 1, MPI_2INTEGER, 0, start, 1, MPI_2INTEGER, window, code)
        call expect_refusal(code, 'MPI_Put: an item of the datatype spans a gap')
        call MPI_Win_fence(0, window)
        call MPI_Win_free(window)
    end subroutine

end program
