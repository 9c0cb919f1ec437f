#!/usr/bin/env bash
# fuzz.sh [SECONDS]: fuzzes every parser with libFuzzer, under ASan and UBSan (300 s). The corpus and
# any finding stay in build-fuzz/.
set -euo pipefail
# shellcheck source=tools/setup.sh
source "$(dirname "$0")/setup.sh"

install_packages "${build_packages[@]}" clang-22 libclang-rt-22-dev
folder=$root/build-fuzz
build "$folder" -DCMAKE_CXX_COMPILER=clang++-22 -DCMAKE_BUILD_TYPE=Debug -DCMAKE_CXX_FLAGS_DEBUG="-O1 -g1" \
  -DEDGELOAM_FUZZ=ON -DEDGELOAM_SANITIZE=address,undefined -DEDGELOAM_{CUDA,XRT,RTL,TOOLS}=OFF -DEDGELOAM_ARROW=

npy="\x93NUMPY\x01\x00\x39\x00{'descr': '>i2', 'fortran_order': True, 'shape': (2, 2)}\n\0\1\0\2\0\3\0\4"
seeds=(
  'e@1 2\n2 3 {}\n# note\n'
  'eWTitle\nsource;target;w;t;kind\n"a""b";c;1,5;2024-01-31T09:00+01:00;r\n'
  'mA%%MatrixMarket matrix coordinate real symmetric\n3 3 2\n1 1 0.5\n3 2 1e3\n'
  'kC% bip weighted\n% 2 2 3\n1 1 1 10\n2 3 2 20.5\n'
  't@head\trelation\ttail\na\tr\tb\n'
  "n@$npy" "a@$npy"
  'gAg.directed = false\ng.meta.edges = 1\ng.meta.vertices = 2\ng.edge-properties.names = w\n'
  'o@a,b\n3,4\n' 'oAa,r,a\n'
  'vPid,f0,f1,kind,split,day\n1,0.5,NA,x,train,2024-01-31\n7,1,2,y,test,\n'
  'cAid,a,b\n1,2,3.5\n2,4,5\n'
  '+@+ 1 "a b" weight=2 time=5 type=r\n-v 2\n= x 1 0.5 2\n'
  'EBsrc,dst,kind,at,f0,f1,ok\n1,a,x,2024-01-31,1,2.5,true\n2,1,,,NA,3,false\n'
  'EB:START_ID(a),:END_ID(b),:TYPE,n:int,v:float[]\n1,1,r,5,1;2\n'
  'xC<graphml><key id="w" for="edge" attr.name="weight" attr.type="double"><default>1</default></key><graph edgedefault="undirected"><node id="a"/><edge source="a" target="b"><data key="w">2</data></edge></graph></graphml>'
  'XC<gexf><graph defaultedgetype="directed"><attributes class="node"><attribute id="0" title="n" type="integer"/></attributes><nodes><node id="a" label="A"><attvalues><attvalue for="0" value="1"/></attvalues></node></nodes><edges><edge source="a" target="a" weight="2"/></edges></graph></gexf>'
  'GCgraph [ directed 1 node [ id 1 label "a &amp; b" pos [ x 1.5 ] ] edge [ source 1 target 1 weight 2 ] ]'
  'pC*Vertices 3\n1 "a b" 0.1 0.2\n*Arcs\n1 2 0.5\n*Edgeslist\n2 1 3\n*Matrix\n0 1 0\n'
  'jC{"directed":false,"nodes":[{"id":"a","x":[1,2]}],"links":[{"source":"a","target":1,"weight":2}]}'
  'jB{"src":1,"dst":2,"k":null}\n{"src":2,"dst":3,"k":"a"}\n'
  'A@# note\n1 2 3\n4\n' 'M@3 2 011\n1 2 5\n1 1 5 3 6\n1 2 6\n' 'D@c note\np sp 2 1\na 1 2 7\n' 'T@1, 2\n2, 1\n'
  'zAcsr\n\2\2\n\1\3\n\0\1\2\n\1\0\n\0\1\n\1\0'
  'l@source,target,time\n1,2,5\n' 's@id,score\n1,0.5\n' 'i@1\na\n' 'd@2024-01-31 09:00:01.5Z'
)
mkdir -p "$folder/corpus"
for i in "${!seeds[@]}"; do printf '%b' "${seeds[i]}" >"$folder/corpus/seed-$i"; done

scratch=$(mktemp -d -p /dev/shm)
trap 'rm -r "$scratch"' EXIT
cd "$scratch"
"$folder/bin/edgeloam_fuzz" -max_total_time="${1:-300}" -max_len=1024 -timeout=10 -malloc_limit_mb=128 \
  -artifact_prefix="$folder/" "$folder/corpus"
