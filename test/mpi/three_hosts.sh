#!/bin/bash
# The suite on three hosts that hold unequal numbers of ranks.
# shellcheck source=test/mpi/common.sh
source "$(dirname "$0")/common.sh"
on_testbed --hosts 3

for route in pml provider; do
    job $route --host h0:3,h1:2,h2:1 -n 6 "$TEST_BUILD/test/mpi/suite"
    job $route --host h0:2,h1:1,h2:1 -n 4 --map-by node "$TEST_BUILD/test/mpi/suite" threads
done
