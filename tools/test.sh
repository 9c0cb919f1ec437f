#!/usr/bin/env bash
# test.sh [CTEST_OPTIONS...]: installs what is missing, builds into build/, and runs the tests.
set -euo pipefail
# shellcheck source=tools/setup.sh
source "$(dirname "$0")/setup.sh"

install_dependencies libgmock-dev libgtest-dev tcl
build "$root/build" -DEDGELOAM_TESTS=ON -DEDGELOAM_BENCH=ON -DEDGELOAM_WERROR="${EDGELOAM_WERROR:-OFF}"
run_tests "$root/build" "$@"
