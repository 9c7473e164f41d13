#pragma once

#include <map>
#include <string>

#include "absl/status/status.h"
#include "coppice/v1/problem.pb.h"

namespace coppice {

// From a path such as `stages[0].timeout` to its line, counted from 1.
using KeyLines = std::map<std::string, int>;

// Fills `problem` from YAML whose keys are its fields' names, and notes where each key stands. An
// error is INVALID_PROBLEM, and its message starts with the path of the key, if there is one.
absl::Status ReadYaml(const std::string& text, google::protobuf::Message& message, KeyLines& lines);

}  // namespace coppice
