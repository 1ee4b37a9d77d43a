#!/bin/bash
# Yuba asks no name server, so a stalled one cannot delay it.
# shellcheck source=test/cluster/common.sh
source "$(dirname "$0")/common.sh"
needs nft
[[ -f /etc/resolv.conf && ! -L /etc/resolv.conf ]] || skip "/etc/resolv.conf is not a plain file"
on_testbed --hosts 1

printf '%s\n' 'nameserver 127.0.0.1' 'options timeout:1 attempts:1' >"$scratch/resolv.conf"
mount --bind "$scratch/resolv.conf" /etc/resolv.conf

# Prints how many questions a job on this route asks.
questions() {
    admit_all h0
    drop h0 'udp dport 53 counter'
    job "$1" -n 2 -x YUBA_SHARED_MEMORY=off "$scenario" exchange >&2
    nft list ruleset | grep -Po 'packets \K[0-9]+'
}

shopt -s inherit_errexit
stock=$(questions stock)
yuba=$(questions pml)
((yuba <= stock)) || fail "$yuba questions, where Open MPI alone asks $stock"
