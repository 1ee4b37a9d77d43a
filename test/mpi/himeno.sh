#!/bin/bash
# Himeno's third sweep leaves the residual of exact arithmetic, within 0.5%.
# shellcheck source=test/mpi/common.sh
source "$(dirname "$0")/common.sh"
on_one_host

for route in pml by-hand; do
    for size in XS S; do
        for ranks in 1 2 4 6; do
            job $route -n $ranks -x YUBA_VERBOSE=on yuba-himeno --size $size --sweeps 3
            expect_residual $size
            expect_output '^mflops [0-9]'
            ((ranks == 1)) || expect_output 'shm_messages=[1-9].* allreduces=[1-9]'
        done
    done
done

failing_job pml -n 2 yuba-himeno --size XXL
expect_output 'expected a size'
