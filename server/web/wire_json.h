#pragma once

#include <map>
#include <string>

#include "absl/status/status.h"
#include "google/protobuf/message.h"

// Messages and errors as HTTP carries them. The JSON is protobuf's own mapping.
namespace coppice {

// With the protos' field names, and with zeros.
std::string ToWireJson(const google::protobuf::Message& message);
// These two fail with INVALID_REQUEST.
absl::Status FromWireJson(const std::string& text, google::protobuf::Message& message);
absl::Status FromQuery(const std::multimap<std::string, std::string>& query,
                       google::protobuf::Message& message);

int HttpCodeOf(const absl::Status& status);
// After AIP 193.
std::string ErrorJson(const absl::Status& status, int http_code);

}  // namespace coppice
