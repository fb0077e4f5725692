#!/bin/bash
# python.sh NODES MODULE
# Runs the tests of a module in this folder on every rank, with $TEST_APPLICATIONS_PYTHON.
set -euo pipefail
PYTHONPATH=$(dirname "$(realpath "$0")")
export PYTHONPATH OMP_NUM_THREADS=1 HDF5_USE_FILE_LOCKING=FALSE
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
# Under `-m mpi4py` a rank that fails ends the job, so that the others do not wait for it.
weftrun -n 3 --virtual-nodes "$1" --mpi "$TEST_APPLICATIONS_PYTHON" -B -m mpi4py -m unittest --failfast \
    on_weft "$2"
