#!/bin/bash
# A job that goes wrong ends with the right status and says why.
set -euo pipefail

expect() {
    local scenario=$1 wanted=$2 words=$3 output status=0
    output=$(weftrun -n 2 "$TEST_BIN/$program" "$scenario" 2>&1) || status=$?
    [[ $status == "$wanted" && $output == *"$words"* ]] && return
    echo "$scenario: wanted status $wanted and '$words', got $status and: $output" >&2
    return 1
}

program=mpi_lifetime
expect abort 42 ""
expect abort_256 1 ""
expect fatal 1 "rank 1: fatal error in MPI_Win_fence: the window is null"
expect file 1 "MPI_File_open: cannot open 'missing': No such file"
expect early 1 "MPI_Comm_rank: MPI_Init has not been called"
expect late 1 "MPI_Comm_rank: MPI_Finalize has been called"

program=mpi_session_endings
expect failed_between 3 "rank 1"
