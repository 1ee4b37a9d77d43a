#!/bin/bash
# The collectives under each algorithm between hosts, with every rank as a host of its own.
# shellcheck source=test/mpi/coll/common.sh
source "$(dirname "$0")/common.sh"
on_one_host

apart=(-x YUBA_SHARED_MEMORY=off)
for algorithms in "${every_algorithm[@]}"; do
    forcing "$algorithms" "${apart[@]}" -n 5
    if [[ -n ${TEST_THOROUGH-} ]]; then forcing "$algorithms" "${apart[@]}" -n 8; fi
done
collectives 'Sweeps.EveryForm:Sweeps.TheForced*' pml "${apart[@]}" -n 3 -x YUBA_GATES=ring -x TEST_COUNTERS=ring_gates
