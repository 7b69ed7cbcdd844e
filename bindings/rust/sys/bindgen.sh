#!/usr/bin/env bash
# usage: bindgen.sh OUTPUT_DIRECTORY
# Translates the C headers, one module for each library. `./dev bindgen` installs bindgen and runs it.
set -euo pipefail
mkdir -p "$1"
output_directory=$(realpath "$1")
cd "$(dirname "${BASH_SOURCE[0]}")/../../../include"

# generate_module NAME [BINDGEN_OPTIONS] -- [CLANG_OPTIONS]
# Enumerators become constants, since a later release may add values that a Rust enum cannot hold.
generate_module() {
    CLANG_PATH=$(command -v clang-22) bindgen origann/nn.h --output "$output_directory/$1.rs" \
        --raw-line '// Run ./dev bindgen after a change to the C headers.' \
        --rust-target 1.100 --rust-edition 2024 --use-core --merge-extern-blocks \
        --default-enum-style consts --no-prepend-enum-name --no-recursive-allowlist \
        --no-copy '.*' --no-layout-tests --no-doc-comments \
        "${@:2}" -I . -std=c23
}

# bindgen would evaluate SIZE_MAX for this machine alone.
generate_module network --allowlist-file '.*origann/\w+\.h' \
    --blocklist-var NN_INPUT_LAYER --raw-line 'pub const NN_INPUT_LAYER: usize = usize::MAX;' --

# The headers of origann-read are those that its build file installs.
mapfile -t headers < <(grep -o 'origann/\w*\.h\b' ../src/read/meson.build)
generate_module read "${headers[@]/#/--allowlist-file=.*}" \
    --raw-line 'use super::network::*;' -- "${headers[@]/#/--include=}"
