find_package(OpenSSL 3 REQUIRED)
set(wire_folder ${PROJECT_BINARY_DIR}/generated/engine/service/wire)
file(MAKE_DIRECTORY ${wire_folder})
add_custom_command(
  OUTPUT ${wire_folder}/edgeloam_types.cpp ${wire_folder}/edgeloam_types.h
  COMMAND ${THRIFT_COMPILER} --gen cpp:no_skeleton,moveable_types,no_default_operators -out ${wire_folder}
          ${CMAKE_CURRENT_SOURCE_DIR}/service/edgeloam.thrift
  DEPENDS service/edgeloam.thrift)
set_source_files_properties(${wire_folder}/edgeloam_types.cpp PROPERTIES COMPILE_OPTIONS "-w;-O0")
install(FILES service/edgeloam.thrift DESTINATION share/edgeloam)

add_library(edgeloam_engine OBJECT
  database.cc
  epoch.cc
  local/local_graph.cc
  local/local_store.cc
  results.cc
  row_loader.cc
  snapshot.cc
  vertex_files.cc
  write_batch.cc
  service/wire/arrays.cc
  service/wire/channel.cc
  service/wire/edits.cc
  service/wire/socket.cc
  service/wire/tls.cc
  service/wire/token.cc
  service/server/call_meter.cc
  service/server/calls.cc
  service/server/file_rights.cc
  service/server/hidden_paths.cc
  service/server/host.cc
  service/server/leases.cc
  service/server/peer_user.cc
  service/server/served_epoch.cc
  service/server/server.cc
  service/server/session.cc
  service/client/connection.cc
  service/client/pinned.cc
  service/client/remote_epoch.cc
  service/client/remote_graph.cc
  service/client/remote_pass.cc
  service/client/remote_store.cc
  service/client/replica.cc
  service/client/replica_set.cc
  ${wire_folder}/edgeloam_types.cpp)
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
install(DIRECTORY include/ DESTINATION include)
