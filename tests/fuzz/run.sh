#!/usr/bin/env bash
# Builds the fuzzer with coverage and runs it on corpus/. Arguments go to libFuzzer.
set -euo pipefail
cd "$(dirname "$0")" && mkdir -p corpus artifacts
export RUSTFLAGS='--cfg fuzzing -Cpasses=sancov-module -Cdebug-assertions -Coverflow-checks -Copt-level=1'
for option in level=4 inline-8bit-counters pc-table trace-compares; do RUSTFLAGS+=" -Cllvm-args=-sanitizer-coverage-$option"; done
cargo run --release --example inputs --target "$(rustc -vV | sed -n 's/^host: //p')" -- corpus -artifact_prefix=artifacts/ "$@"
