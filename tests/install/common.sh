# shellcheck shell=bash
# Runs the test in a scratch folder outside the checkout, with the build's tools off the PATH.
set -euo pipefail
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cp -r "$TEST_SOURCE/tests/install/consumer" "$scratch"
cd "$scratch"
PATH=${PATH#"$TEST_BUILD/bin:"}

fail() {
    echo "FAILED: $*" >&2
    exit 1
}

# runs WEFTRUN [OPTION...] PROGRAM: one of the consumer's programs gives its answer on three ranks.
runs() {
    local output
    output=$("$1" -n 3 "${@:2}")
    [[ $output == "Weft: rank 0 follows rank 2" ]] || fail "${*:2} printed '$output'"
}

needs() { readelf -d "$1" | grep -F "[$2" >/dev/null; }

unpack_source_archive() {
    cpack --config "$TEST_BUILD/CPackSourceConfig.cmake" -B "$scratch/archive"
    mkdir source
    tar -xf archive/weft-*.tar.gz -C source --strip-components 1
}
