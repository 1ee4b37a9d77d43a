#!/bin/bash
# Himeno's third sweep leaves the residual of exact arithmetic, within 0.5%.
# shellcheck source=test/mpi/common.sh
source "$(dirname "$0")/common.sh"
on_one_host

declare -A exact=([XS]=6.229343e-03 [S]=3.295448e-03)
for route in pml by-hand; do
    for size in XS S; do
        for ranks in 1 2 4 6; do
            job $route -n $ranks -x YUBA_VERBOSE=on yuba-himeno --size $size --sweeps 3
            awk -v exact="${exact[$size]}" '$1 == "residual" { ratio = $2 / exact }
                END { exit !(ratio > 0.995 && ratio < 1.005) }' "$output" || fail_job "the residual is off"
            expect_output '^mflops [0-9]'
            ((ranks == 1)) || expect_output 'shm_messages=[1-9].* allreduces=[1-9]'
        done
    done
done

failing_job pml -n 2 yuba-himeno --size XXL
expect_output 'expected a size'
