#!/bin/bash
# A dead rank or a silent host is an error that names it; a slow or stopped one is not.
# shellcheck source=test/cluster/common.sh
source "$(dirname "$0")/common.sh"
needs nft
on_testbed --cable 0-1

for hosts in h0:2 h0,h1; do
    for call in send allreduce; do
        lower_flags
        launch pml --host $hosts -n 2 --enable-recovery "${flags[@]}" "$scenario" bereaved $call || true
        [[ -e $scratch/flag.noticed ]] || fail_job "the survivor got no error"
        expect_output "lost rank 1 on h[01]"
    done
done

impatient=("${two_hosts[@]}" "${over_cable[@]}" -x YUBA_PEER_TIMEOUT=2)
job pml "${impatient[@]}" "$scenario" computing
start_busy job pml "${impatient[@]}"
signal_ranks STOP
sleep 3
signal_ranks CONT
stop_busy

for route in pml provider; do
    start_busy failing_job $route "${impatient[@]}"
    drop h1 'iifname cable0'
    wait "$busy_job"
    expect_output 'lost (rank [01] on h[01]|process [0-9]+ at 10\.201\.0\.[12])'
    admit_all h1
done
