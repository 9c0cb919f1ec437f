#!/usr/bin/env bash
# build_xclbin.sh XCLBIN PLATFORM GENERATED_FOLDER: the CMake target `xclbin` runs this,
# in a folder for Vitis's own files.
set -euo pipefail
xclbin=$1 platform=$2 generated=$3
here=$(dirname "$0")

missing() {
  echo "The xclbin cannot be built here: $1" >&2
  exit 1
}

for tool in vivado v++ platforminfo; do
  command -v $tool >/dev/null ||
    missing "$tool is not on the PATH. Install a release of AMD Vitis that supports the platform $platform, such as 2021.2, and source its settings64.sh"
done
platforminfo --platform "$platform" >platforminfo.log 2>&1 ||
  missing "Vitis does not find the platform $platform. Install the SmartSSD's development package, or give the path of its .xpfm file as EDGELOAM_PLATFORM"

vivado -mode batch -notrace -source "$here/package.tcl" \
  -tclargs "$PWD/edgeloam_sample.xo" "$generated" "$generated"/edgeloam_{abi.sv,sample.v} "$here"/../rtl/*.sv
v++ --link --target hw --platform "$platform" --kernel_frequency 250 \
  --output linked.xclbin edgeloam_sample.xo
cp linked.xclbin "$xclbin"
echo "Built $xclbin. Now run: edgeloam devices --check"
