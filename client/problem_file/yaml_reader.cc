#include "client/problem_file/yaml_reader.h"

#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/yaml.h>

#include <cmath>
#include <set>
#include <sstream>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/strip.h"
#include "base/enums.h"
#include "base/errors.h"
#include "base/problem/selectors.h"
#include "base/text.h"
#include "base/times.h"
#include "base/units.h"
#include "client/problem_file/yaml_json.h"
#include "nlohmann/json.hpp"

namespace coppice {
namespace {

namespace pb = google::protobuf;
using Field = pb::FieldDescriptor;

// Aliases can make a short file stand for an endless one.
constexpr int kMaxValues = 100'000;
constexpr int kMaxMergeDepth = 10;
constexpr size_t kLongestPath = 300;

template <typename... Parts>
absl::Status Mistake(const std::string& path, const Parts&... parts) {
  return Error(v1::ERROR_REASON_INVALID_PROBLEM, path, ": ", parts...);
}

std::string KeyOf(const YAML::Node& node) {
  return absl::StrReplaceAll(absl::AsciiStrToLower(ToUtf8(node.Scalar())), {{"-", "_"}});
}

bool IsSize(const Field* field) { return absl::EndsWith(field->name(), "_bytes"); }

std::map<std::string, const Field*> KeysOf(const pb::Descriptor* type) {
  std::map<std::string, const Field*> keys;
  for (int i = 0; type != nullptr && i < type->field_count(); ++i) {
    // The files are those in the folder.
    if (type->field(i)->name() != "files")
      keys[std::string(absl::StripSuffix(type->field(i)->name(), "_bytes"))] = type->field(i);
  }
  return keys;
}

std::string Advice(const std::string& key, const pb::Descriptor* type,
                   const pb::Descriptor* outer) {
  std::vector<std::string> known;
  std::string elsewhere = KeysOf(outer).contains(key)
                              ? absl::StrCat(" (`", key, "` belongs one level further out)")
                              : "";
  for (const auto& [name, field] : KeysOf(type)) {
    known.push_back(name);
    if (KeysOf(field->message_type()).contains(key))
      elsewhere = absl::StrCat(" (`", key, "` belongs under `", name, "`)");
  }
  if (known.empty()) return "unknown key; none is taken here" + elsewhere;
  return absl::StrCat("unknown key; the nearest is `", Nearest(key, known), "`", elsewhere,
                      ". The keys here are ", absl::StrJoin(known, ", "));
}

// One whose mere presence says something: it may be given as `true`, or with no value.
bool IsSwitch(const pb::Descriptor* type) {
  if (type == nullptr) return false;
  const pb::Descriptor* selector = v1::Selector::descriptor();
  for (int i = 0; i < selector->field_count(); ++i) {
    if (selector->field(i)->message_type() == type) return true;
  }
  return IsOneOf(type->name(), {"Mutate", "Manual", "Agent", "Regression", "Ladder", "Round"});
}

bool Says(const YAML::Node& node, bool answer) {
  bool value = false;
  return node.IsScalar() && YAML::convert<bool>::decode(node, value) && value == answer;
}

// The switch of the message's `oneof` that a lone word names, as `mutate` or `confirm`.
const Field* KindNamed(const YAML::Node& node, const pb::Descriptor* type) {
  const Field* field = node.IsScalar() ? type->FindFieldByName(KeyOf(node)) : nullptr;
  return field != nullptr && field->real_containing_oneof() != nullptr &&
                 IsSwitch(field->message_type())
             ? field
             : nullptr;
}

class YamlReader {
 public:
  explicit YamlReader(KeyLines& lines) : lines_(lines) {}

  absl::Status ReadMap(const YAML::Node& node, const std::string& path, const pb::Descriptor* outer,
                       pb::Message& message) {
    if (path.size() > kLongestPath) return Mistake(path, "is nested too deep");
    std::set<std::string> seen;
    return ReadEntries(node, path, outer, message, seen, 0);
  }

