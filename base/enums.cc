#include "base/enums.h"

#include "absl/strings/ascii.h"
#include "absl/strings/str_replace.h"

namespace coppice {

std::string EnumWord(const google::protobuf::EnumDescriptor* type, int value) {
  const auto* found = type->FindValueByNumber(value);
  if (found == nullptr) return std::to_string(value);
  const size_t prefix = type->value(0)->name().size() - absl::string_view("UNSPECIFIED").size();
  return absl::AsciiStrToLower(found->name().substr(prefix));
}

std::vector<std::string> EnumWords(const google::protobuf::EnumDescriptor* type) {
  std::vector<std::string> words;
  for (int i = 1; i < type->value_count(); ++i)
    words.push_back(EnumWord(type, type->value(i)->number()));
  return words;
}

std::optional<int> ParseEnum(const google::protobuf::EnumDescriptor* type, absl::string_view word) {
  const std::string wanted = absl::StrReplaceAll(
      absl::AsciiStrToLower(absl::StripAsciiWhitespace(word)), {{"-", "_"}, {" ", "_"}});
  for (int i = 1; i < type->value_count(); ++i) {
    if (EnumWord(type, type->value(i)->number()) == wanted) return type->value(i)->number();
  }
  return std::nullopt;
}

}  // namespace coppice
