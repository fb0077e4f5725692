#!/bin/sh
set -eu
output=$(weftrun -n 3 "$TEST_BIN/example_hello")
echo "$output"
[ "$(echo "$output" | sort)" = "rank 0 heard from rank 2
rank 1 heard from rank 0
rank 2 heard from rank 1" ]
