# shellcheck shell=bash disable=SC2034,SC2120 # the tests use these variables and arguments
# What the scripts that route over a fabric share.
# shellcheck source=test/cluster/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"

fabric=$scratch/fabric.toml
statistics=$scratch/statistics.json

# Like on_testbed, but runs the test once on each of several, whose options are then in $TEST_LAYOUT.
# TEST_ONLY narrows them to those that hold its text.
on_each_testbed() {
    [[ -z ${TEST_ON_TESTBED-} ]] || return 0
    local layout options turn=0
    for layout; do
        [[ $layout == *"${TEST_ONLY-}"* ]] || continue
        echo "==== $layout"
        read -ra options <<<"$layout"
        TEST_ON_TESTBED=1 TEST_LAYOUT=$layout TEST_TURN=$((turn++)) "$testbed" "${options[@]}" -- "$BASH" "$0"
    done
    exit
}

# routes_by_turns [OFFSET] prints pml on every other testbed and provider on the rest, or with TEST_THOROUGH=1 both.
routes_by_turns() {
    local routes=(pml provider)
    if [[ -n ${TEST_THOROUGH-} ]]; then echo "${routes[*]}"; else echo "${routes[(TEST_TURN + ${1-0}) % 2]}"; fi
}

all_hosts() { awk '$2 ~ /^h/ { print $2 }' /etc/hosts | paste -sd,; }

# Later jobs run on what this finds, and keep their statistics.
discover() {
    timeout "$job_timeout" yuba discover --host "$(all_hosts)" -o "$fabric" "$@" >"$output" 2>&1 ||
        fail_job "discovery failed"
    run_options=(--fabric "$fabric" --stats "$statistics")
}

# Leaves the switch to serve as the management network.
discover_cables() { YUBA_INTERFACES=10.201.0.0/16 discover; }

# The processes of the relays, on all hosts or on one.
relays() {
    local process
    for process in $(pgrep --full '^[^ ]*/yuba relay$'); do
        [[ -z ${1-} || $(ip netns identify "$process") == "$1" ]] && echo "$process"
    done
    true
}
no_relays() { [[ -z $(relays) ]]; }

# bytes_sent HOST INTERFACE
bytes_sent() { ip netns exec "$1" cat "/sys/class/net/$2/statistics/tx_bytes"; }

# has_sent HOST INTERFACE BYTES
has_sent() { (($(bytes_sent "$1" "$2") >= $3)); }

# carries_traffic HOST INTERFACE waits until far more than heartbeats has left by it.
carries_traffic() { await has_sent "$1" "$2" $(($(bytes_sent "$1" "$2") + 1000000)); }

# start_traffic JOB-FUNCTION ROUTE MPIRUN-ARGUMENT... is start_busy for numbered, checked traffic between all ranks,
# or with traffic=SCENARIO for that one.
start_traffic() {
    lower_flags
    "$@" "${flags[@]}" "$scenario" "${traffic:-numbered}" &
    busy_job=$!
    traffic_flows
}

has_flag_or_has_ended() { [[ -e $scratch/flag.$1 ]] || ! kill -0 "$busy_job" 2>/dev/null; }
await_flag() {
    await has_flag_or_has_ended "$1"
    [[ -e $scratch/flag.$1 ]] || fail_job "the job ended before it raised the flag $1"
}

# Returns once a round of traffic that began after the call has ended.
traffic_flows() {
    for _ in 1 2 3; do
        rm -f "$scratch/flag.round"
        await_flag round
    done
}

report() { yuba report "$statistics" "$@" >"$output" 2>&1 || fail_job "yuba report failed"; }

# The report must show relayed bytes, and none on the management network.
expect_cables_alone() {
    report
    expect_output '^ +all +[0-9.]+ [KMG]iB +[0-9.]+ [KMG]iB'
    reject_output 'management network'
}

# The two hosts of cable K.
ends_of() { sed -n "s/.*host = \"\(.*\)\", interface = \"cable$1\".*/\1/p" "$fabric" | xargs; }

# Ways to break cable K, and to mend it. A pulled cable drops the carrier at both ends; a silent one does not.
pull() { ip -n "$(ends_of "$1" | cut -d' ' -f1)" link set "cable$1" down; }
plug_in() { ip -n "$(ends_of "$1" | cut -d' ' -f1)" link set "cable$1" up; }
silence() {
    local host
    for host in $(ends_of "$1"); do
        ip netns exec "$host" nft "add table inet cable$1
            add chain inet cable$1 in { type filter hook input priority 0; }; add rule inet cable$1 in iifname cable$1 drop"
    done
}
restore() {
    local host
    for host in $(ends_of "$1"); do ip netns exec "$host" nft delete table inet "cable$1"; done
}
