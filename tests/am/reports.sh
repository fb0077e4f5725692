#!/bin/sh
# What ranks say when weft_am_quiesce waits long. The job ends only once its output has the words.
set -eu
JOB_OUTPUT=$(mktemp)
export JOB_OUTPUT
trap 'rm -f "$JOB_OUTPUT"' EXIT

WEFT_REPORT_WAIT=500ms timeout 50 weftrun -n 2 "$TEST_BIN/am_threads" report >"$JOB_OUTPUT" 2>&1 &&
    exit
cat "$JOB_OUTPUT"
exit 1
