#include "client/cli/selector_flags.h"

#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "client/problem_file/yaml_reader.h"

namespace coppice {

absl::StatusOr<v1::SelectionSettings> ReadSelectors(const std::string& by) {
  v1::SelectionSettings settings;
  KeyLines lines;
  const absl::Status read =
      ReadYaml(by.starts_with('[') ? "by: " + by : "by: [" + by + "]", settings, lines);
  if (!read.ok())
    return absl::InvalidArgumentError(
        absl::StrCat("--by: ", absl::StripPrefix(read.message(), ": ")));
  return settings;
}

}  // namespace coppice
