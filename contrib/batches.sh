# shellcheck shell=bash
# Compiles or lints several C++ files as one translation unit. Most of a file's time goes on the system's headers, and
# a batch pays for those once.

# run_batch ACTION FOLDER FILE... calls ACTION UNIT FILE..., where UNIT is a new file in FOLDER that includes the others.
# ACTION returns 2 if the unit does not compile. Its files may only clash over a local name, so each half is tried then.
run_batch() {
    local action=$1 folder=$2 files=("${@:3}") status=0
    local unit=$folder/${files[0]//\//-} half=$((${#files[@]} / 2))
    printf '#include "../../%s"  // NOLINT(bugprone-suspicious-include)\n' "${files[@]}" >"$unit"
    "$action" "$unit" "${files[@]}" >"$unit.log" 2>&1 || status=$?
    if ((status != 2 || half == 0)); then
        cat "$unit.log"
        return $((status != 0))
    fi
    echo "Splitting a batch, which is slower: $(grep 'error:' "$unit.log" | grep --max-count=1 -v warnings-as-errors)"
    status=0
    run_batch "$action" "$folder" "${files[@]:0:half}" || status=1
    run_batch "$action" "$folder" "${files[@]:half}" || status=1
    return $status
}

# run_batches ACTION FOLDER runs each line of its input as a batch, on all cores, the longest first. FOLDER is emptied,
# and must lie two levels below the top of the source tree.
run_batches() {
    rm -rf "$2"
    mkdir -p "$2"
    export -f run_batch "${1?}"
    awk '{ print NF, $0 }' | sort --numeric-sort --reverse | cut --delimiter=' ' --fields=2- |
        xargs --no-run-if-empty --max-lines=1 --max-procs="$(nproc)" bash -c 'run_batch "$@"' batch "$1" "$2"
}

# in_make BUILD COMMAND [VARIABLE=VALUE...] runs a command in a configured build folder, with its Makefile's variables.
in_make() { make --silent --directory="$1" --eval "in-make: ; $2" "${@:3}" in-make; }

sources_of() { in_make "${build:?}" "echo \$($1_SOURCES)" | tr ' ' '\n' | grep '\.cpp$'; }

# Warnings are left to the main build, since GCC has more of them for a file that is included.
# shellcheck disable=SC2016
compile_unit() {
    in_make "$build" '$(CXXCOMPILE) $(GTEST_CFLAGS) -w -c ../$(unit) -o ../$(unit).o' unit="$1" \
        CXXFLAGS="${flags:?}" || return 2
}

# compile_engine FOLDER [TARGET...] compiles the engine and further Automake targets in batches, into FOLDER. It takes
# the compiler from the configured folder $build, and adds $flags; both must be exported.
compile_engine() {
    local target
    export -f in_make
    for target in libyuba_la libdiscovery_la "${@:2}"; do
        sources_of "$target" | awk -F / '{ batch[$2] = batch[$2] " " $0 } END { for (name in batch) print batch[name] }'
    done | run_batches compile_unit "$1"
}

# link_engine FOLDER PROGRAM ARGUMENT... links what compile_engine left in FOLDER with further objects and libraries.
link_engine() {
    local engine=("$1"/src-*.o)
    in_make "$build" "\$(CXXCOMPILE) -o ../$2 ${engine[*]/#/../} ${*:3} \$(ENGINE_LIBS)" CXXFLAGS="$flags"
}
