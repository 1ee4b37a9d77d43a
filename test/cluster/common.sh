# shellcheck shell=bash disable=SC2034 # the tests use these variables
# What the scripts that run `scenario` share.
# shellcheck source=test/mpi/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/../mpi/common.sh"

PATH=$PATH:/usr/sbin:/sbin
job_timeout=60
scenario=$TEST_BUILD/test/cluster/scenario
flags=(-x "TEST_SCRATCH=$scratch")
two_hosts=(--host 'h0,h1' -n 2)
# Keeps mpirun's own traffic on the switch and Yuba's on cable 0, where a test can meddle with it.
over_cable=(--mca oob_tcp_if_include lan0 -x YUBA_INTERFACES=cable0)

lower_flags() { rm -f "$scratch"/flag.*; }

# start_busy JOB-FUNCTION ROUTE MPIRUN-ARGUMENT... returns once the job, in the background, is exchanging messages.
start_busy() {
    lower_flags
    "$@" "${flags[@]}" "$scenario" busy &
    busy_job=$!
    await test -e "$scratch/flag.busy"
}

stop_busy() {
    touch "$scratch/flag.stop"
    wait "$busy_job"
}

# signal_ranks SIGNAL
signal_ranks() {
    local flag ranks=()
    for flag in "$scratch"/flag.started.*; do ranks+=("$(<"$flag")"); done
    kill -s "$1" "${ranks[@]}"
}

# drop HOST MATCH makes the host discard the incoming packets that fit an nftables match, until `admit_all HOST`.
drop() {
    ip netns exec "$1" nft "add table inet test; add chain inet test in { type filter hook input priority 0; };
        add rule inet test in $2 drop"
}
admit_all() { ip netns exec "$1" nft flush ruleset; }
