#pragma once

#include <string>

#include "absl/status/statusor.h"
#include "google/protobuf/message.h"
#include "nlohmann/json_fwd.hpp"

namespace coppice {

using Json = nlohmann::ordered_json;

// The JSON of the command line: fields under their proto names, numbers as numbers, zeros shown,
// enums as `passed`, durations as seconds. What is unset is left out.
Json ToJson(const google::protobuf::Message& message);
std::string ToJsonText(const google::protobuf::Message& message, int indent = -1);
// An indent of -1 gives one line.
std::string Dump(const Json& json, int indent = -1);

// Reads JSON as Python and models write it. `NaN`, `Infinity` and numbers too large for a double
// become null; bad UTF-8 and lone surrogates become U+FFFD.
absl::StatusOr<nlohmann::json> ParseJson(absl::string_view text);

}  // namespace coppice
