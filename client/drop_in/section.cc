#include "client/drop_in/section.h"

#include <cmath>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "base/limits.h"
#include "base/text.h"
#include "base/units.h"

namespace coppice::drop_in {

Section::Section(const YAML::Node& node, std::string prefix, std::set<std::string>& unused)
    : prefix_(std::move(prefix)), unused_(unused) {
  if (!node.IsNull() && !node.IsMap())
    throw YAML::Exception(node.Mark(), "`key: value` pairs are expected here");
  for (const auto& entry : node) {
    values_.erase(entry.first.Scalar());
    if (!entry.second.IsNull()) values_.emplace(entry.first.Scalar(), entry.second);
  }
  // YAML's merge key, whose values yield to the map's own.
  if (const YAML::Node merged = Take("<<"); merged.IsMap()) {
    for (const auto& entry : merged) values_.emplace(entry.first.Scalar(), entry.second);
  }
}

Section::~Section() {
  for (const auto& [key, value] : values_) unused_.insert(prefix_ + OneLine(ToUtf8(key), 100));
}

YAML::Node Section::Take(const std::string& key) {
  const auto entry = values_.extract(key);
  return entry ? entry.mapped() : YAML::Node();
}

std::optional<std::string> Section::Text(const std::string& key) {
  const YAML::Node node = Take(key);
  if (node.IsNull()) return std::nullopt;
  Expect(node.IsScalar(), node, key, "text");
  return ToUtf8(node.Scalar());
}

std::optional<double> Section::Number(const std::string& key, double least) {
  const YAML::Node node = Take(key);
  if (node.IsNull()) return std::nullopt;
  const auto number = ParseNumber(node.Scalar());
  Expect(number && *number >= least && *number < 9e15, node, key, "a number, 0 or more");
  return number;
}

std::optional<int64_t> Section::Count(const std::string& key) {
  const auto number = Number(key);
  return number ? std::optional(std::llround(*number)) : std::nullopt;
}

bool Section::IsOn(const std::string& key, bool usual) {
  const YAML::Node node = Take(key);
  Expect(node.IsNull() || absl::SimpleAtob(node.Scalar(), &usual) ||
             YAML::convert<bool>::decode(node, usual),
         node, key, "true or false");
  return usual;
}

std::vector<YAML::Node> Section::List(const std::string& key) {
  const YAML::Node node = Take(key);
  if (node.IsScalar()) return {node};
  Expect(!node.IsMap(), node, key, "a list");
  return {node.begin(), node.end()};
}

std::vector<std::string> Section::Texts(const std::string& key) {
  std::vector<std::string> texts;
  for (const YAML::Node& node : List(key)) {
    Expect(node.IsScalar(), node, key, "a list of words");
    texts.push_back(ToUtf8(node.Scalar()));
  }
  return texts;
}

std::vector<double> Section::Numbers(const std::string& key) {
  std::vector<double> numbers;
  for (const YAML::Node& node : List(key)) {
    const auto number = ParseNumber(node.Scalar());
    Expect(number.has_value(), node, key, "a list of numbers");
    numbers.push_back(*number);
  }
  return numbers;
}

void Section::Expect(bool holds, const YAML::Node& node, const std::string& key,
                     const std::string& what) const {
  if (!holds) throw YAML::Exception(node.Mark(), prefix_ + key + " must be " + what);
}

absl::Status ReadConfig(const fs::path& file, absl::FunctionRef<void(const YAML::Node&)> read) {
  const auto text = file.empty() ? std::string() : ReadTextFile(file, kMaxProblemFileBytes);
  if (!text.ok()) return absl::InvalidArgumentError(text.status().message());
  try {
    read(YAML::Load(absl::StrReplaceAll(*text, {{"\r\n", "\n"}, {"\r", "\n"}})));
  } catch (const YAML::Exception& error) {
    // A value from the command line has no place.
    return absl::InvalidArgumentError(
        file.empty() || error.mark.is_null()
            ? error.msg
            : absl::StrCat(file.string(), ":", error.mark.line + 1, ": ", error.msg));
  }
  return absl::OkStatus();
}

}  // namespace coppice::drop_in
