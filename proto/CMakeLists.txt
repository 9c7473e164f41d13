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

# Apart from the messages, so that only the two ends of the wire depend on gRPC.
add_library(coppice_services STATIC ${service_sources})
target_link_libraries(coppice_services PUBLIC coppice_messages gRPC::grpc++)

# gRPC serves the health check itself, but reflection can describe it only if its messages are linked.
set(health grpc/health/v1/health)
add_custom_command(OUTPUT ${out}/${health}.pb.cc
    COMMAND protobuf::protoc -I ${GRPC_PROTO_DIR} --cpp_out=${out} ${health}.proto)
add_library(coppice_health OBJECT ${out}/${health}.pb.cc)
target_link_libraries(coppice_health PRIVATE coppice_messages)

# The headers that nearly every source needs, compiled once.
file(CONFIGURE OUTPUT ${out}/headers.cc CONTENT "")
add_library(coppice_headers OBJECT ${out}/headers.cc)
target_link_libraries(coppice_headers PRIVATE coppice_messages)
target_precompile_headers(coppice_headers PRIVATE
    <algorithm> <filesystem> <functional> <optional> <random> <thread>
    <absl/container/btree_set.h> <absl/container/flat_hash_map.h> <absl/status/statusor.h>
    <absl/strings/str_format.h> <absl/strings/str_join.h> <absl/strings/str_split.h>
    <absl/synchronization/mutex.h> <coppice/records/v1/records.pb.h>
    <coppice/v1/search_service.pb.h> <coppice/v1/worker_service.pb.h>)
