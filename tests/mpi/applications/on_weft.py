"""The other modules would also pass on the MPICH that their packages bring."""

import unittest

from mpi4py import MPI  # type: ignore


class Library(unittest.TestCase):
    def test_it_is_weft(self):
        self.assertTrue(MPI.Get_library_version().startswith("Weft"))
        self.assertEqual(MPI.COMM_WORLD.size, 3)
