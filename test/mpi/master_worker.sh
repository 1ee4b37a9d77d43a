#!/bin/bash
# The master/worker example finds the same energy however its work is shared out.
# shellcheck source=test/mpi/common.sh
source "$(dirname "$0")/common.sh"
on_one_host

expected=$(awk -v n=30 'BEGIN {
    for (i = 0; i < n; i++) for (j = 0; j <= i; j++) for (k = 0; k <= i * 7 % 16; k++)
        energy += 1 / (1 + i + j) / (1 + (i + k) % n + j) / (1 + k + i - j)
    printf "%.8f", energy }')
for balance in static dynamic; do
    for ranks in 2 5; do
        job pml -n $ranks yuba-master-worker --balance $balance --order 30 --iterations 1
        [[ $(awk '$1 == "energy" { printf "%.8f", $2 }' "$output") == "$expected" ]] || fail_job "the energy is not $expected"
    done
done

failing_job pml -n 2 yuba-master-worker --balance fair
expect_output 'cannot use "--balance fair"'
