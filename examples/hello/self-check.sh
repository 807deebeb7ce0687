#!/bin/sh
# Fails unless the `alc` on the PATH compiles an agent, runs it, and keeps its journal.
set -eu
scratch=$(mktemp -d)
trap 'cd / && rm -rf "$scratch"' EXIT
cp "$(dirname "$0")/agent.al" "$scratch"
cd "$scratch"

alc -i agent.al -o agent.rs --deny-warnings
alc -i agent.al -o agent.alb
test "$(alc run agent.alb "It works." --run-id check --store runs)" = "It works."
alc replay check --store runs
