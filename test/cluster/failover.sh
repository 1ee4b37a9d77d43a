#!/bin/bash
# Checked traffic outlives pulled and silent cables and dead relays, with one line for each; a partition is an error.
# shellcheck source=test/cluster/fabric.sh
source "$(dirname "$0")/fabric.sh"
needs nft
on_testbed --torus 4@1gbit
discover_cables

# Cable K joins hK to the next host. The ranks are on h0 and h2, so h1 and h3 only relay.
ranks=(--host 'h0,h2' --mca oob_tcp_if_include lan0)

finish_with_lines() {
    stop_busy
    grep -E '^(yuba|longest)' "$output"
    expect_lines "$1" '^yuba'
}

# break_and_mend ROUTE BREAK MEND CABLE
break_and_mend() {
    local between="between h$4 .* and h$(($4 + 1)) "
    start_traffic job "$1" "${ranks[@]}"
    carries_traffic "h$4" "cable$4"
    $2 "$4"
    traffic_flows
    await has_line "^yuba: .*$between.*failed"
    $3 "$4"
    await has_line "^yuba: .*$between.*is back"
    carries_traffic "h$4" "cable$4"
    finish_with_lines 2
    report
    expect_output '^ +all .* [1-9][0-9]*$'
}

break_and_mend pml pull plug_in 0
break_and_mend provider silence restore 1
impatience=(-x YUBA_PEER_TIMEOUT=2)
if [[ -n ${TEST_THOROUGH-} ]]; then
    break_and_mend provider pull plug_in 1
    break_and_mend pml silence restore 0
    impatience=()
fi

echo "Puts and fetch-and-ops are applied exactly once."
traffic=accesses start_traffic job pml "${ranks[@]}"
carries_traffic h0 cable0
pull 0
traffic_flows
await has_line '^yuba: .*between h0 .* and h1 .*failed'
finish_with_lines 1
plug_in 0

echo "A relay dies, and then the other way round the ring breaks too."
start_traffic job pml "${ranks[@]}"
kill -KILL "$(relays h1)"
traffic_flows
pull 2
carries_traffic h0 lan0
traffic_flows
stop_busy
plug_in 2
grep -E '^(yuba|longest)' "$output"
expect_lines 1 '^yuba.*relay on h1'
expect_lines 1 '^yuba.*between h2 .* and h3 '
reject_output '(between|and) h1 '

echo "Ranks that are stopped for longer than the timeout are not dead, and neither are their cables."
start_traffic job pml "${ranks[@]}" -x YUBA_PEER_TIMEOUT=2
kill -STOP "$(<"$scratch/flag.started.1")"
sleep 3
signal_ranks CONT
traffic_flows
finish_with_lines 0

echo "No path is left."
for route in pml provider; do
    start_traffic failing_job $route "${ranks[@]}" "${impatience[@]}" -x YUBA_PORT_RANGE=5000-5099
    # mpirun's own traffic is spared, or it would end the job itself.
    for host in h0 h2; do drop $host 'iifname lan0 tcp dport 5000-5099'; done
    pull 1
    pull 2
    started=$SECONDS
    wait "$busy_job"
    echo "the job ended after $((SECONDS - started)) s"
    grep -m1 -E 'h0.*h2|h2.*h0' "$output" || fail_job "no line names both hosts"
    no_relays || fail "a relay outlived its job"
    admit_all h0 && admit_all h2 && plug_in 1 && plug_in 2
done
