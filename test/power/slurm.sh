#!/bin/bash
# Under a real Slurm, the two programs suspend and wake nodes, and srun runs Himeno on Yuba. It takes root.
# shellcheck source=test/power/common.sh disable=SC2029
source "$(dirname "$0")/common.sh"
needs slurmctld slurmd srun munged
((EUID == 0)) || skip "Slurm needs root"
on_testbed --power --hosts 4
job_timeout=120
describe_cluster
chmod 755 "$scratch"
export SLURM_CONF=$scratch/slurm.conf

# Slurm gives the programs nothing but the nodes, and here the power file is not in its usual place.
for program in suspend resume; do
    printf '#!/bin/sh\nLD_LIBRARY_PATH=%s %s --power-file %s "$@" 2>>%s\n' "${LD_LIBRARY_PATH-}" \
        "$(command -v yuba-slurm-$program)" "$power_file" "$scratch/programs.log" >"$scratch/$program"
    chmod +x "$scratch/$program"
done
cat >"$SLURM_CONF" <<CONF
ClusterName=testbed
SlurmctldHost=h0
AuthInfo=socket=/dev/shm/munge.socket
TmpFS=$testbed_state/%n/tmp
StateSaveLocation=$scratch/state
SlurmdSpoolDir=$scratch/spool.%n
SlurmctldPidFile=$scratch/slurmctld.pid
SlurmdPidFile=$scratch/slurmd.%n.pid
SlurmctldLogFile=$scratch/slurmctld.log
SlurmdLogFile=$scratch/slurmd.%n.log
ProctrackType=proctrack/linuxproc
MailProg=/bin/true
SuspendProgram=$scratch/suspend
ResumeProgram=$scratch/resume
SuspendTime=5
SuspendTimeout=5
ResumeTimeout=100
SchedulerParameters=salloc_wait_nodes
NodeName=h[1-3] CPUs=1
PartitionName=all Nodes=ALL Default=YES
CONF
# The hosts have no control groups, in which slurmd could find their version.
echo CgroupPlugin=cgroup/v1 >"$scratch/cgroup.conf"
mkdir "$scratch"/spool.h{1..3}
# What a service manager would do.
cat >"$scratch/restart-slurmd" <<SCRIPT
#!/bin/sh
export SLURM_CONF=$SLURM_CONF
old=\$(cat $scratch/slurmd.\$(uname -n).pid) && kill \$old && while kill -0 \$old; do sleep 0.1; done
exec slurmd -b
SCRIPT
chmod +x "$scratch/restart-slurmd"
write_power_file "$power_file" 'testbed-suspend 0.1' 'idle_time = "never"' 'max_load = 1' \
    "rejoin_command = '$scratch/restart-slurmd'"

make_key "$scratch/munge.key"
for host in h0 h1 h2 h3; do
    ssh $host munged --force --key-file "$scratch/munge.key" --socket /dev/shm/munge.socket \
        --pid-file /dev/shm/munge.pid --seed-file /dev/shm/munge.seed --log-file /dev/shm/munge.log
done
trap '(($? == 0)) || tail -n 20 "$scratch"/*.log; rm -rf "$scratch"' EXIT
slurmctld
for host in h1 h2 h3; do
    start_agent $host
    ssh $host "SLURM_CONF=$SLURM_CONF slurmd"
done

are_powered_down() { sleep 0.5 && (($(sinfo --noheader --Node --format %t | grep -c 'idle~') == 3)); }
await are_asleep h1 h2 h3
await are_powered_down

mark_log
selection=$(YUBA_VERBOSE=on yuba env) && eval "$selection"
YUBA_VERBOSE=on timeout "$job_timeout" srun --mpi=pmix --nodelist 'h[1-2]' --nodes 2 yuba-himeno --size XS --sweeps 3 \
    </dev/null >"$output" 2>&1 || fail_job "srun failed"
expect_residual XS
expect_lines 2 'tcp_messages=[1-9].* allreduces=[1-9]'
expect_hosts_that wakes 'h1 h2'
await are_asleep h1 h2
await are_powered_down

# Inside an allocation, yuba run starts its relays by srun.
mark_log
timeout "$job_timeout" salloc --nodelist 'h[2-3]' --nodes 2 yuba run --fabric "$scratch/macs.toml" --stats "$statistics" \
    --bind-to none yuba-himeno --size XS --sweeps 3 </dev/null >"$output" 2>&1 || fail_job "salloc failed"
expect_residual XS
report
expect_output '^ +h2 .* lan +[0-9.]+ [KM]iB'
expect_hosts_that wakes 'h2 h3'
