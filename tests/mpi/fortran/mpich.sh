#!/bin/bash
# mpich.sh FORTRAN_COMPILER CXX_COMPILER
# Builds programs with MPICH's own Fortran and C++ libraries, and runs them on Weft.
set -euo pipefail
here=$(realpath "$(dirname "$0")")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

"$1" -w "$here/header.f" "$here/checks.f90" -o header
"$1" "$here/attributes.f90" "$here/in_c.c" "$here/checks.f90" -o attributes
"$2" "$here/classes.cpp" -o classes
for program in header attributes classes; do
    [[ $(readelf -d $program) =~ libmpi(ch)?(fort|cxx)\.so ]]
    for nodes in 1 2; do
        echo "$program on $nodes"
        weftrun -n 3 --virtual-nodes $nodes --mpi ./$program
    done
done
