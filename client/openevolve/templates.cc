#include "client/openevolve/templates.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "base/limits.h"
#include "base/text.h"
#include "re2/re2.h"

namespace coppice::openevolve {
namespace {

constexpr size_t kMostDimensions = 20;
// OpenEvolve's, which no key sets.
constexpr double kJudgesShare = 0.3;

std::string QuestionOn(const std::string& name, const std::string& evaluation) {
  const std::string words = absl::AsciiStrToLower(absl::StrReplaceAll(name, {{"_", " "}}));
  std::string question;
  for (const absl::string_view line : Lines(evaluation)) {
    if (absl::StrContains(absl::AsciiStrToLower(absl::StrReplaceAll(line, {{"_", " "}})), words) &&
        !absl::StrContains(line, '"' + name + '"'))
      absl::StrAppend(&question, line);
  }
  return question.empty() ? absl::StrCat("How good is its ", words, "?") : OneLine(question, 2000);
}

}  // namespace

absl::StatusOr<Templates> ReadTemplates(const fs::path& folder) {
  Templates templates;
  std::error_code error;
  for (const auto& entry : fs::directory_iterator(folder, error)) {
    if (entry.path().extension() != ".txt" && entry.path().filename() != "fragments.json") continue;
    const auto text = ReadTextFile(entry, kMaxWordingBytes);
    if (!text.ok()) return absl::InvalidArgumentError(text.status().message());
    templates[entry.path().filename()] = absl::StrReplaceAll(*text, {{"\r\n", "\n"}});
  }
  if (error)
    return absl::InvalidArgumentError(
        absl::StrCat("prompt.template_dir: ", folder.string(), ": ", error.message()));
  return templates;
}

std::string LayoutOf(const std::string& text, const std::map<std::string, std::string>& fixed) {
  std::map<std::string, std::string> changes = {{"{{", "{"},
                                                {"}}", "}"},
                                                {"{current_program}", "{content}"},
                                                {"{fitness_score}", "{score}"},
                                                {"{metrics}", "{results}"},
                                                {"{feature_coords}", "{results}"},
                                                {"{improvement_areas}", "{lessons}"},
                                                {"{artifacts}", "{feedback}"},
                                                {"{evolution_history}", "{history}"}};
  for (const auto& [name, value] : fixed) changes["{" + name + "}"] = value;
  return absl::StrReplaceAll(text, changes);
}

v1::Rubric RubricOf(const std::string& evaluation) {
  static const LazyRE2 kNumber = {R"re("(\w+)"\s*:\s*[^"\s])re"};
  std::vector<std::string> names;
  re2::StringPiece rest = evaluation;
  for (std::string name;
       names.size() < kMostDimensions && RE2::FindAndConsume(&rest, *kNumber, &name);) {
    if (name != "reasoning" && std::ranges::count(names, name) == 0) names.push_back(name);
  }
  if (names.empty()) names = {"readability", "maintainability", "efficiency"};
  v1::Rubric rubric;
  rubric.set_share(kJudgesShare);
  for (const std::string& name : names) {
    v1::Dimension& dimension = *rubric.add_dimensions();
    dimension.set_name(name);
    dimension.set_floor(0);
    v1::RubricField& field = *dimension.add_fields();
    field.set_name(name);
    field.set_question(QuestionOn(name, evaluation));
    for (const char* level : {"Very poor.", "Poor.", "Fair.", "Good.", "Excellent."})
      field.add_levels(level);
  }
  rubric.mutable_dimensions(0)->set_north_star(true);
  return rubric;
}

}  // namespace coppice::openevolve
