#!/bin/bash
# The testbed gives each host its own identity, refuses bad arguments, and leaves nothing behind.
# shellcheck source=test/mpi/common.sh disable=SC2016
source "$(dirname "$0")/../mpi/common.sh"

expect_status() {
    local status=0
    "$testbed" "${@:2}" >"$output" 2>&1 || status=$?
    ((status == $1)) || fail_job "testbed ${*:2} ended with status $status instead of $1"
}

expect_status 0 --help
expect_output '^Usage:'
for bad in '--hosts 0 -- true' '--hosts' '--cable 0-2 -- true' '--cable 1-1 -- true' '--cable 0-1@fast -- true' \
    '--torus 2x -- true' '--mesh 99x99 -- true' '--switches 0 -- true' '--chassis 2@ -- true' true --; do
    read -ra arguments <<<"$bad"
    expect_status 2 "${arguments[@]}"
    expect_output '^testbed: '
done

"$testbed" -- true || exit
expect_status 5 -- sh -c 'exit 5'
expect_status 255 -- ssh h2 true

identity='hostname; cat /proc/sys/kernel/random/boot_id; stat -c %d /dev/shm; echo $TMPDIR; readlink /proc/self/ns/net'
expect_status 0 --hosts 3 -- sh -c 'for host in h0 h1 10.200.0.3; do ssh -x -o BatchMode=yes $host "$0"; done' "$identity"
(($(sort -u "$output" | wc -l) == 15)) || fail_job "two hosts share a part of their identity"

expect_status 0 --cable 0-1@200mbit -- ssh h1 'ip -brief address; tc qdisc'
expect_output '^cable0.* UP +10\.201\.0\.2/24'
expect_output 'dev cable0 .*rate 200Mbit'

expect_status 0 --hosts 3 -- timeout 60 "$MPIRUN" --host h0,h1,h2 hostname
[[ $(grep -x 'h[0-9]' "$output" | sort | xargs) == 'h0 h1 h2' ]] || fail_job "mpirun did not reach every host"

# The lock is free again only when every process that inherited it is gone.
for signal in TERM KILL; do
    "$testbed" -- ssh h1 "flock $scratch/lock sh -c 'touch $scratch/$signal; sleep 600'" &
    await test -e "$scratch/$signal"
    kill -s $signal $!
    await flock --nonblock "$scratch/lock" true
done
