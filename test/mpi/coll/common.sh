# shellcheck shell=bash disable=SC2034 # the tests use these variables
# What the scripts that run the suite of collectives share.
# shellcheck source=test/cluster/fabric.sh
source "$(dirname "${BASH_SOURCE[0]}")/../../cluster/fabric.sh"

suite=$TEST_BUILD/test/mpi/coll/suite
job_timeout=120
if [[ -n ${TEST_THOROUGH-} ]]; then job_timeout=3000; fi

# collectives PART ROUTE MPIRUN-ARGUMENT... runs the tests that the GoogleTest filter PART names, or with
# TEST_THOROUGH=1 all. TEST_SEED draws other cases. With threads=threads, MPI runs as MPI_THREAD_MULTIPLE; with
# wrapper=PROGRAM, that starts each rank.
collectives() {
    local part=$1 thorough=()
    if [[ -n ${TEST_THOROUGH-} ]]; then part='*' thorough=(-x TEST_THOROUGH); fi
    job "${@:2}" "${thorough[@]}" ${wrapper:+"$wrapper"} "$suite" ${threads:+"$threads"} --gtest_filter="$part" \
        --gtest_random_seed=$((${TEST_SEED-0} + ++launches))
    reject_output '^yuba'
    echo "after $SECONDS s"
}
launches=0

# What each algorithm between hosts must pass.
between_hosts='Sweeps.Long*:Sweeps.TheForced*:Sums.OfUpTo*:Operations.Digits*:Communicators.OfEveryOrder'
all_but_the_longest='-*Thousand*:*Hundred*:*Megabytes*:*InPlaceOfAnyLength:*InsideStructs:*AtEveryPosition:*OnIntegers'
all_but_the_longest+=':*AConstructorThat*'

# Together these values of the setting `algorithms` force every algorithm of every collective.
every_algorithm=('doubling,binomial,pairwise' 'tree,direct' virtual_tree ring bruck sliced_ring flood disjoint_trees)

# forcing ALGORITHMS MPIRUN-ARGUMENT... fails unless each of the algorithms runs.
forcing() {
    collectives "$between_hosts" pml -x "YUBA_ALGORITHMS=$1" -x "TEST_COUNTERS=${1//,/_gates }_gates" "${@:2}"
}
