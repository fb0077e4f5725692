"""Parallel HDF5 through h5py, as packaged for MPICH."""

import contextlib
import unittest

import h5py  # type: ignore
import numpy  # type: ignore
from mpi4py import MPI  # type: ignore

WORLD = MPI.COMM_WORLD
RANK, SIZE = WORLD.rank, WORLD.size
GRID = numpy.arange(120 * 90, dtype="d").reshape(120, 90)


class Datasets(unittest.TestCase):
    def write_and_check(self, collectively, mine, **layout):
        """Every rank writes its part, and then reads the whole without MPI."""
        with h5py.File("grid.h5", "w", driver="mpio", comm=WORLD) as file:
            grid = file.create_dataset("grid", GRID.shape, "d", **layout)
            with grid.collective if collectively else contextlib.nullcontext():
                grid[mine] = GRID[mine]
        with h5py.File("grid.h5", "r") as file:
            numpy.testing.assert_array_equal(file["grid"], GRID)
        WORLD.Barrier()

    def test_independent_rows(self):
        self.write_and_check(False, numpy.s_[RANK::SIZE])

    def test_collective_columns(self):
        self.write_and_check(True, numpy.s_[:, RANK::SIZE])

    def test_collective_columns_in_chunks(self):
        self.write_and_check(True, numpy.s_[:, RANK::SIZE], chunks=(32, 16))

    def test_compressed_chunks_that_ranks_share(self):
        self.write_and_check(True, numpy.s_[RANK::SIZE], chunks=(32, 16), compression="gzip")

    def test_a_collective_read_of_a_serial_file(self):
        if RANK == 0:
            with h5py.File("serial.h5", "w") as file:
                file["grid"] = GRID
        WORLD.Barrier()
        with h5py.File("serial.h5", "r", driver="mpio", comm=WORLD) as file:
            grid = file["grid"]
            with grid.collective:
                numpy.testing.assert_array_equal(grid[:, RANK::SIZE], GRID[:, RANK::SIZE])

    def test_atomic_mode_shows_a_write_after_a_barrier(self):
        with h5py.File("atomic.h5", "w", driver="mpio", comm=WORLD) as file:
            file.atomic = True
            ranks = file.create_dataset("ranks", (SIZE,), "i")
            ranks[RANK] = RANK + 1
            WORLD.Barrier()
            self.assertEqual(list(ranks), list(range(1, SIZE + 1)))
