coppice_library(coppice_base . coppice_messages Threads::Threads spdlog::spdlog
    absl::btree absl::cleanup absl::flat_hash_map absl::flat_hash_set absl::random_random
    absl::statusor absl::str_format absl::strings absl::synchronization absl::time
    nlohmann_json::nlohmann_json utf8cpp OpenSSL::Crypto PkgConfig::regex PkgConfig::libzstd)
target_include_directories(coppice_base SYSTEM PRIVATE ${DTL_INCLUDE_DIR})
coppice_library(coppice_source source coppice_base)
coppice_library(coppice_signals signals coppice_base)
coppice_library(coppice_prices models coppice_base)
set(table ${CMAKE_CURRENT_BINARY_DIR}/embedded/model_table.inc)
add_custom_command(OUTPUT ${table}
    COMMAND ${CMAKE_COMMAND} -E make_directory embedded
    COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/models/build ${table}
    DEPENDS models/build models/make_table.py models/requirements.txt)
add_custom_target(coppice_model_table DEPENDS ${table})
add_dependencies(coppice_prices coppice_model_table)
target_include_directories(coppice_prices SYSTEM PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/embedded)
coppice_library(coppice_problem problem coppice_prices coppice_signals)
coppice_library(coppice_patch patch coppice_problem coppice_source)
coppice_library(coppice_wire wire coppice_base coppice_services OpenSSL::SSL)
coppice_optimise(-O1 coppice_problem coppice_wire)
