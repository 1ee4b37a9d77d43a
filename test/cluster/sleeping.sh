#!/bin/bash
# Blocked ranks sleep, on one host and across hosts, and tests and probes do not.
# With TEST_THOROUGH=1 it also prints the cost of waits of 3 s and of a minute, which must take under 3% of a core.
# shellcheck source=test/cluster/common.sh
source "$(dirname "$0")/common.sh"
on_testbed --hosts 2

# latecomer HOSTS RANKS MILLISECONDS[:CALL,...] [MPIRUN-ARGUMENT...]
latecomer() {
    job pml --host "$1" -n "$2" "${@:4}" "$scenario" latecomer "$3"
    cat "$output"
    expect_output '^Barrier: '
}

expect_thrift() {
    latecomer "$@"
    reject_output ' ([3-9]|[0-9]{2,})\.[0-9]+% of a core'
}

job pml --host h0:2,h1:2 -n 4 "${flags[@]}" "$scenario" sleepers
lower_flags
job pml --host h0:2,h1:1 -n 3 "${flags[@]}" -x OMPI_MPI_THREAD_LEVEL=3 "$scenario" sleeping-threads
if [[ -n ${TEST_THOROUGH-} ]]; then
    job_timeout=180
    for hosts in h0:2 h0,h1; do expect_thrift $hosts 2 3000; done
    expect_thrift h0:2,h1:2 4 60000:Recv,Barrier
fi

latecomer h0:2 2 50:Recv,Waitall,Barrier -x YUBA_SLEEP_AFTER=off
reject_output ' [1-9][0-9]* (sleeps|naps)'

job pml -n 1 -x YUBA_SLEEP_AFTER=0 "$scenario" only-testing
job pml -n 1 "$scenario" woken-by-a-thread
# Open MPI 5 cannot create such a window of its own beside any pml but ob1.
! is_open_mpi_4 || job pml --host h0:2 -n 2 --mca osc ^yuba "$scenario" served-while-blocked
