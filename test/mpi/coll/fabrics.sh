#!/bin/bash
# The collectives on a torus, whole and with a cable pulled, and on chassis. TEST_THOROUGH=1 forces every algorithm on
# each, and not only those made for it.
# shellcheck source=test/mpi/coll/common.sh
source "$(dirname "$0")/common.sh"
on_each_testbed '--torus 2x3x2' '--chassis 2'

# h1 has two ranks, and the ranks' order is not that of the cables.
ranks=(--host "$(all_hosts | tr , '\n' | tac | sed 's/^h1$/h1:2/' | paste -sd,)" --map-by node)

# run_forcing ALGORITHMS...
run_forcing() {
    local algorithms
    if [[ -n ${TEST_THOROUGH-} ]]; then
        collectives '*' pml "${ranks[@]}"
        set -- "${every_algorithm[@]}"
    fi
    for algorithms; do forcing "$algorithms" "${ranks[@]}"; done
}

if [[ $TEST_LAYOUT == --chassis* ]]; then
    discover
    collectives "$between_hosts" pml "${ranks[@]}"
    YUBA_VIRTUAL_TREE_DEPTH=2 run_forcing virtual_tree
    exit
fi

discover_cables
collectives "$between_hosts" pml "${ranks[@]}"
expect_cables_alone
run_forcing

echo "Long sums keep their bits from rank to rank and from run to run, and when a cable fails"
lower_flags
touch "$scratch/flag.stop"
job pml "${ranks[@]}" "${flags[@]}" "$scenario" steady-sums
digest=$(grep --max-count=1 '^digest' "$output")
traffic=steady-sums start_traffic job pml "${ranks[@]}"
pull 0
traffic_flows
stop_busy
expect_lines 13 "^$digest\$"

discover_cables
run_forcing flood,disjoint_trees
