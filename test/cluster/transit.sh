#!/bin/bash
# Order over unequal paths, relays beside idle ranks, a ring full of traffic, and transfers behind computation.
# With TEST_THOROUGH=1 the streams are long.
# shellcheck source=test/cluster/fabric.sh
source "$(dirname "$0")/fabric.sh"
on_each_testbed '--mesh 3' '--torus 4' '--cable 0-1 --cable 0-1@200mbit' '--cable 0-1@200mbit'

messages=4000 mebibytes=32
[[ -z ${TEST_THOROUGH-} ]] || messages=1000000 mebibytes=1024 job_timeout=1200
discover_cables

line() {
    lower_flags
    job "$1" --host h0,h1,h2 "${flags[@]}" "$scenario" bystander
    expect_cables_alone

    # The second rank's host takes no calls, and it is the first rank that sends first.
    local host
    for host in h1 h2; do
        drop $host 'iifname != lo tcp dport 5000-5099 tcp flags & (syn | ack) == syn'
        job "$1" --host h0,$host -x YUBA_PORT_RANGE=5000-5099 "$scenario" one_way 2000000:3
        reject_output '^yuba'
        report
        expect_output '^ +h0 +cable0 +h1 +5\.[0-9] MiB'
        admit_all $host
    done
}

ring() {
    lower_flags
    job "$1" --host h0,h1,h2,h3 "${flags[@]}" "$scenario" two_ahead $mebibytes &
    busy_job=$!
    await_flag halfway
    pull 1
    wait "$busy_job"
    plug_in 1
    report --json
    awk '$1 == "\"peak_buffered_bytes\":" { most = $2 + 0 > most ? $2 + 0 : most }
        END { print "a relay held at most", most, "bytes"; exit !(most > 0 && most <= 32 * 2^20) }' "$output" ||
        fail_job "a relay held nothing, or more than 32 MiB"
}

# The slow cable's queue delays its packets by tens of milliseconds.
unequal_cables() {
    local before
    before=$(bytes_sent h0 cable1)
    job "$1" --host h0,h1 "$scenario" in_order $messages
    has_sent h0 cable1 $((before + 64 * 1024)) || fail "the slow cable carried no message"
}

slow_cable() {
    lower_flags
    job "$1" --host h0,h1 "${flags[@]}" "$scenario" overlap
    grep hidden "$output"
}

for route in $(routes_by_turns); do
    case $TEST_LAYOUT in
        --mesh*) needs nft && line "$route" ;;
        --torus*) ring "$route" ;;
        *--cable*--cable*) unequal_cables "$route" ;;
        *) slow_cable "$route" ;;
    esac
done
