#!/bin/bash
# builds.sh findmpi|mpich
# Builds ring.c through CMake's FindMPI and weftcc, or for MPICH, and runs it on Weft.
set -euo pipefail
here=$(dirname "$0")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

flags=()
if [[ $1 == findmpi ]]; then
    cmake -S "$here/findmpi" -B "$work" -G Ninja -DMPI_C_COMPILER="$(command -v weftcc)"
    cmake --build "$work"
else
    mpicc.mpich "$here/ring.c" -o "$work/ring"
    [[ $(readelf -d "$work/ring") == *libmpich.so.12* ]]
    flags=(--mpi)
fi
for nodes in 1 2; do
    output=$(weftrun -n 3 --virtual-nodes $nodes "${flags[@]}" "$work/ring")
    echo "$output"
    [[ $output == "Weft: rank 0 heard from 2" ]]
done
