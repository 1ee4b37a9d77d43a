#!/bin/bash
# The quick part of contrib/conformance: programs from Debian's binary packages, on one host and through relays.
# shellcheck source=test/mpi/common.sh
source "$(dirname "$0")/../mpi/common.sh"
needs /usr/bin/python3
[[ -d /usr/share/scalapack && -e /usr/share/doc/hpcc/examples ]] || skip "hpcc or scalapack-mpi-test is not installed"

# With no results of stock in its cache, it excuses no failure.
conformance() { XDG_CACHE_HOME=$scratch "$(dirname "$testbed")/conformance" "$@"; }
trap 'tail -n 20 "$scratch"/yuba/conformance/results/*/*/*/std*' ERR

conformance --layout host hpcc scalapack/xdlu
conformance --layout ring scalapack/xdqr scalapack/xdllt

# A launcher that leaves Yuba out must not pass.
printf '#!/bin/sh\nshift\nexec %s "$@"\n' "$MPIRUN" >"$scratch/yuba-less"
install -D "$scratch/yuba-less" "$scratch/bin/yuba"
! PATH=$scratch/bin:$PATH conformance --layout host scalapack/xdinv >"$output" || fail_job "stock passed for Yuba"
expect_output 'scalapack/xdinv: did not use Yuba'
