find_package(GTest REQUIRED)
include(GoogleTest)

add_executable(edgeloam_tests
  crash/durability_test.cc
  crash/kill_test.cc
  crash/operator_test.cc
  crash/story_test.cc
  crash/unreliable_disks.cc
  crash/upkeep_test.cc
  engine/algorithms_test.cc
  engine/real_graphs_test.cc
  engine/shard/commit_test.cc
  engine/shard/job_test.cc
  engine/shard/same_graph_test.cc
  query/cold_rows_test.cc
  query/device_test.cc
  query/distribution_test.cc
  query/draw_test.cc
  query/epoch_test.cc
  query/gpu_plan_test.cc
  query/modes_test.cc
  query/out_of_core_test.cc
  query/pagerank_test.cc
  query/sample_test.cc
  query/sharing_test.cc
  query/smartssd/card_set_test.cc
  query/smartssd/fault_test.cc
  query/smartssd/kernel_job.cc
  query/smartssd/kernel_test.cc
  query/smartssd/pairing_test.cc
  query/smartssd/projection_test.cc
  query/smartssd/pushdown_test.cc
  reference/edit_model.cc
  reference/plain_graph.cc
  reference/plain_sampler.cc
  reference/story.cc
  reference/typed_graph.cc
  storage/application_test.cc
  storage/array_import_test.cc
  storage/backup_test.cc
  storage/bad_lines_test.cc
  storage/bounded_import_test.cc
  storage/column_test.cc
  storage/compressed_input_test.cc
  storage/edge_data_test.cc
  storage/edge_list_test.cc
  storage/format1_test.cc
  storage/format2_test.cc
  storage/handle_test.cc
  storage/history_test.cc
  storage/hot_rows_test.cc
  storage/import_test.cc
  storage/log_test.cc
  storage/matrix_market_test.cc
  storage/narrow_column_test.cc
  storage/ogb_test.cc
  storage/open_test.cc
  storage/published_formats_test.cc
  storage/repair_test.cc
  storage/vertex_file_test.cc
  storage/runtime_test.cc
  storage/write_test.cc
  storage/folders_test.cc
  engine/service/calls_test.cc
  engine/service/follower_test.cc
  engine/service/guards_test.cc
  engine/service/options_test.cc
  engine/service/replicas_test.cc
  engine/service/strangers_test.cc
  storage/schema_index_test.cc
  storage/table_test.cc
  support/files.cc
  support/job.cc
  support/store_test.cc)
target_compile_options(edgeloam_tests PRIVATE $<$<CONFIG:Release>:-O1>)  # halves their compile time
set_property(SOURCE storage/fixture_test.cc PROPERTY COMPILE_OPTIONS -O0)
set(command_tests
  tools/algorithms_test.cc tools/cli_modes_test.cc tools/cli_test.cc tools/export_test.cc tools/parquet_test.cc
  tools/shard_test.cc)
set_property(SOURCE crash/upkeep_test.cc query/smartssd/fault_test.cc storage/format1_test.cc
  storage/format2_test.cc storage/repair_test.cc
  support/store_test.cc ${command_tests} PROPERTY COMPILE_DEFINITIONS
  EDGELOAM_SOURCE_DIR="${PROJECT_SOURCE_DIR}" EDGELOAM_BINARY_DIR="${PROJECT_BINARY_DIR}"
  EDGELOAM_ARROW_DIR="${EDGELOAM_ARROW}")
target_link_libraries(edgeloam_tests PRIVATE
  edgeloam_engine GTest::gmock_main nlohmann_json::nlohmann_json PkgConfig::highway
  PkgConfig::libarchive PkgConfig::zlib)
if(TARGET edgeloam_rtl)
  target_link_libraries(edgeloam_tests PRIVATE edgeloam_rtl)
endif()
if(TARGET edgeloam_arrow)
  add_dependencies(edgeloam_tests edgeloam_arrow)
endif()
if(EDGELOAM_HAS_CUDA)
  target_sources(edgeloam_tests PRIVATE query/gpu_test.cc)
  target_link_libraries(edgeloam_tests PRIVATE CUDA::cudart_static)
else()
  add_test(NAME GpuTest COMMAND ${CMAKE_COMMAND} -E echo "Skipped: this build has no CUDA")
  set_tests_properties(GpuTest PROPERTIES SKIP_REGULAR_EXPRESSION Skipped)
