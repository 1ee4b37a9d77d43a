# shellcheck shell=bash disable=SC2029
# What the tests of power saving share. They run on `testbed --power`, whose hosts only seem to sleep.
# shellcheck source=test/cluster/fabric.sh
source "$(dirname "${BASH_SOURCE[0]}")/../cluster/fabric.sh"

testbed_state=/run/testbed
power_log=$testbed_state/power.log
power_file=$scratch/power.toml

make_key() { (umask 077 && head -c 32 /dev/urandom | base64 >"$1"); }

# Writes the key, and the management network's fabric, which has the MAC addresses.
describe_cluster() {
    local host hosts
    IFS=, read -ra hosts < <(all_hosts)
    make_key "$scratch/power.key"
    {
        echo "version = 1"
        echo "hosts = [$(printf '"%s",' "${hosts[@]}")]"
        printf '[[switches]]\nname = "lan"\nports = [\n'
        for host in "${hosts[@]}"; do
            echo "{ host = '$host', address = '10.200.0.$((${host#h} + 1))',"\
                "mac = '$(ip netns exec "$host" cat /sys/class/net/lan0/address)' },"
        done
        echo "]"
    } >"$scratch/macs.toml"
}

# write_power_file FILE COMMAND LINE... always names the suspend command, since the default would suspend this machine.
write_power_file() {
    printf '%s\n' 'enabled = true' 'head = "h0"' 'fabric = "macs.toml"' "command = '$2'" "${@:3}" >"$1"
}

# start_agent HOST [POWER-FILE]
start_agent() {
    : >"$scratch/agent.$1"
    ssh "$1" "echo \$\$ >$scratch/agent.$1.pid; exec yuba power agent --power-file ${2-$power_file}" &>>"$scratch/agent.$1" &
    await grep -Eq 'this host suspends|head node' "$scratch/agent.$1"
}
stop_agent() { ssh "$1" "kill $(<"$scratch/agent.$1.pid")"; }

# power COMMAND ARGUMENT...
power() { timeout "$job_timeout" yuba power "$1" --power-file "$power_file" "${@:2}" >"$output" 2>&1; }
failing_power() { ! power "$@" || fail_job "yuba power $* succeeded"; }

# has_state HOST PATTERN
has_state() { power status "$1" && grep -Eq "^$1 +$2" "$output"; }

are_asleep() {
    local host
    for host; do [[ $(grep -E "^$host (sleeps|wakes)" "$power_log" | tail -n 1) == *sleeps ]] || return 1; done
}

# The hosts of which the firmware has said this since `mark_log`.
mark_log() { log_mark=$(wc -l <"$power_log"); }
hosts_that() { tail -n "+$((log_mark + 1))" "$power_log" | awk -v event="$1" '$2 == event { print $1 }' | sort -u | xargs; }
expect_hosts_that() { [[ $(hosts_that "$1") == "$2" ]] || fail_job "\"$(hosts_that "$1")\" instead of \"$2\": $1"; }
