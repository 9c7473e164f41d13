find_package(GTest CONFIG REQUIRED)

coppice_library(coppice_simulation simulation coppice_policies coppice_selection)

file(GLOB_RECURSE test_sources CONFIGURE_DEPENDS base/*.cc storage/*.cc server/*.cc client/*.cc)
add_executable(coppice_tests ${test_sources})
coppice_settings(coppice_tests)
target_link_libraries(coppice_tests PRIVATE
    coppice_engine coppice_generators coppice_judges coppice_problem_file coppice_sheets coppice_simulation
    coppice_verifiers GTest::gmock GTest::gtest_main)

add_executable(coppice_bench bench/daemon_bench.cc)
coppice_settings(coppice_bench)
target_link_libraries(coppice_bench PRIVATE coppice_client coppice_storage PkgConfig::httplib)

add_executable(coppice_feedback_bench bench/feedback_bench.cc)
coppice_settings(coppice_feedback_bench)
target_link_libraries(coppice_feedback_bench PRIVATE coppice_memory)

add_executable(coppice_policy_bench bench/policy_bench.cc)
coppice_settings(coppice_policy_bench)
target_link_libraries(coppice_policy_bench PRIVATE coppice_simulation)

add_executable(coppice_selection_bench bench/selection_bench.cc)
coppice_settings(coppice_selection_bench)
target_link_libraries(coppice_selection_bench PRIVATE coppice_simulation)
