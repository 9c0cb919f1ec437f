# shellcheck shell=bash
# Sourced by demo.sh, test.sh and .ci/run: installs what is missing, and builds.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)

mapfile -t build_packages <"$root/tools/debian-packages.txt"

# An environment from environment.yml has all that is needed, so nothing is asked of the system.
in_conda() { [[ -f ${CONDA_PREFIX:-/nowhere}/include/rocksdb/db.h ]]; }
if in_conda; then
  export CMAKE_PREFIX_PATH=$CONDA_PREFIX PKG_CONFIG_PATH=$CONDA_PREFIX/lib/pkgconfig
fi
uses_apt() { ! in_conda && command -v apt-get >/dev/null; }

is_installed() { [[ $(dpkg-query --show --showformat='${db:Status-Status}' "$1" 2>&1) == installed ]]; }

apt_get() {
  local sudo=()
  ((EUID == 0)) || sudo=(sudo)
  if ((EUID != 0)) && ! command -v sudo >/dev/null; then
    echo "That needs root. Without it, use conda: see the top of environment.yml" >&2
    return 1
  fi
  "${sudo[@]}" env DEBIAN_FRONTEND=noninteractive apt-get -q "$@" >&2
}

install_packages() {
  local package missing=()
  for package in "$@"; do is_installed "$package" || missing+=("$package"); done
  ((${#missing[@]} > 0)) || return 0
  echo "Installing ${missing[*]}" >&2
  apt_get update && apt_get install -y --no-install-recommends "${missing[@]}"
}

# install_dependencies [MORE_PACKAGES...]
install_dependencies() {
  if uses_apt; then
    install_packages "${build_packages[@]}" ccache python3-pip python3-venv "$@"
    install_packages libxrt-dev || echo "XRT could not be installed: building without the SmartSSD" >&2
    install_packages verilator || echo "Verilator could not be installed: building without smartssd-rtl" >&2
  elif ! in_conda; then
    echo "This is not Debian or Ubuntu. For what is missing, see the top of environment.yml" >&2
  fi
  install_arrow || echo "Apache Arrow could not be installed: building without Parquet" >&2
}

# Debian has no Arrow, and its makers' wheel holds the C++ library and its headers.
arrow_folder=$root/build/arrow/pyarrow
install_arrow() {
  [[ ! -d $arrow_folder ]] || return 0
  PIP_ROOT_USER_ACTION=ignore python3 -m pip install --quiet --disable-pip-version-check --no-deps --no-compile \
    --only-binary=:all: --target "$root/build/arrow" 'pyarrow>=21,<28' >&2
}

# install_python [PACKAGES...]: into a virtual environment of the build's own.
python=$root/build/venv/bin/python
install_python() {
  [[ -x $python ]] || python3 -m venv "$root/build/venv"
  "$python" -m pip install --quiet --disable-pip-version-check --no-compile "$@" >&2
}

# build FOLDER [CMAKE_OPTIONS...]
build() {
  local folder=$1
  shift
  [[ ! -d $arrow_folder ]] || set -- -DEDGELOAM_ARROW="$arrow_folder" "$@"
  export CCACHE_BASEDIR=$root # lets builds in different folders share objects
  # Files are compiled in batches, since their common headers take longer than they do.
  cmake -S "$root" -B "$folder" -G Ninja --log-level=WARNING \
    -DCMAKE_UNITY_BUILD=ON -DCMAKE_UNITY_BUILD_BATCH_SIZE=16 \
    -DCMAKE_{CXX,CUDA}_COMPILER_LAUNCHER=ccache --no-warn-unused-cli "$@" >&2
  cmake --build "$folder" --parallel "$(nproc)" >&2
}

# run_tests FOLDER [CTEST_OPTIONS...]
run_tests() {
  # Twice the cores, since the durability tests mostly wait.
  ctest --timeout 900 --parallel $((2 * $(nproc))) --output-on-failure --no-tests=error --test-dir "$@"
}
