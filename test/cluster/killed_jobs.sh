#!/bin/bash
# Killed jobs leave nothing behind, and jobs side by side leave each other alone.
# shellcheck source=test/cluster/common.sh
source "$(dirname "$0")/common.sh"
on_testbed --hosts 1

has_listeners() { (($(ss -Hltn 'sport >= 5000 and sport <= 5009' | wc -l) >= $1)); }
for phase in init traffic dup; do
    lower_flags
    echo 5000 >/proc/sys/kernel/ns_last_pid || true # so that process ids recur
    failing_job pml -n 4 --mca btl self -x YUBA_PORT_RANGE=5000-5009 "${flags[@]}" "$scenario" busy $phase &
    await has_listeners 3
    await test -s "$scratch/flag.started.0"
    [[ $phase == init ]] || await test -e "$scratch/flag.busy"
    signal_ranks KILL
    wait $!
    left=$(ls -A /dev/shm && find "$TMPDIR" -iname '*yuba*' && ss -Hxa)
    [[ -z $left ]] || fail "left behind: $left"
done

start_busy job pml -n 3
output=$scratch/neighbour job pml -n 3 "$scenario" exchange shm_messages
stop_busy
