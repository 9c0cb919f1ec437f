# The kernel as a library of C++ classes, in its testbench. Verilator's own verilate() runs while
# CMake configures, when the generated package does not exist yet.
set(built ${CMAKE_CURRENT_BINARY_DIR})
file(GLOB rtl_sources CONFIGURE_DEPENDS *.sv)
list(PREPEND rtl_sources ${described}/edgeloam_abi.sv ${described}/edgeloam_sample.v)
list(JOIN CMAKE_CXX_COMPILER_LAUNCHER " " launcher)

# The other arguments go to Verilator, and choose the top module.
function(add_model name)
  set(archive ${built}/${name}/${name}__ALL.a)
  add_custom_command(OUTPUT ${archive} ${built}/${name}/${name}.h
    COMMAND verilator --cc -O3 --x-assign fast --x-initial unique --output-split 0
            --output-split-cfuncs 300  # compiles six times as fast
            ${ARGN} --prefix ${name} --Mdir ${name}
            -CFLAGS "-fPIC -fvisibility=hidden -w" ${CMAKE_CURRENT_SOURCE_DIR}/waivers.vlt ${rtl_sources}
    COMMAND make --silent -C ${name} -f ${name}.mk ${name}__ALL.a OPT_FAST=-O2 VM_PARALLEL_BUILDS=0
            CXX=${CMAKE_CXX_COMPILER} OBJCACHE=${launcher}
    DEPENDS ${rtl_sources} waivers.vlt edgeloam_kernel_description
    COMMENT "Verilating ${name}" VERBATIM)
  target_sources(edgeloam_rtl PRIVATE ${built}/${name}/${name}.h)
  target_include_directories(edgeloam_rtl SYSTEM PRIVATE ${built}/${name})
  target_link_libraries(edgeloam_rtl PRIVATE ${archive})
endfunction()

add_library(verilator_runtime STATIC
  ${VERILATOR_ROOT}/include/verilated.cpp ${VERILATOR_ROOT}/include/verilated_threads.cpp)
target_include_directories(verilator_runtime SYSTEM PUBLIC
  ${VERILATOR_ROOT}/include ${VERILATOR_ROOT}/include/vltstd)
target_compile_options(verilator_runtime PRIVATE -w -O1)
target_link_libraries(verilator_runtime PUBLIC Threads::Threads)
set_target_properties(verilator_runtime PROPERTIES EXPORT_COMPILE_COMMANDS OFF)

add_library(edgeloam_rtl STATIC ../sim/axi_memory.cc ../sim/rtl_kernel.cc)
set_target_properties(edgeloam_rtl PROPERTIES UNITY_BUILD OFF)
target_include_directories(edgeloam_rtl PUBLIC ${PROJECT_SOURCE_DIR})
target_compile_definitions(edgeloam_rtl INTERFACE EDGELOAM_HAS_RTL)
add_model(Vsampler --top-module edgeloam_sample)
if(EDGELOAM_TESTS)
  target_sources(edgeloam_rtl PRIVATE ../sim/one_lane_rtl_kernel.cc)
  add_model(Vone_lane --top-module edgeloam_kernel -GLanes=1)
endif()
target_link_libraries(edgeloam_rtl PRIVATE verilator_runtime)
