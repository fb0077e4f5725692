"""PETSc through petsc4py, as packaged for MPICH."""

import itertools
import unittest
from pathlib import Path

import numpy  # type: ignore
from petsc4py import PETSc  # type: ignore

SIDE = 24


def laplacian():
    """The five-point stencil on a distributed grid."""
    grid = PETSc.DMDA().create((SIDE, SIDE), stencil_width=1)
    matrix = grid.createMatrix()
    (left, right), (low, high) = grid.getRanges()
    row, column = PETSc.Mat.Stencil(), PETSc.Mat.Stencil()
    for i, j in itertools.product(range(left, right), range(low, high)):
        row.index = (i, j)
        for index in (i, j), (i - 1, j), (i + 1, j), (i, j - 1), (i, j + 1):
            if 0 <= min(index) and max(index) < SIDE:
                column.index = index
                matrix.setValueStencil(row, column, 4.0 if index == (i, j) else -1.0)
    matrix.assemble()
    return matrix


def wave(matrix):
    vector = matrix.createVecRight()
    vector.array[:] = numpy.sin(numpy.arange(*vector.getOwnershipRange()))
    return vector


class Poisson(unittest.TestCase):
    def solve_and_check(self, method, preconditioner, package=None):
        matrix = laplacian()
        wanted = wave(matrix)
        found = wanted.duplicate()
        solver = PETSc.KSP().create()
        solver.setOperators(matrix)
        solver.setType(method)
        solver.setTolerances(rtol=1e-12)
        solver.getPC().setType(preconditioner)
        if package:
            solver.getPC().setFactorSolverType(package)
        solver.solve(matrix @ wanted, found)
        self.assertTrue(solver.is_converged)
        numpy.testing.assert_allclose(found.array, wanted.array, atol=1e-8)

    def test_algebraic_multigrid(self):
        self.solve_and_check("cg", "gamg")

    def test_nonblocking_reductions(self):
        self.solve_and_check("pipecg", "bjacobi")

    def test_hypre(self):
        self.solve_and_check("gmres", "hypre")

    def test_mumps(self):
        self.solve_and_check("preonly", "lu", "mumps")

    def test_superlu(self):
        self.solve_and_check("preonly", "lu", "superlu_dist")

    def test_halos_through_other_kinds_of_communication(self):
        options = PETSc.Options()
        self.addCleanup(options.delValue, "sf_type")
        for kind in "neighbor", "window":
            with self.subTest(kind):
                options["sf_type"] = kind
                self.solve_and_check("cg", "jacobi")

    def test_a_vector_saved_through_mpi_io(self):
        vector = wave(laplacian())
        viewer = PETSc.Viewer().createMPIIO("vector", "w")
        vector.copy(plain := PETSc.Vec().createMPI(vector.getSizes()))
        plain.view(viewer)
        viewer.destroy()
        PETSc.COMM_WORLD.barrier()
        # The file has a header, and then the values in big-endian order.
        saved = numpy.frombuffer(Path("vector").read_bytes()[-8 * SIDE**2:], ">d")
        numpy.testing.assert_allclose(saved, numpy.sin(numpy.arange(SIDE**2)), atol=1e-14)
