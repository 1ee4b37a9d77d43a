#!/bin/bash
# Prints how long a job that does nothing takes: without agents, with its hosts awake, and with them asleep.
# shellcheck source=test/power/common.sh
source "$(dirname "$0")/common.sh"
on_testbed --power --hosts 9
describe_cluster
write_power_file "$power_file" testbed-suspend 'idle_time = "never"' 'max_load = 99'
: >"$scratch/off.toml"
for host in h{1..8}; do start_agent "$host"; done

# median_time POWER-FILE PREPARATION
median_time() {
    local start
    run_options=(--power-file "$1" --fabric "$scratch/macs.toml")
    for _ in {1..9}; do
        "$2"
        start=${EPOCHREALTIME/[.,]/}
        job pml --host "$list" true >/dev/null
        echo $(((${EPOCHREALTIME/[.,]/} - start) / 1000))
    done | sort -n | sed -n 5p
}
put_to_sleep() { await power suspend "$list" && await are_asleep "${hosts[@]}"; }

echo "hosts  no agents     awake    asleep"
for count in 1 2 4 8; do
    mapfile -t hosts < <(seq -f h%g $count)
    list=$(seq -s, -f h%g $count)
    printf '%5d %7d ms %6d ms %6d ms\n' $count "$(median_time "$scratch/off.toml" true)" \
        "$(median_time "$power_file" true)" "$(median_time "$power_file" put_to_sleep)"
done
