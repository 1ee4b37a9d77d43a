#!/bin/bash
# The collectives on one host, above each pml. Eight ranks split into communicators of every smaller size.
# shellcheck source=test/mpi/coll/common.sh
source "$(dirname "$0")/common.sh"
on_one_host

# Each rank is shown a machine of two NUMA nodes with two caches each, in which this one's processors lie under a cache
# that depends on the rank.
cat >"$scratch/placed" <<'END'
#!/bin/bash
cpus=$(nproc --all) cache=$((OMPI_COMM_WORLD_RANK * 3 / 2 % 4))
indexes=$(for ((pu = 0; pu < 4 * cpus; ++pu)); do echo $(((pu + (4 - cache) * cpus) % (4 * cpus))); done | paste -sd,)
HWLOC_THISSYSTEM=1 HWLOC_SYNTHETIC="package:2 [numa] l3:2 core:$cpus pu:1(indexes=$indexes)" exec "$@"
END
chmod +x "$scratch/placed"

collectives '*' pml -n 1
collectives '*' pml -n 2
collectives '*' pml -n 8
collectives "$between_hosts" pml -n 7 "$scratch/placed"
threads=threads collectives 'Communicators.Each*:Requests.*:Sums.*' pml -n 3 -x YUBA_EXACT_SUM_LIMIT=all
collectives '*' provider -n 3
if [[ -n ${TEST_THOROUGH-} ]]; then
    for ranks in 3 4 5 6; do collectives '*' pml -n $ranks; done
    for route in ob1 ucx; do threads=threads collectives '*' $route -n 4; done
fi
