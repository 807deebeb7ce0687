#!/bin/sh
# Adds "TOOL ORDER" to the file `effects`. While there is a file `before-TOOL-ORDER` or
# `after-TOOL-ORDER`, it waits at that point, and the file names its worker.
wait_at() {
    [ -e "$1" ] || return 0
    echo "$PPID" >> "$1"
    while [ -e "$1" ]; do sleep 0.1; done
    kill -0 "$PPID" || exit 1
}

wait_at "before-$1-$2"
echo "$1 $2" >> effects
wait_at "after-$1-$2"
echo "${TEMPORAL_API_KEY-}" >> keys
echo Done.
