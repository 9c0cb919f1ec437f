set(EDGELOAM_PLATFORM xilinx_u2_gen3x4_xdma_gc_2_202110_1 CACHE STRING
    "The Vitis platform for the target xclbin")

add_executable(edgeloam_describe_kernel describe_kernel.cc)
target_include_directories(edgeloam_describe_kernel PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(edgeloam_describe_kernel PRIVATE fmt::fmt)
set_target_properties(edgeloam_describe_kernel PROPERTIES RUNTIME_OUTPUT_DIRECTORY .)

add_custom_command(
  OUTPUT ${described}/edgeloam_abi.sv ${described}/edgeloam_sample.v ${described}/kernel.xml
         ${described}/registers.tcl
  COMMAND edgeloam_describe_kernel ${described} ${EDGELOAM_LANES}
  DEPENDS edgeloam_describe_kernel)
add_custom_target(edgeloam_kernel_description ALL DEPENDS ${described}/edgeloam_abi.sv)

# The library looks for it here, so a card then needs no --xclbin.
set(xclbin ${module_folder}/edgeloam_sample.xclbin)
add_custom_target(xclbin
  COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/build_xclbin.sh ${xclbin} ${EDGELOAM_PLATFORM} ${described}
  USES_TERMINAL VERBATIM)
add_dependencies(xclbin edgeloam_kernel_description)
install(FILES ${xclbin} DESTINATION lib/edgeloam OPTIONAL)
