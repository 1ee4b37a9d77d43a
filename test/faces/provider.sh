#!/bin/bash
# The provider through libfabric's own interface, over shared memory and over TCP.
# shellcheck source=test/mpi/common.sh
source "$(dirname "$0")/../mpi/common.sh"
[[ -x $TEST_BUILD/test/faces/provider-tests ]] || skip "GoogleTest is not installed"
on_one_host

export FI_PROVIDER_PATH=$TEST_PREFIX/lib/libfabric
for shared_memory in on off; do
    FI_YUBA_SHARED_MEMORY=$shared_memory timeout "$job_timeout" "$TEST_BUILD/test/faces/provider-tests" ||
        fail "with shared memory $shared_memory"
done
