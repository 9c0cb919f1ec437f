#!/usr/bin/env bash
# install_test.sh BUILD_DIR: installs that build, moves the installation, and builds and runs the
# example against it, all outside the checkout.
set -euo pipefail
build=$1
examples=$(dirname "$0")/../../tools/examples
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

cmake --install "$build" --prefix "$scratch/first" >/dev/null
mv "$scratch/first" "$scratch/prefix"
cp -r "$examples" "$scratch/example"
cd "$scratch"
cmake -S example -B example/build -DCMAKE_PREFIX_PATH="$scratch/prefix"
cmake --build example/build

printf 'a b\nb c\na c\n' >edges.txt
diff <(example/build/sample_and_rank edges.txt store) - <<'END'
highest rank: c
batch 0: 3 edges
END

if grep -rEi '#include.*(rocksdb|thrift|cuda|xrt|fmt)' prefix/include; then
  echo "a public header shows a dependency" >&2
  exit 1
fi

# The installed command finds its modules wherever the build's own does.
if "$build/bin/edgeloam" devices | grep 'smartssd-sim *ready'; then
  diff <(prefix/bin/edgeloam sample store --all --device smartssd-sim) \
    <(prefix/bin/edgeloam sample store --all --device cpu)
fi
