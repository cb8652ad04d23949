#!/usr/bin/env bash
# Fuzzes one parser: run.sh NAME SECONDS SEED_FOLDER...
# NAME is asl, yaml, or any name for the family of readers whose files the seeds are.
set -euo pipefail
here=$(dirname "$0")
export PARSER=$1
seconds=$2
shift 2
mkdir -p "$here/corpus/$PARSER" "$here/artifacts"
export RUSTFLAGS='--cfg fuzzing -Cpasses=sancov-module'
for option in level=4 inline-8bit-counters pc-table trace-compares; do RUSTFLAGS+=" -Cllvm-args=-sanitizer-coverage-$option"; done
exec cargo run --manifest-path "$here/Cargo.toml" --release --example parsers --target "$(rustc -vV | sed -n 's/^host: //p')" -- \
  -max_total_time="$seconds" -max_len=16384 -rss_limit_mb=1024 -timeout=60 -artifact_prefix="$here/artifacts/$PARSER-" "$here/corpus/$PARSER" "$@"
