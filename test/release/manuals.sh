#!/bin/bash
# The manual pages, ompi_info, fi_info and docs/settings.md agree with the command's help and the table of settings.
# shellcheck source=test/mpi/common.sh
source "$(dirname "$0")/../mpi/common.sh"
needs groff jq fi_info
on_one_host

# Each text goes on one line, so that a phrase is found however it was wrapped.
flatten() { tr --squeeze-repeats ' \n' ' ' >"$scratch/$1"; }
expect_in() { grep --quiet --fixed-strings -- "$2" "$scratch/$1" || fail "$1 lacks: $2"; }

for page in man1/yuba.1 man7/fi_yuba.7; do
    groff -man -ww -Tascii -P-cbou -rLL=500n "$TEST_PREFIX/share/man/$page" 2>"$output" | flatten "${page#*/}"
    reject_output .
done
FI_PROVIDER_PATH=$TEST_PREFIX/lib/libfabric timeout "$job_timeout" fi_info --env | tr --delete '\0' | flatten fi_info
OMPI_MCA_mca_base_component_path=$TEST_PREFIX/lib/openmpi:SYSTEM_DEFAULT timeout "$job_timeout" \
    "$(dirname "$MPIRUN")/ompi_info" --param pml yuba --level 3 --parsable | tr --delete '"' | flatten ompi_info
# shellcheck disable=SC2016 # the backquotes are Markdown's
sed --quiet --regexp-extended '/^\| Name \| Default /,/^$/ { s/\[([^]]*)\]\([^)]*\)/\1/g; /^\| `/ s/`//gp }' \
    "$(dirname "$0")/../../docs/settings.md" >"$scratch/settings.md"

settings=0
while IFS=$'\t' read -r name default help; do
    expect_in yuba.1 " YUBA_${name^^} $help. Default: $default "
    expect_in fi_yuba.7 " FI_YUBA_${name^^} $help. Default: $default "
    expect_in fi_info " FI_YUBA_${name^^}: String # yuba: $help (default: $default)"
    expect_in ompi_info "pml_yuba_$name:value:$default "
    expect_in ompi_info "pml_yuba_$name:help:$help "
    expect_in settings.md "| $name | $default | $help"
    settings=$((settings + 1))
done < <(yuba info --json | jq --raw-output '.settings | to_entries[] | [.key, .value.default, .value.help] | @tsv')
rows=$(wc --lines <"$scratch/settings.md")
((settings > 0 && rows == settings)) || fail "docs/settings.md has $rows settings, but Yuba has $settings"

# Checks a command's section against its --help, and so on down.
expect_command() {
    local help section word
    help=$("$@" --help)
    section=$(sed --quiet "/^\.SS $*\$/,/^\.S[SH] / s/\\\\-/-/gp" "$TEST_PREFIX/share/man/man1/yuba.1")
    if (($# > 1)); then
        expect_in yuba.1 " $* ${help%%$'\n'*}. "
        while read -r word; do
            [[ $word == --help || $section == *"$word"[^a-z]* ]] || fail "yuba.1 lacks $word under $*"
        done < <(grep -Eo '^  (-.,)?--[a-z-]+' <<<"$help" | grep -o -- '--.*')
    fi
    while read -r word; do
        expect_command "$@" "$word"
    done < <(sed --quiet '/^Subcommands:/,$ s/^  \([a-z]\+\) .*/\1/p' <<<"$help")
}
expect_command yuba
expect_in yuba.1 ' yuba power wake '
