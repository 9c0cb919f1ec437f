pkg_check_modules(codecs REQUIRED IMPORTED_TARGET libarchive zlib libisal liburing expat)
pkg_check_modules(thrift REQUIRED IMPORTED_TARGET thrift)
find_library(ROCKSDB_LIBRARY rocksdb REQUIRED)
find_program(THRIFT_COMPILER thrift REQUIRED)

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
target_include_directories(edgeloam_storage PUBLIC include ${PROJECT_SOURCE_DIR})
target_include_directories(edgeloam_storage SYSTEM PUBLIC ${generated})
if(CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  target_compile_options(edgeloam_storage PRIVATE -mpopcnt)  # ids are numbered by counting bits
endif()
find_path(UTFCPP_INCLUDE_DIR utf8.h PATH_SUFFIXES utf8cpp REQUIRED)
find_path(FP16_INCLUDE_DIR fp16.h REQUIRED)
target_include_directories(edgeloam_storage SYSTEM PRIVATE ${UTFCPP_INCLUDE_DIR} ${FP16_INCLUDE_DIR})
target_link_libraries(edgeloam_storage
  PUBLIC fmt::fmt PkgConfig::thrift Threads::Threads
  PRIVATE ${ROCKSDB_LIBRARY} PkgConfig::codecs PkgConfig::highway nlohmann_json::nlohmann_json ${CMAKE_DL_LIBS})
if(EDGELOAM_ARROW)
  add_subdirectory(arrow)
endif()

install(DIRECTORY include/ DESTINATION include)
