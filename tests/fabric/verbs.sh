#!/bin/bash
# verbs.sh [CASE...]: checks for the machine of tests/rigs/verbs-vm. Needs root.
set -eu
# shellcheck source=tests/fabric/checks.sh
. "$(dirname "$0")/checks.sh"

# An emulated machine is slow, and more so on a busy one.
export WEFT_CONNECT_TIMEOUT=300s WEFT_START_TIMEOUT=300s WEFT_EXIT_TIMEOUT=300s

job() { weftrun -n 2 --virtual-nodes 2 "$TEST_BIN/fabric_job" "$@"; }

# with_locked_memory KIB CASE...: without the capability that frees root from the limit.
with_locked_memory() {
    prlimit --memlock=$(($1 * 1024)) setpriv --bounding-set -ipc_lock \
        weftrun -n 2 --virtual-nodes 2 "$TEST_BIN/fabric_job" "${@:2}"
}

preferred() {
    WEFT_REPORT_START=yes succeeds job handlers talk direct
    said 'provider verbs;ofi_rxm, device rxe0'
}

transport() {
    local name
    for name in frames_arrive sleep_ends direct_transfers_work direct_flush direct_access_error \
        outside_peers_exchange; do
        WEFT_PROVIDER=verbs succeeds "$TEST_BIN/unit_fabric_transport" "$name*"
        said "OK . $name"
    done
}

hardware() {
    WEFT_PROVIDER=verbs succeeds weftrun -n 2 --virtual-nodes 2 "$TEST_BIN/rma_hardware" \
        a_stopped_target_is_reached every_size_goes_by_rdma keys_end_with_their_attachment \
        bursts_go_as_fragments regions_beyond_the_directory_take_fragments
    WEFT_PROVIDER=verbs succeeds weftrun -n 2 --virtual-nodes 2 "$TEST_BIN/message_hardware" \
        nothing_above_the_eager_limit_is_copied
}

locked_memory() {
    # The provider may keep trying to connect, so that this job ends only at the time limit.
    WEFT_PROVIDER=verbs WEFT_CONNECT_TIMEOUT=5s fails with_locked_memory 8192 talk
    said 'ulimit -l. allows only 8192 KiB'
    succeeds with_locked_memory 65536 unregistered
    said 'cannot register 268435456 bytes.*ulimit -l'
}

cache() {
    WEFT_PROVIDER=verbs succeeds "$TEST_BIN/providers_cache"
    said '1000 uses: 1 registered, 1 with libibverbs'
    WEFT_PROVIDER=verbs succeeds weftrun -n 2 --virtual-nodes 2 "$TEST_BIN/providers_job" messages
}

# pinned_kib RANKS
pinned_kib() {
    WEFT_PROVIDER=verbs succeeds weftrun -n "$1" --virtual-nodes "$1" "$TEST_BIN/providers_job" pinned
    awk '/^VmPin/ { print $2 }' "$output"
}

pinned_memory() {
    local few many
    few=$(pinned_kib 2)
    many=$(pinned_kib 10)
    echo "$few KiB with 1 peer, $many KiB with 9"
    ((few > 0 && many - few < 1024)) || fail "pinned memory grows with the peers"
}

queues() {
    local universe
    WEFT_PROVIDER=verbs succeeds "$TEST_BIN/providers_device" huge_job trial reopened
    said 'srqn'
    universe=$(awk '/^universe/ { print $2 }' "$output")
    echo "the device's queue has room for $universe peers"
    WEFT_PROVIDER=verbs FI_UNIVERSE_SIZE=$((universe + 1)) fails "$TEST_BIN/providers_device" huge_job
    said 'cannot open an endpoint'
}

# The port loses its address and claims to be InfiniBand, but has no subnet manager to find paths.
no_address() {
    local layer=/sys/class/infiniband/rxe0/ports/1/link_layer
    echo InfiniBand >"$scratch/layer"
    mount --bind "$scratch/layer" $layer
    ip address flush dev rdma0
    WEFT_REPORT_START=yes succeeds job talk
    said 'InfiniBand port rxe0/1 of .* is not used' 'provider (net|tcp),'
    ip address add 192.0.2.1/24 dev rdma0
    umount $layer
}

# The current folder is a 9p share, where a mapping's pages would overwrite what other ranks write.
shared_folder() {
    TEST_ROUNDS=11 succeeds weftrun -n 4 "$TEST_BIN/mpi_io" random_writes
}

(($#)) || set -- preferred transport hardware locked_memory cache pinned_memory queues shared_folder \
    no_address
for name; do
    echo "---- $name"
    "$name"
done
