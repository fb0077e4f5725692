#!/bin/bash
# networks.sh CASE: one case of choosing and using a network, on two test hosts.
set -eu
here=$(dirname "$(readlink -f "$0")")
hosts=$here/../rigs/hosts
[[ ${2:-} == inside ]] || exec "$hosts" run 2 "$0" "$1" inside
# shellcheck source=tests/fabric/checks.sh
. "$here/checks.sh"
export WEFT_REPORT_START=yes

job() { weftrun -n "${RANKS:-2}" --ssh "$hosts" --hosts h1,h2 "$TEST_BIN/fabric_job" "$@"; }
virtual_job() { weftrun -n 2 --virtual-nodes 2 "$TEST_BIN/fabric_job" "$@"; }

wait_until() {
    local deadline=$((SECONDS + 60))
    until "$@"; do
        ((SECONDS < deadline)) || fail "waited in vain for $*"
        sleep 0.02
    done
}

is_up() { [[ $(ip -n "$1" link show dev "$2") == *"state UP"* ]]; }

# A second network, 10.88.0.0/24, over a cable between the hosts.
add_eth1() {
    ip -n h1 link add eth1 type veth peer name eth1 netns h2
    for i in 1 2; do
        ip -n h$i addr add 10.88.0.$i/24 dev eth1
        ip -n h$i link set eth1 up
    done
    for host in h1 h2; do wait_until is_up $host eth1; done
}

cut_off_h2() { ip -n switch link set port2 nomaster; }

# docker0 has a carrier, is as fast as the real network, and is listed before it.
case_docker0() {
    for i in 1 2; do
        ip -n h$i link add docker0 type veth peer name container
        ip -n h$i addr add 172.17.0.1/16 dev docker0
        for link in docker0 container; do ip -n h$i link set $link up; done
        ip -n h$i addr flush dev eth0
    done
    fails job talk
    said "no network joins the job's hosts" 'WEFT_INTERFACE' 'docker0 \(172.17.0.1/16\)'
    add_eth1
    succeeds job talk
    said 'rank 1 on h2: .* device eth1, 10.88.0.1:[0-9]+ -> 10.88.0.2:'
}

case_dead_network() {
    add_eth1
    cut_off_h2
    WEFT_CONNECT_TIMEOUT=1s WEFT_LOG_LEVEL=info succeeds job talk
    said 'passing over a network: .*eth0 does not reach rank' 'device eth1'
}

case_routed() {
    for i in 1 2; do
        ip -n h$i addr flush dev eth0
        ip -n h$i addr add 10.$i.0.1/32 dev eth0
        ip -n h$i route add default dev eth0
    done
    succeeds job talk
    said '10.1.0.1:[0-9]+ -> 10.2.0.1:'
}

case_ipv6() {
    [[ -e /proc/net/if_inet6 ]] || exit 77
    for i in 1 2; do
        ip -n h$i -4 addr flush dev eth0
        ip -n h$i addr add fd77::$i/64 dev eth0 nodad
    done
    succeeds job talk direct
    said '\[fd77::1\]:[0-9]+ -> \[fd77::2\]:'
}

case_interface() {
    add_eth1
    WEFT_INTERFACE=eth1 succeeds job talk
    said '-> 10.88.0.2:'
    WEFT_INTERFACE=10.88.0.0/16 succeeds job talk
    said '-> 10.88.0.2:'
    WEFT_INTERFACE=ib0 fails job talk
    said 'WEFT_INTERFACE=ib0 matches no interface of h1; it has .*eth1 \(10.88.0.1/24\)'
}

case_nearest() {
    ip link add nic0 type veth peer name nic1
    for i in 0 1; do
        ip addr add 10.99.0.1$i/24 dev nic$i
        ip link set nic$i up
    done
    for link in nic0 nic1; do wait_until is_up h1 $link; done
    WEFT_INTERFACE=nic0,nic1 succeeds "$TEST_BIN/fabric_nearest"
}

# Every listener of the job, the launcher's included, is in the range.
case_ports() {
    export TEST_GO=$scratch/go WEFT_PORT_RANGE=7000-7001
    RANKS=4 succeeds job pause talk &
    wait_until grep -qs connected "$output"
    local listeners
    listeners=$(for host in h1 h2; do ss -N $host -Hltun; done | awk '{ print $5 }' | sort | xargs)
    touch "$TEST_GO"
    wait $!
    [[ $listeners == "10.77.0.1:7000 10.77.0.1:7001 10.77.0.2:7000 10.77.0.2:7001" ]] ||
        fail "the listeners were $listeners"
    RANKS=6 fails job talk
    said 'no port of WEFT_PORT_RANGE=7000-7001 is free on eth0 of h1'
}

case_unreachable() {
    cut_off_h2
    WEFT_CONNECT_TIMEOUT=500ms fails job talk
    said 'cannot reach rank [01] on h[12] at 10.77.0.[12]:[0-9]+ from eth0' 'WEFT_INTERFACE'
}

# The partition is three times as long as a first connection may take.
case_partition() {
    export TEST_GO=$scratch/go
    WEFT_CONNECT_TIMEOUT=1s succeeds job pause direct talk &
    wait_until grep -qs connected "$output"
    cut_off_h2
    touch "$TEST_GO"
    sleep 3
    ip -n switch link set port2 master switch
    wait $!
}

