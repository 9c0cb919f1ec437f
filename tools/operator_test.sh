#!/usr/bin/env bash
# operator_test.sh [STEPS [SEED]]: takes 20,000 random steps of an operator, or STEPS, and checks
# every store and reader after each. It prints how many there were of each kind. A failure prints
# the seed of its store.
set -euo pipefail
export EDGELOAM_STEPS=${1:-20000} EDGELOAM_SEED=${2:-$RANDOM}
echo "$EDGELOAM_STEPS steps from seed $EDGELOAM_SEED" >&2
exec "$(dirname "$0")/test.sh" --tests-regex OperatorTest --timeout 86400 --verbose
