# shellcheck shell=bash
# What the tests of placement share.
# shellcheck source=test/mpi/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/../mpi/common.sh"

places=$scratch/places
fabric=$scratch/fabric.toml

# Builds places.c against the installed header and library, as a user would.
build_places() {
    local flags
    needs pkg-config
    read -ra flags < <(PKG_CONFIG_PATH=$TEST_PREFIX/lib/pkgconfig pkg-config --cflags --libs yuba-fjmpi)
    "$(dirname "$MPIRUN")/mpicc" -std=c99 -Wall -Wextra -Wpedantic -Werror -o "$places" \
        "$(dirname "${BASH_SOURCE[0]}")/places.c" "${flags[@]}"
}

# The cables of `testbed --torus 2x3x2`, each as "I-J". It is one group of Tofu, with host 6a+2b+c at a,b,c.
group_cables=()
for i in {0..11}; do
    ((i >= 6)) || group_cables+=("$i-$((i + 6))")
    group_cables+=("$i-$((i / 6 * 6 + (i + 2) % 6))")
    ((i % 2 == 1)) || group_cables+=("$i-$((i + 1))")
done

# write_fabric FAILED-HOST
write_fabric() {
    local i
    {
        printf 'version = 1\nshape = "1x1x1x2x3x2"\nhosts = [\n'
        for i in {0..11}; do echo "{ name = 'h$i', failed = $([[ h$i == "$1" ]] && echo true || echo false) },"; done
        echo ']'
        for i in "${!group_cables[@]}"; do
            echo "[[cables]]"
            echo "ends = [{ host = 'h${group_cables[i]%-*}', interface = 'cable$i', address = '10.201.$i.1' },"
            echo "        { host = 'h${group_cables[i]#*-}', interface = 'cable$i', address = '10.201.$i.2' }]"
        done
    } >"$fabric"
}

# Reads pairs of hosts, and prints how many there are and how many of them are neither the same host nor cabled.
count_uncabled() {
    awk -v cables=" ${group_cables[*]} " '{ gsub("h", "") }
        $1 != $2 && !index(cables, " " $1 "-" $2 " ") && !index(cables, " " $2 "-" $1 " ") { ++far }
        END { print NR, far + 0 }'
}

# with OPTIONS MPIRUN-ARGUMENT... runs a job that must succeed, with these options of yuba run, given as one word.
with() {
    read -ra run_options <<<"$1"
    job pml "${@:2}"
}