both_have_paused() { [[ $(grep -sc connected "$output") == 2 ]]; }
h1_has_reset() { [[ $(nft list table inet faults) == *"counter packets "[1-9]* ]]; }

# reset_during CASE: when the case has paused, h1 answers data with a reset, as a firewall does that
# has lost its state.
reset_during() {
    command -v nft >/dev/null || exit 77
    export TEST_GO=$scratch/go TEST_QUIET=yes WEFT_CONNECT_TIMEOUT=20s
    succeeds job "$1" &
    wait_until both_have_paused
    nft 'add table inet faults
         add chain inet faults in { type filter hook input priority 0; }
         add rule inet faults in iifname eth0 tcp flags psh counter reject with tcp reset'
    touch "$TEST_GO"
    wait_until h1_has_reset
    nft delete table inet faults
    wait $!
    said 'warning: the connection over eth0 to rank [01] on h[12] at 10.77.0.[12]:[0-9]+ broke'
    grep warning "$output"
}

# h1 waits for an acknowledgement, and so finds the connection broken too.
case_reset() { reset_during reply; }
case_reset_without_thread() { WEFT_HELPER=no reset_during reply; }

# h1 has nothing to send. It keeps its end of the connection, and refuses a second one.
case_reset_on_one_side() { reset_during message; }
case_reset_of_transfer() { reset_during get; }

rounds() { grep -sc '^round' "$output" || :; }
has_rounds() { (($(rounds) >= $1)); }
await_rounds() { wait_until has_rounds $(($(rounds) + $1)); }

start_stream() {
    export TEST_GO=$scratch/go
    : >"$output"
    succeeds job stream &
    await_rounds 3
}

end_stream() {
    await_rounds 3
    touch "$TEST_GO"
    wait $!
}

sent_on() { ip -n h1 -s link show dev "$1" | awk '/TX:/ { getline; print $1 }'; }

# Packets vanish at both hosts, and neither sees a link go down.
swallow() {
    command -v nft >/dev/null || exit 77
    for host in h1 h2; do
        ip netns exec $host nft "add table inet faults
            add chain inet faults in { type filter hook input priority 0; }
            flush chain inet faults in
            add rule inet faults in $* drop"
    done
}

case_stripes() {
    add_eth1
    start_stream
    await_rounds 40
    end_stream
    local first second
    first=$(sent_on eth0) second=$(sent_on eth1)
    ((3 * first > 2 * second && 3 * second > 2 * first)) || fail "the links carried $first and $second"
    WEFT_RAILS=1 succeeds job direct
    (($(sent_on eth0) - first < 100000 || $(sent_on eth1) - second < 100000)) ||
        fail "both links were used"
}

# Each link dies in turn, and the first has come back by the time that the second does.
case_failover() {
    add_eth1
    WEFT_CONNECT_TIMEOUT=20s start_stream
    swallow iifname eth0
    await_rounds 3
    swallow iifname eth1
    end_stream
    said 'warning: eth0 no longer reaches rank 1 on h2 at 10.77.0.2:' \
        'warning: eth1 no longer reaches rank 1 on h2 at 10.88.0.2:'
    (($(grep -c 'rank 0: warning: eth0 no' "$output") == 1)) || fail "there was more than one warning"
}

case_link_down() {
    add_eth1
    start_stream
    ip -n h1 link set eth1 down
    end_stream
    said 'warning: eth1 no longer reaches rank 1'
}

# A firewall has forgotten the connection, and drops its packets. It lets new ones through.
case_forgotten() {
    WEFT_CONNECT_TIMEOUT=4s start_stream
    local ports
    ports=$(ss -Htn state established | awk '{ sub(/.*:/, "", $3); sub(/.*:/, "", $4)
        printf "%s . %s, %s . %s, ", $3, $4, $4, $3 }')
    swallow "tcp sport . tcp dport { $ports }"
    end_stream
    said 'warning: the connection over eth0 to rank [01] .* broke'
}

case_stays_unreachable() {
    export TEST_GO=$scratch/go
    WEFT_CONNECT_TIMEOUT=2s fails job stream &
    await_rounds 3
    command -v nft >/dev/null || exit 77
    nft 'add table inet faults
         add chain inet faults in { type filter hook input priority 0; }
         add rule inet faults in iifname eth0 tcp flags & rst == 0 reject with tcp reset'
    wait $!
    said 'fatal: lost the connection to rank [01] on h[12] at 10.77.0.[12]:'
}

case_one_machine() {
    succeeds virtual_job talk
    said 'device lo, 127.0.0.1:[0-9]+ -> 127.0.0.1:'
    ip link delete eth0
    succeeds virtual_job talk
    ip link set lo down
    fails virtual_job talk
    said 'virtual nodes need loopback'
    WEFT_FABRIC_LIBRARY=/nonexistent succeeds weftrun -n 2 "$TEST_BIN/fabric_job" talk
}

case_library() {
    WEFT_FABRIC_LIBRARY=/nonexistent fails job talk
    said 'cannot load libfabric.*/nonexistent.*WEFT_FABRIC_LIBRARY'
    WEFT_FABRIC_LIBRARY=libm.so.6 fails job talk
    said 'libm.so.6 is not libfabric 1.17 or later'
}

"case_$1"
