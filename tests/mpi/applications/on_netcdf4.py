"""Parallel netCDF, as packaged for MPICH."""

import unittest

import netCDF4  # type: ignore
import numpy  # type: ignore
from mpi4py import MPI  # type: ignore

WORLD = MPI.COMM_WORLD
RANK, SIZE = WORLD.rank, WORLD.size
SERIES = numpy.arange(5 * 40 * SIZE, dtype="f").reshape(5, -1)


class Records(unittest.TestCase):
    def append_and_check(self, file_format):
        """The ranks append records together, and each then reads them all without MPI."""
        mine = slice(40 * RANK, 40 * (RANK + 1))
        with netCDF4.Dataset("series.nc", "w", format=file_format, parallel=True) as file:
            file.createDimension("time", None)
            file.createDimension("place", SERIES.shape[1])
            series = file.createVariable("series", "f4", ("time", "place"))
            series.set_collective(True)
            for time, record in enumerate(SERIES):
                series[time, mine] = record[mine]
        WORLD.Barrier()
        with netCDF4.Dataset("series.nc") as file:
            numpy.testing.assert_array_equal(file["series"][:].filled(-1), SERIES)
        WORLD.Barrier()

    def test_through_hdf5(self):
        self.append_and_check("NETCDF4")

    def test_through_pnetcdf(self):
        self.append_and_check("NETCDF3_64BIT_DATA")
