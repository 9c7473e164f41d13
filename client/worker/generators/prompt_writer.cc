#include "client/worker/generators/prompt_writer.h"

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "base/problem/wording.h"
#include "base/source/language.h"
#include "base/text.h"
#include "client/worker/generators/fences.h"

namespace coppice {

std::string PromptWriter::Phrase(const std::string& part, absl::string_view value) const {
  const auto& own = brief_.prompt().wording();
  const absl::string_view noun = brief_.kind() == v1::CANDIDATE_KIND_TEXT    ? "text"
                                 : brief_.kind() == v1::CANDIDATE_KIND_JSON  ? "JSON document"
                                 : brief_.kind() == v1::CANDIDATE_KIND_PATCH ? "patch"
                                                                             : "program";
  return absl::StrReplaceAll(
      absl::StripAsciiWhitespace(own.contains(part) ? own.at(part) : UsualWording().at(part)),
      {{"{value}", value}, {"{noun}", noun}, {"{language}", LanguageOf(brief_.suffix()).tags[0]}});
}

void PromptWriter::Paragraph(absl::string_view text) {
  if (text.empty()) return;
  if (!message_.segments().empty()) Append("\n\n");
  Append(text);
}

void PromptWriter::Quote(absl::string_view title, absl::string_view text, size_t max_bytes) {
  const std::string quoted =
      absl::StrReplaceAll(absl::StripAsciiWhitespace(text), {{"\n", "\n> "}, {"\r", ""}});
  Paragraph(absl::StrCat(
      title, title.empty() ? "> " : "\n> ",
      absl::StrReplaceAll(HeadAndTail(quoted, max_bytes), {{"\n[...]\n", "\n> [...]\n> "}})));
}

void PromptWriter::Show(const v1::Candidate& candidate) {
  const std::string fence = FenceFor(candidate.content());
  Paragraph(absl::StrCat(fence, LanguageOf(brief_.suffix()).tags[0], "\n"));
  AppendContent(candidate);
  Append(absl::StrCat(absl::EndsWith(candidate.content(), "\n") ? "" : "\n", fence));
}

void PromptWriter::Show(const v1::Document& document) {
  const std::string fence = FenceFor(document.content());
  Paragraph(absl::StrCat("## ", OneLine(document.path(), 200), "\n\n", fence, "\n",
                         document.content(), absl::EndsWith(document.content(), "\n") ? "" : "\n",
                         fence));
}

void PromptWriter::Append(absl::string_view text) {
  auto& segments = *message_.mutable_segments();
  if (segments.empty() || segments.rbegin()->candidate_id() != 0) segments.Add();
  absl::StrAppend(segments.rbegin()->mutable_text(), text);
}

}  // namespace coppice
