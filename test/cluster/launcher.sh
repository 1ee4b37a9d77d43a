#!/bin/bash
# `yuba run` starts relays where they are needed, passes signals and the exit status on, and leaves no relay behind.
# shellcheck source=test/cluster/fabric.sh disable=SC2016
source "$(dirname "$0")/fabric.sh"
on_testbed --mesh 5
discover_cables

# Stand-ins for ssh and srun that note where they start a relay.
mkdir "$scratch/bin"
cat >"$scratch/bin/noting-ssh" <<AGENT
#!/bin/sh
case "\$*" in *relay*) echo "\$1" >>$scratch/asked && [ -e "$scratch/down.\$1" ] && exec sleep 600 ;; esac
exec $(command -v ssh) "\$@"
AGENT
cat >"$scratch/bin/srun" <<AGENT
#!/bin/bash
for word; do [[ \$word == --* ]] && shift; [[ \$word == --nodelist=* ]] && host=\${word#*=}; done
echo "srun:\$host" >>$scratch/asked
exec ssh "\$host" "\${@@Q}"
AGENT
chmod +x "$scratch"/bin/*
PATH=$scratch/bin:$PATH
export OMPI_MCA_plm_rsh_agent=$scratch/bin/noting-ssh

expect_asked() {
    touch "$scratch/asked"
    [[ $(sort "$scratch/asked" | xargs) == "$1" ]] || fail_job "relays started on: $(xargs <"$scratch/asked"), not on: $1"
    rm "$scratch/asked"
    no_relays || fail "a relay outlived its job"
}

printf '# two of five\nh1 slots=1\n/* h4 */\nh3 slots = 1\n' >"$scratch/hostfile"
printf 'rank 0=h2 slot=0\nrank 1=h4 slot=0\n' >"$scratch/rankfile"
printf -- '-H h1 -n 1 true\n-H h2 -n 1 true\n' >"$scratch/appfile"
job pml --host h0,h2 true --host h4
expect_asked 'h1 h2'
job pml --hostfile "$scratch/hostfile" true
expect_asked 'h1 h2 h3'
job pml --default-hostfile "$scratch/hostfile" true
expect_asked 'h1 h2 h3'
rank_file_job "$scratch/rankfile" true
expect_asked 'h2 h3 h4'
# Only Open MPI 5 takes this spelling.
launch pml --host=h2,h4 true || is_open_mpi_4 || fail_job "the job failed"
expect_asked 'h2 h3 h4'
if can_mix_programs; then
    job pml -H h3 -n 1 true : -H 10.200.0.5 -n 1 true
    expect_asked '10.200.0.5 h3'
    job pml --app "$scratch/appfile"
    expect_asked 'h1 h2'
fi

# mpirun itself would need a real Slurm, so it is only asked for its version.
SLURM_JOB_ID=1 SLURM_JOB_NODELIST='h[1-2,4]' job pml --version
expect_asked 'srun:h1 srun:h2 srun:h4'

# Ranks find a relay by their own port_range. A variable beats a parameter file, which the provider does not read.
mkdir "$scratch/.openmpi"
echo 'yuba_port_range = 41000-41099' >"$scratch/.openmpi/mca-params.conf"
expect_relayed() {
    local before
    before=$(bytes_sent h1 cable1)
    HOME=$scratch job "$1" --host h0,h2 "$scenario" one_way 2000000:1
    has_sent h1 cable1 $((before + 2000000)) || fail_job "the ranks did not find the relay"
    expect_asked 'h1 h2'
}
YUBA_PORT_RANGE=42000-42099 expect_relayed pml
expect_relayed provider

touch "$scratch/down.h1"
job pml --host h0,h2 "$scenario" exchange tcp_messages
expect_asked 'h1 h2'
expect_lines 1 '^yuba: h1 cannot relay: it does not answer'
YUBA_PEER_TIMEOUT=2 failing_job pml --host h0,h1 true
expect_asked h1
expect_output '^yuba: cannot start a relay on h1: it does not answer'
rm "$scratch/down.h1"
failing_job pml --host h0,h9 true
expect_output "^yuba: the job's host h9 is not in the fabric"

printf 'version = 1\nshape = "line:3"\nhosts = ["h0", "h1", "h2"]\n' >"$scratch/bare.toml"
run_options=(--fabric "$scratch/bare.toml")
job pml --host h0,h2 "$scenario" exchange tcp_messages
expect_lines 1 '^yuba: cables without addresses'
expect_asked h2

expect_status() {
    local status=0
    wait "$yuba_run" || status=$?
    ((status == $1)) || fail_job "the status is $status instead of $1"
}
start_sleepers() {
    lower_flags
    yuba run --fabric "$fabric" --host h0,h2 sh -c "trap 'exit 42' USR1; touch $scratch/flag.\$(hostname)
        while sleep 0.05; [ ! -e $scratch/flag.stop ]; do :; done" </dev/null >"$output" 2>&1 &
    yuba_run=$!
    await test -e "$scratch/flag.h0" -a -e "$scratch/flag.h2"
    (($(relays | wc -l) == 3)) || fail_job "there are not three relays"
}

start_sleepers
mpirun=$(pgrep --parent "$yuba_run" 'mpirun|prte')
description=$(tr '\0' '\n' <"/proc/$mpirun/environ" | sed -n 's/^OMPI_YUBA_JOB=//p')
[[ -n $description && $(cat /proc/[0-9]*/cmdline 2>/dev/null | tr '\0' ' ') != *"${description: -40}"* ]] ||
    fail "the job's key is on a command line"
kill -KILL "$(relays h1)"
await has_line '^yuba: the relay on h1 has stopped'
kill -USR1 "$yuba_run"
expect_status 42
no_relays || fail "a relay outlived its job"

start_sleepers
kill -KILL "$(pgrep --parent "$yuba_run" 'mpirun|prte')"
expect_status 137
no_relays || fail "a relay outlived mpirun"
touch "$scratch/flag.stop"

start_sleepers
mpirun=$(pgrep --parent "$yuba_run" 'mpirun|prte')
kill -KILL "$yuba_run"
await no_relays
await test ! -e "/proc/$mpirun/exe"
touch "$scratch/flag.stop"

# With plain mpirun the ranks know the fabric, but nothing relays.
eval "$(yuba env --fabric "$fabric")"
before=$(bytes_sent h0 cable0)
timeout "$job_timeout" "$MPIRUN" --host h0,h1,h3 --bind-to none -x TEST_ROUTE=pml "$scenario" one_way 2000000:1 >"$output" 2>&1 ||
    fail_job "the job failed after yuba env --fabric"
has_sent h0 cable0 $((before + 2000000)) || fail "the cable was not used after yuba env --fabric"
