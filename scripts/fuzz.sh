#!/bin/sh
# Runs fuzzers of the sanitize build, one after another. Their inputs are kept for the next run.
# Usage: scripts/fuzz.sh SECONDS [NAME...]
set -eu
cd "$(dirname "$0")/.."

work=build-sanitize/fuzz
seconds=$1
shift
if [ $# -eq 0 ]; then
  # shellcheck disable=SC2046  # one word per name
  set -- $(sed -n 's/^burro_fuzzer(\([a-z]*\) .*/\1/p' tests/fuzz/CMakeLists.txt)
fi

sources_of() {
  case $1 in
    caches) echo src/api/machine/tuning_file.hpp ;;
    gguf) echo src/formats src/text/tokenizer/gguf ;;
    grammar) echo src/text/grammar ;;
    jinja) echo src/text/template ;;
    numpy) echo src/formats/npy* ;;
    onnx) echo src/onnx ;;
    replies) echo src/text/reply ;;
    requests) echo src/server/protocols src/api/requests/*_json.cpp ;;
    safetensors) echo src/formats src/blocks src/models ;;
    tokenizer) echo src/text/tokenizer/folder ;;
  esac
}

for name in "$@"; do
  mkdir -p "$work/$name"
  # The dictionary is the parser's own string literals.
  # shellcheck disable=SC2046  # one word per path
  grep -rhv '^#include' $(sources_of "$name") | LC_ALL=C grep -oE '"[]!#-[^-~]{2,40}"' |
    sort -u >"$work/$name.words"
  "build-sanitize/tests/fuzz/fuzz_$name" "$work/$name" --seeds="$work/$name" \
    -dict="$work/$name.words" -artifact_prefix="$work/$name-" -max_total_time="$seconds" \
    -verbosity=0 -print_funcs=0 -print_final_stats=1
done
