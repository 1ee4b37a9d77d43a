#!/bin/bash
# yuba run --job-shape orders the ranks on a virtual torus, and the FJMPI calls say where they are.
# shellcheck source=test/placement/common.sh
source "$(dirname "$0")/common.sh"
on_testbed --torus 2x3x2
build_places

# The given field of each rank's line, in the order of the ranks.
of_ranks() { grep -E '^[0-9]+ h' "$output" | sort -n | awk -v field="$1" '{ print $field }' | sed 's/.*=//' | xargs; }

# The hosts of each two ranks that are neighbours in the job's torus.
neighbours() {
    tr '=,' '  ' <"$output" | awk '$3 == "shape" { host[$8, $9, $10] = $2; X = $4; Y = $5; Z = $6 }
        END { for (x = 0; x < X; ++x) for (y = 0; y < Y; ++y) for (z = 0; z < Z; ++z)
            print host[x, y, z], host[(x + 1) % X, y, z] "\n" host[x, y, z], host[x, (y + 1) % Y, z] "\n" \
                host[x, y, z], host[x, y, (z + 1) % Z] }'
}

expect_true_coordinates() {
    tr '=,' '  ' <"$output" | awk '$3 == "shape" && $2 != "h" (6 * $15 + 2 * $16 + $17) { exit 1 }' ||
        fail_job "a rank's 6D coordinates are not its host's"
}

write_fabric none
with "--fabric $fabric --job-shape 3x2x2" "$places" fjmpi
expect_equal "$(of_ranks 4)" "$(echo {0,1},{0,1},{0,1,2} | tr ' ' '\n' | rev | xargs)"
expect_equal "$(neighbours | count_uncabled)" "36 0"
expect_true_coordinates

write_fabric h3
with "--fabric $fabric --job-shape 2x2x2 --rank-map-bynode=ZYX" --host "$(echo h{11..0}:2 | tr ' ' ,)" "$places" fjmpi
expect_output '^yuba: h3 is left out: it has failed'
reject_output '^[0-9]+ h3 '
expect_equal "$(of_ranks 4)" "$(echo {0,1},{0,1},{0,1} {0,1},{0,1},{0,1})"
expect_equal "$(neighbours | count_uncabled)" "24 0"
refuses "needs 12 working hosts, and there are 11" yuba run --fabric "$fabric" --job-shape 4x3 "$places"
refuses "host elsewhere is not in the fabric" yuba run --fabric "$fabric" --job-shape 1 --host elsewhere "$places"

# With no job shape, the hosts form a ring.
with "--fabric $fabric" --host h7:2,h4 "$places" fjmpi
expect_equal "$(of_ranks 3) $(of_ranks 4)" "2,0,0 2,0,0 2,0,0 0,0,0 0,0,0 1,0,0"
expect_true_coordinates

# Plain hosts, from a hostfile, for a job of two programs.
printf 'h%s slots=2\n' 4 2 6 1 9 >"$scratch/hosts"
if can_mix_programs; then
    with "--job-shape 2x2" --hostfile "$scratch/hosts" -n 3 "$places" fjmpi : -n 5 "$places" fjmpi
    expect_equal "$(of_ranks 2) $(of_ranks 7)" "h4 h4 h2 h2 h6 h6 h1 h1 2 2 2 2 2 2 2 2"
fi

printf '(1,1)\r\n(0,0)\r\n(1,1)\r\n(1,0)\r\n' >"$scratch/vcoords"
with "--vcoordfile $scratch/vcoords" --host h0:2,h1:2,h2:2,h3:2 "$places" fjmpi
expect_equal "$(of_ranks 2) $(of_ranks 4)" "h3 h0 h3 h1 1,1,0 0,0,0 1,1,0 1,0,0"

# Too few hosts share the nodes out in blocks, and one host holds them all.
with "--job-shape 4x2:mesh" --host h1:4,h2:4 "$places" fjmpi
expect_equal "$(of_ranks 2)" "h1 h1 h2 h2 h1 h1 h2 h2"
with "--job-shape 3" --oversubscribe -N 2 "$places" fjmpi
expect_equal "$(of_ranks 4)" "0,0,0 0,0,0 1,0,0 1,0,0 2,0,0 2,0,0"

# Binding reaches every host, which it does not with mpirun's sequential mapper alone.
timeout "$job_timeout" yuba run --job-shape 2 --host h1,h2 --bind-to core --report-bindings true >"$output" 2>&1 </dev/null
expect_equal "$(grep -c '[Rr]ank [01] \(bound to\|is not bound (or bound to all\)' "$output")" 2

# Children do not take their parents' places.
with "--job-shape 1x2" --oversubscribe --host h0,h1 "$places" spawn
expect_equal "$(of_ranks 3 | grep -Eo '[12],0,0' | wc -l)" 2

refuses "needs 2 hosts with 2 slots" yuba run --job-shape 2 --host h0,h1 -n 4 "$places"
refuses "puts 2 ranks on h0" yuba run --job-shape 4 --host h0,h1 "$places"
refuses "--map-by cannot go with a job shape" yuba run --job-shape 2 --map-by node "$places"
refuses "needs its own -n" yuba run --job-shape 2 -n 1 "$places" : "$places"
refuses "need --job-shape" yuba run --rank-map-bynode "$places"
refuses "vcoords:1: (1,1) lies outside the job shape 2x1" yuba run --job-shape 2x1 --vcoordfile "$scratch/vcoords" "$places"
refuses "vcoords places 4 ranks, but the job has 5" yuba run --vcoordfile "$scratch/vcoords" -n 5 "$places"

# What yuba map writes, mpirun takes.
yuba map --fabric "$fabric" --job-shape 5 --rankfile "$scratch/rankfile" --slurm-hosts "$scratch/slurm" >/dev/null
run_options=()
rank_file_job "$scratch/rankfile" "$places" cart 0 1 5
expect_equal "$(awk '$1 == 5 { print $2, $3 }' "$output" | count_uncabled)" "5 0"
expect_equal "$(awk '$1 == 5 { print $4, $2 }' "$output" | sort -n | cut -d ' ' -f 2)" "$(<"$scratch/slurm")"
