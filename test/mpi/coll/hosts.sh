#!/bin/bash
# The collectives on a switch, with hosts that hold unequal numbers of ranks, above each pml.
# shellcheck source=test/mpi/coll/common.sh
source "$(dirname "$0")/common.sh"
on_testbed --hosts 4

collectives "$all_but_the_longest" pml --host h0:2,h1:2,h2:3 -n 7 --map-by node
collectives "$all_but_the_longest" ob1 --host h0:1,h1:4 -n 5
collectives "$all_but_the_longest" ucx --host h0:2,h1:2 -n 4 --map-by node
threads=threads collectives 'Communicators.Each*:Sums.*' pml --host h0:2,h1:1,h2:2 -n 5 -x YUBA_EXACT_SUM_LIMIT=all

echo "Barriers and small allreduces advance while the ranks stay out of MPI"
job pml --host h0:1,h1:2,h2:1,h3:2 -n 6 "${flags[@]}" "$scenario" unattended
