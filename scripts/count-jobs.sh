#!/bin/sh
# Prints how many compilers can run at once: one per processor, as far as the memory allows.
set -eu

bytes_per_job=$((1024 * 1024 * 1024))
jobs=$(nproc 2>/dev/null || getconf _NPROCESSORS_ONLN)

fit_into() {
  case $1 in
    '' | *[!0-9]*) return ;;
  esac
  if [ $(($1 / bytes_per_job)) -lt "$jobs" ]; then
    jobs=$(($1 / bytes_per_job))
  fi
}

if [ -r /proc/meminfo ]; then
  fit_into "$(awk '$1 == "MemAvailable:" { printf "%.0f", $2 * 1024 }' /proc/meminfo)"
fi

# A container sees its own limit at the top of the cgroup tree.
for limit in /sys/fs/cgroup/memory.max /sys/fs/cgroup/memory/memory.limit_in_bytes; do
  if [ -r "$limit" ]; then
    fit_into "$(cat "$limit")"
  fi
done

echo $((jobs > 1 ? jobs : 1))
