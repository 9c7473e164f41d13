#include "client/problem_file/yaml_json.h"

#include "absl/strings/ascii.h"
#include "base/text.h"
#include "nlohmann/json.hpp"

namespace coppice {
namespace {

constexpr int kMostValues = 2000;

Json Convert(const YAML::Node& node, int& values) {
  if (++values > kMostValues) throw YAML::Exception(node.Mark(), "this has too many values");
  if (node.IsNull()) return nullptr;
  if (node.IsScalar()) {
    const Json plain = Json::parse(absl::AsciiStrToLower(node.Scalar()), nullptr, false);
    return node.Tag() == "?" && (plain.is_number() || plain.is_boolean())
               ? plain
               : Json(ToUtf8(node.Scalar()));
  }
  Json json = node.IsMap() ? Json::object() : Json::array();
  for (const auto& entry : node) {
    if (node.IsMap()) {
      json[ToUtf8(entry.first.Scalar())] = Convert(entry.second, values);
    } else {
      json.push_back(Convert(entry, values));
    }
  }
  return json;
}

}  // namespace

Json JsonOf(const YAML::Node& node) {
  int values = 0;
  return Convert(node, values);
}

}  // namespace coppice
