#!/bin/sh
# What the settings of collectives promise, and how they refuse bad values.
set -eu

# bits SETTING NODES
bits() {
    env "$1" timeout 50 weftrun -n 6 --virtual-nodes "$2" "$TEST_BIN/collective_bits"
}

fail() {
    echo "$1"
    exit 1
}

usual=$(bits WEFT_REPRODUCIBLE_SUMS=no 2)
[ "$(bits WEFT_REPRODUCIBLE_SUMS=no 2)" = "$usual" ] || fail "two runs gave different bits"
on_one_node=$(bits WEFT_REPRODUCIBLE_SUMS=no 1)
[ "$on_one_node" != "$usual" ] || fail "these sums cannot show an order"
reproducible=$(bits WEFT_REPRODUCIBLE_SUMS=yes 1)
for nodes in 2 4 6; do
    [ "$(bits WEFT_REPRODUCIBLE_SUMS=yes $nodes)" = "$reproducible" ] ||
        fail "$nodes nodes gave other bits than one"
done

# The order of a sum shows that another algorithm ran.
[ "$(bits 'WEFT_COLLECTIVE_ALGORITHMS= Allreduce_Doubling, gather_direct,' 1)" != "$on_one_node" ] ||
    fail "the override had no effect"

# refuses VALUE WORDS
refuses() {
    output=$(bits "WEFT_COLLECTIVE_ALGORITHMS=$1" 1 2>&1) && fail "'$1' was accepted"
    case $output in *"$2"*) ;; *) fail "for '$1': $output" ;; esac
}

refuses scan_chain,broadcast_ring \
    "'broadcast_ring' is no algorithm; there are broadcast_scatter, broadcast_tree"
refuses fastest "'fastest' is no algorithm; a name is a kind and a method"