endif()
if(EDGELOAM_TOOLS)
  target_sources(edgeloam_tests PRIVATE ${command_tests})
  add_dependencies(edgeloam_tests edgeloam_cli k_core)
endif()
# The longest tests come first, so that the others run beside them.
gtest_discover_tests(edgeloam_tests DISCOVERY_MODE PRE_TEST TEST_FILTER "*FailedWrite*")
gtest_discover_tests(edgeloam_tests DISCOVERY_MODE PRE_TEST TEST_FILTER "*ApplicationFilled*"
  PROPERTIES RUN_SERIAL ON)  # it takes all of the GPU's memory
gtest_discover_tests(edgeloam_tests DISCOVERY_MODE PRE_TEST
  TEST_FILTER "-KillRole.*:*FailedWrite*:*ApplicationFilled*")

add_test(NAME XclbinRecipe.SaysWhatIsMissingAndCallsVitisInOrder
         COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/query/smartssd/recipe_test.sh ${PROJECT_BINARY_DIR})
set_tests_properties(XclbinRecipe.SaysWhatIsMissingAndCallsVitisInOrder
  PROPERTIES SKIP_REGULAR_EXPRESSION Skipped)

add_test(NAME FindXrt.LeavesOutOneThatCannotBeUsed
         COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/query/smartssd/find_xrt_test.sh ${CMAKE_COMMAND} ${CMAKE_CXX_COMPILER})

add_test(NAME Fields.OneThatTheCodecWouldDropDoesNotCompile
         COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/engine/dropped_field_test.sh ${CMAKE_CXX_COMPILER} ${PROJECT_BINARY_DIR})

# The program of each release, built as a user's is.
foreach(release 0.1 0.2)
  add_executable(edgeloam_program_${release} released/${release}/program.cc)
  target_compile_options(edgeloam_program_${release} PRIVATE -O0)
  target_link_libraries(edgeloam_program_${release} PRIVATE edgeloam::edgeloam)
  add_test(NAME Released.Program${release} COMMAND edgeloam_program_${release})
endforeach()

if(EDGELOAM_PYTHON)
  add_executable(edgeloam_plain_sample reference/plain_sampler.cc reference/sample_main.cc)
  target_include_directories(edgeloam_plain_sample PRIVATE ${PROJECT_SOURCE_DIR})
  target_compile_options(edgeloam_plain_sample PRIVATE -O1)
  target_link_libraries(edgeloam_plain_sample PRIVATE edgeloam::edgeloam nlohmann_json::nlohmann_json)
  # Those that need PyTorch share a process, since it takes seconds to load.
  set(promises ../released/test_promises.py ../released/0.1/test_program.py
    ../released/0.2/test_program_0_2.py)
  set(pyg_promises ../released/0.1/test_pyg_program.py ../released/0.2/test_pyg_program_0_2.py)
  set(pyg_extras test_pyg_drop_in.py test_pyg_frames.py test_pyg_whole_graph.py)
  foreach(group "Package;test_create.py;test_processes.py;test_queries.py;test_writes.py;${promises}"
                "Pyg;test_gpu.py;test_pyg_back_end.py;test_pyg_links.py;test_pyg_nodes.py;${pyg_extras};${pyg_promises}"
                "Tables;test_tables.py;test_graph_files.py;test_notebook.py;test_operate.py;-k;not pyg"
                "PygShards;test_shards.py"
                "PygTables;test_tables.py;test_notebook.py;-k;pyg"
                "Service;test_service.py;test_together.py"
                "Manual;test_manual.py;-k;not needs-torch"
                "PygManual;test_manual.py;-k;needs-torch"
                "Examples;test_examples.py")
    list(POP_FRONT group name)
    add_test(NAME Python.${name} COMMAND ${Python_EXECUTABLE} -m pytest --quiet ${group}
             WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}/python)
    set_tests_properties(Python.${name} PROPERTIES COST 100 SKIP_RETURN_CODE 5
                         ENVIRONMENT "PYTHONPATH=${PROJECT_BINARY_DIR}/python;PYTHONDONTWRITEBYTECODE=")
  endforeach()
endif()

# A sanitized library would need a sanitized application.
if(EDGELOAM_TOOLS AND NOT EDGELOAM_SANITIZE)
  add_test(NAME InstalledPackage.BuildsTheExample
           COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/engine/install_test.sh ${PROJECT_BINARY_DIR})
endif()
