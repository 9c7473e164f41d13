#include "client/problem_file/yaml_writer.h"

#include <yaml-cpp/yaml.h>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "base/json.h"
#include "nlohmann/json.hpp"

namespace coppice {
namespace {

namespace pb = google::protobuf;

void Emit(const Json& value, YAML::Emitter& out) {
  if (value.is_object()) {
    out << YAML::BeginMap;
    for (const auto& [key, inner] : value.items())
      Emit(inner, out << YAML::Key << key << YAML::Value);
    out << YAML::EndMap;
  } else if (value.is_array()) {
    out << YAML::BeginSeq;
    for (const Json& item : value) Emit(item, out);
    out << YAML::EndSeq;
  } else if (value.is_string()) {
    const auto& text = value.get_ref<const std::string&>();
    // A block takes its indentation from its first line.
    if (absl::StrContains(text, '\n') && !absl::ascii_isspace(text[0])) out << YAML::Literal;
    out << text;
  } else {
    out << Dump(value);
  }
}

// `json` is the message's, which also has its zeros.
Json OnlySet(const pb::Message& message, const Json& json) {
  if (!json.is_object()) return json;
  const pb::Reflection& read = *message.GetReflection();
  std::vector<const pb::FieldDescriptor*> fields;
  read.ListFields(message, &fields);
  Json kept = Json::object();
  for (const pb::FieldDescriptor* field : fields) {
    Json value = json.at(field->name());
    if (field->message_type() != nullptr && !field->is_repeated()) {
      value = OnlySet(read.GetMessage(message, field), value);
      if (value.empty() && field->real_containing_oneof() == nullptr) continue;
    } else if (field->message_type() != nullptr && !field->is_map()) {
      for (int i = 0; i < read.FieldSize(message, field); ++i)
        value[i] = OnlySet(read.GetRepeatedMessage(message, field, i), value[i]);
    }
    kept[std::string(absl::StripSuffix(field->name(), "_bytes"))] = value;
  }
  return kept;
}

}  // namespace

std::string WriteYaml(const v1::Problem& problem) {
  Json json = OnlySet(problem, ToJson(problem));
  json.erase("files");
  YAML::Emitter out;
  Emit(json, out);
  return absl::StrCat(out.c_str(), "\n");
}

}  // namespace coppice
