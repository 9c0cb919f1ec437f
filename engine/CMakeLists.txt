add_library(edgeloam_engine OBJECT
  database.cc epoch.cc results.cc row_loader.cc snapshot.cc write_batch.cc)
target_include_directories(edgeloam_engine PUBLIC include)
target_compile_definitions(edgeloam_engine PRIVATE EDGELOAM_VERSION="${PROJECT_VERSION}")
target_link_libraries(edgeloam_engine PUBLIC edgeloam_query)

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
