#!/bin/sh
# What a rank says and flushes at a barrier. Each job ends only once its output has the words.
set -eu
output=$(mktemp)
trap 'rm -f "$output"' EXIT
export WEFT_REPORT_SIGNAL=USR1

# expect SETTING NODES WORDS LATE_RANK...
expect() {
    setting=$1 nodes=$2
    shift 2
    # shellcheck disable=SC2094
    env "$setting" timeout 50 weftrun -n 6 --virtual-nodes "$nodes" \
        "$TEST_BIN/collective_late" "$output" "$@" >"$output" 2>&1 && return
    echo "never saw: $1"
    tail -n 20 "$output"
    exit 1
}

expect WEFT_SHM_DIRECT=yes 1 'a barrier of 6 ranks, which ranks 2-3, 5 have not reached' 2 3 5
expect WEFT_SHM_DIRECT=no 1 'in which rank 4 is late, or waiting for others' 4
expect WEFT_SHM_DIRECT=yes 2 'which rank 4 has not reached' 4
expect WEFT_SHM_DIRECT=yes 2 'in which rank 3 is late, or waiting for others' 3 4 5
expect WEFT_BARRIER_FLUSH=yes 1 'before the barrier' 1
