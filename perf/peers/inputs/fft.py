"""Heat spreads in a periodic cube, with a transform there and back in each step."""

import numpy  # type: ignore
from mpi4py import MPI  # type: ignore
from mpi4py_fft import PFFT, newDistArray  # type: ignore

SIDE, STEPS = 64, 300
WORLD = MPI.COMM_WORLD

fft = PFFT(WORLD, [SIDE] * 3, dtype=float, grid=(-1,), planner_effort="FFTW_ESTIMATE")
heat = newDistArray(fft, forward_output=False)
x, y, z = numpy.ogrid[fft.local_slice(forward_output=False)]
heat[:] = (x + 3 * y + 7 * z) % 11
waves = numpy.ogrid[fft.local_slice(forward_output=True)]
decay = numpy.exp(-1e-5 * sum(numpy.minimum(wave, SIDE - wave)**2 for wave in waves))

WORLD.Barrier()
start = MPI.Wtime()
for _ in range(STEPS):
    spectrum = fft.forward(heat)
    spectrum *= decay
    fft.backward(spectrum, heat)
moment = WORLD.allreduce(float(numpy.sum(numpy.asarray(heat)**2 * (1 + x))))
if WORLD.rank == 0:
    print(f"Moment = {moment!r} after {MPI.Wtime() - start} s")
