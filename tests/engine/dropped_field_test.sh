#!/usr/bin/env bash
# A new option that the service would drop does not compile: dropped_field_test.sh COMPILER BUILD
set -euo pipefail
compiler=$1 build=$2
root=$(realpath "$(dirname "$0")/../..")
scratch=$(mktemp -d)
trap 'rm -r "$scratch"' EXIT
mkdir "$scratch/edgeloam"
cat >"$scratch/send.cc" <<'END'
#include "engine/service/wire/codec.h"
using namespace edgeloam;
void send(service::wire::SampleOptions& sent) { service::to_wire(SampleOptions(), sent); }
END

# Edits a copy of sample.h, and expects an error that matches the pattern.
expect_refusal() {
  local pattern=$1
  shift
  sed "$@" "$root/query/include/edgeloam/sample.h" >"$scratch/edgeloam/sample.h"
  if LC_ALL=C "$compiler" -std=c++20 -fsyntax-only -I"$scratch" -I"$root" -I"$build/generated" \
    -I"$root"/{storage,query,engine}/include "$scratch/send.cc" 2>"$scratch/errors" ||
    ! grep -qE "error.*($pattern)" "$scratch/errors"; then
    echo "expected an error with: $pattern"
    cat "$scratch/errors"
    exit 1
  fi
}

add='s/^struct SampleOptions {/& bool novel = false;/'
list='s/^EDGELOAM_FIELDS(SampleOptions,/& novel,/'
expect_refusal 'names (were )?provided' -e "$add"
expect_refusal "no member named 'novel'" -e "$add" -e "$list"
expect_refusal 'bits would be lost' -e 's/std::uint32_t epoch/std::uint64_t epoch/'
