#!/usr/bin/env bash
# Fuzzes the parsers with libFuzzer, under the address and undefined-behaviour sanitizers.
#
#     tests/fuzz/run.sh [SECONDS] [TARGET...]
#
# Each target, or all of them, runs for SECONDS of CPU time (600) or until its first finding. The
# corpora grow in build/fuzz/corpus, and the input of a finding goes to build/fuzz/findings.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/../.."

seconds=600
if [[ ${1:-} =~ ^[0-9]+$ ]]; then
    seconds=$1
    shift
fi
targets=("$@")
if ((${#targets[@]} == 0)); then
    targets=(spec model checkpoint csv idx npy)
fi

build=build/fuzz
if [[ ! -f $build/build.ninja ]]; then
    CC=clang-22 meson setup "$build" -Dtests=enabled -Dbuildtype=debugoptimized -Db_lundef=false \
        -Db_sanitize=address,undefined -Dc_args='-fsanitize=fuzzer-no-link -fno-sanitize-recover=all'
fi
ninja -C "$build" "${targets[@]/#/tests/fuzz/fuzz_}"

export OPENBLAS_NUM_THREADS=1 UBSAN_OPTIONS=print_stacktrace=1
if [[ -z ${TMPDIR:-} && -d /dev/shm ]]; then
    export TMPDIR=/dev/shm # every save waits for the disk
fi

# libFuzzer's own limit is in wall time, so it runs again until the CPU time is spent.
fuzz() {
    local target=$1 spent=0 user system TIMEFORMAT='%0U %0S'
    local options=(-timeout=60 -print_final_stats=1 "-artifact_prefix=$build/findings/$target-")
    if [[ -f tests/fuzz/$target.dict ]]; then
        options+=("-dict=tests/fuzz/$target.dict")
    fi
    mkdir -p "$build/corpus/$target" "$build/findings"
    while ((spent < seconds)); do
        { time "$build/tests/fuzz/fuzz_$target" "${options[@]}" \
            "-max_total_time=$((seconds - spent + 10))" \
            "$build/corpus/$target" "tests/fuzz/corpus/$target" 2>&3; } 3>&2 2>"$build/$target.time"
        read -r user system <"$build/$target.time"
        spent=$((spent + user + system))
    done
    echo "$target: no finding in $spent CPU seconds"
}

for target in "${targets[@]}"; do
    fuzz "$target"
done
