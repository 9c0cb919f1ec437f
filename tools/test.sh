#!/usr/bin/env bash
# test.sh [CTEST_OPTIONS...]: installs what is missing, builds into build/, and runs the tests.
set -euo pipefail
# shellcheck source=tools/setup.sh
source "$(dirname "$0")/setup.sh"

install_dependencies libgmock-dev libgtest-dev openssl tcl
install_python 'nanobind>=3.1,<4' duckdb networkx numpy pandas polars prometheus-client pyarrow \
  pytest scipy thrift
build "$root/build" -DEDGELOAM_{TESTS,BENCH,PYTHON}=ON -DPython_EXECUTABLE="$python" \
  -DEDGELOAM_WERROR="${EDGELOAM_WERROR:-OFF}"
run_tests "$root/build" "$@"
