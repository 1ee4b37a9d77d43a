#!/bin/bash
# Random cuts and repairs under checked traffic lose, repeat and reorder nothing. TEST_CUTS and TEST_SEED vary them.
# shellcheck source=test/cluster/fabric.sh
source "$(dirname "$0")/fabric.sh"
needs nft
on_testbed --torus 3x2
discover_cables

cuts=${TEST_CUTS:-12}
RANDOM=${TEST_SEED:-1}
job_timeout=$((60 + 10 * cuts))
declare -A mending=([pull]=plug_in [silence]=restore)
ways=(pull pull silence)
broken=() # the command that mends each, oldest first

mend_oldest() {
    ${broken[0]}
    broken=("${broken[@]:1}")
}

for route in pml provider; do
    start_traffic job $route --host h0,h3,h4,h5 --mca oob_tcp_if_include lan0
    for ((cut = 0; cut < cuts / 2; cut++)); do
        while cable=$((RANDOM % 9)) && [[ "${broken[*]} " == *" $cable "* ]]; do :; done
        way=${ways[RANDOM % 3]}
        $way $cable
        broken+=("${mending[$way]} $cable")
        ss -HKtn dst "10.201.$((RANDOM % 9)).0/24" >/dev/null 2>&1 || true
        # Half of the time, the next change comes while the last is still being dealt with.
        if ((RANDOM % 2)); then traffic_flows; else sleep "0.0$((RANDOM % 10))"; fi
        while ((${#broken[@]} > RANDOM % 4)); do mend_oldest; done
    done
    while ((${#broken[@]} > 0)); do mend_oldest; done
    traffic_flows
    stop_busy
    grep '^longest' "$output"
    report
    expect_output '^ +all .* [1-9][0-9]*$'
    grep -E '^ +all ' "$output"
done
