#!/bin/bash
# The yuba command: what passes through it, what it refuses, and what it prints.
# shellcheck source=test/mpi/common.sh
source "$(dirname "$0")/../mpi/common.sh"
on_one_host
unset LD_LIBRARY_PATH
export HOME=$scratch
path_variable=OMPI_MCA_$(is_open_mpi_4 || echo opal_)mca_base_component_path

program=(-n 1 touch "$scratch/started")

test_arguments_and_status_pass_through() {
    # shellcheck disable=SC2016
    local words=(--via provider --help -h -- ++ '' 'a  b' '$(x)' "'" '[a,b]' -np)
    job pml -n 1 printf '<%s>' "${words[@]}"
    expect_equal "$(<"$output")" "$(printf '<%s>' "${words[@]}")"

    local status=0
    launch pml -n 1 sh -c 'exit 7' || status=$?
    expect_equal $status 7

    # shellcheck disable=SC2016
    PATH=$scratch:$PATH job pml -n 1 sh -c 'echo "${PATH%%:*}"'
    expect_output "^$scratch$"
}

test_own_programs_need_no_path() {
    PATH=/usr/bin:/bin timeout "$job_timeout" "$TEST_PREFIX/bin/yuba" run -n 1 yuba-himeno --size XS --sweeps 1 \
        >"$output" 2>&1 </dev/null || fail_job "yuba-himeno was not found"
    expect_output '^residual '
    job pml -n 1 echo yuba-himeno
    expect_output '^yuba-himeno$'
}

test_signals_pass_through() {
    # shellcheck disable=SC2016
    timeout "$job_timeout" sh -c 'echo $$ >"$0" && exec "$@"' "$scratch/pid" yuba run -n 1 \
        sh -c 'trap "echo signalled; exit 0" USR1; echo ready; while :; do sleep 0.05; done' >"$output" 2>&1 </dev/null &
    await grep -q ready "$output"
    kill -USR1 "$(<"$scratch/pid")"
    wait $! || fail_job "the job failed"
    expect_output '^signalled$'
}

test_bad_usage_is_refused() {
    refuses Usage yuba
    refuses 'expected a command, such as run, not "-n"' yuba "${program[@]}"
    refuses "needs a program" yuba run --via=provider
    refuses sideways yuba run --via sideways "${program[@]}"
    refuses extra yuba env extra
    refuses "--discover must come before mpirun's options, such as -x" yuba run -x HOME --discover "${program[@]}"
    refuses "--via must come before" yuba run -n 1 --via=provider touch "$scratch/started"
}

test_bad_settings_are_refused() {
    refuses 'YUBA_GATES is "sideways", but must be' YUBA_GATES=sideways yuba run "${program[@]}"
    refuses 'YUBA_GATES is "sideways"' yuba run -x YUBA_GATES=sideways "${program[@]}"
    refuses 'yuba_port_range is "9-1"' yuba run --mca yuba_port_range 9-1 "${program[@]}"
    refuses 'YUBA_GATE names no setting' YUBA_GATE=ring yuba run "${program[@]}"
    refuses 'yuba_gate names no setting' yuba run --mca yuba_gate ring "${program[@]}"
    refuses 'FI_YUBA_GATE names no setting' FI_YUBA_GATE=ring yuba env
}

test_deselection_is_refused() {
    local option
    for option in '--mca pml ob1' '-mca pml ^yuba' '--gmca pml cm' '--mca ompi_pml ob1' '--mca coll ^yuba' \
        '--mca coll basic,libnbc' '--mca coll_yuba_priority 0' '-x OMPI_MCA_pml=ob1'; do
        # shellcheck disable=SC2086
        refuses "$option would deselect Yuba" yuba run $option "${program[@]}"
    done
    for option in '--mca pml ob1' '--mca mtl ^ofi' '-x FI_PROVIDER=tcp' '--mca mtl_ofi_provider_include tcp'; do
        # shellcheck disable=SC2086
        refuses "$option would deselect Yuba" yuba run --via provider $option "${program[@]}"
    done
    refuses "--mca pml ob1 would" yuba run "${program[@]}" : --mca pml ob1 "${program[@]}"
    refuses "OMPI_MCA_pml=ob1 would" OMPI_MCA_pml=ob1 yuba run "${program[@]}"
    refuses "OMPI_MCA_coll=^yuba would" OMPI_MCA_coll=^yuba yuba env

    echo "--mca pml ob1 ${program[*]}" >"$scratch/app"
    refuses "--mca pml ob1 in $scratch/app would" yuba run --app "$scratch/app"
    mkdir -p "$scratch/home/.openmpi"
    echo "coll = ^yuba" >"$scratch/home/.openmpi/mca-params.conf"
    refuses "coll = ^yuba in $scratch/home/.openmpi/mca-params.conf would" HOME="$scratch/home" yuba run "${program[@]}"
}

