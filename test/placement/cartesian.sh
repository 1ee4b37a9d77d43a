#!/bin/bash
# MPI_Cart_create with reorder puts neighbours on cabled hosts, and gives switched hosts compact blocks.
# shellcheck source=test/placement/common.sh
source "$(dirname "$0")/common.sh"
on_testbed --torus 2x3x2
build_places
write_fabric none

pairs_of() { awk -v grid="$1" '$1 == grid { print $2, $3 }' "$output"; }

shuffled=h7,h2,h11,h0,h5,h9,h4,h10,h1,h8,h3,h6
for run in "--fabric $fabric;$shuffled" "--discover;h0,h3,h6,h9,h1,h4,h7,h10,h2,h5,h8,h11"; do
    with "${run%;*}" --host "${run##*;}" "$places" cart 1 1 2x3x2 3x2x2 4x3 12 5
    expect_equal "$(pairs_of 2x3x2 | count_uncabled)" "36 0"
    expect_equal "$(pairs_of 3x2x2 | count_uncabled)" "36 0"
    expect_equal "$(pairs_of 4x3 | count_uncabled)" "24 0"
    expect_equal "$(pairs_of 12 | count_uncabled)" "12 0"
    expect_equal "$(pairs_of 5 | wc -l)" 5
done

# Without reorder, the same hosts are far from each other.
with "--fabric $fabric" --host "$shuffled" "$places" cart 0 1 12
[[ $(pairs_of 12 | count_uncabled) == "12 "[1-9]* ]] || fail_job "the hosts needed no reordering"

with "--fabric $fabric" --host "$shuffled" yuba-himeno --size S --sweeps 3
expect_output '^blocks 3x2x2'
expect_residual S

# Four squares of 2x2 part 8 pairs of neighbours, and four rows part 12.
count_parted() { pairs_of 4x4 | awk '$1 != $2' | wc -l; }
switched=(--host "h0:4,h1:4,h2:4,h3:4" "$places" cart 1 0 4x4)
with "--via provider" "${switched[@]}"
expect_equal "$(count_parted)" 8
with "" --mca topo_yuba_priority 0 "${switched[@]}"
expect_equal "$(count_parted)" 12

timeout "$job_timeout" "$MPIRUN" --bind-to none --mca mpi_yield_when_idle 1 --mca btl_tcp_if_include lan0 \
    --mca topo_yuba_priority 100 \
    --mca mca_base_component_path "$TEST_PREFIX/lib/openmpi:SYSTEM_DEFAULT" "${switched[@]}" </dev/null >"$output" 2>&1 ||
    fail_job "the component does not work alone"
expect_equal "$(count_parted)" 8
