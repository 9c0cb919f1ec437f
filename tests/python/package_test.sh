#!/usr/bin/env bash
# package_test.sh [git]: installs what tools/package.sh has left in dist/, outside the checkout, and uses
# it. With "git" it has pip compile the last commit instead.
set -euo pipefail
root=$(cd "$(dirname "$0")/../.." && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

python3 -m venv venv
sources=("$root"/dist/*.whl)
[[ ${1:-} != git ]] || sources=("git+file://$root")
venv/bin/pip install --quiet --disable-pip-version-check --no-compile "${sources[@]}"
venv/bin/python "$root/tests/python/installed.py" edgeloam
[[ ${1:-} != git ]] || exit 0
packages=$(venv/bin/python -c 'import site; print(site.getsitepackages()[0])')
if ldd "$packages"/edgeloam/{bin/edgeloam,_native*.so,lib/edgeloam/libedgeloam_arrow.so} |
  grep '=>' | grep -vE "=> $packages|lib(c|m|dl|rt|z|pthread|stdc\+\+|gcc_s)\.so"; then
  echo "the wheel needs those libraries from the system" >&2
  exit 1
fi

# The build's environment lends PyTorch and pyarrow, where it has them.
"$root/build/venv/bin/python" -c 'import site; print(site.getsitepackages()[0])' >"$packages/build.pth"
if venv/bin/python -c 'import torch'; then
  venv/bin/python "$root/tests/python/installed.py" edgeloam torch pyarrow.parquet
  venv/bin/python "$root/tests/python/installed.py" torch pyarrow.parquet edgeloam
  venv/bin/python "$root/tests/python/installed.py" pyarrow.parquet edgeloam torch
else
  echo "Skipped: importing it beside PyTorch, which build/venv lacks"
fi

dpkg-deb --field "$root"/dist/*.deb Depends | grep librocksdb
dpkg-deb --extract "$root"/dist/*.deb deb
cmake -S "$root/tools/examples" -B example -DCMAKE_PREFIX_PATH="$scratch/deb/usr" >/dev/null
cmake --build example >/dev/null
printf 'a b\nb c\na c\n' >edges.txt
example/sample_and_rank edges.txt store | grep -x 'highest rank: c'
deb/usr/bin/edgeloam export store edges.parquet
