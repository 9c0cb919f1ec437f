# vivado -mode batch -source package.tcl -tclargs XO GENERATED_FOLDER SOURCES...
# Packages the RTL as Vivado IP, and that as a Vitis kernel object.
set sources [lassign $argv xo generated]
source $generated/registers.tcl
set ip_folder [file normalize ip]
file delete -force $xo $ip_folder

create_project -force packaging packaging -part xcku15p-ffva1156-2LV-e
add_files -norecurse $sources
set_property top $kernel [current_fileset]
update_compile_order -fileset sources_1
ipx::package_project -root_dir $ip_folder -vendor edgeloam -library kernel -taxonomy /KernelIP \
  -import_files
set core [ipx::current_core]

set control_map [ipx::add_memory_map -quiet s_axi_control $core]
set block [ipx::add_address_block -quiet reg0 $control_map]
set_property slave_memory_map_ref s_axi_control \
  [ipx::get_bus_interfaces s_axi_control -of_objects $core]

set reserved {CTRL 0x0 32 s_axi_control GIER 0x4 32 s_axi_control
              IP_IER 0x8 32 s_axi_control IP_ISR 0xc 32 s_axi_control}
foreach {name offset bits port} [concat $reserved $arguments] {
  set register [ipx::add_register $name $block]
  set_property address_offset $offset $register
  set_property size $bits $register
  if {$port ne "s_axi_control"} {
    set_property value $port [ipx::add_register_parameter ASSOCIATED_BUSIF $register]
  }
  set ports($port) {}
}
foreach port [array names ports] {
  ipx::associate_bus_interfaces -busif $port -clock ap_clk $core
}

# The linker sizes its interconnect by these, and would otherwise allow few reads in flight.
foreach {port reads} {m_axi_edges 256 m_axi_work 64} {
  set interface [ipx::get_bus_interfaces $port -of_objects $core]
  foreach {name value} [list NUM_READ_OUTSTANDING $reads NUM_WRITE_OUTSTANDING 32 \
                             MAX_BURST_LENGTH 64 HAS_BURST 0 SUPPORTS_NARROW_BURST 0] {
    set_property value $value [ipx::add_bus_parameter $name $interface]
  }
}

foreach {name value} {sdx_kernel true sdx_kernel_type rtl supported_families { }
                      auto_family_support_level level_2} {
  set_property $name $value $core
}
ipx::create_xgui_files $core
ipx::update_checksums $core
ipx::check_integrity -kernel $core
ipx::save_core $core
close_project -delete

package_xo -xo_path $xo -kernel_name $kernel -ip_directory $ip_folder \
  -kernel_xml $generated/kernel.xml
