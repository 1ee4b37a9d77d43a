#!/bin/bash
# contrib/bench runs every kind of case, catches a wrong result, and compares only times of one distance.
# shellcheck source=test/mpi/common.sh
source "$(dirname "$0")/../mpi/common.sh"
mpicc=$(sed --quiet 's/^MPICC = //p' "$TEST_BUILD/Makefile")
needs python3 "$mpicc"
on_one_host

program=$(realpath "$(dirname "$0")/../../contrib/bench")
cd "$scratch"
bench() { "$program" --seconds 0 --timeout "$job_timeout" "$@" >"$output" 2>&1; }

# A launcher whose nth job reports its nth argument after the first.
cat >canned <<'END'
#!/bin/bash
echo >>"$1.jobs"
result=$(($(wc --lines <"$1.jobs") + 1))
echo "timed ${*: -1} ${!result}"
END
chmod +x canned

# Yuba's 9 is of moving CPUs, and its 7 has no match. The odd stack is near only in a third, extra round.
bench --rounds 2 --mpicc true --svg chart.svg --yuba "./canned a '2 50 50' '7 300 300' '9 50 300'" \
    --stack 'R&D <1>' true "./canned b '8 50 50' '8 60 60' '8 50 50'" \
    --stack odd true "./canned c '1 300 300' '1 300 50' '6 50 50'" \
    --stack broken true false barrier || fail_job "the comparison failed"
expect_output '^barrier +near +2.00 +8.00 +6.00 +- +3.00$'
expect_output '^geometric mean +- +4.00 +3.00 +- +3.00$'
expect_output 'leaving broken out of barrier'
reject_output ' far '
python3 -c 'import sys, xml.etree.ElementTree as tree
sys.exit(not {"R&D <1>", "4.00", "3.00"} <= {node.text for node in tree.parse("chart.svg").iter()})' ||
    fail "the chart lacks a name or a ratio"

# The real program, on three ranks so that one has no partner. Its last case calls the wrong function.
cases=(pingpong:100:fresh strided:800 exchange:8 stream:8 any_source:8 persistent:8 unexpected:9 put:80 get:80
    accumulate:80 fetch_and_op:{8,80} barrier bcast:80 reduce:80 allreduce:80 iallreduce:80 allgather:80)
"$mpicc" -pthread -DMPI_Alltoall=MPI_Allgather "$program"mark/*.c -o faulty
failing_job pml -n 3 ./faulty 0 threads:2 "${cases[@]}" alltoall:80
expect_output 'alltoall:80: wrong result'
for case in threads:2 "${cases[@]}"; do expect_output "^timed $case [0-9]"; done
