coppice_library(coppice_base . coppice_messages Threads::Threads spdlog::spdlog
    absl::btree absl::cleanup absl::flat_hash_map absl::flat_hash_set absl::random_random
    absl::statusor absl::str_format absl::strings absl::synchronization absl::time
    nlohmann_json::nlohmann_json utf8cpp OpenSSL::Crypto PkgConfig::regex PkgConfig::libzstd)
target_include_directories(coppice_base SYSTEM PRIVATE ${DTL_INCLUDE_DIR})
coppice_library(coppice_source source coppice_base)
coppice_library(coppice_signals signals coppice_base)
coppice_library(coppice_problem problem coppice_signals)
coppice_library(coppice_patch patch coppice_problem coppice_source)
coppice_library(coppice_wire wire coppice_base coppice_services OpenSSL::SSL)
