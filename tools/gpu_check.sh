#!/usr/bin/env bash
# gpu_check.sh [tests] [sanitizer] [benchmark]: runs those on this machine's GPU, or all three.
# With BUILD set to a folder that has bin/ and lib/, it builds nothing.
set -euo pipefail
# shellcheck source=tools/setup.sh
source "$(dirname "$0")/setup.sh"

gpu_tests='*Gpu*:*/gpu*'

run_gpu_tests() { "$BUILD/bin/edgeloam_tests" --gtest_brief=1 --gtest_filter="$gpu_tests"; }

# It leaves out the longest tests, and the one whose allocations are meant to fail.
run_sanitizers() {
  local slow='*RealGraphs*:*EquallyLikely*:*FourBillion*:*ApplicationFilled*' tool jobs=() status=0
  for tool in memcheck racecheck initcheck synccheck; do
    compute-sanitizer --tool $tool --error-exitcode 1 "$BUILD/bin/edgeloam_tests" \
      --gtest_brief=1 --gtest_filter="$gpu_tests-$slow" 2>&1 | sed -u "s/^/$tool: /" &
    jobs+=($!)
  done
  for tool in "${jobs[@]}"; do wait "$tool" || status=1; done
  return $status
}

run_benchmark() {
  local small=${EDGELOAM_DATA:-$root/../shared/data}/mtx/aug2d.mtx
  python3 -c 'import numpy, torch' || { echo "The benchmark needs NumPy, and PyTorch with CUDA" >&2 && return 1; }
  [[ ! -f $small ]] || python3 "$root/tools/bench/gpu_bench.py" --build "$BUILD" "$small:iteration,calls"
  python3 "$root/tools/bench/gpu_bench.py" --build "$BUILD"
}

declare -A stages=([tests]=run_gpu_tests [sanitizer]=run_sanitizers [benchmark]=run_benchmark)
(($# > 0)) || set -- tests sanitizer benchmark
for stage; do
  [[ -v stages[$stage] ]] || { echo "Usage: gpu_check.sh [tests] [sanitizer] [benchmark]" >&2 && exit 2; }
done

if [[ -z ${BUILD:-} ]]; then
  BUILD=$root/build
  install_dependencies libgmock-dev libgtest-dev
  build "$BUILD" -DEDGELOAM_TESTS=ON -DEDGELOAM_BENCH=ON
fi
# Without this, every test would skip and the run would pass.
"$BUILD/bin/edgeloam" devices | grep -E '^gpu:0 ' ||
  { "$BUILD/bin/edgeloam" devices | grep '^gpu' >&2 && exit 1; }

for stage; do
  echo "=== $stage (at $SECONDS s)"
  "${stages[$stage]}"
done
