"""mpi4py, as packaged for MPICH, on Weft. Every rank runs every test, in the same order."""

import sys
import threading
import unittest

import numpy  # type: ignore
from mpi4py import MPI  # type: ignore

WORLD = MPI.COMM_WORLD
RANK, SIZE = WORLD.rank, WORLD.size
NEXT, PREVIOUS = (RANK + 1) % SIZE, (RANK - 1) % SIZE


class Library(unittest.TestCase):
    def test_it_is_weft(self):
        self.assertTrue(MPI.Get_library_version().startswith("Weft"))
        self.assertEqual(MPI.Query_thread(), MPI.THREAD_MULTIPLE)

    def test_a_missing_file_raises(self):
        with self.assertRaisesRegex(MPI.Exception, "MPI_File_open") as caught:
            MPI.File.Open(WORLD, "missing")
        self.assertEqual(caught.exception.Get_error_class(), MPI.ERR_NO_SUCH_FILE)


class Windows(unittest.TestCase):
    def test_numpy_buffers_of_each_type(self):
        for code in "bBhHiIlLfdgFDG":
            memory = numpy.zeros(1000, code)
            data = (numpy.arange(1000) % 7 + RANK).astype(code)
            window = MPI.Win.Create(memory, memory.itemsize, comm=WORLD)
            window.Fence()
            window.Put(data, NEXT)
            window.Fence()
            window.Accumulate(data, NEXT, op=MPI.SUM)
            window.Fence()
            window.Free()
            numpy.testing.assert_array_equal(memory, 2 * (numpy.arange(1000) % 7 + PREVIOUS), code)

    def test_a_column_through_a_derived_type(self):
        window = MPI.Win.Allocate(12 * 8, 8, comm=WORLD)
        window.Lock(RANK)
        numpy.frombuffer(window, "d")[:] = numpy.arange(12) + 100 * RANK
        window.Unlock(RANK)
        WORLD.Barrier()
        column = MPI.DOUBLE.Create_vector(3, 1, 4).Commit()
        seen = numpy.zeros(3)
        window.Lock(NEXT, MPI.LOCK_SHARED)
        window.Rget(seen, NEXT, (1, 1, column)).Wait()
        numpy.testing.assert_array_equal(seen, numpy.array([1, 5, 9]) + 100 * NEXT)
        window.Unlock(NEXT)
        column.Free()
        window.Free()

    def test_tickets_are_unique(self):
        window = MPI.Win.Create(numpy.zeros(1, "l"), comm=WORLD)
        one, ticket, mine = numpy.ones(1, "l"), numpy.zeros(1, "l"), []
        window.Lock_all()
        for _ in range(50):
            window.Fetch_and_op(one, ticket, 0)
            window.Flush(0)
            mine.append(int(ticket[0]))
        window.Unlock_all()
        window.Free()
        self.assertEqual(sorted(WORLD.allreduce(mine)), list(range(50 * SIZE)))

    def test_a_put_past_the_end_raises(self):
        window = MPI.Win.Allocate(8, comm=WORLD)
        window.Lock(NEXT)
        with self.assertRaises(MPI.Exception) as caught:
            window.Put(numpy.zeros(2), NEXT)
        self.assertEqual(caught.exception.Get_error_class(), MPI.ERR_RMA_RANGE)
        window.Unlock(NEXT)
        window.Free()


class Messages(unittest.TestCase):
    def test_small_and_large_pickles(self):
        for length in (0, 10, 3_000_000):
            sent = WORLD.isend({"from": RANK, "text": "x" * length}, NEXT, tag=length % 7)
            status = MPI.Status()
            self.assertEqual(WORLD.recv(source=PREVIOUS, status=status),
                             {"from": PREVIOUS, "text": "x" * length})
            self.assertEqual((status.source, status.tag), (PREVIOUS, length % 7))
            sent.wait()

    def test_half_precision_arrays_travel(self):
        data = numpy.full(3, RANK + 0.5, "e")
        WORLD.Sendrecv_replace(data, NEXT, source=PREVIOUS)
        numpy.testing.assert_array_equal(data, [PREVIOUS + 0.5] * 3)

    def test_collectives(self):
        self.assertEqual(WORLD.bcast(("root", RANK), root=1), ("root", 1))
        self.assertEqual(WORLD.allgather("r" * RANK), ["r" * i for i in range(SIZE)])
        self.assertEqual(WORLD.alltoall([(RANK, i) for i in range(SIZE)]),
                         [(i, RANK) for i in range(SIZE)])


class GeneralizedRequests(unittest.TestCase):
    def test_completion_by_another_thread(self):
        calls = []

        def query(status):
            calls.append("query")
            status.Set_elements(MPI.INT, 5)
            status.tag = 7

        request = MPI.Grequest.Start(query, lambda: calls.append("free"), calls.append)
        self.assertFalse(request.Test())
        request.Cancel()
        thread = threading.Thread(target=MPI.Grequest(request).Complete)
        thread.start()
        status = MPI.Status()
        request.Wait(status)
        thread.join()
        self.assertEqual(calls, [False, "query", "free"])
        self.assertEqual((status.Get_count(MPI.INT), status.tag), (5, 7))

    def test_a_callback_that_raises(self):
        freed = []

        def query(_status):
            raise MPI.Exception(MPI.ERR_QUOTA)

        request = MPI.Grequest.Start(query, lambda: freed.append(True), None)
        request.Complete()
        with self.assertRaises(MPI.Exception) as caught:
            request.Wait()
        self.assertEqual(caught.exception.Get_error_class(), MPI.ERR_QUOTA)
        self.assertEqual(freed, [True])


if __name__ == "__main__":
    if not unittest.main(exit=False, failfast=True).result.wasSuccessful():
        WORLD.Abort(1)
    # mpi4py finalizes once the interpreter is gone, when a callback would crash the rank.
    pending = MPI.Grequest.Start(print, sys.exit, print)
    completed = MPI.Grequest.Start(print, sys.exit, print)
    completed.Complete()
    receive = WORLD.irecv(source=PREVIOUS, tag=99)
