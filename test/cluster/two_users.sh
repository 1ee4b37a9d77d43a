#!/bin/bash
# Jobs of two users share a host, and neither can open the other's segments.
# shellcheck source=test/cluster/common.sh
source "$(dirname "$0")/common.sh"
other_user=(setpriv --reuid 65534 --regid 65534 --clear-groups env HOME=/)
on_testbed --hosts 1
"${other_user[@]}" test -x "$scenario" 2>/dev/null || skip "needs root, and a build folder that others can read"

start_busy job pml -n 2
"${other_user[@]}" timeout $job_timeout yuba run --oversubscribe -n 2 "$scenario" exchange shm_messages ||
    fail "the other user's job failed"

segments=$(find "/proc/$(<"$scratch/flag.started.0")"/{fd,map_files} -lname '*memfd:yuba-*')
[[ -n $segments ]] || fail "the job has no segment"
for segment in $segments; do
    ! "${other_user[@]}" test -r "$segment" || fail "another user can read $segment"
done
stop_busy
