set(wire_folder ${PROJECT_BINARY_DIR}/generated/engine/service/wire)
file(MAKE_DIRECTORY ${wire_folder})
# Our own copy of the interface gives each typedef of an array a C++ type of its own.
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS service/edgeloam.thrift)
file(READ service/edgeloam.thrift idl)
set(arrays I8s U8s U16s I32s U32s I64s F32s F64s)
set(values int8_t uint8_t uint16_t int32_t uint32_t int64_t float double)
foreach(array value IN ZIP_LISTS arrays values)
  string(REPLACE "binary ${array}" "binary (cpp.type = 'PackedArray<${value}>') ${array}" idl "${idl}")
endforeach()
file(CONFIGURE OUTPUT ${wire_folder}/edgeloam.thrift @ONLY
     CONTENT "cpp_include 'engine/service/wire/packed.h'\n@idl@")
add_custom_command(
  OUTPUT ${wire_folder}/edgeloam_types.cpp ${wire_folder}/edgeloam_types.h
  COMMAND ${THRIFT_COMPILER} --gen cpp:no_skeleton,moveable_types,no_default_operators -out ${wire_folder}
          ${wire_folder}/edgeloam.thrift
  DEPENDS ${wire_folder}/edgeloam.thrift)
set_source_files_properties(${wire_folder}/edgeloam_types.cpp PROPERTIES COMPILE_OPTIONS "-w;-O0")
install(FILES service/edgeloam.thrift DESTINATION share/edgeloam)

file(GLOB sources CONFIGURE_DEPENDS *.cc algorithms/*.cc local/*.cc service/*/*.cc shard/*.cc stream/*.cc
     traverse/*.cc)
add_library(edgeloam_engine OBJECT ${sources} ${wire_folder}/edgeloam_types.cpp)
target_include_directories(edgeloam_engine PUBLIC include)
target_compile_definitions(edgeloam_engine PRIVATE EDGELOAM_VERSION="${PROJECT_VERSION}")
target_link_libraries(edgeloam_engine PUBLIC edgeloam_query OpenSSL::SSL)

# What an application links. It exports the public API alone, and needs no other library's headers.
add_library(edgeloam SHARED)
add_library(edgeloam::edgeloam ALIAS edgeloam)
target_link_libraries(edgeloam PRIVATE edgeloam_engine)
target_link_options(edgeloam PRIVATE LINKER:--exclude-libs,libcudart_static.a)
target_compile_features(edgeloam PUBLIC cxx_std_20)
foreach(layer engine query storage)
  target_include_directories(edgeloam PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/${layer}/include>)
endforeach()
if(NOT SKBUILD)  # a wheel would hold a copy for each link
  set_target_properties(edgeloam PROPERTIES
    VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
endif()

include(CMakePackageConfigHelpers)
write_basic_package_version_file(edgeloam-config-version.cmake COMPATIBILITY AnyNewerVersion)
install(TARGETS edgeloam EXPORT edgeloam LIBRARY DESTINATION lib INCLUDES DESTINATION include)
install(EXPORT edgeloam NAMESPACE edgeloam:: FILE edgeloam-config.cmake DESTINATION lib/cmake/edgeloam)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/edgeloam-config-version.cmake DESTINATION lib/cmake/edgeloam)
configure_file(edgeloam.pc.in edgeloam.pc @ONLY)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/edgeloam.pc DESTINATION lib/pkgconfig)
install(DIRECTORY include/ DESTINATION include)
