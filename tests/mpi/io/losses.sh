#!/bin/bash
# losses.sh reports|full_disk: what a program that ignores its codes is told about lost data.
set -euo pipefail
folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT
careless=(weftrun -n 2 "$TEST_BIN/mpi_io_careless")

# Each rank must have said so once.
expect_loss() {
    cat "$folder/errors"
    for rank in 0 1; do
        [[ $(grep -c "rank $rank: data are lost: .*'$1': No space left" "$folder/errors") == 1 ]]
    done
}

case $1 in
reports)
    "${careless[@]}" /dev/full 2>"$folder/errors"
    expect_loss /dev/full
    "${careless[@]}" "$folder/data" 2>"$folder/errors"
    [[ ! -s $folder/errors && $(stat -c %s "$folder/data") == $(((24 << 20) + 16)) ]]
    [[ $(ls -A "$folder") == $'data\nerrors' ]]
    ;;
full_disk)
    mkdir "$folder/disk"
    unshare --map-root-user --mount mount -t tmpfs none "$folder/disk" || exit 77
    # shellcheck disable=SC2016 # the inner shell expands these
    unshare --map-root-user --mount sh -c 'mount -t tmpfs -o size=5m none "$0" && exec "$@"' \
        "$folder/disk" "${careless[@]}" "$folder/disk/data" 2>"$folder/errors"
    expect_loss "$folder/disk/data"
    ;;
esac
