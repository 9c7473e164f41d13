#include "client/worker/generators/prompt.h"

#include <map>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "base/diff.h"
#include "base/enums.h"
#include "base/limits.h"
#include "base/problem/command.h"
#include "base/problem/lesson_text.h"
#include "base/signals/signal.h"
#include "base/source/language.h"
#include "base/source/markers.h"
#include "base/text.h"
#include "base/units.h"
#include "client/worker/generators/fences.h"
#include "client/worker/generators/prompt_writer.h"
#include "re2/re2.h"

namespace coppice {
namespace {

constexpr size_t kMaxFeedbackShown = 4000;
constexpr size_t kMaxFailureShown = 2500;
constexpr size_t kMaxMetricsShown = 1000;
constexpr size_t kMaxChangeShown = 4000;

using Candidates = google::protobuf::RepeatedPtrField<v1::Candidate>;

std::string Results(const v1::Brief& brief, const v1::Candidate& candidate) {
  const std::string& objective = brief.objective().metric();
  std::vector<std::string> parts;
  if (candidate.has_score())
    parts.push_back(absl::StrCat(objective, " = ", FormatScore(candidate.score())));
  if (!candidate.approach().empty()) parts.push_back("approach: " + candidate.approach());
  for (const auto* numbers : {&candidate.metrics(), &candidate.cases()}) {
    for (const auto& [name, value] :
         std::map<std::string, double>(numbers->begin(), numbers->end())) {
      const bool is_case = numbers == &candidate.cases();
      if (is_case || name != objective || !candidate.has_score())
        parts.push_back(absl::StrCat(is_case ? "case " : "", name, " = ", FormatScore(value)));
    }
  }
  return OneLine(absl::StrJoin(parts, ", "), kMaxMetricsShown);
}

void WriteList(const std::string& part, const std::vector<std::string>& items,
               PromptWriter& writer) {
  if (items.empty()) return;
  writer.Say(part);
  writer.Paragraph("- " + absl::StrJoin(items, "\n- "));
}

void AddRulesOf(const v1::Workshop& workshop, const PromptWriter& writer,
                std::vector<std::string>& rules) {
  const v1::Repository& repository = workshop.repository();
  if (!repository.editable().empty())
    rules.push_back(writer.Phrase("editable", absl::StrJoin(repository.editable(), ", ")));
  rules.push_back(writer.Phrase(
      "protected", absl::StrCat(repository.unprotected().empty() ? "" : ", except in ",
                                absl::StrJoin(repository.unprotected(), ", "),
                                repository.protected_().empty() ? "" : "; so are changes to ",
                                absl::StrJoin(repository.protected_(), ", "))));
  if (const std::string tests = CommandText(workshop.stage().command());
      !IsOneOf(tests, {"", "true"}))
    rules.push_back(writer.Phrase("tests", absl::StrReplaceAll(tests, {{"{junit}", "/dev/null"}})));
  std::erase(rules, "");
}

void WriteTask(const v1::Brief& brief, PromptWriter& writer) {
  const v1::Objective& objective = brief.objective();
  const auto aim = [](const auto& criterion) {
    return absl::StrCat(Word(criterion.goal()), " `", criterion.metric(), "`");
  };
  writer.Say("task");
  writer.Paragraph(absl::StripAsciiWhitespace(brief.statement()));
  std::vector<std::string> terms = {brief.has_objective() ? writer.Phrase("goal", aim(objective))
                                                          : ""};
  if (objective.has_target())
    terms.push_back(writer.Phrase("target", FormatScore(objective.target())));
  if (brief.approaches_wanted() > 1)
    terms.push_back(writer.Phrase("distinct", absl::StrCat(brief.approaches_wanted())));
  if (objective.has_tie_break())
    terms.push_back(writer.Phrase("tie_break", aim(objective.tie_break())));
  std::vector<std::string> others;
  for (const v1::Criterion& other : objective.others()) others.push_back(aim(other));
  if (!others.empty()) terms.push_back(writer.Phrase("others", absl::StrJoin(others, ", ")));
  if (brief.max_size_bytes() > 0)
    terms.push_back(writer.Phrase("size_limit", absl::StrCat(brief.max_size_bytes())));
  std::erase(terms, "");
  writer.Paragraph(absl::StrJoin(terms, " "));

  std::vector<std::string> rules;
  for (const std::string& rule : brief.prompt().rules())
    rules.emplace_back(absl::StripAsciiWhitespace(rule));
  if (brief.has_workshop()) AddRulesOf(brief.workshop(), writer, rules);
  WriteList("rules", rules, writer);
  if (!brief.context().empty()) writer.Say("reference");
  for (const v1::Document& document : brief.context()) writer.Show(document);
}

void WriteApproaches(const v1::Brief& brief, PromptWriter& writer) {
  std::vector<std::string> forbidden;
  std::vector<std::string> open;
  for (const v1::Approach& approach : brief.approaches()) {
    if (approach.state() != v1::APPROACH_STATE_OPEN) {
      forbidden.push_back(approach.name());
    } else {
      open.push_back(absl::StrCat(
          approach.name(), ": ",
          approach.has_best_score() ? FormatScore(approach.best_score()) : "none passed"));
    }
  }
  WriteList("forbidden", forbidden, writer);
  WriteList("tried", open, writer);
}

void WriteLessons(const v1::Brief& brief, PromptWriter& writer) {
  if (brief.lessons().empty()) return;
  std::string lessons;
  for (const v1::Lesson& lesson : brief.lessons())
    absl::StrAppend(&lessons, LessonText(lesson), "\n");
  writer.Say("lessons");
  writer.Quote("", lessons, kRecallBytes);
}

// One with no idea of its own would tell a model nothing, unless it failed.
void WriteKin(const std::string& part, const Candidates& kin, PromptWriter& writer) {
  std::vector<std::string> lines;
  for (const v1::Candidate& each : kin) {
    if (each.idea().empty() && !each.has_failure() && part == "siblings") continue;
    const std::string outcome = each.has_score() ? FormatScore(each.score())
                                : each.has_failure()
                                    ? absl::StrCat(Word(each.failure().kind()), ", ",
                                                   OneLine(each.failure().message(), 200))
                                    : Word(each.status());
    lines.push_back(absl::StrCat(each.idea().empty() ? "An attempt" : each.idea(), " (",
                                 each.approach().empty() ? "" : each.approach() + "; ", outcome,
                                 ")"));
  }
  WriteList(part, lines, writer);
}

void WriteOthers(const v1::Brief& brief, PromptWriter& writer) {
  if (!brief.inspirations().empty()) writer.Say("inspirations");
  for (const v1::Candidate& other : brief.inspirations()) {
    writer.Say("results", Results(brief, other));
    writer.Show(other);
  }
  if (brief.parents_size() < 2) return;
  const v1::Candidate& donor = brief.parents(1);
  writer.Say("donor");
  writer.Say("results", Results(brief, donor));
  writer.Show(donor);
  if (!brief.second_parent_base().empty())
    writer.Quote(writer.Phrase("donor_change"),
                 UnifiedDiff(brief.second_parent_base(), donor.content()), kMaxChangeShown);
}

void WriteFeedback(const v1::Candidate& parent, PromptWriter& writer) {
  const std::string failure = Explain(parent.failure());
  const bool is_feedback =
      !parent.feedback().empty() && absl::StrContains(failure, parent.feedback());
  if (parent.has_failure()) {
    writer.Quote(writer.Phrase("failure", Word(parent.failure().kind())), failure,
                 is_feedback ? kMaxFeedbackShown : kMaxFailureShown);
  }
  if (!parent.feedback().empty() && !is_feedback)
    writer.Quote(writer.Phrase("feedback"), parent.feedback(), kMaxFeedbackShown);
}

void WriteParent(const v1::Brief& brief, const v1::Candidate& parent, PromptWriter& writer) {
  if (brief.operator_() == v1::OPERATOR_DRAFT) {
    if (brief.has_workshop()) return;
    writer.Say("scaffold");
  } else {
    writer.Say("parent");
    std::string results = Results(brief, parent);
    if (brief.max_size_bytes() > 0)
      absl::StrAppend(&results, results.empty() ? "" : ", ", parent.size_bytes(), " bytes");
    if (!results.empty()) writer.Say("results", results);
    WriteFeedback(parent, writer);
  }
  if (brief.has_workshop()) {
    writer.Say(parent.content().empty() ? "untouched" : "applied");
    if (!parent.content().empty()) writer.Show(parent);
    return;
  }
  writer.Show(parent);
  if (HasMarkers(parent.content())) writer.Say("markers");
}

void WriteRequest(const v1::Brief& brief, AnswerForm form, const std::string& output,
                  PromptWriter& writer) {
  const v1::Operator asked = brief.operator_();
  const bool anew =
      brief.parents().empty() || asked == v1::OPERATOR_DRAFT || asked == v1::OPERATOR_REWRITE;
  const bool known = asked != v1::OPERATOR_UNSPECIFIED && v1::Operator_IsValid(asked);
  writer.Say("answer");
  if (brief.detour()) writer.Say("detour");
  if (!brief.detour() || (asked != v1::OPERATOR_EDIT && asked != v1::OPERATOR_REWRITE))
    writer.Say(known ? Word(asked) : "edit");
  if (form == AnswerForm::kWorkingCopy) return writer.Say("agent_format");
  writer.Say("labels");
  if (form == AnswerForm::kEditsOfFiles) {
    writer.Say("files_format");
  } else if (form == AnswerForm::kFile) {
    writer.Say("file_format", output);
  } else {
    writer.Say(anew ? "whole_format" : "edit_format");
    if (const std::string fence =
            FenceFor(brief.parents().empty() ? "" : brief.parents(0).content());
        fence != FenceFor("")) {
      writer.Say("long_fence", absl::StrCat(fence.size()));
    } else if (brief.kind() == v1::CANDIDATE_KIND_TEXT || IsProse(brief.suffix())) {
      writer.Say("text_fence");
    }
  }
}

void WritePlaceholder(const v1::Brief& brief, const std::string& name, PromptWriter& writer) {
  const v1::Candidate& parent = brief.parents(0);
  if (name == "content") writer.AppendContent(parent);
  if (name == "language") writer.Append(LanguageOf(brief.suffix()).tags[0]);
  if (name == "score")
    writer.Append(parent.has_score() ? FormatScore(parent.score()) : Word(parent.status()));
  if (name == "results") writer.Append(Results(brief, parent));
  if (name == "feedback") WriteFeedback(parent, writer);
  if (name == "request") WriteRequest(brief, AnswerForm::kReply, "", writer);
  if (name == "lessons") {
    WriteApproaches(brief, writer);
    WriteLessons(brief, writer);
  }
  if (name == "history") {
    WriteOthers(brief, writer);
    WriteKin("ancestors", brief.ancestors(), writer);
    WriteKin("siblings", brief.siblings(), writer);
  }
}

void WriteLayout(const v1::Brief& brief, PromptWriter& writer) {
  static const LazyRE2 kNext = {
      R"((?s)(.*?)\{(content|language|score|results|feedback|request|lessons|history)\})"};
  re2::StringPiece rest = brief.prompt().layout();
  writer.Append("\n\n");
  for (std::string text, name; RE2::Consume(&rest, *kNext, &text, &name);) {
    writer.Append(text);
    WritePlaceholder(brief, name, writer);
  }
  writer.Append({rest.data(), rest.size()});
}

}  // namespace

v1::Transcript WritePrompt(const v1::Brief& brief, AnswerForm form, const std::string& output,
                           const std::vector<v1::Document>& files) {
  v1::Transcript transcript;
  v1::PromptMessage system;
  system.set_role("system");
  PromptWriter(brief, system).Say("system");
  if (!system.segments().empty()) *transcript.add_prompt() = system;

  v1::PromptMessage& user = *transcript.add_prompt();
  user.set_role("user");
  PromptWriter writer(brief, user);
  WriteTask(brief, writer);
  user.set_stable_bytes(static_cast<int>(TextOf(brief, user).size()));
  if (!brief.prompt().layout().empty() && form == AnswerForm::kReply && !brief.parents().empty() &&
      brief.operator_() != v1::OPERATOR_DRAFT) {
    WriteLayout(brief, writer);
    return transcript;
  }
  WriteApproaches(brief, writer);
  WriteLessons(brief, writer);
  WriteOthers(brief, writer);
  WriteKin("ancestors", brief.ancestors(), writer);
  if (!brief.parents().empty()) WriteParent(brief, brief.parents(0), writer);
  WriteKin("siblings", brief.siblings(), writer);
  if (!files.empty()) writer.Say("files");
  for (const v1::Document& file : files) writer.Show(file);
  if (std::ranges::any_of(files,
                          [](const v1::Document& file) { return HasMarkers(file.content()); }))
    writer.Say("markers");
  WriteRequest(brief, form, output, writer);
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

std::vector<ChatMessage> MessagesOf(const v1::Brief& brief, const v1::Transcript& transcript) {
  std::vector<ChatMessage> messages;
  for (const v1::PromptMessage& message : transcript.prompt())
    messages.push_back({.role = message.role(),
                        .text = TextOf(brief, message),
                        .stable_bytes = static_cast<size_t>(message.stable_bytes())});
  return messages;
}

}  // namespace coppice
