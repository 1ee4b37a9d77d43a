#!/bin/bash
# Starts TEST_STARTS jobs at the moment when their host decides to suspend. None may hang, fail or lose its host.
# shellcheck source=test/power/common.sh
source "$(dirname "$0")/common.sh"
lanes=4
on_testbed --power --hosts $((lanes + 1))
describe_cluster
starts=${TEST_STARTS-8}

# The host is as good as asleep from the decision on, though it freezes up to 90 ms later.
write_power_file "$power_file" "echo \$(uname -n) decides >>$power_log; testbed-suspend 0.0\$((\$\$ % 10))" \
    'idle_time = "300 ms"' 'max_load = 99'
cat >"$scratch/program" <<PROGRAM
#!/bin/sh
stands() { ! grep "^\$(uname -n) [dsw]" $power_log | tail -n 1 | grep -qv wakes; }
stands && sleep 0.15 && stands
PROGRAM
chmod +x "$scratch/program"

# A job that came too late makes the next one start sooner, and the reverse, so the starts close in on the decision.
race() {
    local host=h$1 output=$scratch/output.$1 delay=100 step=160 start
    RANDOM=$((${TEST_SEED-1} + $1))
    start_agent "$host"
    for ((start = $1; start <= starts; start += lanes)); do
        run_options=(--power-file "$power_file")
        ((RANDOM % 2)) || run_options+=(--fabric "$scratch/macs.toml")
        sleep "$((delay + RANDOM % 10))e-3"
        job pml --host "$host" "$scratch/program" >/dev/null
        if has_line '^yuba: woke'; then
            echo late && delay=$((delay > step ? delay - step : 0))
        else
            echo early && delay=$((delay + step))
        fi
        step=$((step > 10 ? step / 2 : 10))
    done >"$scratch/outcomes.$1"
}

racers=()
for ((lane = 1; lane <= lanes; lane++)); do
    race $lane &
    racers+=($!)
done
for racer in "${racers[@]}"; do wait "$racer"; done

count() { cat "$scratch"/outcomes.* | grep -c "$1" || true; }
echo "of $starts starts, $(count early) came before the decision and $(count late) after it"
(($(count .) == starts)) || fail "some jobs never started"
((starts < 100 || ($(count early) > starts / 4 && $(count late) > starts / 4))) || fail "the starts missed the decision"
