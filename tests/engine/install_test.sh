#!/usr/bin/env bash
# install_test.sh BUILD_DIR: installs that build, moves the installation, and builds and runs the
# example against it with CMake and with pkg-config, all outside the checkout.
set -euo pipefail
build=$1
root=$(realpath "$(dirname "$0")/../..")
examples=$root/tools/examples
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

cmake --install "$build" --prefix "$scratch/first" >/dev/null
mv "$scratch/first" "$scratch/prefix"
cp -r "$examples" "$scratch/example"
cd "$scratch"
cmake -S example -B example/build -DCMAKE_PREFIX_PATH="$scratch/prefix"
cmake --build example/build --target sample_and_rank

printf 'a b\nb c\na c\n' >edges.txt
diff <(example/build/sample_and_rank edges.txt store) - <<'END'
highest rank: c
batch 0: 3 edges
END

read -ra flags < <(PKG_CONFIG_PATH=prefix/lib/pkgconfig pkg-config --cflags --libs edgeloam)
"${CXX:-c++}" -std=c++20 example/k_core.cc "${flags[@]}" -o k_core
test -s prefix/share/man/man1/edgeloam.1 -a -s prefix/share/bash-completion/completions/edgeloam

# As a subfolder it leaves the parent's settings alone. Building the library again would take minutes.
mkdir parent
cat >parent/CMakeLists.txt <<END
cmake_minimum_required(VERSION 3.22)
project(parent CXX)
add_subdirectory("$root" edgeloam)
add_library(user OBJECT ../example/sample_and_rank.cc)
target_link_libraries(user PRIVATE edgeloam::edgeloam)
if(CMAKE_BUILD_TYPE OR TARGET edgeloam_cli)
  message(FATAL_ERROR "it acts as if it were the whole project")
endif()
END
cmake -S parent -B parent/build -G "Unix Makefiles" -DEDGELOAM_{CUDA,XRT,RTL}=OFF >/dev/null
make -s -C parent/build user/fast

if said=$(cmake -S "$root" -B bare -DCMAKE_DISABLE_FIND_PACKAGE_{fmt,CLI11}=ON 2>&1) ||
  [[ $said != *"fmt is missing"*"CLI11 is missing"*"apt-get install"*"conda install"* ]]; then
  echo "what is missing is not named: $said" >&2
  exit 1
fi

said=$(CXX=no-such-compiler cmake -S "$root" -B barer 2>&1 || true)
grep -q 'compiler is missing' <<<"$said"

if grep -rEi '#include.*(rocksdb|thrift|cuda|xrt|fmt)' prefix/include; then
  echo "a public header shows a dependency" >&2
  exit 1
fi

# The installed command finds its modules wherever the build's own does.
if "$build/bin/edgeloam" devices | grep 'smartssd-sim *ready'; then
  diff <(prefix/bin/edgeloam sample store --all --device smartssd-sim) \
    <(prefix/bin/edgeloam sample store --all --device cpu)
fi
