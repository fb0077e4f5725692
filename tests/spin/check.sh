#!/bin/bash
# check.sh MODEL.pml
# Searches all of a model's states, which must hold no error. Then does so with each BROKEN_* macro
# that its "Must fail" lines name, which must produce one.
set -euo pipefail
model=$(realpath "$1")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

search() {
    spin "$@" -a "$model" >spin.log || { cat spin.log >&2 && return 1; }
    cc -w -DSAFETY -DMEMLIM=2048 -o pan pan.c
    ./pan -n -m100000 -w22 >pan.log
}

fail() {
    cat pan.log
    echo "${model##*/}: $1"
    exit 1
}

search
grep -q 'errors: 0$' pan.log || fail "has an error"
! grep -qE 'Search not completed|depth too small' pan.log || fail "was not searched to its end"
echo "${model##*/}: no error in $(grep -oP '\d+(?= states, stored)' pan.log) states"

variants=$(grep -oP '^ \* Must fail: \K.*' "$model" | xargs)
[[ $variants ]] || fail "names no broken variant"
for variant in $variants; do
    search "-DBROKEN_$variant"
    error=$(grep -m 1 -oP '^pan:1: \K(assertion violated(?! - invalid)|invalid end state)' pan.log) ||
        fail "$variant went unnoticed"
    echo "  $variant: $error"
done
