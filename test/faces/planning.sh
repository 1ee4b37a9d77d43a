#!/bin/bash
# yuba route, check and predict: their options, what they print, and their exit status.
# shellcheck source=test/mpi/common.sh
source "$(dirname "$0")/../mpi/common.sh"
needs jq
docs=$(realpath "$(dirname "$0")/../../docs/fabrics.md")

# plan STATUS ARGUMENT...
plan() {
    local status=0
    (ulimit -v $((1024 * 1024)) && timeout "$job_timeout" yuba "${@:2}") >"$output" 2>"$scratch/errors" || status=$?
    ((status == $1)) || fail_job "status $status from: ${*:2}: $(<"$scratch/errors")"
}
holds() { jq --exit-status "$1" "$output" >/dev/null || fail_job "does not hold: $1"; }
complains() { grep -qF -- "$1" "$scratch/errors" || fail "'$(<"$scratch/errors")' does not say: $1"; }

pair=(--shape 2x1x1x2x3x2 --from '0,0,0,0,0,0' --to '1,0,0,0,0,1')
plan 0 route "${pair[@]}" --json
holds '.paths == [[[0,0,0,0,0,0], [0,0,0,0,0,1], [1,0,0,0,0,1]]]'
plan 0 route "${pair[@]}" --all --json
holds '.paths | unique | length == 12'
plan 0 route "${pair[@]}" --all --fault-link 1,0,0,1,2,1:0,0,0,1,2,1 --fault 0,0,0,1,1,1 --json
holds '.paths | length == 10'
plan 1 route "${pair[@]}" --fault 1,0,0,0,0,1 --json
holds '.paths == []'
complains '1,0,0,0,0,1 has failed'
plan 1 route "${pair[@]}" --fault 2,0,0,0,0,0
complains '--fault: node "2,0,0,0,0,0": x is 2'
plan 1 route "${pair[@]}" --fault-link 0,0,0,0,0,0:1,0,0,0,0,1
complains 'no cable joins'
plan 0 route --shape 5x1x1x2x3x2 --wrap none --from 0,0,0,0,0,0 --to 4,0,0,0,0,0
expect_output '^Path 1 of 1: 4 hops$'

# The manual's example of a fabric file.
# shellcheck disable=SC2016
sed -n '/^```toml$/,/^```$/{/^```$/q;/^```/!p}' "$docs" >"$scratch/fabric.toml"
triangle=(--fabric "$scratch/fabric.toml" --from ash --to birch)
plan 0 route "${triangle[@]}" --disjoint --json
holds '.paths == [["ash", "birch"], ["ash", "birch"], ["ash", "cedar", "birch"]]'
holds '[.hops[][0] | .leaves_by] == ["eth1", "eth0", "eth2"] and .hops[1][0].switch == "office"'
plan 0 route "${triangle[@]}" --fault-link ash:birch --fault-link cedar:eth1
expect_output 'ash +eth0 +switch office +birch +eth0 +0$'
plan 1 route "${triangle[@]}" --fault-link birch:ash --fault cedar --fault-link ash:office
complains 'cut off'
plan 1 check --fabric "$scratch/missing.toml"
complains missing.toml
plan 1 check --fabric /dev/zero
complains /dev/zero

plan 0 check --shape 2x2x1x2x3x2 --fault 0,0,0,0,0,0 --json
holds '.deadlock_free and .routes.exhaustive and .routes.pairs == 47 * 46'
plan 1 check --shape ring:5 --virtual-channels 1 --json
holds '.deadlock_free == false and (.cycle | length) == 5'
plan 1 check --shape line:5 --fault 3
expect_output '^Cut off: +4$'

# A megabyte takes 8 ms on a link of 1 Gbit/s.
plan 0 predict --shape 2x3x2 --pattern halo --bytes 1000000 --latency 0 --job-shape 12 --json
holds '.predictions | map(select(.placed))[0] | .max_hops == 1 and (.seconds - 0.008 | fabs) < 1e-9'
holds '.predictions | map(select(.placed | not))[0].max_hops > 1'
plan 0 predict --shape ring:5 --fault 2
expect_output 'alltoall +with +listed +4 +1.67 +3 '

fugaku=(--shape 24x23x24x2x3x2 --fault '1,0,0,0,0,0')
plan 0 route "${fugaku[@]}" --from 0,0,0,0,0,0 --to 12,22,12,0,0,0 --json
holds '.paths[0] | length == 12 + 22 + 12 + 2 + 1'
plan 0 check "${fugaku[@]}" --json
holds '.deadlock_free and .every_turn_rises'
plan 0 predict "${fugaku[@]}" --pattern halo --json
holds '[.predictions[] | select(.placed) | .max_hops] == [1, 1]'
plan 1 predict "${fugaku[@]}" --pattern alltoall
complains 'past the limit'
plan 1 check --shape 100x100x100x2x3x2
complains 'limit of 1048576 nodes'
