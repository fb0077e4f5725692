#!/bin/bash
# rails.sh CASE: one case of choosing rails, on two test hosts with two ranks each.
set -eu
here=$(dirname "$(readlink -f "$0")")
hosts=$here/../rigs/hosts
[[ ${2:-} == inside ]] || exec "$hosts" run 2 "$0" "$1" inside
# shellcheck source=tests/fabric/checks.sh
. "$here/../fabric/checks.sh"
export WEFT_LOG_LEVEL=debug

job() { weftrun -n 4 --ssh "$hosts" --hosts h1,h2 "$@" "$TEST_BIN/fabric_job" talk; }

await_link() {
    for host in h1 h2; do
        until [[ $(ip -n $host link show dev "$1") == *"state UP"* ]]; do
            ((SECONDS < 60)) || fail "$1 did not come up"
            sleep 0.02
        done
    done
}

# add_link NAME PREFIX: a cable between the hosts, with the addresses PREFIX1 and PREFIX2.
add_link() {
    ip -n h1 link add "$1" type veth peer name "$1" netns h2
    for i in 1 2; do
        ip -n h$i addr add "$2$i/24" dev "$1"
        ip -n h$i link set "$1" up
    done
    await_link "$1"
}

# ranks_said COUNT PATTERN
ranks_said() { [[ $(grep -Ec -- "$2" "$output") == "$1" ]] || fail "not $1 times: $2"; }

exchanged() { ranks_said "$1" 'exchanging network addresses'; }

case_two_subnets() {
    add_link eth1 10.88.0.
    WEFT_PORT_RANGE=7000-7001 succeeds job
    ranks_said 2 'rail 0 of 2 is on eth0 \(home\)'
    ranks_said 2 'rail 1 of 2 is on eth1 \(home\)'
    exchanged 1
    WEFT_RAILS=1 succeeds job
    ranks_said 4 'rail 0 of 1 is on eth0'
}

case_one_subnet() {
    add_link eth1 10.77.0.10
    succeeds job
    ranks_said 2 'rail 0 of 2 is on eth0 \(home\)'
    ranks_said 2 'rail 0 of 2 is on eth1 \(home\)'
    exchanged 1
}

case_two_addresses() {
    for i in 1 2; do ip -n h$i addr add 10.88.0.$i/24 dev eth0 label eth0:1; done
    succeeds job
    ranks_said 4 'rail 0 of 1 is on eth0'
}

# In the described machine ib0 is near core 0, which h1 has, and ib1 is near h2's core 1. So the
# hosts guess differently which is the first rail.
case_nearer() {
    [[ $(head -n 2 /run/weft-hosts/cores | xargs) == "0 1" ]] || exit 77
    add_link ib0 10.88.0.
    add_link ib1 10.89.0.
    WEFT_INTERFACE=ib0,ib1 succeeds job env HWLOC_XMLFILE="$here/two_adapters.xml"
    ranks_said 2 'rank [01].*rail 0 of 2 is on ib0 \(home\)'
    ranks_said 2 'rank [23].*rail 1 of 2 is on ib1 \(home\)'
    exchanged 2
}

case_dead_rail() {
    add_link eth1 10.88.0.
    ip -n h1 neigh add 10.88.0.2 lladdr 02:00:00:00:00:01 dev eth1
    WEFT_CONNECT_TIMEOUT=1s succeeds job
    said 'passing over a network: .*eth1 does not reach rank'
    ranks_said 4 'rail 0 of 1 is on eth0'
}

case_broken_verbs() {
    local job=(weftrun -n 4 --virtual-nodes 2 "$TEST_BIN/fabric_job" talk)
    export WEFT_FABRIC_LIBRARY=$TEST_BIN/libbroken_verbs.so STRICT_POSE=verbs WEFT_INTERFACE=lo
    unset WEFT_PROVIDER
    succeeds "${job[@]}"
    ranks_said 1 "warning: falling back to libfabric's (tcp|net).*rank 1: cannot open .*verbs"
    WEFT_PROVIDER=verbs fails "${job[@]}"
    said 'rank 1: cannot open .*verbs'
    ranks_said 0 'falling back'
}

"case_$1"
