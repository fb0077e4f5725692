#!/bin/bash
# providers.sh CASE: checks of the providers' rows and of the strict provider.
set -eu
# shellcheck source=tests/fabric/checks.sh
. "$(dirname "$0")/../fabric/checks.sh"

job() { weftrun -n 2 --virtual-nodes 2 "$TEST_BIN/fabric_job" "$@"; }
as() { "$(dirname "$0")/as" "$@"; }
misuse() { as "$1" "$TEST_BIN/providers_misuse" "$2"; }

# In a network namespace with only loopback, and with an empty /sys/class to fill.
isolate() {
    [[ -z ${ISOLATED:-} ]] || return 0
    unshare -rnm true || exit 77
    PATH=$PATH:/usr/sbin ISOLATED=yes unshare -rnm \
        sh -ec 'ip link set lo up; mount -t tmpfs class /sys/class; exec "$@"' - "$0" "$1"
    exit
}

rules() {
    local pose name rule
    ulimit -c 0
    while read -r pose name rule; do
        fails misuse "$pose" "$name"
        said "^strict provider: .*$rule"
    done <<'END'
efa no_descriptor has no descriptor
efa beyond_region outside its region
efa wrong_access lacks the access
efa first_fabric wrong fabric
cxi unbound_region not of an enabled region
cxi endpoint_first before the regions bound
psm3 no_context has no context
psm3 shared_context share a context
psm3 wait_in_vain nothing would end
opx short_context context was changed
opx long_inject injected message is too long
verbs unordered_write nothing can show
END
}

liberties() {
    local first
    succeeds misuse unknown messages_pass
    succeeds misuse cxi reads_after_writes
    said '^[1-9][0-9]* old'
    succeeds misuse verbs reads_after_writes
    said '^0 old'
    first=$(STRICT_SEED=3 misuse opx refusals)
    [[ $(STRICT_SEED=3 misuse opx refusals) == "$first" ]] || fail "a seed does not repeat"
    STRICT_SEED=4 succeeds misuse opx refusals
    [[ $(<"$output") != "$first" ]] || fail "the seed changes nothing"
}

rows() {
    local pose
    for pose in cxi efa verbs psm3 unknown; do
        WEFT_REPORT_START=yes succeeds as "$pose" weftrun -n 2 --virtual-nodes 2 \
            "$TEST_BIN/fabric_job" talk direct
        said "provider $pose"
    done
}

chosen_unasked() {
    local pose
    for pose in cxi efa; do
        succeeds as "$pose" env -u WEFT_PROVIDER weft-info
        said "provider $pose"
    done
    for pose in psm3 opx; do
        fails as "$pose" env -u WEFT_PROVIDER weftrun -n 2 --virtual-nodes 2 \
            "$TEST_BIN/fabric_job" talk
        said 'name another provider with WEFT_PROVIDER'
    done
}

without_descriptor() {
    local provider
    isolate without_descriptor
    for provider in sockets 'udp;ofi_rxd'; do
        WEFT_PROVIDER=$provider WEFT_REPORT_START=yes succeeds job talk direct
        said "provider $provider, device lo"
    done
    WEFT_PROVIDER=shm fails job talk
    said 'no such provider'
}

limits() {
    local most job=(weftrun -n 4 --virtual-nodes 2)
    succeeds "${job[@]}" prlimit --nofile=16: "$TEST_BIN/fabric_job" talk
    for most in 13 15 17; do
        fails "${job[@]}" prlimit --nofile=$most "$TEST_BIN/fabric_job" talk
        said "limit of $most open descriptors is reached"
    done
    succeeds as verbs "$TEST_BIN/providers_limits" locked_memory descriptors
    succeeds as psm3 "$TEST_BIN/providers_limits" locked_memory
    succeeds setarch --uname-2.6 "$TEST_BIN/providers_limits" fork_safety
    said 'asked of the driver'
}

cache_in_a_job() {
    local job=(as verbs weftrun -n 2 --virtual-nodes 2 "$TEST_BIN/providers_job" messages)
    as verbs "$TEST_BIN/providers_cache" revoked # skips where there is no monitor
    succeeds "${job[@]}"
    WEFT_REGISTRATION_CACHE=0 fails "${job[@]}"
    said fabric_registrations
}

cache_off() {
    WEFT_REGISTRATION_CACHE=0 succeeds as verbs "$TEST_BIN/providers_cache" off
    FI_MR_CACHE_MAX_COUNT=0 succeeds as verbs "$TEST_BIN/providers_cache" off
    succeeds as psm3 "$TEST_BIN/providers_cache" off
}

# add_port DEVICE PORT LINK_LAYER STATE
add_port() {
    local port=/sys/class/infiniband/$1/ports/$2
    mkdir -p "$port"
    echo "$3" >"$port/link_layer"
    echo "$4" >"$port/state"
    echo '200 Gb/sec (4X HDR)' >"$port/rate"
}

warnings() { [[ $(grep -c 'InfiniBand port' "$output") == "$1" ]] || fail "not $1 warnings"; }

infiniband() {
    isolate infiniband
    add_port mlx5_1 1 Ethernet '4: ACTIVE'
    add_port mlx5_0 2 InfiniBand '1: DOWN'
    succeeds job talk
    warnings 0

    add_port mlx5_0 1 InfiniBand '4: ACTIVE'
    succeeds job talk
    said 'InfiniBand port mlx5_0/1 of .* is not used: it has no IP address'
    warnings 1
    WEFT_PROVIDER=tcp succeeds job talk
    warnings 0

    WEFT_REPORT_START=yes succeeds as verbs-gid weftrun -n 2 --virtual-nodes 2 \
        "$TEST_BIN/fabric_job" talk direct
    said 'provider verbs;ofi_rxm, device mlx5_0'
    warnings 0
}

"$1"
