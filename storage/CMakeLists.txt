set(generated ${PROJECT_BINARY_DIR}/generated)
set(records ${generated}/storage/format/records_types)
file(MAKE_DIRECTORY ${generated}/storage/format)
add_custom_command(
  OUTPUT ${records}.cpp ${records}.h
  COMMAND ${THRIFT_COMPILER} --gen cpp:no_skeleton,moveable_types -out ${generated}/storage/format
          ${CMAKE_CURRENT_SOURCE_DIR}/format/records.thrift
  DEPENDS format/records.thrift)
set_source_files_properties(${records}.cpp PROPERTIES COMPILE_OPTIONS -w)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cc)
list(FILTER sources EXCLUDE REGEX "/storage/arrow/[^/]*$")  # a module of its own
add_library(edgeloam_storage STATIC ${records}.cpp ${sources})
# Highway includes it again for every instruction set.
set_source_files_properties(graph/widen.cc PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
# Some builds of RocksDB, such as Debian's of 6.11, lack the type information that a subclass names.
include(CheckCXXSourceCompiles)
set(CMAKE_REQUIRED_INCLUDES ${ROCKSDB_INCLUDE_DIR})
set(CMAKE_REQUIRED_LIBRARIES ${ROCKSDB_LIBRARY})
check_cxx_source_compiles("#include <rocksdb/env.h>
  int main() { return *typeid(rocksdb::Logger).name(); }" ROCKSDB_HAS_RTTI)
if(NOT ROCKSDB_HAS_RTTI)
  set_source_files_properties(catalog/rocksdb_image.cc PROPERTIES
    SKIP_UNITY_BUILD_INCLUSION ON COMPILE_OPTIONS -fno-rtti)
endif()
target_include_directories(edgeloam_storage PUBLIC include ${PROJECT_SOURCE_DIR})
target_include_directories(edgeloam_storage SYSTEM PUBLIC ${generated} ${BOOST_INCLUDE_DIR})
if(CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  target_compile_options(edgeloam_storage PRIVATE -mpopcnt)  # ids are numbered by counting bits
endif()
target_include_directories(edgeloam_storage SYSTEM PRIVATE ${UTFCPP_INCLUDE_DIR} ${ROCKSDB_INCLUDE_DIR})
target_link_libraries(edgeloam_storage
  PUBLIC fmt::fmt PkgConfig::thrift Threads::Threads
  PRIVATE ${ROCKSDB_LIBRARY} PkgConfig::expat PkgConfig::highway PkgConfig::libarchive
          PkgConfig::libisal PkgConfig::liburing PkgConfig::zlib
          nlohmann_json::nlohmann_json ${CMAKE_DL_LIBS})
if(EDGELOAM_ARROW)
  add_subdirectory(arrow)
endif()

install(DIRECTORY include/ DESTINATION include)
