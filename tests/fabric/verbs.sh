#!/bin/bash
# Checks for a machine with an RDMA device, such as tests/rigs/verbs-vm. Needs root.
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

echo "verbs is preferred, and large transfers use RDMA"
WEFT_REPORT_START=yes succeeds job handlers talk direct
said 'provider verbs;ofi_rxm, device rxe0'

for name in frames_arrive sleep_ends direct_transfers_work direct_flush outside_peers_exchange; do
    echo "the transport: $name"
    WEFT_PROVIDER=verbs succeeds "$TEST_BIN/unit_fabric_transport" "$name*"
    said "OK . $name"
done

echo "too little locked memory"
# The provider keeps trying to connect, so this job ends only at the time limit.
WEFT_CONNECT_TIMEOUT=5s fails with_locked_memory 8192 talk
said 'ulimit -l. allows only 8192 KiB'
succeeds with_locked_memory 131072 unregistered
said 'cannot register 268435456 bytes.*ulimit -l'
