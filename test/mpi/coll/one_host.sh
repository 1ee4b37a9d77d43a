#!/bin/bash
# The collectives on one host, above each pml. Eight ranks split into communicators of every smaller size.
# shellcheck source=test/mpi/coll/common.sh
source "$(dirname "$0")/common.sh"
on_one_host

# Spreads the ranks over two NUMA nodes of two caches each, with only two processors. hwloc numbers parts by their
# first processor, so each place needs a made-up machine of its own, in which processor 1 comes that late.
cat >"$scratch/placed" <<'END'
#!/bin/bash
place=$((OMPI_COMM_WORLD_RANK * 3 / 2 % 4))
machines=('l3:2 pu:1' 'l3:2 pu:1' 'l3:2 pu:1(indexes=0,2,1,3)' 'l3:3 pu:1(indexes=0,2,3,1,4,5)')
HWLOC_THISSYSTEM=1 HWLOC_SYNTHETIC="package:2 [numa] ${machines[place]}" exec taskset --cpu-list $((place > 0)) "$@"
END
chmod +x "$scratch/placed"

collectives '*' pml -n 1
collectives '*' pml -n 2
collectives "$all_but_the_longest" pml -n 8
if taskset --cpu-list 0 true && taskset --cpu-list 1 true; then
    wrapper=$scratch/placed collectives "$between_hosts" pml -n 7
fi
threads=threads collectives '*' pml -n 3 -x YUBA_EXACT_SUM_LIMIT=all
collectives "$all_but_the_longest" provider -n 3
if [[ -n ${TEST_THOROUGH-} ]]; then
    for ranks in 3 4 5 6; do collectives '*' pml -n $ranks; done
    for route in ob1 ucx; do threads=threads collectives '*' $route -n 4; done
fi
