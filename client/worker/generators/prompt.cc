#include "client/worker/generators/prompt.h"

#include <map>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "base/enums.h"
#include "base/source/language.h"
#include "base/source/markers.h"
#include "base/text.h"
#include "base/units.h"
#include "client/worker/generators/fences.h"

namespace coppice {
namespace {

constexpr size_t kMaxFeedbackShown = 4000;
constexpr size_t kMaxFailureShown = 2500;
constexpr size_t kMaxMetricsShown = 1000;

class Writer {
 public:
  Writer(const v1::Brief& brief, v1::PromptMessage& message) : brief_(brief), message_(message) {}

  template <typename... Parts>
  void Say(const Parts&... parts) {
    const int count = message_.segments_size();
    if (count == 0 || message_.segments(count - 1).candidate_id() != 0) message_.add_segments();
    absl::StrAppend(message_.mutable_segments()->rbegin()->mutable_text(), parts...);
  }

  // Each line is marked, so that nothing a candidate printed can pass for a fence or a heading.
  void Quote(absl::string_view title, absl::string_view text, size_t max_bytes) {
    const std::string quoted =
        absl::StrReplaceAll(absl::StripAsciiWhitespace(text), {{"\n", "\n> "}, {"\r", ""}});
    Say(title, ":\n> ",
        absl::StrReplaceAll(HeadAndTail(quoted, max_bytes), {{"\n[...]\n", "\n> [...]\n> "}}),
        "\n\n");
  }

  void Show(const v1::Candidate& candidate) {
    const std::string fence = FenceFor(candidate.content());
    Say(fence, LanguageOf(brief_.suffix()).tags[0], "\n");
    message_.add_segments()->set_candidate_id(candidate.id());
    Say(absl::EndsWith(candidate.content(), "\n") ? "" : "\n", fence, "\n\n");
  }

  void Show(const v1::Document& document) {
    const std::string fence = FenceFor(document.content());
    Say("## ", OneLine(document.path(), 200), "\n\n", fence, "\n", document.content(),
        absl::EndsWith(document.content(), "\n") ? "" : "\n", fence, "\n\n");
  }

 private:
  const v1::Brief& brief_;
  v1::PromptMessage& message_;
};

std::string Noun(const v1::Brief& brief) {
  if (brief.kind() == v1::CANDIDATE_KIND_TEXT) return "text";
  return brief.kind() == v1::CANDIDATE_KIND_JSON ? "JSON document" : "program";
}

std::string Metrics(const v1::Brief& brief, const v1::Candidate& candidate) {
  const std::string& objective = brief.objective().metric();
  std::string text =
      candidate.has_score() ? absl::StrCat(objective, " = ", FormatScore(candidate.score())) : "";
  for (const auto& [name, value] :
       std::map<std::string, double>(candidate.metrics().begin(), candidate.metrics().end())) {
    if (name != objective || !candidate.has_score())
      absl::StrAppend(&text, text.empty() ? "" : ", ", name, " = ", FormatScore(value));
  }
  return OneLine(text, kMaxMetricsShown);
}

void WriteTask(const v1::Brief& brief, Writer& writer) {
  const v1::Objective& objective = brief.objective();
  writer.Say("# Task\n\n", absl::StripAsciiWhitespace(brief.statement()), "\n\n");
  writer.Say("The goal is to ", Word(objective.goal()), " `", objective.metric(), "`.");
  if (objective.has_target()) writer.Say(" The target is ", FormatScore(objective.target()), ".");
  if (objective.has_tie_break())
    writer.Say(" Between equal scores, ", Word(objective.tie_break().goal()), " `",
               objective.tie_break().metric(), "`.");
  if (brief.max_size_bytes() > 0)
    writer.Say(" The whole ", Noun(brief), " may have at most ", brief.max_size_bytes(),
               " bytes; a larger one is rejected.");
  writer.Say("\n\n");
  if (!brief.context().empty()) writer.Say("# Reference\n\n");
  for (const v1::Document& document : brief.context()) writer.Show(document);
}

void WriteParent(const v1::Brief& brief, const v1::Candidate& parent, Writer& writer) {
  writer.Say("# The ", Noun(brief), " to ", parent.has_failure() ? "repair" : "improve", "\n\n");
  if (const std::string metrics = Metrics(brief, parent); !metrics.empty())
    writer.Say("Its results: ", metrics, "\n\n");
  if (parent.has_failure()) {
    const bool is_feedback = parent.failure().message() == parent.feedback();
    writer.Quote(absl::StrCat("It failed (", Word(parent.failure().kind()), ")"),
                 is_feedback ? "see the feedback" : parent.failure().message(), kMaxFailureShown);
  }
  if (!parent.feedback().empty())
    writer.Quote("The verifier's feedback", parent.feedback(), kMaxFeedbackShown);
  if (brief.max_size_bytes() > 0) writer.Say("It has ", parent.size_bytes(), " bytes.\n\n");
  writer.Show(parent);
  if (HasMarkers(parent.content())) {
    writer.Say(
        "Change only the lines between the EVOLVE-BLOCK-START and EVOLVE-BLOCK-END comments, and "
        "keep those comments.\n\n");
  }
}

std::string HowToAnswer(const v1::Brief& brief, AnswerForm form, const std::string& output) {
  const std::string noun = Noun(brief);
  if (form == AnswerForm::kFile)
    return absl::StrCat("Write the whole new ", noun, " to the file ", output, ".\n");
  if (brief.parents().empty())
    return absl::StrCat("Answer with the whole ", noun, " in one fenced block tagged `",
                        LanguageOf(brief.suffix()).tags[0], "`.\n");
  return absl::StrCat(
      "Say in a sentence what you will try. Then give one or more edits in this form:\n\n"
      "<<<<<<< SEARCH\nwhole lines of the ",
      noun,
      ", copied exactly, enough to be found in one place only\n"
      "=======\nthe lines to put in their place\n>>>>>>> REPLACE\n\n"
      "Or, to change most of it, give the whole new ",
      noun, " in one fenced block.\n");
}

}  // namespace

v1::Transcript WritePrompt(const v1::Brief& brief, AnswerForm form, const std::string& output) {
  v1::Transcript transcript;
  v1::PromptMessage& system = *transcript.add_prompt();
  system.set_role("system");
  Writer(brief, system)
      .Say("You are one step of an automated search. Propose one ", Noun(brief),
           " that does better at the task than those you are shown. A verifier will test it. A "
           "change to comments or layout alone is discarded.");

  v1::PromptMessage& user = *transcript.add_prompt();
  user.set_role("user");
  Writer writer(brief, user);
  WriteTask(brief, writer);
  if (!brief.inspirations().empty()) writer.Say("# Other good attempts, for ideas\n\n");
  for (const v1::Candidate& other : brief.inspirations()) {
    writer.Say("Results: ", Metrics(brief, other), "\n\n");
    writer.Show(other);
  }
  if (!brief.parents().empty()) WriteParent(brief, brief.parents(0), writer);
  writer.Say("# Your answer\n\n", HowToAnswer(brief, form, output));
  return transcript;
}

std::string TextOf(const v1::Brief& brief, const v1::PromptMessage& message) {
  std::string text;
  for (const v1::PromptSegment& segment : message.segments()) {
    text += segment.text();
    for (const auto* shown : {&brief.parents(), &brief.inspirations()}) {
      for (const v1::Candidate& candidate : *shown) {
        if (candidate.id() == segment.candidate_id()) text += candidate.content();
      }
    }
  }
  return text;
}

}  // namespace coppice
