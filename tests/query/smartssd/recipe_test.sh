#!/usr/bin/env bash
# recipe_test.sh BUILD: runs the xclbin's recipe with no Vitis, and then with stand-ins that only
# record their calls. That finds faults in our scripts, and shows nothing of what Vitis would say.
set -euo pipefail
described=$1/generated/kernel
recipe=$(dirname "$0")/../../../query/smartssd/vitis/build_xclbin.sh
if ! command -v tclsh >/dev/null || command -v vivado >/dev/null; then
  echo "Skipped: needs tclsh, and a machine without Vivado"
  exit 0
fi
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

build() { "$recipe" "$scratch/out.xclbin" the_platform "$described" >log 2>&1; }
expect() { grep -qF -- "$2" "$1" || { echo "$1 lacks: $2" && cat "$1" && exit 1; }; }
stand_in() { printf '#!/usr/bin/env bash\n%s\n' "$2" >"bin/$1" && chmod +x "bin/$1"; }

build && exit 1
expect log "vivado is not on the PATH"

mkdir bin
PATH=$scratch/bin:$PATH
cat >record.tcl <<'TCL'
proc unknown {args} { puts $args; return [lindex $args 1] }
set argv [lassign $argv script]
source $script
TCL
# shellcheck disable=SC2016 # it is for the stand-in to expand
stand_in vivado 'tclsh record.tcl "$5" "${@:7}"'
# shellcheck disable=SC2016
stand_in v++ 'echo "$*" >linked.xclbin'
stand_in platforminfo false
build && exit 1
expect log "does not find the platform the_platform"

stand_in platforminfo true
build
expect log "edgeloam_abi.sv"
expect log "edgeloam_sample.v"
expect log "rtl/edgeloam_kernel.sv"
expect log "set_property address_offset 0x30 results"
expect log "set_property value m_axi_work ASSOCIATED_BUSIF"
expect log "package_xo -xo_path $PWD/edgeloam_sample.xo -kernel_name edgeloam_sample"
expect out.xclbin "--platform the_platform"
expect "$described/kernel.xml" 'name="results" type="void*" addressQualifier="1" port="m_axi_work" offset="0x30"'