 private:
  absl::Status ReadEntries(const YAML::Node& node, const std::string& path,
                           const pb::Descriptor* outer, pb::Message& message,
                           std::set<std::string>& seen, int merges) {
    if (!node.IsMap() || merges > kMaxMergeDepth)
      return Mistake(path, "must be `key: value` pairs");
    const auto keys = KeysOf(message.GetDescriptor());
    for (const auto& entry : node) {
      const std::string key = KeyOf(entry.first);
      if (key == "<<") continue;
      const std::string here = absl::StrCat(path, path.empty() ? "" : ".", OneLine(key, 100));
      const bool repeated = !seen.insert(key).second;
      if (repeated && merges > 0) continue;
      if (!entry.second.IsNull() || !keys.contains(key) || repeated)
        lines_[here] = entry.first.Mark().line + 1;
      if (repeated) return Mistake(here, "is given twice");
      if (!keys.contains(key)) return Mistake(here, Advice(key, message.GetDescriptor(), outer));
      RETURN_IF_ERROR(ReadField(entry.second, here, keys.at(key), message));
    }
    // YAML's merge key, whose values yield to the map's own.
    return node["<<"] ? ReadEntries(node["<<"], path, outer, message, seen, merges + 1)
                      : absl::OkStatus();
  }

  absl::Status ReadField(const YAML::Node& node, const std::string& path, const Field* field,
                         pb::Message& message) {
    if (IsSwitch(field->message_type()) ? Says(node, false) : node.IsNull())
      return absl::OkStatus();
    const pb::OneofDescriptor* choice = field->real_containing_oneof();
    if (const Field* other = choice != nullptr
                                 ? message.GetReflection()->GetOneofFieldDescriptor(message, choice)
                                 : nullptr) {
      return Mistake(path, "cannot go with `", other->name(), "`; start another item with `-`");
    }
    if (!field->is_repeated()) return ReadValue(node, path, field, message);
    if (field->is_map()) return ReadPairs(node, path, field, message);
    if (field->name() == "env" && node.IsMap()) {
      for (const auto& entry : node)
        message.GetReflection()->AddString(&message, field,
                                           entry.first.Scalar() + "=" + entry.second.Scalar());
      return absl::OkStatus();
    }
    const std::vector<YAML::Node> items =
        node.IsSequence() ? std::vector<YAML::Node>(node.begin(), node.end()) : std::vector{node};
    for (size_t i = 0; i < items.size(); ++i) {
      const std::string here = absl::StrCat(path, "[", i, "]");
      lines_[here] = items[i].Mark().line + 1;
      RETURN_IF_ERROR(ReadValue(items[i], here, field, message));
    }
    return absl::OkStatus();
  }

  // For a map from text to text. A key with no value stands for an empty text.
  absl::Status ReadPairs(const YAML::Node& node, const std::string& path, const Field* field,
                         pb::Message& message) {
    if (!node.IsMap()) return Mistake(path, "must be `key: value` pairs");
    for (const auto& pair : node) {
      // Python tells the cases apart.
      const std::string key =
          field->name() == "arguments" ? ToUtf8(pair.first.Scalar()) : KeyOf(pair.first);
      const std::string here = absl::StrCat(path, ".", OneLine(key, 100));
      if (!lines_.emplace(here, pair.first.Mark().line + 1).second)
        return Mistake(here, "is given twice");
      pb::Message& entry = *message.GetReflection()->AddMessage(&message, field);
      entry.GetReflection()->SetString(&entry, field->message_type()->map_key(), key);
      if (!pair.second.IsNull())
        RETURN_IF_ERROR(ReadValue(pair.second, here, field->message_type()->map_value(), entry));
    }
    return absl::OkStatus();
  }

