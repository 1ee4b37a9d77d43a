#!/bin/bash
# Communicators come and go without a trace, and may span jobs.
# shellcheck source=test/mpi/coll/common.sh
source "$(dirname "$0")/common.sh"
on_testbed --hosts 2

rounds=5000 spawns=2
if [[ -n ${TEST_THOROUGH-} ]]; then rounds=100000 spawns=20; fi
job pml -n 3 "$scenario" communicator-churn $rounds
job pml -n 2 "$scenario" spawn-and-merge $spawns
# Only once, since Open MPI 4.1.4 itself cannot start a second spawned job across these hosts.
job pml --host h0:3,h1:1 -n 2 --map-by node "$scenario" spawn-and-merge 1

is_open_mpi_4 || exit 0 # the next has no ompi-server
ompi-server --no-daemonize --report-uri "$scratch/server" &
server=$!
await test -s "$scratch/server"
meeting=(--ompi-server "file:$scratch/server" -n 2 "${flags[@]}" "$scenario" join-and-merge)
output=$scratch/accepting job pml "${meeting[@]}" accept &
job pml "${meeting[@]}" connect
wait $!
kill $server