test_a_moved_installation_works_until_it_is_damaged() {
    local moved="$scratch/it's moved"
    cp -a "$TEST_PREFIX" "$moved"
    ln -s "$moved/bin/yuba" "$scratch/link"
    timeout "$job_timeout" "$scratch/link" run --oversubscribe -n 2 "$TEST_BUILD/test/faces/witness" >"$output" 2>&1 \
        </dev/null || fail_job "the moved installation failed"
    expect_output '^messages=pml barrier=yuba'
    expect_equal "$(eval "$("$scratch/link" env)" && printenv "$path_variable")" \
        "$moved/lib/openmpi:SYSTEM_DEFAULT:USER_DEFAULT"

    echo "not a library" >"$moved/lib/libfabric/libyuba-fi.so"
    refuses "libyuba-fi.so cannot be loaded" "$scratch/link" run --via provider "${program[@]}"
    refuses "libyuba-fi.so cannot be loaded" "$scratch/link" info
    truncate --size=8K "$moved/lib/openmpi/mca_pml_yuba.so"
    refuses "mca_pml_yuba.so cannot be loaded" "$scratch/link" run "${program[@]}"
    rm "$moved/lib/openmpi/mca_coll_yuba.so"
    refuses "mca_coll_yuba.so is missing" "$scratch/link" env
    mv "$moved" "$scratch/a\"quote"
    refuses "cannot pass on the path" "$scratch/a\"quote/bin/yuba" env
}

test_env_quotes_and_can_be_repeated() (
    local own="/a b/'\$(touch $scratch/started)'" via once
    export OMPI_MCA_mca_base_component_path=$own FI_PROVIDER_PATH=$own YUBA_GATES=ring
    for via in pml provider pml; do
        eval "$(yuba env --via $via)"
        once=$(env)
        eval "$(yuba env --via $via)"
        expect_equal "$(env)" "$once"
    done
    expect_equal "$(printenv OMPI_MCA_pml)" yuba
    expect_equal "${!path_variable}" "$TEST_PREFIX/lib/openmpi:$own:SYSTEM_DEFAULT"
    expect_equal "$FI_PROVIDER_PATH" "$TEST_PREFIX/lib/libfabric:$own"
    [[ ! -e $scratch/started ]] || fail "the shell ran part of a path"

    unset YUBA_GATES
    eval "$(yuba env)"
    [[ $(env) != *YUBA_GATES* ]] || fail "a setting that is gone is still forwarded"
)

test_info() {
    YUBA_INTERFACES=lo YUBA_GATES=ring yuba info >"$output" || fail_job "yuba info found problems"
    expect_output '^Yuba [0-9]+\.[0-9]+'
    expect_output '^addresses: .*127\.0\.0\.1'
    expect_output 'YUBA_GATES=ring \(from YUBA_GATES; default auto\)'
    expect_output 'YUBA_VERBOSE=off \(default\)'

    YUBA_INTERFACES=lo yuba info --json >"$output"
    expect_output '"problems": \[\]'
    expect_output '"origin": "YUBA_INTERFACES"'
    refuses '"value": "\"\\\n�"' YUBA_GATES=$'"\\\n\xff' yuba info --json
    refuses nowhere0 YUBA_INTERFACES=nowhere0 yuba info

    printf 'yuba_gates = tree\nyuba_interfaces = nowhere0\n' >"$scratch/parameters"
    if is_open_mpi_4; then
        OMPI_MCA_mca_base_param_files=$scratch/parameters YUBA_INTERFACES=lo yuba info >"$output"
        expect_output "YUBA_GATES=tree \(from yuba_gates = tree in $scratch/parameters;"
        expect_output 'YUBA_INTERFACES=lo \(from YUBA_INTERFACES;'
    else # its mpirun exports what the files say
        refuses nowhere0 OMPI_MCA_mca_base_param_files="$scratch/parameters" YUBA_INTERFACES=lo yuba info
    fi
    refuses nowhere0 OMPI_MCA_mca_base_param_files="$scratch/parameters" yuba info
}

for test in $(compgen -A function test_); do
    echo "$test"
    "$test"
    [[ ! -e $scratch/started ]] || fail "a job started that was to be refused"
done
