#!/bin/bash
# Connections that are reset in the middle of traffic lose nothing.
# shellcheck source=test/cluster/common.sh
source "$(dirname "$0")/common.sh"
on_testbed --cable 0-1@1gbit

connected() { [[ -n $(ss -Htn state established dst 10.201.0.2) ]]; }
for route in pml provider; do
    start_busy job $route --host h0:2,h1:2 -n 4 "${over_cable[@]}"
    for _ in {1..10}; do
        await connected
        sleep 0.05
        ss -HKtn dst 10.201.0.2 >>"$scratch/reset" 2>/dev/null || true
    done
    stop_busy
    [[ -s $scratch/reset ]] || skip "this kernel cannot reset connections for ss"
done
