#!/usr/bin/env bash
# run.sh [SECONDS [TARGET...]] runs each fuzz target for that long, one on each core. `./dev fuzz` builds them first.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."
export seconds=${1:-600} out=build/fuzz
targets=("${@:2}")
((${#targets[@]})) || mapfile -t targets < <(ls fuzz/corpus)
mkdir -p $out/found

fuzz() {
    local log=$out/$1.log outcome="nothing found" status=0
    mkdir -p "$out/grown/$1"
    # Leaks are still looked for at the end.
    ASAN_OPTIONS=malloc_context_size=2:quarantine_size_mb=16 UBSAN_OPTIONS=print_stacktrace=1 \
        "$out/fuzz/fuzz_$1" -max_total_time="$seconds" -max_len="$(<"$out/$1.length")" \
        -detect_leaks=0 -entropic=0 -timeout=20 -dict="$out/$1.dict" -print_final_stats=1 \
        -artifact_prefix="$out/found/$1-" "$out/grown/$1" "fuzz/corpus/$1" "$out/seeds/$1" &>"$log" || { status=1 && outcome="FAILED: see $log"; }
    printf '%-13s %10s runs  %s\n' "$1" "$(sed -n 's/^stat::number_of_executed_units: *//p' "$log")" "$outcome"
    return $status
}
export -f fuzz

python3 fuzz/prepare.py $out
printf '%s\n' "${targets[@]}" | xargs -P "${CUWHY_JOBS:-$(nproc)}" -n 1 bash -c 'fuzz "$1"' -
