#!/bin/bash
# yuba run and yuba env select Yuba on every host, for every program of a job.
# shellcheck source=test/mpi/common.sh
source "$(dirname "$0")/../mpi/common.sh"
on_testbed --hosts 2

witness=$TEST_BUILD/test/faces/witness
export YUBA_GATES=ring

# expect_ranks COUNT LINE
expect_ranks() { expect_lines "$1" "^$2\$"; }

# plain_mpirun VIA MPIRUN-ARGUMENT...
plain_mpirun() (
    eval "$(yuba env --via "$1")"
    timeout "$job_timeout" "$MPIRUN" --oversubscribe --bind-to none "${@:2}" >"$output" 2>&1 </dev/null ||
        fail_job "the job failed"
)

for via in pml provider; do
    selected="messages=$via barrier=yuba gates=ring"

    if can_mix_programs; then
        job $via --host h0 -n 1 -x USERS_OWN=first "$witness" : --host h1 -n 1 "$witness"
        expect_ranks 1 "$selected own=first"
        expect_ranks 1 "$selected own="
    fi

    # The parents fill h0, so their children start on h1.
    job $via --host h0:2,h1:2 -n 2 "$witness" spawn
    expect_ranks 4 "$selected own="

    USERS_OWN='a b' plain_mpirun $via --host h0,h1 -n 2 -x USERS_OWN "$witness"
    expect_ranks 2 "$selected own=a b"

    job $via --host h0:3 -n 3 "$witness" window
    expect_ranks 3 "$selected own="
done

# mpirun's other ways of exporting a variable.
selected="messages=provider barrier=yuba gates=ring"
OMPI_MCA_mca_base_env_list=USERS_OWN=listed plain_mpirun provider --host h0,h1 -n 2 "$witness"
expect_ranks 2 "$selected own=listed"

echo "-x USERS_OWN=tuned" >"$scratch/tune"
job provider --tune "$scratch/tune" --host h0,h1 -n 2 "$witness"
expect_ranks 2 "$selected own=tuned"

# Arguments that would beat the environment, but do not exclude Yuba.
job pml --mca pml ^ucx --mca mca_base_component_path "$scratch" --host h0,h1 -n 2 "$witness"
expect_ranks 2 "messages=pml barrier=yuba gates=ring own="
