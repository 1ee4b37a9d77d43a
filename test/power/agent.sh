#!/bin/bash
# An agent suspends only an idle host, only once enabled, and only for callers with the key.
# shellcheck source=test/power/common.sh disable=SC2029
source "$(dirname "$0")/common.sh"
needs script jq
on_testbed --power --hosts 5
describe_cluster
mark_log

printf 'command = "testbed-suspend"\nidle_time = "1 ms"\n' >"$scratch/off.toml"
ssh h1 "yuba power agent --power-file $scratch/off.toml" >"$output" 2>&1
expect_output '^yuba: power saving is off'
ssh h1 "echo \$\$ >$scratch/agent.h1.pid; exec yuba power agent --power-file $scratch/off.toml --dry-run" &>"$output" &
await has_line 'dry run: idle for 0.001 s; would run: testbed-suspend'
stop_agent h1

write_power_file "$power_file" testbed-suspend 'idle_time = "1 s"' 'max_load = 0.02'
sed 's/"h0"/"ho"/' "$power_file" >"$scratch/misspelt.toml"
! ssh h1 "yuba power agent --power-file $scratch/misspelt.toml" >"$output" 2>&1 || fail_job "an unknown head was taken"
expect_output 'the head node ho is not a known host'

# h4 alone is idle, and its agent starts last.
linger="touch $scratch/flag.\$(uname -n); until test -e $scratch/flag.stop; do"
ssh h1 "script --quiet --command '$linger sleep 0.1; done' /dev/null" </dev/null &
"$MPIRUN" --host h2 sh -c "$linger sleep 0.1; done" </dev/null &
ssh h3 "$linger :; done" &
await test -e "$scratch/flag.h1" -a -e "$scratch/flag.h2" -a -e "$scratch/flag.h3"
for host in h0 h1 h2 h3 h4; do start_agent $host; done
await are_asleep h4
power status
expect_output '^h0 +busy +the head node$'
expect_output '^h1 +busy +a login \('
expect_output '^h2 +busy +a job \((orted|prted)'
expect_output '^h3 +busy +a load of'
expect_output '^h4 +asleep$'
failing_power suspend 'h[0-4]'
expect_output '^yuba: cannot suspend h0, h1, h2, h3$'
expect_hosts_that sleeps h4
touch "$scratch/flag.stop"
await are_asleep h1 h2 h3

mark_log
timeout "$job_timeout" yuba power wake --fabric "$scratch/macs.toml" h2
await has_state h2 idle
power wake --wait --rate 100 'h[1-2]' h3,H3
expect_hosts_that wakes 'h1 h2 h3'
await grep -q '^h2 ignores' "$power_log"
power status --json h3 h4
jq -e '.hosts | map(.name + " " + .state) == ["h3 idle", "h4 asleep"]' "$output" >/dev/null || fail_job "the JSON is wrong"
failing_power wake h9
expect_output 'no MAC address for h9'
failing_power wake 'h[3-1]'
expect_output 'runs backwards'

mkdir "$scratch/other"
cp "$power_file" "$scratch/macs.toml" "$scratch/other"
make_key "$scratch/other/power.key"
power_file=$scratch/other/power.toml failing_power suspend h1
expect_output '^yuba: h1: unusable: its agent has another key'
# The agent hangs up on a request without a seal.
exec {call}<>/dev/tcp/h1/9822
printf 'YUBAPW1\1%248s' '' >&$call
(($(timeout "$job_timeout" wc -c <&$call) == 256)) || fail "the agent answered a caller without the key"
has_state h1 idle || fail_job "a caller without the key has had its way"
chmod o+r "$scratch/other/power.key"
power_file=$scratch/other/power.toml failing_power status
expect_output 'is open to all users'

await power suspend 'h[1,3-4]'
await are_asleep h1 h3

# A host takes jobs again after a command that fails, does nothing, or hangs.
for command in 'exit 1' true 'sleep 600'; do
    stop_agent h2
    await has_state h2 'no agent'
    write_power_file "$power_file" "$command" 'idle_time = "never"' 'suspend_timeout = "100 ms"'
    start_agent h2
    await power suspend h2
    await grep -Eq "(failed|after the command): $command" "$scratch/agent.h2"
    await has_state h2 idle
done
