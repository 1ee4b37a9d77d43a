#!/bin/bash
# Listeners keep to their ports, shrug off strangers, and name what they run out of.
# shellcheck source=test/cluster/common.sh
source "$(dirname "$0")/common.sh"
needs nft
on_testbed --cable 0-1

eight_ports=("${over_cable[@]}" -x YUBA_PORT_RANGE=5000-5007)
for host in h0 h1; do drop $host 'iifname cable0 tcp flags == syn tcp dport != 5000-5007'; done
for _ in 1 2; do job pml --host h0:8,h1:8 -n 16 "${eight_ports[@]}" "$scenario" exchange tcp_messages; done
failing_job pml --host h0:9,h1:1 -n 10 "${eight_ports[@]}" "$scenario" exchange
expect_output port_range

start_busy job pml "${two_hosts[@]}" "${over_cable[@]}" -x YUBA_PORT_RANGE=5000
listener=/dev/tcp/10.201.0.2/5000
exec {silent}<>$listener
: >$listener
for size in 1 4096; do head -c $size /dev/urandom >$listener; done
# Nonsense; the greeting of another version; and that of this version to an endpoint of another job.
version=$(grep -Po 'wire_version = \K\d+' "$(dirname "$0")/../../src/link/address.h")
for opening in '\xff\xff\xff\xff\xff\xff' 'YUBA\xff\0' "YUBA$(printf '\\x%02x' "$version")\\0"; do
    exec {stranger}<>$listener
    printf '%b%122s' "$opening" '' >&"$stranger"
    status=0
    timeout $job_timeout cat <&"$stranger" >/dev/null 2>&1 || status=$?
    ! timed_out $status || fail "a stranger's connection stayed open"
    exec {stranger}>&-
done
stop_busy
exec {silent}>&-

job pml --host h0:2,h1:2 -n 4 "$scenario" many-files
failing_job pml "${two_hosts[@]}" -x YUBA_PEER_TIMEOUT=2 "$scenario" no-descriptors
expect_output 'yuba .*Too many open files'
ssh h1 'echo 2 >/proc/sys/net/core/somaxconn'
job pml --host h0:6,h1:6 -n 12 "$scenario" exchange tcp_messages
