#!/bin/bash
# A host whose Yuba or Open MPI is not like the others' stops the job in MPI_Init, with the difference named.
# shellcheck source=test/mpi/common.sh
source "$(dirname "$0")/../mpi/common.sh"
on_testbed --hosts 2

witness=$TEST_BUILD/test/faces/witness
components=$TEST_PREFIX/lib/openmpi
version=$(yuba info --json | jq --raw-output .version)

# expect_refusal PATTERN ROUTE MPIRUN-ARGUMENT...
expect_refusal() {
    failing_job "${@:2}"
    expect_output "$1"
    reject_output '^messages='
}

# on_changed_h1 CHANGE PATTERN ROUTE gives h1 a copy of the components, changed by a shell command.
# shellcheck disable=SC2029 # the paths are the same there
on_changed_h1() {
    rm -rf "$scratch/copy" && cp -r "$components" "$scratch/copy"
    (cd "$scratch/copy" && eval "$1")
    ssh h1 mount --bind "${scratch@Q}/copy" "${components@Q}"
    expect_refusal "$2" "$3" --host h0,h1 -n 2 "$witness"
    ssh h1 umount "${components@Q}"
}

on_changed_h1 'rm mca_topo_yuba.so' '^yuba \[h1.*topo/yuba is asked for, but cannot be loaded' pml
on_changed_h1 'rm mca_coll_yuba.so' '^yuba \[h1.*coll/yuba is asked for, but cannot be loaded' pml
on_changed_h1 'rm mca_*' 'rank 0 on h0 runs coll/yuba, but rank 1 on h1 does not' by-hand
# The version after a dash is part of the engine's file name.
on_changed_h1 "LC_ALL=C sed -Ei 's/([^-])${version//./[.]}/\\19${version:1}/g' mca_coll_yuba.so" \
    "rank 1 on h1 has Yuba 9${version:1}" pml

# shellcheck disable=SC2016 # for each rank's shell
and_h1=(--host 'h0,h1' -n 2 bash -c '[[ $HOSTNAME == h0 ]] || export "${0?}"; exec "$@"')
expect_refusal 'rank 1 on h1 has YUBA_GATES=ring' pml "${and_h1[@]}" YUBA_GATES=ring "$witness"
expect_refusal 'rank 1 on h1 has topo/yuba off' pml "${and_h1[@]}" OMPI_MCA_topo_yuba_priority=0 "$witness"

# Each sender's thresholds are its own affair. Asked to, the ranks say which way they went.
YUBA_VERBOSE=on job pml "${and_h1[@]}" YUBA_REMOTE_EAGER_LIMIT=0 "$witness"
expect_output '^yuba \[h0.*connected to .* by TCP'
expect_output '^yuba \[h1.* rendezvous_messages=[1-9].*_gates=[1-9]'

impostor=("$(dirname "$MPIRUN")/mpicc" -shared -fPIC -o "$scratch/impostor.so" "$(dirname "$0")/impostor.c")
in_impostor=(-n 1 env "LD_PRELOAD=$scratch/impostor.so" "$witness")
"${impostor[@]}"
expect_refusal 'mca_pml_yuba.so was built for an Open MPI .* with other options' pml "${in_impostor[@]}"
"${impostor[@]}" -DRELEASE='"3.1.6"'
expect_refusal 'mca_pml_yuba.so was built for Open MPI v.*, but this program runs on Open MPI v3.1.6' pml "${in_impostor[@]}"

export OMPI_MCA_mca_base_component_path=$components:SYSTEM_DEFAULT
expect_refusal 'mca_coll_yuba.so was built for' stock --mca coll_yuba_priority 100 "${in_impostor[@]}"
job stock "${in_impostor[@]}"
expect_output '^messages=stock barrier=stock'
