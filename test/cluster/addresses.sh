#!/bin/bash
# A working address is found among those that lead nowhere, or to the wrong rank.
# shellcheck source=test/cluster/common.sh
source "$(dirname "$0")/common.sh"
needs nft
on_testbed --cable 0-1

exchange() { job pml --host h0:2,h1:2 -n 4 --mca oob_tcp_if_include lan0 "$@" "$scenario" exchange tcp_messages; }

echo "both hosts have a container bridge with the same address, and listen on the same ports"
for host in h0 h1; do
    ip -n $host link add name bridge0 up type bridge
    ip -n $host link add name inside up master bridge0 type veth
    ip -n $host link set veth0 up
    ip -n $host address add 172.17.0.1/16 dev bridge0
done
exchange -x YUBA_PORT_RANGE=5000-5001
exchange -x YUBA_PORT_RANGE=5000-5001 -x YUBA_INTERFACES=bridge0,lan0

echo "the first interface drops every packet"
for host in h0 h1; do drop $host 'iifname cable0'; done
exchange -x YUBA_INTERFACES=cable0,lan0
failing_job pml "${two_hosts[@]}" "${over_cable[@]}" -x YUBA_PEER_TIMEOUT=2 "$scenario" exchange
expect_output 'yuba .*10\.201\.0\.[12]'

echo "two addresses on an interface, with host-only netmasks, and only the second routed"
for i in 0 1; do
    admit_all h$i
    ip -n h$i -4 address flush dev cable0
    for address in 10.7.$i.1 10.8.$i.1; do ip -n h$i address add "$address/32" dev cable0; done
    ip -n h$i route add 10.8.$((1 - i)).1 dev cable0 src 10.8.$i.1
done
exchange -x YUBA_INTERFACES=cable0

[[ -e /proc/net/if_inet6 ]] || exit 0
echo "IPv6 only"
for i in 0 1; do
    ip -n h$i -4 address flush dev cable0
    ip -n h$i address add fd00::$((i + 1))/64 dev cable0 nodad
done
exchange -x YUBA_INTERFACES=cable0
