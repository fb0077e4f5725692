#!/bin/bash
# scalapack.sh NODES
# Runs two of Debian's prebuilt ScaLAPACK tests, Fortran programs that check their own residuals.
set -euo pipefail
folder=$(dirname "$(dpkg -L scalapack-mpi-test | grep '/mpich-tests/xdlu$')")
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cp "$folder"/{LU,QR}.dat "$scratch"
cd "$scratch"

for program in xdlu xzqr; do
    WEFT_REPORT_COUNTERS=yes weftrun -n 4 --virtual-nodes "$1" --mpi "$folder/$program" 2>&1 |
        tee output | tail -n 30
    grep -Eq '^ *[1-9][0-9]+ tests completed and passed' output
    grep -Eq '^ *0 tests completed and failed' output
    # The counters show that it did not run on the MPICH that it is linked with.
    grep -q '^weft: .*frames_sent' output
done
