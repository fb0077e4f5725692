! mpif.h in fixed form, with the calls that old programs make.
      program header
         implicit none
         include 'mpif.h'
         integer ierror, length
         character(len=MPI_MAX_LIBRARY_VERSION_STRING) version
         double precision start
         call MPI_INIT(ierror)
         call MPI_GET_LIBRARY_VERSION(version, length, ierror)
         call check(version(1:4) .eq. 'Weft', 'the library')
         start = MPI_WTIME()
         call pass_around
         call send_from_bottom
         call use_removed_calls
         call use_old_attributes
         call check(PMPI_WTIME() .ge. start, 'the clock')
         call check(.not. MPI_SUBARRAYS_SUPPORTED, 'no sections')
         call MPI_FINALIZE(ierror)
      end

      subroutine pass_around
         implicit none
         include 'mpif.h'
         integer ierror, rank, ranks, got, total, which, requests(2)
         integer status(MPI_STATUS_SIZE)
         call MPI_COMM_RANK(MPI_COMM_WORLD, rank, ierror)
         call MPI_COMM_SIZE(MPI_COMM_WORLD, ranks, ierror)
         requests(1) = MPI_REQUEST_NULL
         call MPI_IRECV(got, 1, MPI_INTEGER, MPI_ANY_SOURCE,
     &      MPI_ANY_TAG, MPI_COMM_WORLD, requests(2), ierror)
         call MPI_SEND(rank, 1, MPI_INTEGER, mod(rank + 1, ranks), 7,
     &      MPI_COMM_WORLD, ierror)
         call MPI_WAITANY(2, requests, which, status, ierror)
         call check(which .eq. 2, 'an index counts from 1')
         call check(status(MPI_SOURCE) .eq. got, 'the source')
         call check(status(MPI_TAG) .eq. 7, 'the tag')
         call MPI_WAIT(requests(1), MPI_STATUS_IGNORE, ierror)
         call check(MPI_STATUS_IGNORE(MPI_TAG) .eq. 0, 'no status')
         total = 1
         call MPI_ALLREDUCE(MPI_IN_PLACE, total, 1, MPI_INTEGER,
     &      MPI_SUM, MPI_COMM_WORLD, ierror)
         call check(total .eq. ranks, 'a sum in place')
      end

      subroutine send_from_bottom
         implicit none
         include 'mpif.h'
         integer ierror, rank, absolute
         integer(MPI_ADDRESS_KIND) addresses(1)
         integer, volatile :: number
         call MPI_COMM_RANK(MPI_COMM_WORLD, rank, ierror)
         number = 40 + rank
         call MPI_GET_ADDRESS(number, addresses(1), ierror)
         call MPI_TYPE_CREATE_HINDEXED(1, [1], addresses, MPI_INTEGER,
     &      absolute, ierror)
         call MPI_TYPE_COMMIT(absolute, ierror)
         call MPI_BCAST(MPI_BOTTOM, 1, absolute, 0, MPI_COMM_WORLD,
     &      ierror)
         call check(number .eq. 40, 'a broadcast from MPI_BOTTOM')
         call MPI_TYPE_FREE(absolute, ierror)
      end

      subroutine use_removed_calls
         implicit none
         include 'mpif.h'
         integer ierror, pair, bounds(3)
         call MPI_TYPE_STRUCT(2, [1, 1], [-8, 16],
     &      [MPI_INTEGER, MPI_REAL], pair, ierror)
         bounds = 99
         call MPI_TYPE_EXTENT(pair, bounds(2), ierror)
         call MPI_TYPE_LB(pair, bounds(1), ierror)
         call check(all(bounds .eq. [-8, 28, 99]), 'narrow bounds')
         call MPI_TYPE_FREE(pair, ierror)
      end

      subroutine use_old_attributes
         implicit none
         include 'mpif.h'
         integer ierror, key, copy, values(2)
         logical found
         values = 99
         call MPI_ATTR_GET(MPI_COMM_WORLD, MPI_HOST, values(1), found,
     &      ierror)
         call check(found .and. all(values .eq. [MPI_PROC_NULL, 99]),
     &      'MPI_HOST')
         call MPI_KEYVAL_CREATE(MPI_DUP_FN, MPI_NULL_DELETE_FN, key, 0,
     &      ierror)
         call MPI_ATTR_PUT(MPI_COMM_SELF, key, -5, ierror)
         call MPI_COMM_DUP(MPI_COMM_SELF, copy, ierror)
         call MPI_ATTR_GET(copy, key, values(1), found, ierror)
         call check(found .and. values(1) .eq. -5, 'a copied attribute')
         call MPI_COMM_FREE(copy, ierror)
         call MPI_KEYVAL_FREE(key, ierror)
      end
