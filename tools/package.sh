#!/usr/bin/env bash
# package.sh [wheel] [deb]: builds those, or both, into dist/. The wheel holds every library that it
# needs but XRT, and is for this Python: from 3.12 on, for every later one too. Built in the
# environment of environment.yml, it runs on glibc 2.28.
set -euo pipefail
# shellcheck source=tools/setup.sh
source "$(dirname "$0")/setup.sh"

make_wheel() {
  install_python auditwheel 'patchelf>=0.19' wheel
  local plain=$root/build-wheel/plain
  rm -rf "$plain" "$root"/dist/*.whl
  CXX=${CXX:-c++} CCACHE_BASEDIR=$root "$python" -m pip wheel --quiet --disable-pip-version-check --no-deps "$root" \
    --wheel-dir "$plain" --config-settings=build-dir="$root/build-wheel" \
    --config-settings=cmake.define.CMAKE_{CXX,CUDA}_COMPILER_LAUNCHER=ccache
  PATH=$(dirname "$python"):$PATH
  auditwheel repair --exclude 'libxrt*' --wheel-dir "$root/dist" "$plain"/*.whl
  local folders=("$(pkg-config --variable=libdir expat)")
  if in_conda; then folders+=("$CONDA_PREFIX/lib"); fi
  "$python" "$root/tools/own_runtime.py" "$root"/dist/*.whl "${folders[@]}"
}

make_deb() {
  build "$root/build"
  cpack --config "$root/build/CPackConfig.cmake" -B "$root/build/deb"
  cp "$root"/build/deb/*.deb "$root/dist"
}

(($# > 0)) || set -- wheel deb
for kind; do
  [[ $kind == wheel || $kind == deb ]] || { echo "Usage: package.sh [wheel] [deb]" >&2 && exit 2; }
done
install_dependencies dpkg-dev file
mkdir -p "$root/dist"
for kind; do "make_$kind"; done
ls "$root"/dist/*
