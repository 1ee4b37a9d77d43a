# shellcheck shell=bash
# Sourced by every test script. `make check` provides TEST_PREFIX, the staged installation; TEST_BUILD, the top of
# the build tree; and MPIRUN.
set -euo pipefail

: "${TEST_PREFIX:?is not set; run this test through make check}" "${TEST_BUILD:?}" "${MPIRUN:?}"
testbed=$(realpath "$(dirname "${BASH_SOURCE[0]}")/../../contrib/testbed")
job_timeout=120
run_options=() # for `yuba run` itself, such as --fabric
PATH=$TEST_PREFIX/bin:$PATH
unset "${!YUBA_@}" "${!FI_@}"
export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1

scratch=$(mktemp -d)
output=$scratch/output # what the last job printed
: >"$output"
trap 'rm -rf "$scratch"' EXIT

fail() {
    echo "FAIL: $*" >&2
    exit 1
}

skip() {
    echo "SKIP: $*" >&2
    exit 77
}

# Skips the test unless all these programs are installed.
needs() {
    local program
    for program; do command -v "$program" >/dev/null || skip "$program is not installed"; done
}

is_open_mpi_4() { [[ $("$MPIRUN" --version) == *") 4."* ]]; }

# The mpirun of Debian 13 crashes on a job of several programs, with or without Yuba.
can_mix_programs() { { "$MPIRUN" --oversubscribe -n 1 true : -n 1 true; } </dev/null &>/dev/null; }

# Starts the test again on h0 of a testbed with these options, or skips it if there can be none. Call this first.
on_testbed() {
    [[ -z ${TEST_ON_TESTBED-} ]] || return 0
    rm -rf "$scratch"
    TEST_ON_TESTBED=1 exec "$testbed" "$@" -- "$BASH" "$0"
}

# For a test that needs only one host: a testbed if there can be one, and otherwise this machine's loopback.
on_one_host() {
    if [[ -n ${TEST_ON_TESTBED-} ]] || "$testbed" --hosts 1 -- true; then
        on_testbed --hosts 1
    else
        export YUBA_INTERFACES=lo OMPI_MCA_oob_tcp_if_include=lo OMPI_MCA_btl_tcp_if_include=lo
    fi
}

# launch ROUTE MPIRUN-ARGUMENT... runs a job under the time limit, and keeps what it prints in $output. The routes:
#   pml, provider   through `yuba run`
#   by-hand         the provider and the collectives, selected on plain mpirun's command line
#   ob1, ucx        the collectives alone, above that pml
#   stock           without Yuba; TEST_STOCK=1 sends every job this way, to check a test against Open MPI itself
launch() {
    local route=$1 launcher
    [[ -z ${TEST_STOCK-} ]] || route=stock
    case $route in
        pml) launcher=(yuba run "${run_options[@]}") ;;
        provider) launcher=(yuba run --via provider "${run_options[@]}") ;;
        by-hand)
            route=provider
            launcher=(env "OMPI_MCA_opal_mca_base_component_path=$TEST_PREFIX/lib/openmpi:SYSTEM_DEFAULT"
                "$MPIRUN" --mca pml cm --mca mtl ofi -x FI_PROVIDER=yuba --mca coll_yuba_priority 100
                -x "FI_PROVIDER_PATH=$TEST_PREFIX/lib/libfabric")
            ;;
        ob1 | ucx)
            launcher=(env "OMPI_MCA_opal_mca_base_component_path=$TEST_PREFIX/lib/openmpi:SYSTEM_DEFAULT"
                "$MPIRUN" --mca pml "$route" --mca coll_yuba_priority 100
                --mca pml_ucx_tls any --mca pml_ucx_devices any -x 'UCX_TLS=self,sm,tcp')
            ;;
        stock) launcher=("$MPIRUN" --mca pml ob1 --mca mpi_yield_when_idle 1) ;;
        *) fail "there is no route $route" ;;
    esac
    echo "== $route: ${*:2}"
    timeout --foreground --kill-after 5 "$job_timeout" "${launcher[@]}" --oversubscribe --bind-to none \
        -x "TEST_ROUTE=$route" "${@:2}" </dev/null >"$output" 2>&1
}

fail_job() {
    cat "$output" >&2
    fail "$@"
}

timed_out() { (($1 == 124 || $1 == 137 && SECONDS >= job_timeout)); }

# Like launch, but fails the test if the job hangs.
launch_to_end() {
    local status=0
    launch "$@" || status=$?
    ! timed_out $status || fail_job "the job hung"
    return $status
}

# Like that, for a job that must succeed, or must fail.
job() { launch_to_end "$@" || fail_job "the job ended with status $?"; }
failing_job() { ! launch_to_end "$@" || fail_job "the job succeeded"; }

# rank_file_job FILE PROGRAM... is a job through the pml. Open MPI 5 takes neither hosts nor a count from a rank file.
rank_file_job() {
    local ranked allocation=()
    mapfile -t ranked < <(grep -Po '^rank \d+=\K\S+' "$1")
    is_open_mpi_4 || allocation=(--host "$(IFS=, && echo "${ranked[*]}")" -n ${#ranked[@]})
    job pml "${allocation[@]}" --rankfile "$@"
}

# refuses TEXT [VARIABLE=VALUE...] COMMAND... expects the command to fail, and to say the text.
refuses() {
    ! timeout "$job_timeout" env "${@:2}" </dev/null >"$output" 2>&1 || fail_job "not refused: ${*:2}"
    grep -qF -- "$1" "$output" || fail_job "refused without saying: $1"
}

expect_equal() { [[ $1 == "$2" ]] || fail_job "expected \"$2\", not \"$1\""; }

# These take an extended regular expression, and expect_lines takes a count before it.
has_line() { grep -Eq -- "$1" "$output"; }
expect_output() { has_line "$1" || fail_job "no line of the output matches: $1"; }
reject_output() { ! has_line "$1" || fail_job "a line of the output matches: $1"; }
expect_lines() {
    local found
    found=$(grep -Ec -- "$2" "$output" || true)
    ((found == $1)) || fail_job "$found lines instead of $1 match: $2"
}

# expect_residual SIZE expects what Himeno's third sweep leaves in exact arithmetic, within 0.5%.
expect_residual() {
    local -A exact=([XS]=6.229343e-03 [S]=3.295448e-03)
    awk -v exact="${exact[$1]}" '$1 == "residual" { ratio = $2 / exact } END { exit !(ratio > 0.995 && ratio < 1.005) }' \
        "$output" || fail_job "the residual is off"
}

# Repeats a command until it succeeds, and fails the test if it never does.
await() {
    local deadline=$((SECONDS + job_timeout))
    until "$@"; do
        ((SECONDS < deadline)) || fail_job "gave up waiting for: $*"
        sleep 0.02
    done
}
