find_package(GTest CONFIG REQUIRED)
find_package(rapidcheck CONFIG REQUIRED)

coppice_library(coppice_simulation simulation coppice_policies coppice_selection)
coppice_library(coppice_durability durability coppice_calls)
coppice_library(coppice_fuzz_targets fuzz coppice_judges coppice_problem_file coppice_sheets coppice_verifiers)

file(GLOB_RECURSE test_sources CONFIGURE_DEPENDS base/*.cc storage/*.cc server/*.cc client/*.cc)
add_executable(coppice_tests ${test_sources})
coppice_settings(coppice_tests)
target_link_libraries(coppice_tests PRIVATE
    coppice_durability coppice_fleet coppice_fuzz_targets coppice_simulation GTest::gmock GTest::gtest_main rapidcheck)
# As in the libraries, a batch holds the files of one folder.
set_target_properties(coppice_tests PROPERTIES UNITY_BUILD_MODE GROUP)
set(count 0)
foreach(source ${test_sources})
  cmake_path(GET source PARENT_PATH folder)
  cmake_path(GET folder FILENAME folder)
  math(EXPR count "${count} + 1")
  math(EXPR batch "${count} / 6")
  set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${folder}_${batch})
endforeach()
coppice_optimise(-Og coppice_tests)
if(COPPICE_SANITIZE MATCHES thread)
  target_sources(coppice_tests PRIVATE visible_locks.cc)
endif()

add_executable(coppice_storm durability/main.cc)
coppice_settings(coppice_storm)
target_link_libraries(coppice_storm PRIVATE coppice_durability)

if(COPPICE_SANITIZE MATCHES fuzzer)
  add_executable(coppice_fuzz fuzz/main.cc)
  coppice_settings(coppice_fuzz)
  target_link_libraries(coppice_fuzz PRIVATE coppice_fuzz_targets -fsanitize=fuzzer)
endif()

add_executable(coppice_floor bench/floor.cc)
coppice_settings(coppice_floor)
target_link_libraries(coppice_floor PRIVATE coppice_storage coppice_wire)

add_executable(coppice_bench
    bench/crew.cc bench/daemon_bench.cc bench/server_process.cc bench/workload.cc)
coppice_settings(coppice_bench)
target_link_libraries(coppice_bench PRIVATE coppice_client PkgConfig::httplib)
add_dependencies(coppice_bench coppice coppice_floor)

add_executable(coppice_feedback_bench bench/feedback_bench.cc)
coppice_settings(coppice_feedback_bench)
target_link_libraries(coppice_feedback_bench PRIVATE coppice_memory)

add_executable(coppice_policy_bench bench/policy_bench.cc)
coppice_settings(coppice_policy_bench)
target_link_libraries(coppice_policy_bench PRIVATE coppice_simulation)

add_executable(coppice_selection_bench bench/selection_bench.cc)
coppice_settings(coppice_selection_bench)
target_link_libraries(coppice_selection_bench PRIVATE coppice_simulation)
