# shellcheck shell=bash
# What demo, check and lint share. Sourcing it moves to the top of the source tree.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

# Open MPI refuses root, who is often the only user of a container.
export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1

announce() { echo "== $*"; }

fail() {
    echo "${0##*/}: $*" >&2
    exit 1
}

# Runs a command, and shows its output only if it fails.
quietly() {
    local output
    output=$("$@" 2>&1) && return
    echo "$output" >&2
    fail "failed: $*"
}

# configure_in FOLDER [OPTION...]. Once a folder is configured, make keeps it up to date.
configure_in() {
    local folder=$1
    shift
    [[ -x configure ]] || quietly autoreconf --force --install
    [[ ! -e $folder/Makefile ]] || return 0
    mkdir -p "$folder"
    quietly env --chdir="$folder" ../configure "$@"
}

# make_in FOLDER [ARGUMENT...]
make_in() { make --no-print-directory --jobs="$(nproc)" --directory="$1" "${@:2}"; }
