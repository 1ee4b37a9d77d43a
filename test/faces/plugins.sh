#!/bin/bash
# Each plugin loads by itself, exports only its entry point, and stays idle until it is asked for.
# shellcheck source=test/mpi/common.sh
source "$(dirname "$0")/../mpi/common.sh"
needs nm
on_one_host

while read -r file symbol; do
    plugin=$TEST_PREFIX/lib/$file
    env -u LD_LIBRARY_PATH timeout "$job_timeout" "$TEST_BUILD/test/faces/load-plugin" "$plugin" "$symbol" ||
        fail "$file does not load"
    exported=$(nm --dynamic --defined-only --format=just-symbols "$plugin")
    [[ $exported == "$symbol" ]] || fail "$file exports: $exported"
done <<'END'
libfabric/libyuba-fi.so fi_prov_ini
openmpi/mca_pml_yuba.so mca_pml_yuba_component
openmpi/mca_coll_yuba.so mca_coll_yuba_component
openmpi/mca_topo_yuba.so mca_topo_yuba_component
openmpi/mca_osc_yuba.so mca_osc_yuba_component
END

export FI_PROVIDER_PATH=$TEST_PREFIX/lib/libfabric
export OMPI_MCA_mca_base_component_path=$TEST_PREFIX/lib/openmpi:SYSTEM_DEFAULT
timeout "$job_timeout" "$MPIRUN" --oversubscribe --bind-to none -n 2 "$TEST_BUILD/test/faces/witness" \
    >"$output" 2>&1 </dev/null || fail_job "a job with the plugins on its paths failed"
expect_output '^messages=stock barrier=stock'
reject_output '=(pml|provider|yuba)'
