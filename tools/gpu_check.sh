#!/usr/bin/env bash
# gpu_check.sh [tests] [sanitizer] [benchmark] [python]: runs those on this machine's GPU, or the first three.
# With BUILD set to a folder that has bin/ and lib/, it builds nothing.
set -euo pipefail
# shellcheck source=tools/setup.sh
source "$(dirname "$0")/setup.sh"

small_graph=${EDGELOAM_DATA:-$root/../shared/data}/mtx/aug2d.mtx

run_gpu_tests() {
  "$BUILD/bin/edgeloam_tests" --gtest_brief=1 --gtest_filter='*Gpu*:*/gpu*'
  for program in "$BUILD"/bin/edgeloam_program_*; do "$program"; done
}

run_python_tests() {
  python3 -c 'import edgeloam.pyg, pytest, torch; assert torch.cuda.is_available()' ||
    { echo "These need python3 to have the package, pytest, PyG, and PyTorch with CUDA" >&2 && return 1; }
  python3 -m pytest "$root"/tests/python/test_{gpu,examples,pyg_back_end,pyg_whole_graph,shards,together}.py \
    "$root"/tests/released/*/test_*.py -k 'gpu or cuda or pyg_program' --capture=no
}

# sanitize FILTER TOOL [OPTIONS...]
sanitize() {
  echo "$2 (at $SECONDS s)"
  compute-sanitizer --tool "${@:2}" --error-exitcode 1 "$BUILD/bin/edgeloam_tests" --gtest_filter="$1"
}

# Each kernel and each path runs in these tests. Racecheck is so slow that it gets one short one.
run_sanitizers() {
  local tests='GpuTest.*:*OnSeveral/0:*OnSeveral/3:*OnSeveral/6:*TilesOfALarge*/gpu:*TheTopIs*/gpu*:*AReverseAnswers*/gpu-*Filled*:*Halved'
  sanitize "$tests" memcheck --track-stream-ordered-races all
  sanitize "$tests" initcheck
  sanitize "$tests" synccheck
  sanitize 'GpuTest.EachKernelWithSharedMemory*' racecheck
}

run_benchmark() {
  python3 -c 'import numpy, torch' || { echo "The benchmark needs NumPy, and PyTorch with CUDA" >&2 && return 1; }
  [[ ! -f $small_graph ]] || python3 "$root/tools/bench/gpu_bench.py" --build "$BUILD" "$small_graph:iteration,calls"
  python3 "$root/tools/bench/gpu_bench.py" --build "$BUILD"
}

declare -A stages=([tests]=run_gpu_tests [sanitizer]=run_sanitizers [benchmark]=run_benchmark [python]=run_python_tests)
(($# > 0)) || set -- tests sanitizer benchmark
for stage; do
  [[ -v stages[$stage] ]] || { echo "Usage: gpu_check.sh [tests] [sanitizer] [benchmark] [python]" >&2 && exit 2; }
done

if [[ -z ${BUILD:-} ]]; then
  BUILD=$root/build
  install_dependencies libgmock-dev libgtest-dev
  build "$BUILD" -DEDGELOAM_TESTS=ON -DEDGELOAM_BENCH=ON
fi
# Without this, every test would skip and the run would pass.
"$BUILD/bin/edgeloam" devices | grep -E '^gpu:0 ' ||
  { "$BUILD/bin/edgeloam" devices | grep '^gpu' >&2 || true; exit 1; }
[[ -f $small_graph ]] || echo "Skipping the real graphs: set EDGELOAM_DATA to their folder" >&2

for stage; do
  echo "=== $stage (at $SECONDS s)"
  "${stages[$stage]}"
done
