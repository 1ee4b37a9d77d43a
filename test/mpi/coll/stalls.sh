#!/bin/bash
# A collective that does not end is explained once, and goes on. The jobs mostly wait, so they run side by side.
# shellcheck source=test/mpi/coll/common.sh
source "$(dirname "$0")/common.sh"
on_testbed --hosts 2

# start_stalling ROUTE HOSTS SCENARIO [ARGUMENT] has a scratch folder of its own, so it is for a subshell.
start_stalling() {
    scratch=$(mktemp --directory --tmpdir="$scratch")
    output=$scratch/output
    : >"$output"
    launch "$1" --host "$2" -n 4 -x YUBA_STALL_REPORT=1 -x "TEST_SCRATCH=$scratch" --report-pid "$scratch/mpirun" \
        "$scenario" "${@:3}" &
    stalling=$!
    expected=
}

# expect_report LINE... waits for one more report, and then checks all that have come.
expect_report() {
    expected+=$(printf '%s\n' "$@")$'\n'
    await has_reports "$(grep --count 'has stalled' <<<"$expected")"
    compare_reports
}
reports() { sed -En 's/^yuba \[[^]]*\]: (.* has stalled):.*/\1/p; /^  (rank|all ranks)/p' "$output"; }
compare_reports() { diff <(printf %s "$expected") <(reports) || fail_job "the reports differ"; }
has_reports() { (($(reports | grep --count 'has stalled') >= $1)); }

finish_stalling() {
    wait "$stalling" || fail_job "the job did not end well"
    compare_reports
    reject_output 'WARN|lost|closed before'
}

end_stalling() {
    kill "$(<"$scratch/mpirun")"
    wait "$stalling" || true
    compare_reports
}

one_after_another() {
    start_stalling pml "$1" stalls all
    expect_report 'MPI_Barrier on MPI_COMM_WORLD has stalled' '  rank 2: not arrived'
    touch "$scratch/flag.barrier"
    expect_report 'MPI_Gatherv with root 3 on rows has stalled' '  rank 2 (1 of MPI_COMM_WORLD): not arrived'
    touch "$scratch/flag.gather"
    expect_report 'MPI_Iallreduce on MPI_COMM_WORLD has stalled' '  rank 0: not arrived'
    touch "$scratch/flag.nonblocking"
    expect_report 'MPI_Barrier_init on MPI_COMM_WORLD has stalled' '  rank 3: not arrived'
    touch "$scratch/flag.persistent"
    finish_stalling
}

above() {
    start_stalling "$1" h0:2,h1:2 stalls
    expect_report 'MPI_Barrier on MPI_COMM_WORLD has stalled' '  rank 2: not arrived, and not answering'
    touch "$scratch/flag.barrier"
    finish_stalling
}

wrong_root() {
    start_stalling pml "$1" wrong-root
    expect_report 'MPI_Bcast with root 0 on MPI_COMM_WORLD has stalled' '  rank 2: called MPI_Bcast with root 3 instead'
    end_stalling
}

crossed() {
    start_stalling pml h0:4 crossed-collectives
    # Whichever of the two calls is overdue first speaks for both.
    await has_reports 1
    if has_line 'on columns has stalled'; then
        expect_report 'MPI_Barrier on columns has stalled' \
            '  ranks 0-1: not arrived, and in MPI_Barrier on MPI_COMM_WORLD' \
            '  rank 2: not arrived, and in MPI_Allreduce on MPI_COMM_WORLD'
    else
        expect_report 'MPI_Barrier on MPI_COMM_WORLD has stalled' '  rank 2: called MPI_Allreduce instead' \
            '  rank 3: not arrived, and in MPI_Barrier on columns'
    fi
    end_stalling
}

checks=()
for check in 'one_after_another h0:2,h1:2' 'above ob1' 'above ucx' 'wrong_root h0:4' 'wrong_root h0:2,h1:2' crossed; do
    $check &
    checks+=($!)
done
for check in "${checks[@]}"; do wait "$check"; done
