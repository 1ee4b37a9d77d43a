#!/bin/bash
# Jobs start and end cleanly, however their ranks are timed.
# shellcheck source=test/cluster/common.sh
source "$(dirname "$0")/common.sh"
on_testbed

job pml -n 32 "$scenario" staggered
# On one host, since Open MPI 4.1 itself fails to spawn from parents on two.
for shared_memory in on off; do
    YUBA_SHARED_MEMORY=$shared_memory job pml -n 2 "$scenario" spawn "$scenario"
done
job provider -n 2 "$scenario" spawn "$scenario"

complaint='yuba|[Ee]rror'
for route in pml provider; do
    for call in barrier allreduce send; do
        lower_flags
        job $route --host h0:2,h1:2 -n 4 "${flags[@]}" "$scenario" walk-away $call
    done
    for hosts in h0:2 h0,h1; do
        job $route --host $hosts -n 2 "$scenario" send-and-leave
        reject_output "$complaint"
    done
    for _ in 1 2 3; do
        job $route --host h0:2,h1:2 -n 4 "$scenario" barrier
        reject_output "$complaint"
    done
done

ip link set lan0 down
for ranks in 1 16; do job pml -n $ranks "$scenario" exchange; done
