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
}

"$1"
