#!/bin/bash
# Ranks that are confined in different ways find the path that works.
# shellcheck source=test/cluster/common.sh
source "$(dirname "$0")/common.sh"
on_testbed --hosts 1

job pml -n 2 "$scenario" no-copy-calls
job pml -n 2 unshare --pid --fork setarch --addr-no-randomize "$scenario" exchange shm_messages
if unshare --user --map-root-user true; then
    job pml -n 2 unshare --user --map-root-user --pid --fork "$scenario" exchange shm_messages
fi
job pml -n 2 unshare --mount sh -c "mount -t tmpfs shm /dev/shm && exec '$scenario' exchange tcp_messages"
job pml -n 2 unshare --uts sh -c "hostname other\$\$ && exec '$scenario' exchange shm_messages"
