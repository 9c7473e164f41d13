#pragma once

#include <optional>
#include <string>
#include <vector>

#include "absl/strings/string_view.h"
#include "google/protobuf/descriptor.h"
#include "google/protobuf/generated_enum_reflection.h"

// Enums as users spell them: CANDIDATE_STATUS_PASSED is `passed`.
namespace coppice {

// A value that this version does not know is spelt as its number.
std::string EnumWord(const google::protobuf::EnumDescriptor* type, int value);
// All but `unspecified`.
std::vector<std::string> EnumWords(const google::protobuf::EnumDescriptor* type);
// In any case, and with `-` for `_`.
std::optional<int> ParseEnum(const google::protobuf::EnumDescriptor* type, absl::string_view word);

template <typename Enum>
std::string Word(Enum value) {
  return EnumWord(google::protobuf::GetEnumDescriptor<Enum>(), value);
}

}  // namespace coppice
