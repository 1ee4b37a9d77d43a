#!/bin/bash
# A job wakes just the hosts that it needs, holds them while it runs, and goes around those that stay down.
# shellcheck source=test/power/common.sh disable=SC2029
source "$(dirname "$0")/common.sh"
on_testbed --power --torus 5
describe_cluster
discover_cables
write_power_file "$power_file" 'testbed-suspend 0.02' 'idle_time = "200 ms"' 'max_load = 99' 'hold_timeout = "2 s"'
for host in h1 h2 h3 h4; do start_agent $host; done
all_asleep() { are_asleep h1 h2 h3 h4; }
with_options() { run_options=(--power-file "$power_file" "$@"); }
await all_asleep

# h1 relays. The other way round the ring would only have carried stripes.
mark_log
with_options --fabric "$fabric" --stats "$statistics"
job pml --host h0,h2 yuba-himeno --size XS --sweeps 3
expect_residual XS
expect_output '^yuba: waking h.* \(0 of . up\)'
expect_output '^yuba: woke h2, h1 in'
expect_cables_alone
await all_asleep
expect_hosts_that wakes 'h1 h2'

# start_lingering HOSTS
start_lingering() {
    lower_flags
    yuba run "${run_options[@]}" --host "$1" sh -c "touch $scratch/flag.\$(uname -n)
        until test -e $scratch/flag.stop; do sleep 0.05; done; exit 7" </dev/null &>"$scratch/lingering" &
    yuba_run=$!
    await test -e "$scratch/flag.${1##*,}"
}

# Spare relays that are awake are held too, and a killed launcher holds nothing.
power wake --wait h3 h4
mark_log
start_lingering h0,h2
power status 'h[1-4]'
expect_lines 4 ' held +by 1 job$'
failing_power suspend h1
expect_hosts_that wakes 'h1 h2'
kill -KILL "$yuba_run"
touch "$scratch/flag.stop"
await all_asleep

is_unheld() { ssh "$1" "yuba power status --power-file $power_file $1" | grep -q ' busy '; }

# With no fabric of its own, a job finds the addresses through the power file.
mark_log
with_options
failing_job pml --host h4 --mca pml ob1 true
start_lingering h3
has_state h3 held || fail_job "a job without relays has no hold"
if [[ -n ${TEST_THOROUGH-} ]]; then
    stop_agent h3
    await has_state h3 'no agent'
    start_agent h3
    await has_state h3 held
    # As if the launcher's host had lost its power.
    drop h0 'tcp sport 9822'
    await is_unheld h3
    admit_all h0
    await has_state h3 held
fi
touch "$scratch/flag.stop"
status=0
wait "$yuba_run" || status=$?
((status == 7)) || fail "the status is $status instead of the job's"
await all_asleep
expect_hosts_that wakes h3

touch "$testbed_state/h1/deaf"
echo 'wake_timeout = "2 s"' >>"$power_file"
mark_log

# in_background NAME YUBA-RUN-OPTIONS FUNCTION MPIRUN-ARGUMENT... lets several jobs wait for h1 at once.
declare -A started
in_background() {
    read -ra words <<<"$2"
    with_options "${words[@]}"
    output=$scratch/$1 "$3" pml "${@:4}" &
    started[$1]=$!
}
finished() {
    wait "${started[$1]}"
    output=$scratch/$1
    expect_lines 1 '^yuba: h1 is down: it did not wake within 2 s'
}
in_background named "--fabric $fabric" failing_job --host h0,h1 true
in_background too-few "--fabric $fabric --job-shape 5" failing_job true
in_background torus "--fabric $fabric --job-shape 4" job uname -n
in_background plain "--job-shape 2" job --host h1,h2,h3 uname -n
in_background detour "--fabric $fabric --stats $statistics" job --host h0,h2 yuba-himeno --size XS --sweeps 3
finished named
expect_output '^yuba: the job needs h1'
finished too-few
expect_output '^yuba: without h1, the job shape 5 needs 5 working hosts, and there are 4'
finished torus
[[ $(grep -x 'h.' "$output" | sort | xargs) == 'h0 h2 h3 h4' ]] || fail_job "the torus is not built around h1"
finished plain
[[ $(grep -x 'h.' "$output" | sort | xargs) == 'h2 h3' ]] || fail_job "the job is not placed around h1"
finished detour
expect_residual XS
expect_cables_alone
expect_hosts_that wakes 'h2 h3 h4'
