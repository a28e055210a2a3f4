#!/bin/sh
# Usage: check_symbols.sh NM INSTRUCTION_SET OBJECT...
# Fails if the objects define a function outside the instruction set's namespace: the linker could
# pick that copy for code that runs on a processor without those instructions.
set -eu
nm=$1
namespace=$2
shift 2
functions=$("$nm" --defined-only --extern-only "$@" | grep -E ' [TW] ')
! printf '%s\n' "$functions" | grep -v -e "$namespace" -e __clang_call_terminate
