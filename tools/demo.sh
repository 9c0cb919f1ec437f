#!/usr/bin/env bash
# demo.sh [FILE [IMPORT_FLAGS...]]: installs what is missing, builds into build/, imports FILE or a
# generated graph into build/demo/graph.db, samples an epoch, and prints the top ranks.
set -euo pipefail
# shellcheck source=tools/setup.sh
source "$(dirname "$0")/setup.sh"

if (($# > 0)) && [[ ! -e $1 ]]; then
  echo "demo.sh: $1 does not exist; usage: tools/demo.sh [FILE [IMPORT_FLAGS...]]" >&2
  exit 1
fi

install_dependencies mawk
build "$root/build"
PATH=$root/build/bin:$PATH
scratch=$root/build/demo
rm -rf "$scratch"
mkdir "$scratch"
store=$scratch/graph.db

show() {
  printf '\n$ %s\n' "${*//$root\//}" >&2
  "$@"
}

sample_epoch() {
  show edgeloam sample "$store" --all --shuffle --fanout 20,15,10 --stats --device "$1" |
    awk -F '[:,]' -v note="$2" '{
      printf "Sampled %.0f edges in %d batches in %.2f s (%.1f M edges/s%s)\n", $4, $2, $6, $4 / $6 / 1e6, note
    }'
}

show edgeloam devices
if (($# == 0)); then
  show edgeloam generate "$scratch/kronecker.tsv" --scale 18
  set -- "$scratch/kronecker.tsv"
fi
show edgeloam import "$store" "$@"
sample_epoch cpu ""
if [[ $(edgeloam devices) =~ smartssd-sim\ +ready ]]; then
  sample_epoch smartssd-sim "; a simulated card, so no measure of hardware"
fi
show edgeloam pagerank "$store"
