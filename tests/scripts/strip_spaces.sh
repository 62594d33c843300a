#!/bin/sh
# Usage: strip_spaces.sh [EMULATOR...] PROGRAM
# Holds the example against tr, and checks its errors.
set -eu
export LC_ALL=C
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

matches_tr() {
  file=$1
  shift
  "$@" "$file" >"$work/ours" 2>"$work/report"
  tr -d '\000- ' <"$file" | cmp - "$work/ours"
  grep -q 'GB/s' "$work/report"
}

fails_with() {
  message=$1
  shift
  if "$@" 2>"$work/report"; then exit 1; fi
  grep "$message" "$work/report" >&2
}

# Every byte value, over several of the program's blocks and part of another.
awk 'BEGIN { srand(1); for (i = 0; i < 3000017; i++) printf "%c", int(rand() * 255) + 1 }' |
  tr '\002' '\000' >"$work/noise"
printf '\002 \t\n' >"$work/blank"
: >"$work/empty"
for name in noise blank empty; do matches_tr "$work/$name" "$@"; done

fails_with 'usage' "$@"
fails_with 'missing: No such file' "$@" "$work/missing"
fails_with 'Is a directory' "$@" "$work"
fails_with 'standard output' "$@" "$work/noise" >/dev/full
