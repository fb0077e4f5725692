#!/bin/bash
# rails.sh CASE: one case of choosing rails, on two test hosts with two ranks each.
set -eu
here=$(dirname "$(readlink -f "$0")")
hosts=$here/../rigs/hosts
[[ ${2:-} == inside ]] || exec "$hosts" run 2 "$0" "$1" inside
# shellcheck source=tests/fabric/checks.sh
. "$here/../fabric/checks.sh"
export WEFT_LOG_LEVEL=debug

job() { weftrun -n 4 --ssh "$hosts" --hosts h1,h2 "$TEST_BIN/fabric_job" talk; }

# add_eth1 PREFIX: a cable between the hosts, with the addresses PREFIX1 and PREFIX2.
add_eth1() {
    ip -n h1 link add eth1 type veth peer name eth1 netns h2
    for i in 1 2; do
        ip -n h$i addr add "$1$i/24" dev eth1
        ip -n h$i link set eth1 up
    done
    for host in h1 h2; do
        until [[ $(ip -n $host link show dev eth1) == *"state UP"* ]]; do
            ((SECONDS < 60)) || fail "eth1 did not come up"
            sleep 0.02
        done
    done
}

# ranks_said COUNT PATTERN
ranks_said() { [[ $(grep -Ec -- "$2" "$output") == "$1" ]] || fail "not $1 times: $2"; }

case_two_subnets() {
    add_eth1 10.88.0.
    WEFT_PORT_RANGE=7000-7001 succeeds job
    ranks_said 2 'rail 0 of 2 is on eth0 \(home\)'
    ranks_said 2 'rail 1 of 2 is on eth1 \(home\)'
    WEFT_RAILS=1 succeeds job
    ranks_said 4 'rail 0 of 1 is on eth0'
}

case_one_subnet() {
    add_eth1 10.77.0.10
    succeeds job
    ranks_said 2 'rail 0 of 2 is on eth0 \(home\)'
    ranks_said 2 'rail 0 of 2 is on eth1 \(home\)'
}

case_two_addresses() {
    for i in 1 2; do ip -n h$i addr add 10.88.0.$i/24 dev eth0 label eth0:1; done
    succeeds job
    ranks_said 4 'rail 0 of 1 is on eth0'
}

case_dead_rail() {
    add_eth1 10.88.0.
    ip -n h1 neigh add 10.88.0.2 lladdr 02:00:00:00:00:01 dev eth1
    WEFT_CONNECT_TIMEOUT=1s succeeds job
    said 'passing over a network: .*eth1 does not reach rank'
    ranks_said 4 'rail 0 of 1 is on eth0'
}

"case_$1"
