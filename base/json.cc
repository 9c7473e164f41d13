#include "base/json.h"

#include <re2/re2.h>

#include <cmath>
#include <map>
#include <nlohmann/json.hpp>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "base/enums.h"
#include "base/errors.h"
#include "base/text.h"
#include "base/times.h"
#include "google/protobuf/reflection.h"

namespace coppice {
namespace {

namespace pb = google::protobuf;
using Field = pb::FieldDescriptor;

constexpr int kMaxDepth = 200;

Json SingleValue(const pb::Message& message, const Field* field) {
  const pb::Reflection& read = *message.GetReflection();
  switch (field->cpp_type()) {
    case Field::CPPTYPE_INT32:
      return read.GetInt32(message, field);
    case Field::CPPTYPE_INT64:
      return read.GetInt64(message, field);
    case Field::CPPTYPE_DOUBLE:
      return read.GetDouble(message, field);
    case Field::CPPTYPE_BOOL:
      return read.GetBool(message, field);
    case Field::CPPTYPE_ENUM:
      return EnumWord(field->enum_type(), read.GetEnumValue(message, field));
    case Field::CPPTYPE_MESSAGE:
      return ToJson(read.GetMessage(message, field));
    default:
      return read.GetString(message, field);
  }
}

Json RepeatedValue(const pb::Message& message, const Field* field) {
  const pb::Reflection& read = *message.GetReflection();
  if (field->is_map()) {
    std::map<std::string, Json> sorted;
    for (const pb::Message& entry : read.GetRepeatedFieldRef<pb::Message>(message, field)) {
      sorted[SingleValue(entry, field->message_type()->map_key())] =
          SingleValue(entry, field->message_type()->map_value());
    }
    // Not through `operator[]`, which searches the whole object for each key.
    return Json::object_t(sorted.begin(), sorted.end());
  }
  Json list = Json::array();
  for (int i = 0; i < read.FieldSize(message, field); ++i) {
    if (field->cpp_type() == Field::CPPTYPE_MESSAGE) {
      list.push_back(ToJson(read.GetRepeatedMessage(message, field, i)));
    } else if (field->cpp_type() == Field::CPPTYPE_INT64) {
      list.push_back(read.GetRepeatedInt64(message, field, i));
    } else if (field->cpp_type() == Field::CPPTYPE_DOUBLE) {
      list.push_back(read.GetRepeatedDouble(message, field, i));
    } else if (field->cpp_type() == Field::CPPTYPE_FLOAT) {
      list.push_back(read.GetRepeatedFloat(message, field, i));
    } else {
      list.push_back(read.GetRepeatedString(message, field, i));
    }
  }
  return list;
}

// Moves the string literal at the front of `rest` to `strict`.
void CopyString(absl::string_view& rest, std::string& strict) {
  static const LazyRE2 kSurrogates = {R"((?i)\\ud[89ab]..\\ud[c-f]..|(\\ud[89a-f]..))"};
  size_t at = 1;
  strict += '"';
  while (at < rest.size() && rest[at] != '"') {
    size_t length = rest[at] == '\\' ? 2 : 1;
    re2::StringPiece escape(rest.data() + at, std::min<size_t>(12, rest.size() - at));
    re2::StringPiece lone;
    if (escape.starts_with("\\u") && RE2::Consume(&escape, *kSurrogates, &lone))
      length = escape.data() - (rest.data() + at);
    absl::StrAppend(&strict, lone.empty() ? rest.substr(at, length) : "\\ufffd");
    at += length;
  }
  if (at < rest.size()) strict += '"';
  rest.remove_prefix(std::min(at + 1, rest.size()));
}

absl::StatusOr<std::string> ToStrictJson(absl::string_view rest) {
  std::string strict;
  int depth = 0;
  while (!rest.empty()) {
    if (rest[0] == '"') {
      CopyString(rest, strict);
      continue;
    }
    if (rest[0] == '[' || rest[0] == '{') ++depth;
    if (rest[0] == ']' || rest[0] == '}') --depth;
    if (depth > kMaxDepth)
      return absl::InvalidArgumentError(absl::StrCat("it nests more than ", kMaxDepth, " deep"));
    const size_t end = rest.find_first_of("\"[]{},: \t\r\n");
    const absl::string_view word = rest.substr(0, std::max<size_t>(end, 1));
    double number = 0;
    const bool not_finite = absl::SimpleAtod(word, &number) && !std::isfinite(number);
    absl::StrAppend(&strict, not_finite ? "null" : word);
    rest.remove_prefix(word.size());
  }
  return strict;
}

}  // namespace

Json ToJson(const pb::Message& message) {
  if (const auto* duration = dynamic_cast<const pb::Duration*>(&message)) {
    return static_cast<double>(absl::ToInt64Microseconds(FromProto(*duration))) / 1e6;
  }
  if (const auto* time = dynamic_cast<const pb::Timestamp*>(&message)) {
    return absl::FormatTime("%Y-%m-%dT%H:%M:%E3SZ", FromProto(*time), absl::UTCTimeZone());
  }
  Json object = Json::object();
  for (int i = 0; i < message.GetDescriptor()->field_count(); ++i) {
    const Field* field = message.GetDescriptor()->field(i);
    const bool may_be_unset = field->has_presence() || field->enum_type() != nullptr;
    if (field->is_repeated()) {
      object[field->name()] = RepeatedValue(message, field);
    } else if (!may_be_unset || message.GetReflection()->HasField(message, field)) {
      object[field->name()] = SingleValue(message, field);
    }
  }
  return object;
}

std::string Dump(const Json& json, int indent) {
  return json.dump(indent, ' ', false, Json::error_handler_t::replace);
}

std::string ToJsonText(const pb::Message& message, int indent) {
  return Dump(ToJson(message), indent);
}

absl::StatusOr<nlohmann::json> ParseJson(absl::string_view text) {
  ASSIGN_OR_RETURN(const std::string strict, ToStrictJson(ToUtf8(text)));
  try {
    return nlohmann::json::parse(strict);
  } catch (const nlohmann::json::exception& error) {
    const absl::string_view what = error.what();
    return absl::InvalidArgumentError(OneLine(what.substr(what.find(']') + 1), 200));
  }
}

}  // namespace coppice
