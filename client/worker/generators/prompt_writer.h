#pragma once

#include <string>

#include "absl/strings/string_view.h"
#include "coppice/v1/task.pb.h"

namespace coppice {

// Adds paragraphs to one message of a prompt, in the problem's wording.
class PromptWriter {
 public:
  PromptWriter(const v1::Brief& brief, v1::PromptMessage& message)
      : brief_(brief), message_(message) {}

  // That part of the wording, with its placeholders filled in. The problem may have made it empty.
  std::string Phrase(const std::string& part, absl::string_view value = "") const;

  // Does nothing with an empty text.
  void Paragraph(absl::string_view text);
  void Say(const std::string& part, absl::string_view value = "") {
    Paragraph(Phrase(part, value));
  }
  // Each line is marked, so that nothing a candidate printed can pass for a fence or a heading.
  void Quote(absl::string_view title, absl::string_view text, size_t max_bytes);
  void Show(const v1::Candidate& candidate);
  void Show(const v1::Document& document);
  // These two add nothing around it.
  void Append(absl::string_view text);
  void AppendContent(const v1::Candidate& candidate) {
    message_.add_segments()->set_candidate_id(candidate.id());
  }

 private:
  const v1::Brief& brief_;
  v1::PromptMessage& message_;
};

}  // namespace coppice
