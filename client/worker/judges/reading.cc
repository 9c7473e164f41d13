#include "client/worker/judges/reading.h"

#include <sstream>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "base/failure.h"
#include "base/hash.h"
#include "base/json.h"
#include "base/text.h"
#include "client/worker/generators/reply.h"
#include "nlohmann/json.hpp"
#include "re2/re2.h"

namespace coppice {
namespace {

using nlohmann::json;

absl::StatusOr<std::string> WordsOf(const ChatAnswer& answer) {
  if (answer.truncated) return absl::InvalidArgumentError("it was cut off by the token limit");
  if (!answer.refusal.empty())
    return absl::InvalidArgumentError("the model declined: " + answer.refusal);
  std::string words = FinalWords(answer.text).value_or("");
  absl::StripAsciiWhitespace(&words);
  if (words.empty()) return absl::InvalidArgumentError("it is empty");
  return words;
}

}  // namespace

std::string AsData(absl::string_view name, absl::string_view text) {
  const std::string tag = "data-" + HashOf(text).substr(0, 16);
  return absl::StrCat("<", tag, " name=", Dump(Json(std::string(name))), ">\n", text,
                      absl::EndsWith(text, "\n") ? "" : "\n", "</", tag, ">");
}

std::vector<std::pair<std::string, json>> ObjectsIn(absl::string_view text) {
  constexpr size_t kBytesRead = 65'536;
  constexpr int kMostTries = 200;
  static const LazyRE2 kEscape = {R"(\\(["\\/bfnrt]|u[[:xdigit:]]{4})|(\\))"};
  static const LazyRE2 kOpening = {R"((\{ *"))"};
  std::string mended =
      absl::StrReplaceAll(Tail(text, kBytesRead), {{"\n", " "}, {"\r", " "}, {"\t", " "}});
  RE2::GlobalReplace(&mended, *kEscape, R"(\\\1\2)");
  std::vector<std::pair<std::string, json>> objects;
  re2::StringPiece rest(mended);
  re2::StringPiece opening;
  for (int tries = 0; tries < kMostTries && RE2::FindAndConsume(&rest, *kOpening, &opening);
       ++tries) {
    std::istringstream stream(mended.substr(opening.data() - mended.data()));
    try {
      json object;
      stream >> object;
      const auto length = static_cast<size_t>(stream.tellg());
      objects.emplace_back(std::string(opening.data(), length), std::move(object));
      rest.remove_prefix(length - opening.size());
    } catch (const json::exception&) {
      continue;
    }
  }
  return objects;
}

std::string Squeezed(std::string text) {
  std::erase_if(text, [](char sign) { return absl::StrContains(" \t\r\n\"'\\#/*", sign); });
  return text;
}

v1::ReportResultRequest ReportOf(
    const ChatAnswer& answer,
    absl::FunctionRef<absl::Status(const std::string&, v1::ReportResultRequest&)> read) {
  v1::ReportResultRequest report = ReportOfCall(answer);
  if (answer.fault) return report;
  const auto words = WordsOf(answer);
  if (const absl::Status status = words.ok() ? read(*words, report) : words.status();
      !status.ok()) {
    *report.mutable_fault() =
        MakeFault(v1::FAULT_KIND_UNREADABLE, "the judge's reply cannot be read: ", status.message(),
                  ". It was: ", OneLine(answer.text, 300));
  }
  return report;
}

}  // namespace coppice
