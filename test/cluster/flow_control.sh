#!/bin/bash
# A sender that runs ahead is held back, and nothing is lost.
# shellcheck source=test/cluster/common.sh
source "$(dirname "$0")/common.sh"
on_one_host

for shared_memory in on off; do
    job pml -n 3 -x YUBA_SHARED_MEMORY=$shared_memory "$scenario" flood
done
job provider -n 3 "$scenario" flood
for collective in bcast reduce gather; do job pml -n 4 "$scenario" run-ahead $collective; done
