#!/bin/sh
# Fuzzes the readers with libFuzzer on stable Rust, from the tests' fixtures. Needs a C++ compiler.
# Usage: cli/fuzz/run.sh [SECONDS [MORE SEED FOLDERS...]]
set -eu
here=$(cd "$(dirname "$0")" && pwd)
seconds=${1:-300}
[ $# -eq 0 ] || shift
host=$(rustc -vV | sed -n 's/^host: //p')
RUSTFLAGS="-Cpasses=sancov-module -Cllvm-args=-sanitizer-coverage-level=4 \
-Cllvm-args=-sanitizer-coverage-inline-8bit-counters -Cllvm-args=-sanitizer-coverage-pc-table \
-Cllvm-args=-sanitizer-coverage-trace-compares" \
    cargo build --release --manifest-path "$here/Cargo.toml" --target "$host" --target-dir "$here/target"
mkdir -p "$here/target/corpus"
exec "$here/target/$host/release/readers" -max_total_time="$seconds" -max_len=8192 -timeout=5 \
    -artifact_prefix="$here/target/" "$here/target/corpus" "$here/../tests/fixtures" "$@"
