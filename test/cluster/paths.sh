#!/bin/bash
# Interface counters show that bytes take the cables that `yuba route` names, or all cables, and `yuba report` agrees.
# shellcheck source=test/cluster/fabric.sh disable=SC2016
source "$(dirname "$0")/fabric.sh"
on_each_testbed '--torus 2x3x2@200mbit' '--hosts 2 --switches 2@200mbit'

counters() {
    local host
    for host in $(all_hosts | tr , ' '); do
        ip netns exec "$host" awk -v host="$host" '$1 ~ /^(cable|lan)/ { print host ":" $1 $10 }' /proc/net/dev
    done
}

# ports_that_send BYTES JOB... prints the ports, as HOST:INTERFACE, that sent more than that during the job.
ports_that_send() {
    counters >"$scratch/before"
    "${@:2}" >&2
    counters | awk -F: -v least="$1" 'NR == FNR { before[$1, $2] = $3; next }
        $3 - before[$1, $2] > least { print $1 ":" $2 }' "$scratch/before" - | sort | xargs
}

cables_of() { ip -n "$1" -brief link | grep -o '^cable[0-9]*'; }

# The ports by which the route between two hosts of the group leaves each host.
ports_of_route() {
    local last='' host
    for host in $(yuba route --fabric "$fabric" --from "$1" --to "$2" --json | tr -d ' \n' |
        sed 's/.*"paths":\[\[//; s/\]\]\].*/]/' | grep -o '[0-9],[0-9],[0-9]\]' |
        awk -F'[],]' '{ print "h" $1 * 6 + $2 * 2 + $3 }'); do
        [[ -z $last ]] || echo "$last:$(cables_of "$last" | grep -xF "$(cables_of "$host")")"
        last=$host
    done | sort | xargs
}

group() {
    discover_cables
    local case route from to used expected
    for case in 'pml h0 h9' 'provider h11 h2'; do
        read -r route from to <<<"$case"
        expected=$(ports_of_route "$from" "$to")
        used=$(ports_that_send 1000000 job "$route" --host "$from,$to" "$scenario" one_way 20000:100)
        [[ $used == "$expected" && $used == *' '*' '* ]] || fail "bytes left by $used, but the route is $expected"
        report
        [[ $(awk '$5 == "MiB" && $1 != "all" { print $1 ":" $2 }' "$output" | sort | xargs) == "$expected" ]] ||
            fail_job "the report names other ports than $expected"

        used=$(ports_that_send 2000000 job "$route" --host "$from,$to" "$scenario" one_way 4194304:4)
        (($(grep -o "$from:cable" <<<"$used" | wc -l) == 4)) || fail "a large message left only by $used"
    done

    job pml --host h0,h9,h4 "$scenario" exchange tcp_messages
    report --svg "$scratch/traffic.svg"
    expect_output '^ +doubling +[1-9]'
    grep -q 'of it relayed' "$scratch/traffic.svg" || fail "the picture shows no traffic"
    report --json
    expect_output '"relayed_bytes": [1-9]'
}

switched() {
    local route used
    for route in pml provider; do
        used=$(ports_that_send 4000000 job $route --host h0,h1 "$scenario" one_way 4194304:4)
        [[ $used == 'h0:lan0 h0:lan1' ]] || fail "with two adapters, bytes left by $used"
    done

    run_options=(--stats "$statistics")
    job pml --host h0,h1 "$scenario" one_way 1048576:3
    report --svg "$scratch/traffic.svg"
    expect_output '^ +h0 +other hosts +3\.[0-9] MiB'

    local damage
    for damage in 's/"version": 1/"version": 2/;version 2' 's/"bytes": /&-/;must be a count' '5q;line 6' \
        's/"ports": \[\]/"ports": [{"port": 3}]/;has no port 3' 's/yuba-statistics/other/;not a file of'; do
        sed "${damage%;*}" "$statistics" >"$scratch/damaged.json"
        ! yuba report "$scratch/damaged.json" >"$output" 2>&1 || fail "the report took a file after $damage"
        expect_output "^yuba: .*damaged.json: .*${damage#*;}"
    done
}

if [[ $TEST_LAYOUT == --torus* ]]; then group; else switched; fi
