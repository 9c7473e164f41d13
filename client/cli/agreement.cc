// How well a rubric agrees with a user's labels.
#include <cmath>

#include "absl/strings/str_replace.h"
#include "base/errors.h"
#include "base/limits.h"
#include "base/text.h"
#include "base/units.h"
#include "client/cli/checkup.h"

namespace coppice {
namespace {

constexpr int kMaxExamples = 200;
// Below this share, a search would follow the judge more than the user.
constexpr double kFairAgreement = 0.8;

struct Judged {
  const v1::LabelledExample* label;
  double total;
  bool passed;
};

struct Tally {
  double agreed = 0;
  int asked = 0;
  std::vector<std::string> disagreements;
};

// Of the pairs that the labels put in an order. A tie of the rubric's counts as half.
Tally Orders(const std::vector<Judged>& judged) {
  Tally tally;
  for (const Judged& better : judged) {
    for (const Judged& worse : judged) {
      const v1::LabelledExample& a = *better.label;
      const v1::LabelledExample& b = *worse.label;
      if (!(a.has_score() && b.has_score() ? a.score() > b.score()
                                           : a.pass() && b.has_pass() && !b.pass()))
        continue;
      ++tally.asked;
      tally.agreed += better.total > worse.total ? 1 : better.total == worse.total ? 0.5 : 0;
      if (better.total <= worse.total)
        tally.disagreements.push_back(absl::StrCat(a.file(), " got ", FormatScore(better.total),
                                                   ", and the worse ", b.file(), " ",
                                                   FormatScore(worse.total)));
    }
  }
  return tally;
}

Tally Passes(const std::vector<Judged>& judged) {
  Tally tally;
  for (const Judged& each : judged) {
    if (!each.label->has_pass()) continue;
    ++tally.asked;
    if (each.passed == each.label->pass()) {
      ++tally.agreed;
    } else {
      tally.disagreements.push_back(each.label->file() + (each.passed ? " passed, and should not"
                                                                      : " failed, and should not"));
    }
  }
  return tally;
}

v1::Check Agreement(const std::string& stage, const std::vector<Judged>& judged) {
  constexpr size_t kNamed = 5;
  v1::Check check = MakeCheck("agreement", v1::CHECK_RESULT_SKIPPED, "stage `", stage, "`, on ",
                              judged.size(), " examples");
  const auto add = [&](const char* figure, const char* words, Tally tally) {
    if (tally.asked == 0) return;
    const double share = (*check.mutable_figures())[figure] = tally.agreed / tally.asked;
    if (check.result() != v1::CHECK_RESULT_WARNING)
      check.set_result(share < kFairAgreement ? v1::CHECK_RESULT_WARNING : v1::CHECK_RESULT_OK);
    absl::StrAppend(check.mutable_message(), "\n", std::lround(100 * share), "% of ", tally.asked,
                    words);
    tally.disagreements.resize(std::min(tally.disagreements.size(), kNamed));
    for (const std::string& line : tally.disagreements)
      absl::StrAppend(check.mutable_message(), "\n  ", line);
  };
  add("orders", " pairs are in your order", Orders(judged));
  add("passes", " pass or fail as you say", Passes(judged));
  if (check.figures().empty())
    absl::StrAppend(check.mutable_message(), ", whose labels put none before another");
  return check;
}

absl::StatusOr<std::vector<Labelled>> ReadLabelled(const fs::path& file, const std::string& text,
                                                   KeyLines& lines) {
  v1::LabelledExamples listed;
  RETURN_IF_ERROR(ReadYaml(text, listed, lines));
  if (listed.examples().empty() || listed.examples_size() > kMaxExamples)
    return Error(v1::ERROR_REASON_INVALID_PROBLEM, "examples: needs 1 to ", kMaxExamples,
                 ", as {file: good.py, score: 9}");
  std::vector<Labelled> examples;
  for (const v1::LabelledExample& label : listed.examples()) {
    const auto content = ReadTextFile(
        file.parent_path() / absl::StrReplaceAll(label.file(), {{"\\", "/"}}), kMaxCandidateBytes);
    const bool whole = !label.file().empty() && (label.has_score() || label.has_pass());
    if (!whole || !content.ok())
      return Error(v1::ERROR_REASON_INVALID_PROBLEM, "examples[", examples.size(), "]: ",
                   whole ? content.status().message() : "needs a `file`, and a `score` or `pass`");
    examples.push_back({label, *content});
  }
  return examples;
}

}  // namespace

absl::StatusOr<std::vector<Labelled>> LoadLabelled(const fs::path& file) {
  const auto text = ReadTextFile(file, kMaxProblemFileBytes);
  if (!text.ok()) return absl::InvalidArgumentError(text.status().message());
  KeyLines lines;
  auto examples = ReadLabelled(file, *text, lines);
  RETURN_IF_ERROR(Locate(file, lines, examples.status()));
  return examples;
}

absl::Status CheckAgreement(const v1::Problem& problem, const std::vector<Labelled>& examples,
                            LocalVerifier& verifier, const Reporter& report) {
  for (int i = 0; i < problem.stages_size(); ++i) {
    const v1::Stage& stage = problem.stages(i);
    if (!stage.has_rubric()) continue;
    if (examples.empty()) {
      report(MakeCheck("agreement", v1::CHECK_RESULT_SKIPPED, "--examples would hold stage `",
                       stage.name(), "` against your own labels"));
      continue;
    }
    std::vector<Judged> judged;
    for (const Labelled& example : examples) {
      ASSIGN_OR_RETURN(const v1::Verdict verdict, verifier.TryStage(i, example.content));
      judged.push_back(
          {&example.label, verdict.metrics().at(stage.name()), !verdict.has_failure()});
    }
    report(Agreement(stage.name(), judged));
  }
  return absl::OkStatus();
}

}  // namespace coppice
