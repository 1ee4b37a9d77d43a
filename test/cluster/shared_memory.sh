#!/bin/bash
# Shared memory is small, and does not depend on the state of /dev/shm.
# shellcheck source=test/cluster/common.sh
source "$(dirname "$0")/common.sh"
on_testbed --hosts 1

mount -t tmpfs -o size=64m shm /dev/shm
job pml -n 16 "$scenario" alltoall
# Open MPI's own shared-memory transport would set itself up in /dev/shm, unused, and fail there.
for state in 'filled after the start' 'full from the start'; do
    echo "/dev/shm is $state"
    job pml -n 4 --mca btl self "$scenario" alltoall fill
done
mount -t tmpfs -o ro shm /dev/shm
job pml -n 4 --mca btl self "$scenario" alltoall
