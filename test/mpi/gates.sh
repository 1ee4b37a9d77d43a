#!/bin/bash
# The collectives under each gate algorithm, with every rank as a host of its own.
# shellcheck source=test/mpi/common.sh
source "$(dirname "$0")/common.sh"
on_one_host

for gates in doubling ring tree; do
    for ranks in 2 5 8; do
        job pml -n $ranks -x YUBA_SHARED_MEMORY=off -x YUBA_GATES=$gates \
            "$TEST_BUILD/test/mpi/suite" --gtest_filter='Collectives.*:Service.*'
    done
done
