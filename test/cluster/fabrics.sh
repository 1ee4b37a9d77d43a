#!/bin/bash
# The MPI suite and Himeno on a line, a ring, a Tofu group, a Tofu of 24 hosts and a tree of chassis. The larger ones
# run a part of the suite, and all of it with TEST_THOROUGH=1.
# shellcheck source=test/cluster/fabric.sh
source "$(dirname "$0")/fabric.sh"
on_each_testbed '--mesh 3' '--torus 5' '--torus 2x3x2' '--torus 2x2x3x2' '--chassis 2'

case $TEST_LAYOUT in
    --chassis*) discover ;;
    *) discover_cables ;;
esac
[[ $TEST_LAYOUT != *2x2x3x2 ]] || expect_output '^shape: 1x2x1x2x3x2'

# Every second host first, so that no rank's neighbours in the suite's ring are its neighbours by cable.
hosts=$(all_hosts | tr , '\n' | awk '{ print NR % 2, $0 }' | sort -s -n -k1,1 | cut -d' ' -f2 | paste -sd,)
case ${TEST_THOROUGH-}$TEST_LAYOUT in
    --mesh*) part='*' ;;
    --*) part='Service.*:Himeno.*' ;;
    *) part='*' job_timeout=3000 ;;
esac

for route in $(routes_by_turns); do
    job "$route" --host "$hosts" "$TEST_BUILD/test/mpi/suite" --gtest_filter="$part"
    echo "after $SECONDS s"
    reject_output '^yuba'
    [[ $TEST_LAYOUT == --chassis* ]] || expect_cables_alone
done

for route in $(routes_by_turns 1); do
    job "$route" --host "$hosts" yuba-himeno --size XS --sweeps 3
    expect_residual XS
done
