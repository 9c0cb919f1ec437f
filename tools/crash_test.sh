#!/usr/bin/env bash
# crash_test.sh [KILLS [SEED]]: kills a writer 1,000 times, or KILLS, and checks the store and a
# reader throughout. A failure prints the seed of its store.
set -euo pipefail
export EDGELOAM_KILLS=${1:-1000} EDGELOAM_SEED=${2:-$RANDOM}
echo "$EDGELOAM_KILLS kills from seed $EDGELOAM_SEED" >&2
exec "$(dirname "$0")/test.sh" --tests-regex KillTest --timeout 86400
