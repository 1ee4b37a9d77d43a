#!/bin/bash
# Reductions among ranks whose processors have vectors of different widths. An emulator gives the odd ranks only SSE.
# shellcheck source=test/mpi/coll/common.sh
source "$(dirname "$0")/common.sh"
needs qemu-x86_64
grep --quiet --word-regexp avx2 /proc/cpuinfo || skip "this processor has no AVX2"
on_testbed --hosts 2

cat >"$scratch/mixed" <<'END'
#!/bin/bash
((OMPI_COMM_WORLD_RANK % 2 == 0)) || set -- qemu-x86_64 -cpu Nehalem "$@"
exec "$@"
END
chmod +x "$scratch/mixed"

unset TEST_THOROUGH # the whole suite is too much for an emulator
wrapper=$scratch/mixed collectives 'Operations.*OffAlignment:Operations.Nan*:Sums.OfUpTo*:Sums.*SameBits*' \
    pml --host h0:2,h1:1 -n 3
