#!/bin/bash
# mpi4py.sh NODES
# Runs on_mpi4py.py with the interpreter in $TEST_MPI4PY_PYTHON.
set -euo pipefail
exec weftrun -n 3 --virtual-nodes "$1" --mpi "$TEST_MPI4PY_PYTHON" -B "$(dirname "$0")/on_mpi4py.py"
