#!/bin/bash
# libfabric's fi_pingpong, with its data checks, over shared memory and over TCP.
# shellcheck source=test/mpi/common.sh
source "$(dirname "$0")/../mpi/common.sh"
needs fi_pingpong ss
on_one_host

export FI_PROVIDER_PATH=$TEST_PREFIX/lib/libfabric YUBA_VERBOSE=on
port=47592
is_listening() { [[ -n $(ss --no-header --listening --tcp "sport = $port") ]]; }

# pingpong MODE SHARED-MEMORY COUNTER
pingpong() {
    local command=(env "YUBA_SHARED_MEMORY=$2" timeout "$job_timeout" fi_pingpong -p yuba -e rdm -m "$1" -c -I 3)
    port=$((port + 1))
    "${command[@]}" -B $port >"$scratch/server" 2>&1 &
    await is_listening
    "${command[@]}" -P $port 127.0.0.1 >"$output" 2>&1 || fail_job "the client failed"
    wait $! || fail "the server failed: $(cat "$scratch/server")"
    expect_output '^1m +3 '
    expect_output " $3=[1-9]"
}

for mode in msg tagged; do
    pingpong $mode on shm_messages
    pingpong $mode off tcp_messages
done
