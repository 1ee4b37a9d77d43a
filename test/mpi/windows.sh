#!/bin/bash
# MPI's windows on one host, on two, and on a ring of four, where opposite hosts need a relay.
# shellcheck source=test/cluster/fabric.sh
source "$(dirname "$0")/../cluster/fabric.sh"
on_testbed --torus 4
windows=$TEST_BUILD/test/mpi/windows
cd "$scratch"

job pml --host h0 -n 1 "$windows"
job pml --host h0:3 -n 3 "$windows" threads
job provider --host h0:2,h1 -n 3 "$windows" threads
# By hand, beside Open MPI's own pml and collectives. The suite must still ask for Yuba's counters.
job stock --mca osc_yuba_priority 200 --mca mca_base_component_path "$TEST_PREFIX/lib/openmpi:SYSTEM_DEFAULT" \
    --host h0:2 -n 2 env TEST_ROUTE=pml "$windows" --gtest_filter='*Ticket*'

discover_cables
job pml --host h0,h2,h1,h3 -n 4 "$windows"
expect_output 'yuba .*: bytes 57 to 64 are outside the 64 that rank 1 has in the window'
expect_cables_alone
