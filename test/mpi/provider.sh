#!/bin/bash
# The suite through the provider, on one host.
# shellcheck source=test/mpi/common.sh
source "$(dirname "$0")/common.sh"
on_one_host

for ranks in {1..8}; do job provider -n "$ranks" "$TEST_BUILD/test/mpi/suite"; done
job provider -n 3 "$TEST_BUILD/test/mpi/suite" threads
grep SKIPPED "$output"
