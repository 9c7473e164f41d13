file(GLOB_RECURSE protos CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.proto)
set(out ${CMAKE_CURRENT_BINARY_DIR})

foreach(proto ${protos})
  string(REGEX REPLACE "\\.proto$" "" stem ${proto})
  set(outputs ${out}/${stem}.pb.cc ${out}/${stem}.pb.h)
  list(APPEND message_sources ${out}/${stem}.pb.cc)
  set(grpc_arguments)
  if(stem MATCHES "_service$")
    list(APPEND outputs ${out}/${stem}.grpc.pb.cc ${out}/${stem}.grpc.pb.h)
    list(APPEND service_sources ${out}/${stem}.grpc.pb.cc)
    set(grpc_arguments --grpc_out=${out}
        --plugin=protoc-gen-grpc=$<TARGET_FILE:gRPC::grpc_cpp_plugin>)
  endif()
  add_custom_command(OUTPUT ${outputs}
      COMMAND protobuf::protoc -I . --cpp_out=${out} ${grpc_arguments} ${proto}
      DEPENDS ${proto} WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
  list(APPEND generated ${outputs})
endforeach()
add_custom_target(coppice_generated DEPENDS ${generated})

add_library(coppice_messages STATIC ${message_sources})
add_dependencies(coppice_messages coppice_generated)
target_include_directories(coppice_messages SYSTEM PUBLIC ${out})
target_link_libraries(coppice_messages PUBLIC protobuf::libprotobuf)
coppice_optimise(-O1 coppice_messages)
# Each generated source has two tables of the same names, which a batch must tell apart.
set_target_properties(coppice_messages PROPERTIES
    UNITY_BUILD_BATCH_SIZE 16
    UNITY_BUILD_UNIQUE_ID COPPICE_SOURCE
    UNITY_BUILD_CODE_BEFORE_INCLUDE [[
#include <google/protobuf/generated_message_reflection.h>
#define COPPICE_PASTE(a, b) a##b
#define COPPICE_OWN(name, source) COPPICE_PASTE(name, source)
#define schemas COPPICE_OWN(schemas_, COPPICE_SOURCE)
#define file_default_instances COPPICE_OWN(instances_, COPPICE_SOURCE)]])

# Apart from the messages, so that only the two ends of the wire depend on gRPC.
add_library(coppice_services STATIC ${service_sources})
target_link_libraries(coppice_services PUBLIC coppice_messages gRPC::grpc++)
coppice_optimise(-Og coppice_services)

# gRPC serves the health check itself, but reflection can describe it only if its messages are linked.
set(health grpc/health/v1/health)
add_custom_command(OUTPUT ${out}/${health}.pb.cc
    COMMAND protobuf::protoc -I ${GRPC_PROTO_DIR} --cpp_out=${out} ${health}.proto)
add_library(coppice_health OBJECT ${out}/${health}.pb.cc)
target_link_libraries(coppice_health PRIVATE coppice_messages)

# The headers that most batches need, compiled once.
file(CONFIGURE OUTPUT ${out}/headers.cc CONTENT "")
add_library(coppice_headers OBJECT ${out}/headers.cc)
target_link_libraries(coppice_headers PRIVATE coppice_messages spdlog::spdlog)
target_precompile_headers(coppice_headers PRIVATE
    <algorithm> <filesystem> <functional> <optional> <random> <thread>
    <absl/container/btree_set.h> <absl/container/flat_hash_map.h> <absl/status/statusor.h>
    <absl/strings/str_format.h> <absl/strings/str_join.h> <absl/strings/str_split.h>
    <absl/synchronization/mutex.h> <coppice/records/v1/records.pb.h>
    <coppice/v1/admin_service.pb.h> <coppice/v1/search_service.pb.h>
    <coppice/v1/view_service.pb.h> <coppice/v1/worker_service.pb.h> <nlohmann/json.hpp> <re2/re2.h>
    <spdlog/spdlog.h>)
