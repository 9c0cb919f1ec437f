find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module
             OPTIONAL_COMPONENTS Development.SABIModule)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir OUTPUT_VARIABLE nanobind_ROOT
                OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
find_package(nanobind CONFIG REQUIRED)

# From Python 3.12 on, one wheel serves every later version.
set(package ${PROJECT_BINARY_DIR}/python/edgeloam)
file(GLOB sources CONFIGURE_DEPENDS native/*.cc)
nanobind_add_module(_native STABLE_ABI NB_SUPPRESS_WARNINGS ${sources})
get_target_property(linked _native LINK_LIBRARIES)
list(FILTER linked INCLUDE REGEX ^nanobind)
set_target_properties(${linked} PROPERTIES UNITY_BUILD OFF EXPORT_COMPILE_COMMANDS OFF)
target_compile_options(${linked} PRIVATE -w)
target_include_directories(_native PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(_native PRIVATE edgeloam::edgeloam)
# With a RUNPATH it would load the system's libstdc++ in place of the newer one that conda's PyTorch needs.
target_link_options(_native PRIVATE LINKER:--disable-new-dtags)
set_target_properties(_native PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${package} INSTALL_RPATH $ORIGIN/lib)
nanobind_add_stub(_native_stub MODULE _native OUTPUT ${package}/_native.pyi PYTHON_PATH ${package}
                  DEPENDS _native)

file(GLOB headers CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/storage/include/edgeloam/*.h
     ${PROJECT_SOURCE_DIR}/query/include/edgeloam/*.h ${PROJECT_SOURCE_DIR}/engine/include/edgeloam/*.h)
add_custom_command(OUTPUT ${package}/_declared.py DEPENDS declare.py edgeloam/_keywords.py ${headers}
  COMMAND ${Python_EXECUTABLE} ${CMAKE_CURRENT_SOURCE_DIR}/declare.py ${package}/_declared.py ${headers})
add_custom_target(_declared DEPENDS ${package}/_declared.py)
add_dependencies(_native _declared)

# With these links, the build's python/ folder serves as PYTHONPATH.
file(GLOB sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/edgeloam
     edgeloam/*.py edgeloam/py.typed edgeloam/pyg)
file(MAKE_DIRECTORY ${package})
foreach(source ${sources})
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/edgeloam/${source} ${package}/${source} SYMBOLIC)
endforeach()
file(CREATE_LINK ${PROJECT_BINARY_DIR}/bin ${package}/bin SYMBOLIC)

if(SKBUILD)
  install(TARGETS _native DESTINATION .)
  install(FILES ${package}/_native.pyi ${package}/_declared.py DESTINATION .)
endif()
