# shellcheck shell=bash
# What the network tests share. A job's output goes to $output.
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
output=$scratch/output

fail() {
    echo "FAILED: $*; the job printed:" >&2
    cat "$output" >&2
    exit 1
}

succeeds() { "$@" >"$output" 2>&1 || fail "status $? from $*"; }
fails() { ! "$@" >"$output" 2>&1 || fail "success from $*"; }

# said PATTERN...: the last job printed each of these extended regular expressions.
said() {
    local pattern
    for pattern; do grep -Eq -- "$pattern" "$output" || fail "nothing matches $pattern"; done
}
