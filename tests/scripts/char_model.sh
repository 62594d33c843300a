#!/bin/sh
# Usage: char_model.sh [EMULATOR...] PROGRAM
# Trains the example on this very file, and checks that its loss falls and that it explains errors.
set -eu
export LC_ALL=C

losses=$("$@" "$0" 4)
echo "$losses"
echo "$losses" | awk 'NR > 1 && !($4 < last) { rose = 1 } { last = $4 } END { exit rose || NR != 4 }'

refuses() {
  message=$1
  shift
  report=$("$@" 2>&1) && exit 1
  echo "$report" | grep "$message"
}

refuses usage "$@"
refuses usage "$@" "$0" 0
refuses usage "$@" "$0" 3x
refuses 'No such file' "$@" "$0.missing"
refuses 'Is a directory' "$@" "$(dirname "$0")"
refuses 'no text' "$@" /dev/null
