# shellcheck shell=bash
# Compiles or lints several C++ files as one translation unit. Most of a file's time goes on the system's headers, and
# a batch pays for those once.

# run_batch ACTION FOLDER LABEL FILE... calls ACTION UNIT FILE..., where UNIT is a new file FOLDER/LABEL.*.cpp that
# includes the others. ACTION returns 2 if the unit does not compile. Its files may only clash over a local name, so
# each half is tried then.
run_batch() {
    local action=$1 folder=$2 label=$3 files=("${@:4}") status=0
    local unit=$folder/$label.${files[0]//\//-} half=$((${#files[@]} / 2))
    printf '#include "../../%s"  // NOLINT(bugprone-suspicious-include)\n' "${files[@]}" >"$unit"
    "$action" "$unit" "${files[@]}" >"$unit.log" 2>&1 || status=$?
    if ((status != 2 || half == 0)); then
        cat "$unit.log"
        return $((status != 0))
    fi
    echo "Splitting a batch, which is slower: $(grep 'error:' "$unit.log" | grep --max-count=1 -v warnings-as-errors)"
    status=0
    run_batch "${@:1:3}" "${files[@]:0:half}" || status=1
    run_batch "${@:1:3}" "${files[@]:half}" || status=1
    return $status
}

# run_batches ACTION FOLDER runs each line of its input, LABEL FILE..., as a batch, on all cores, the longest first.
# FOLDER is emptied, and must lie two levels below the top of the source tree.
run_batches() {
    rm -rf "$2"
    mkdir -p "$2"
    export -f run_batch "${1?}"
    awk '{ print NF, $0 }' | sort --numeric-sort --reverse | cut --delimiter=' ' --fields=2- |
        xargs --no-run-if-empty --max-lines=1 --max-procs="$(nproc)" bash -c 'run_batch "$@"' batch "$1" "$2"
}

# The rest takes the compiler and the sources from the configured folder $build, and adds $flags. Both must be exported.
# A TARGET is a program or library as Automake's variables spell it, such as libyuba_la.

# in_make COMMAND [VARIABLE=VALUE...] runs a command in the build folder, with its Makefile's variables.
in_make() { make --silent --directory="${build:?}" --eval "in-make: ; $1" "${@:2}" in-make; }

# words_of EXPRESSION prints each word of a make expression on a line.
words_of() { in_make "echo $1" | xargs --no-run-if-empty --max-args=1; }

as_targets() { tr --complement '[:alnum:]\n' _; }

sources_of() { words_of "\$(filter %.cpp,\$($1_SOURCES))"; }

# libraries_of TARGET... prints the project's libraries that these link, directly or not.
libraries_of() {
    local target library
    for target; do
        for library in $(words_of "\$(filter %.la,\$(${target}_LDADD) \$(${target}_LIBADD))" | as_targets); do
            echo "$library"
            libraries_of "$library"
        done
    done | sort --unique
}

compile_unit() {
    local name=${1##*/}
    local target=${name%%.*}
    in_make "\$(CXX) \$(DEFS) \$(DEFAULT_INCLUDES) \$(or \$(${target}_CPPFLAGS),\$(AM_CPPFLAGS)) \$(CPPFLAGS) \
        \$(or \$(${target}_CXXFLAGS),\$(AM_CXXFLAGS)) ${flags:?} -c ../$1 -o ../$1.o" || return 2
}

# compile_targets FOLDER TARGET... leaves the objects of each as FOLDER/TARGET.*.o. It cuts a target between folders,
# into at most a batch for each core, and leaves out the sources that match the regular expression $except.
compile_targets() {
    local target
    export -f in_make
    for target in "${@:2}"; do
        sources_of "$target" | awk -v except="${except:-^$}" '$0 !~ except' |
            sort --stable --field-separator=/ --key=1,2 |
            awk -F / -v target="$target" -v cores="$(nproc)" '
                { file[NR] = $0; folder[NR] = $1 "/" $2 }
                END {
                    for (n = 1; n <= NR; n++) {
                        if (folder[n] != folder[n - 1]) part = int((n - 1) * cores / NR)
                        batch[part] = batch[part] " " file[n]
                    }
                    for (part in batch) print target batch[part]
                }'
    done | run_batches compile_unit "$1"
}

# objects_in FOLDER TARGET... prints what compile_targets left of these, as paths from the build folder.
objects_in() {
    local target
    for target in "${@:2}"; do find "$1" -name "$target.*.o" -printf '../%p '; done
}

# link_program PROGRAM ARGUMENT... links objects, sources and libraries, named by make expressions.
link_program() { in_make "\$(CXXCOMPILE) -o ../$1 ${*:2}" CXXFLAGS="$flags"; }