  absl::Status ReadValue(const YAML::Node& node, const std::string& path, const Field* field,
                         pb::Message& message) {
    if (++values_ > kMaxValues)
      return Mistake(path, "the file has more than ", kMaxValues, " values");
    const pb::Reflection& write = *message.GetReflection();
    if (field->message_type() != nullptr) {
      return ReadMessage(node, path, message.GetDescriptor(),
                         field->is_repeated() ? *write.AddMessage(&message, field)
                                              : *write.MutableMessage(&message, field));
    }
    if (field->name() == "extra_body" && node.IsMap()) {
      write.SetString(&message, field, Dump(JsonOf(node)));
      return absl::OkStatus();
    }
    if (!node.IsScalar())
      return Mistake(
          path, "must be one value. If it is text with `: ` or brackets in it, put it in quotes");
    const std::string text = ToUtf8(node.Scalar());
    if (field->cpp_type() == Field::CPPTYPE_STRING) {
      field->is_repeated() ? write.AddString(&message, field, text)
                           : write.SetString(&message, field, text);
    } else if (field->cpp_type() == Field::CPPTYPE_BOOL) {
      bool value = false;
      if (!absl::SimpleAtob(text, &value) && !YAML::convert<bool>::decode(node, value))
        return Mistake(path, "must be true or false");
      write.SetBool(&message, field, value);
    } else if (field->cpp_type() == Field::CPPTYPE_ENUM) {
      const auto value = ParseEnum(
          field->enum_type(), absl::StrReplaceAll(absl::AsciiStrToLower(text), {{"mise", "mize"}}));
      const std::vector<std::string> words = EnumWords(field->enum_type());
      if (!value)
        return Mistake(path, "`", OneLine(text, 100), "` is not one of ",
                       absl::StrJoin(words, ", "), "; the nearest is `", Nearest(text, words), "`");
      write.SetEnumValue(&message, field, *value);
    } else {
      return ReadNumber(text, path, field, message);
    }
    return absl::OkStatus();
  }

  static absl::Status ReadNumber(const std::string& text, const std::string& path,
                                 const Field* field, pb::Message& message) {
    const pb::Reflection& write = *message.GetReflection();
    const std::string quoted = absl::StrCat("`", OneLine(text, 100), "`");
    if (IsSize(field)) {
      const auto size = ParseSize(text);
      if (!size) return Mistake(path, quoted, " is not a size such as `512MiB`");
      write.SetInt64(&message, field, *size);
      return absl::OkStatus();
    }
    const auto number = ParseNumber(absl::StripPrefix(text, "$"));
    if (!number)
      return Mistake(
          path, quoted, " is not a number",
          absl::StrContains(text, ',') ? "; write it with no comma, as 1000 or 0.5" : "");
    if (field->cpp_type() == Field::CPPTYPE_DOUBLE) {
      field->is_repeated() ? write.AddDouble(&message, field, *number)
                           : write.SetDouble(&message, field, *number);
      return absl::OkStatus();
    }
    const bool wide = field->cpp_type() == Field::CPPTYPE_INT64;
    if (*number != std::floor(*number)) return Mistake(path, quoted, " is not a whole number");
    if (std::abs(*number) > (wide ? 9e15 : 2e9)) return Mistake(path, quoted, " is too large");
    wide ? write.SetInt64(&message, field, static_cast<int64_t>(*number))
         : write.SetInt32(&message, field, static_cast<int32_t>(*number));
    return absl::OkStatus();
  }

  absl::Status ReadMessage(const YAML::Node& node, const std::string& path,
                           const pb::Descriptor* outer, pb::Message& message) {
    const pb::Descriptor* type = message.GetDescriptor();
    if (auto* duration = dynamic_cast<pb::Duration*>(&message)) {
      const auto time = ParseDuration(node.Scalar());
      if (!time)
        return Mistake(path, "`", OneLine(node.Scalar(), 100),
                       "` is not a time such as `30s`, `5 min` or `1h 30m`");
      *duration = ToProto(*time);
    } else if (auto* command = dynamic_cast<v1::Command*>(&message)) {
      return ReadCommand(node, path, *command);
    } else if (const Field* kind = KindNamed(node, type)) {
      message.GetReflection()->MutableMessage(&message, kind);
    } else if (IsSwitch(type) && (node.IsNull() || Says(node, true))) {
      return absl::OkStatus();
    } else if (!node.IsMap() && !node.IsNull() &&
               IsOneOf(type->name(), {"Model", "Embedder", "PythonFunction", "Feature", "Judge",
                                      "Manual", "Repository", "SelectionSettings"})) {
      // A lone value is its first field: the name, the metric, the path.
      return ReadField(node, path, type->field(0), message);
    } else if (node.IsScalar() && type == v1::Selector::descriptor()) {
      const std::vector<std::string> names = SelectorNames();
      return Mistake(path, "`", OneLine(node.Scalar(), 100), "` is not one of ",
                     absl::StrJoin(names, ", "), "; the nearest is `", Nearest(KeyOf(node), names),
                     "`");
    } else if (!node.IsNull()) {
      return ReadMap(node, path, outer, message);
    }
    return absl::OkStatus();
  }

