#!/bin/bash
# Yuba copes with an application that forks, takes signals or has too few cores.
# shellcheck source=test/cluster/common.sh
source "$(dirname "$0")/common.sh"
on_testbed

for route in pml provider; do
    job $route --host h0:2,h1:1 -n 3 "$scenario" forks
    job $route --host h0:2,h1:1 -n 3 --mca opal_signal '' "$scenario" ticking
done

# mpirun believes that every rank has a core, while all have the same one.
core=$(awk -F '[\t,-]' '$1 == "Cpus_allowed_list:" { print $2 }' /proc/self/status)
job pml --host h0:8 -n 8 taskset --cpu-list "$core" "$scenario" crowded
job pml --host h0:4,h1:4 -n 8 "$scenario" crowded
