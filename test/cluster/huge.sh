#!/bin/bash
# Messages past 2 and 4 GiB arrive whole.
# shellcheck source=test/cluster/common.sh
source "$(dirname "$0")/common.sh"
on_one_host

available=$(($(awk '$1 == "MemAvailable:" { print $2 }' /proc/meminfo) * 1024))
limit=$(cat /sys/fs/cgroup/memory.max 2>/dev/null) || limit=max
[[ $limit == max ]] || ((limit > available)) || available=$limit
((available > 10 << 30)) || skip "needs 10 GiB of free memory"

job_timeout=240
job pml -n 2 "$scenario" huge
job provider -n 2 -x YUBA_SHARED_MEMORY=off "$scenario" huge
if [[ -n ${TEST_THOROUGH-} ]]; then
    job pml -n 3 "$scenario" huge-collectives
    # Two ranks share memory, so one of them sends their blocks together.
    job pml -n 3 bash -c \
        "((OMPI_COMM_WORLD_RANK < 2)) || export YUBA_SHARED_MEMORY=off; exec ${scenario@Q} huge-collectives"
fi