  static absl::Status ReadCommand(const YAML::Node& node, const std::string& path,
                                  v1::Command& command) {
    if (node.IsMap())
      return Mistake(path,
                     "must be a list of words, or one line for the shell. Put a line that starts "
                     "with `{` in quotes");
    command.set_shell(ToUtf8(node.Scalar()));
    for (const YAML::Node& word : node) {
      // To YAML, `{candidate}` without quotes is a map.
      const bool placeholder = word.IsMap() && word.size() == 1 && word.begin()->second.IsNull();
      if (!placeholder && !word.IsScalar())
        return Mistake(path, "each word must be text; put it in quotes");
      command.add_argv(
          ToUtf8(placeholder ? "{" + word.begin()->first.Scalar() + "}" : word.Scalar()));
    }
    return absl::OkStatus();
  }

  KeyLines& lines_;
  int values_ = 0;
};

class Deaf : public YAML::EventHandler {
  using Mark = const YAML::Mark&;
  using Text = const std::string&;
  using Anchor = YAML::anchor_t;
  using Style = YAML::EmitterStyle::value;

  void OnDocumentStart(Mark /*mark*/) override {}
  void OnDocumentEnd() override {}
  void OnNull(Mark /*mark*/, Anchor /*anchor*/) override {}
  void OnAlias(Mark /*mark*/, Anchor /*anchor*/) override {}
  void OnScalar(Mark /*mark*/, Text /*tag*/, Anchor /*anchor*/, Text /*value*/) override {}
  void OnSequenceStart(Mark /*mark*/, Text /*tag*/, Anchor /*anchor*/, Style /*style*/) override {}
  void OnSequenceEnd() override {}
  void OnMapStart(Mark /*mark*/, Text /*tag*/, Anchor /*anchor*/, Style /*style*/) override {}
  void OnMapEnd() override {}
};

// After a stray comma, yaml-cpp gives empty documents for ever.
bool ComesToAnEnd(const std::string& text) {
  constexpr int kMostDocuments = 100;
  std::istringstream stream(text);
  YAML::Parser parser(stream);
  Deaf handler;
  for (int i = 0; i < kMostDocuments; ++i) {
    if (!parser.HandleNextDocument(handler)) return true;
  }
  return false;
}

}  // namespace

absl::Status ReadYaml(const std::string& text, pb::Message& message, KeyLines& lines) {
  try {
    // yaml-cpp keeps the carriage returns inside a block of text.
    const std::string plain = absl::StrReplaceAll(text, {{"\r\n", "\n"}, {"\r", "\n"}});
    if (!ComesToAnEnd(plain))
      return Mistake("", "not valid YAML: it has a stray `,`, or many documents");
    std::vector<YAML::Node> documents = YAML::LoadAll(plain);
    std::erase_if(documents, [](const YAML::Node& document) { return document.IsNull(); });
    if (documents.size() > 1) {
      lines[""] = documents[1].Mark().line + 1;
      return Mistake("", "a second document starts here; remove the `---` before it");
    }
    return documents.empty() ? absl::OkStatus()
                             : YamlReader(lines).ReadMap(documents[0], "", nullptr, message);
  } catch (const YAML::Exception& error) {
    lines[""] = error.mark.line + 1;
    return Mistake("", "not valid YAML: ", error.msg,
                   ". Indent with spaces, not tabs, and put text that holds `: ` in quotes");
  }
}

}  // namespace coppice
