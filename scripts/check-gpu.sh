#!/bin/sh
# Checks every GPU op against the reference. Then, for each model, compares the device's answers with
# the CPU's, and times each op and the whole beside the device's bandwidth.
# Usage: scripts/check-gpu.sh cuda|vulkan MODEL...     (after `make test`)
set -eu

device=${1:?name cuda or vulkan}
shift
build=${BUILD:-build}
most_divergence=0.005

report=$("$build/tests/backends/gpu/gpu_test" --gtest_filter="Ops.*/$device" --gtest_brief=1) ||
  { echo "$report"; exit 1; }
echo "$report"
case $report in *SKIPPED*) exit 1 ;; esac

for model in "$@"; do
  echo "== $model"
  quality=$("$build/burro" perplexity "$model" --against "$model" -f README.md -c 256 --chunks 2 \
    --device "$device")
  echo "$quality"
  echo "$quality" | awk -v most=$most_divergence '/^KL/ { ok = $3 <= most } END { exit !ok }'
  "$build/burro" bench "$model" --device "$device"
  "$build/burro" bench "$model" --device "$device" --profile -r 1
done
