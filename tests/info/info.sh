#!/bin/bash
# weft-info's output, and that the manual's page of settings is what the table says.
set -euo pipefail

fail() {
    printf '%s\n' "$@" >&2
    exit 1
}

# run STATUS COMMAND...
run() {
    local status=0
    output=$("${@:2}" 2>&1) || status=$?
    ((status == $1)) || fail "'${*:2}' ended with $status, not $1:" "$output"
}

once() {
    [[ $(grep -cE -- "$1" <<<"$output") == 1 ]] || fail "not one line with '$1' in:" "$output"
}

page=$TEST_SOURCE/docs/settings.md
weft-info --markdown | diff -u "$page" - || fail "Run: weft-info --markdown > docs/settings.md"

run 0 env WEFT_SPIN_TIME=' 1.5 MS' WEFT_SPINTIME=1 HWLOC_SYNTHETIC='pack:2 numa:1 core:3 pu:2' weft-info
once '^  WEFT_SPIN_TIME=1500us \(set; default [0-9]+us\)$'
once 'WEFT_SPINTIME is not a setting.*did you mean WEFT_SPIN_TIME'
once 'packages: 2, cores: 6, hardware threads: 12'
once 'NUMA node 1: .* CPUs 6-11'
grep -qE 'provider (tcp|net)' <<<"$output" || fail "no TCP provider in:" "$output"
while read -r name; do once "^  $name="; done < <(grep -oP '^\| .\KWEFT_\w+' "$page")

run 0 env WEFT_FABRIC_LIBRARY=/no/such/library weft-info --providers
once 'none: .*/no/such/library'
run 1 env WEFT_NETWORK_DEPTH=many weft-info
once 'WEFT_NETWORK_DEPTH is "many", but must be a whole number from 1 to 255'
run 2 weft-info --sittings
once "unknown option '--sittings'"
run 0 weft-info --version
once '^Weft [0-9]+\.[0-9]+\.[0-9]+$'
run 0 weft-info --help
once '^Usage'

run 0 weftrun -n 3 weft-info --routes
once '^  rank 2 on .*, node 0$'
run 0 env WEFT_HELPR=1 weftrun -n 4 --virtual-nodes 2 weft-info --routes --settings
once 'did you mean WEFT_HELPER\?'
once '^  WEFT_HELPER=yes'
once '^  rank 3 on .*, node 1$'
once 'to rank 1: shm$'
[[ $(grep -cE 'to rank [0-3]: .*(tcp|net)' <<<"$output") == 8 ]] || fail "not 8 TCP routes in:" "$output"
