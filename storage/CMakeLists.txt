pkg_check_modules(codecs REQUIRED IMPORTED_TARGET libarchive zlib libisal liburing)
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

add_library(edgeloam_storage STATIC
  ${records}.cpp
  base/budget.cc
  base/fail.cc
  base/fork_gate.cc
  base/mapping.cc
  base/parallel.cc
  catalog/catalog.cc
  catalog/drive_owner.cc
  catalog/drives.cc
  catalog/format1.cc
  catalog/install.cc
  catalog/new_store.cc
  catalog/rocksdb_image.cc
  catalog/seal.cc
  catalog/store_folder.cc
  catalog/store_state.cc
  catalog/writer_lock.cc
  compaction/compactor.cc
  compaction/garbage.cc
  compaction/placement.cc
  delta/admission.cc
  delta/edit_request.cc
  delta/resolver.cc
  format/digest.cc
  format/id_text.cc
  format/page.cc
  format/page_reader.cc
  format/partition_writer.cc
  format/record_codec.cc
  format/segment.cc
  format/segment_writer.cc
  format/store_layout.cc
  graph/adjacency.cc
  graph/edited_list.cc
  graph/graph.cc
  graph/graph_key.cc
  graph/id_map.cc
  graph/id_run.cc
  graph/id_run_writer.cc
  graph/list_merger.cc
  graph/live_list.cc
  graph/net_changes.cc
  graph/overlay.cc
  graph/partition.cc
  graph/schema.cc
  graph/table.cc
  graph/time_text.cc
  graph/values.cc
  graph/vertex_set.cc
  import/append.cc
  import/arrays/array_stream.cc
  import/arrays/array_table.cc
  import/arrays/npy_header.cc
  import/arrays/zip_reader.cc
  import/columns/column_import.cc
  import/columns/column_target.cc
  import/columns/feature_plan.cc
  import/columns/row_join.cc
  import/columns/text_table.cc
  import/columns/vertex_features.cc
  import/disk_room.cc
  import/edge_sort.cc
  import/formats/edge_array.cc
  import/formats/graphalytics.cc
  import/formats/konect.cc
  import/formats/ogb.cc
  import/formats/ogb_columns.cc
  import/formats/shards.cc
  import/formats/triples.cc
  import/formats/vertex_file.cc
  import/importer.cc
  import/input_files.cc
  import/memory_arrays.cc
  import/numbering.cc
  import/parse/block_parser.cc
  import/parse/edge_blocks.cc
  import/parse/edge_list_head.cc
  import/parse/file_parser.cc
  import/parse/id_keys.cc
  import/parse/input_vertices.cc
  import/parse/matrix_market_head.cc
  import/parse/parsed_input.cc
  import/parse/reading.cc
  import/partition_builder.cc
  import/partition_plan.cc
  io/file.cc
  io/file_system.cc
  io/location.cc
  io/lock_file.cc
  io/module_folder.cc
  io/ownership.cc
  io/scratch_file.cc
  log/history.cc
  log/log_entry.cc
  log/log_file.cc
  log/log_reader.cc
  log/log_writer.cc
  log/receipts.cc
  repair/edges.cc
  repair/ids_and_rows.cc
  repair/repair.cc
  repair/sound_pages.cc
  store/backup.cc
  store/maintenance.cc
  store/reader.cc
  store/salvage.cc
  store/verify.cc
  store/writer.cc
  text/block_reader.cc
  text/columns.cc
  text/edit_file.cc
  text/input_stream.cc
  text/load_module.cc
  text/raw_input.cc
  text/row_scanner.cc
  text/title.cc
  text/vertex_list.cc)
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
  PRIVATE ${ROCKSDB_LIBRARY} PkgConfig::codecs PkgConfig::highway ${CMAKE_DL_LIBS})
if(EDGELOAM_ARROW)
  add_subdirectory(arrow)
endif()

install(DIRECTORY include/ DESTINATION include)
