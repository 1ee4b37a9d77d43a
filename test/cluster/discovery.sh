#!/bin/bash
# Discovery finds what the testbed has, and names what is wrong with it.
# shellcheck source=test/cluster/fabric.sh
source "$(dirname "$0")/fabric.sh"
on_each_testbed '--torus 2x3x2@200mbit --switches 1@20mbit' '--torus 5' '--hosts 2 --cable 0-1 --switches 2'

# Every address of every host must stand in the file with its interface and MAC address.
expect_all_ports() {
    local host interface address mac ports=0
    for host in $(all_hosts | tr , ' '); do
        while read -r _ interface _ address _; do
            mac=$(ip -n "$host" -brief link show "$interface" | awk '{ print $3 }')
            grep -qF "host = \"$host\", interface = \"$interface\", address = \"${address%/*}\", mac = \"$mac\"" \
                "$fabric" || fail "$host:$interface is not in the fabric: $(<"$fabric")"
            ((++ports))
        done < <(ip -n "$host" -4 -oneline address show scope global)
    done
    (($(grep -c 'interface = ' "$fabric") == ports)) || fail "the fabric has ports that the hosts lack"
}

group() {
    discover
    cat "$output"
    expect_output '^shape: 1x1x1x2x3x2'
    expect_output '^cables: 24 at .* Mbit/s'
    expect_output '^switch0: 12 ports at .* Mbit/s'
    reject_output '^yuba:'
    expect_all_ports
    grep -qF '"h9", at = [0, 0, 0, 1, 1, 1]' "$fabric" || fail "h9 has the wrong coordinates"

    # h5 hangs, h6 refuses, and the hosts come in another order.
    cat >"$scratch/agent" <<'AGENT'
#!/bin/sh
case $1 in h5) exec sleep 600 ;; h6) echo "Permission denied" >&2 && exit 255 ;; esac
echo "Welcome to $1"
exec ssh "$@"
AGENT
    chmod +x "$scratch/agent"
    OMPI_MCA_plm_rsh_agent=$scratch/agent yuba discover -H h7,h2,h11,h0,h5,h9 -H h4,h1,h10,h3,h8,h6 -o "$fabric" \
        >"$output" 2>&1 || fail_job "discovery failed"
    expect_output '^shape: 1x1x1x2x3x2'
    expect_output '^yuba: h5 is recorded as failed: it does not answer'
    expect_output '^yuba: h6 is recorded as failed: Permission denied'
    expect_lines 2 '^yuba:'
    (($(grep -c 'failed = true' "$fabric") == 2)) || fail "the file does not record the two hosts"
    ! pgrep --full '^sleep 600' || fail "a remote shell was left behind"
}

ring() {
    ip netns exec h2 tc qdisc add dev cable1 root pfifo limit 0
    ip netns exec h1 tc qdisc add dev cable1 root pfifo limit 0
    discover
    expect_output '^shape: 5, wrapping x'
    expect_output '^yuba: the cable between h1:cable1 .* and h2:cable1 .* is missing or broken'
    expect_lines 1 '^yuba:'

    # Two plugs change places: cable 1 now leads from h1 to h4, and cable 3 from h3 to h2.
    ip -n h1 link delete cable1
    ip -n h3 link delete cable3
    ip link add cable1 netns h1 type veth peer cable3 netns h4
    ip link add cable3 netns h3 type veth peer cable1 netns h2
    local end host cable last
    for end in 'h1 1 1' 'h2 1 2' 'h3 3 1' 'h4 3 2'; do
        read -r host cable last <<<"$end"
        ip netns exec "$host" sysctl -qw net.ipv4.conf.{all,"cable$cable"}.rp_filter=0
        ip -n "$host" address add "10.201.$cable.$last/24" dev "cable$cable"
        ip -n "$host" link set "cable$cable" up
    done
    await is_up h1 cable1 && await is_up h2 cable1 && await is_up h3 cable3 && await is_up h4 cable3
    discover
    expect_output '^shape: 5, wrapping x'
    expect_output '^yuba: a cable is miswired: it joins h1:cable1 .* to h4:cable3'
    expect_output '^yuba: a cable is miswired: it joins h2:cable1 .* to h3:cable3'
}
is_up() { [[ $(ip -n "$1" -brief link show "$2") == *' UP '* ]]; }

pair() {
    discover
    expect_output '^switch0: 2 ports'
    expect_all_ports
    discover --json
    expect_output '"address": "10.201.0.2"'

    ! yuba discover --host h0,h1 -o "$scratch/none/fabric.toml" 2>"$output" || fail "it wrote to no folder"
    expect_output '^yuba: cannot write .*none/fabric.toml'
    printf '\xef\xbb\xbf# rack 1\r\nh0 slots=2\rh1\r\n' >"$scratch/hosts"
    yuba discover --hostfile "$scratch/hosts" >"$output"
    expect_output '"h1", at'
    echo '# none' >"$scratch/hosts"
    ! yuba discover --hostfile "$scratch/hosts" 2>"$output" || fail "it took a hostfile with no host"
    expect_output '^yuba: .*hosts names no host'
    ! yuba discover --host h7,h8 2>"$output" || fail "it found hosts that do not exist"
    expect_output '^yuba: no host answers; h7: .*no host "h7"'
}

case $TEST_LAYOUT in
    *2x3x2*) group ;;
    *5) ring ;;
    *) pair ;;
esac
