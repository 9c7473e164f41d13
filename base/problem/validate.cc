#include "base/problem/validate.h"

#include <re2/re2.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <filesystem>

#include "absl/container/flat_hash_set.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_split.h"
#include "base/errors.h"
#include "base/files.h"
#include "base/hash.h"
#include "base/limits.h"
#include "base/models/prices.h"
#include "base/problem/bundle.h"
#include "base/problem/cascade.h"
#include "base/problem/checker.h"
#include "base/problem/command.h"
#include "base/problem/models.h"
#include "base/problem/recipes.h"
#include "base/problem/validate_feedback.h"
#include "base/problem/validate_patches.h"
#include "base/problem/validate_search.h"
#include "base/problem/validate_selection.h"
#include "base/text.h"
#include "base/times.h"
#include "base/units.h"

namespace coppice {
namespace {

constexpr int kMaxListLength = 100;
constexpr int kMaxSeeds = 1000;
constexpr int64_t kMaxSeedBytes = 64 * kMiB;

class ProblemChecker : Checker {
 public:
  explicit ProblemChecker(const v1::Problem& problem) : Checker(problem) {}

  absl::Status Run() {
    Require(IsName(problem_.name()) && !absl::StrContains(problem_.name(), '/') &&
                !IsOneOf(problem_.name(), {".", ".."}),
            "name", "needs 1 to 200 bytes, with no `/` and no control character");
    Require(!absl::StripAsciiWhitespace(problem_.statement()).empty(), "statement",
            "is required: say what to search for");
    Require(std::ssize(problem_.statement()) <= kMaxStatementBytes, "statement",
            "is above the limit of ", FormatSize(kMaxStatementBytes));
    Require(!problem_.stages().empty(), "stages", "at least one is required");
    Require(problem_.stages_size() <= kMaxListLength, "stages", "at most 100");
    Require(problem_.generators_size() <= kMaxListLength, "generators", "at most 100");
    Require(problem_.candidate().seeds_size() <= kMaxSeeds, "candidate.seeds", "at most 1,000");
    CheckFiles();
    RETURN_IF_ERROR(mistake_);
    CheckCandidate();
    CheckObjective();
    absl::flat_hash_set<std::string> names;
    for (int i = 0; i < problem_.stages_size(); ++i) {
      const v1::Stage& stage = problem_.stages(i);
      Require(IsName(stage.name()) && names.insert(stage.name()).second,
              Item("stages", i) + ".name", "each stage needs a short name of its own");
      CheckStage(stage, Item("stages", i));
    }
    names.clear();
    for (int i = 0; i < problem_.generators_size(); ++i) {
      const v1::Generator& generator = problem_.generators(i);
      CheckGenerator(generator, Item("generators", i));
      Require(IsName(generator.name()) && names.insert(generator.name()).second,
              Item("generators", i) + ".name", "each generator needs a short name of its own");
    }
    if (problem_.search().proximity().has_embeddings())
      CheckEmbedder(problem_.search().proximity().embeddings());
    if (problem_.memory().has_advice())
      CheckModel(problem_.memory().advice().model(), "memory.advice.model");
    CheckBudget();
    return mistake_;
  }

 private:
  void CheckFiles() {
    Require(problem_.files_size() <= kMaxBundleFiles, "files", "more than the limit of ",
            kMaxBundleFiles);
    absl::flat_hash_set<std::string> paths;
    int64_t bytes = 0;
    for (const v1::File& file : problem_.files()) {
      Require(IsSafePath(file.path()), "files", "`", OneLine(file.path(), 200),
              "` is not a plain relative path");
      Require(file.link().empty() ? IsHash(file.hash()) : file.hash().empty(), "files", "`",
              file.path(), "` needs either a SHA-256 hash or a link's target");
      Require(paths.insert(file.path()).second, "files", "`", file.path(), "` is listed twice");
      if (!mistake_.ok()) return;
    }
    for (const v1::File& file : problem_.files()) {
      for (auto above = std::filesystem::path(file.path()).parent_path(); !above.empty();
           above = above.parent_path()) {
        Require(!paths.contains(above.string()), "files", "`", above.string(),
                "` is both a file and a folder");
      }
      bytes += file.size_bytes();
    }
    Require(bytes <= kMaxBundleBytes, "files", FormatSize(bytes), " is above the limit of ",
            FormatSize(kMaxBundleBytes));
  }

  void RequireFile(bool found, const std::string& name, absl::string_view path) {
    if (found) return;
    Require(!IsIgnored(problem_, name), path, "`", name,
            "` is needed, but is listed under `ignore`");
    Require(!absl::StartsWith(name, "../"), path, "`", name,
            "` is outside the problem's folder; move it in, or link to it from there");
    std::vector<std::string> names;
    for (const v1::File& file : problem_.files()) names.push_back(file.path());
    Require(false, path, "the problem's folder has no file `", name, "`",
            names.empty() ? "" : absl::StrCat("; the nearest is `", Nearest(name, names), "`"));
  }

  // Returns the size of a file that generators are shown.
  int64_t CheckShownFile(const std::string& name, absl::string_view path) {
    const v1::File* file = FindFile(problem_, name);
    RequireFile(file != nullptr, name, path);
    Require(file == nullptr || file->link().empty(), path, "`", name,
            "` is a link; name its target");
    Require(!IsPrivate(problem_, name), path, "`", name,
            "` is private to a stage, so generators may not see it");
    return file == nullptr ? 0 : file->size_bytes();
  }

  void CheckCandidate() {
    const v1::CandidateSettings& candidate = problem_.candidate();
    Require(v1::CandidateKind_IsValid(candidate.kind()), "candidate.kind", "is not known");
    Require(!candidate.ignore_markers() || candidate.kind() != v1::CANDIDATE_KIND_PATCH,
            "candidate.ignore_markers", "is not for patches");
    Require(RE2::FullMatch(candidate.suffix(), R"((\.[\w+.-]{1,32})?)"), "candidate.suffix", "`",
            candidate.suffix(), "` is not a plain suffix such as `.py`");
    Require(candidate.max_size_bytes() >= 0 && candidate.max_size_bytes() <= kMaxCandidateBytes,
            "candidate.max_size", "at most ", FormatSize(kMaxCandidateBytes));
    const int64_t cap =
        candidate.max_size_bytes() > 0 ? candidate.max_size_bytes() : kMaxCandidateBytes;
    int64_t seed_bytes = 0;
    for (int i = 0; i < candidate.seeds_size() && mistake_.ok(); ++i) {
      const int64_t size = CheckShownFile(candidate.seeds(i), Item("candidate.seeds", i));
      Require(size <= cap, Item("candidate.seeds", i), "`", candidate.seeds(i), "` has ", size,
              " bytes, and the limit for a candidate is ", cap);
      seed_bytes += size;
    }
    Require(seed_bytes <= kMaxSeedBytes, "candidate.seeds", "together above the limit of ",
            FormatSize(kMaxSeedBytes));
    int64_t context_bytes = 0;
    for (int i = 0; i < candidate.context_size() && mistake_.ok(); ++i) {
      context_bytes += CheckShownFile(candidate.context(i), Item("candidate.context", i));
    }
    Require(context_bytes <= kMaxContextBytes, "candidate.context", "together above the limit of ",
            FormatSize(kMaxContextBytes));
  }

  void CheckObjective() {
    const v1::Objective& objective = problem_.objective();
    Require(IsName(objective.metric()), "objective.metric", "needs 1 to 200 bytes");
    Require(v1::Goal_IsValid(objective.goal()), "objective.goal", "is not known");
    Require(std::isfinite(objective.target()), "objective.target", "must be finite");
    if (objective.has_tie_break()) CheckCriterion(objective.tie_break(), "objective.tie_break");
    Require(objective.others_size() <= 15, "objective.others", "at most 15");
    for (int i = 0; i < objective.others_size(); ++i)
      CheckCriterion(objective.others(i), Item("objective.others", i));
  }

  void CheckCriterion(const v1::Criterion& criterion, absl::string_view path) {
    Require(IsName(criterion.metric()) && criterion.goal() != v1::GOAL_UNSPECIFIED &&
                v1::Goal_IsValid(criterion.goal()),
            path, "needs both keys, as {metric: size, goal: minimize}");
  }

  void CheckCommand(const v1::Command& command, const std::string& path) {
    const std::string text = CommandText(command);
    Require(command.argv().empty() || command.shell().empty(), path, "has both `argv` and `shell`");
    Require(!absl::StripAsciiWhitespace(text).empty() && !absl::StrContains(text, '\0'), path,
            "needs a program to run");
    Require(std::ssize(text) <= 64 * kKiB, path, "is above 64 KiB: move it into a script");
    Require(command.argv_size() != 1 || !RE2::PartialMatch(text, R"(\s\{\w+\})"), path,
            "a list needs one item for each word; or give the line without brackets");
    // An interpreter starts even when its script is missing, and would fail every candidate.
    if (const std::string script = ScriptOf(command); !script.empty() && script[0] != '/')
      RequireFile(FindFile(problem_, script) != nullptr, script, path);
  }

  void CheckSandboxed(const v1::Stage& stage, const v1::Command& command, const std::string& path) {
    CheckCommand(command, path);
    const std::string script = ScriptOf(command);
    const auto shows = [&](const std::string& folder) { return IsWithin(script, folder); };
    Require(!absl::StartsWith(script, "/") || shows("/usr") ||
                std::any_of(stage.paths().begin(), stage.paths().end(), shows),
            path, "the sandbox cannot see `", script,
            "`: move it into the problem's folder, or list it under `paths`");
    static const LazyRE2 kMisspelt = {
        R"((?i)(?:^|[^$])(\{(?:ca[ndi]{2,6}a?te?s?|out(?:put|pt|ut)s?)\}))"};
    std::string word;
    const bool misspelt = RE2::PartialMatch(CommandText(command), *kMisspelt, &word) &&
                          !Mentions(command, "{candidate}") && !Mentions(command, "{output}");
    Require(!misspelt, path, "`", word, "` is not {candidate} or {output}");
  }

  void CheckPython(const v1::Stage& stage, const std::string& path) {
    const v1::PythonFunction& python = stage.python();
    Require(RE2::FullMatch(python.function(), R"(.+\.py:[\pL_][\pL\pN_]*)"), path,
            "must name a file and a function, as `evaluator.py:evaluate`");
    RequireFile(FindFile(problem_, FileOf(python)) != nullptr, FileOf(python), path);
    Require(static_cast<int64_t>(python.ByteSizeLong()) <= 16 * kKiB, path, "is above 16 KiB");
    Require(stage.result() == v1::RESULT_KIND_FILE, path,
            "gives its result by returning it, so the stage takes no `result`");
  }

  void CheckStage(const v1::Stage& stage, const std::string& path) {
    Require(std::ranges::count(
                std::array{stage.has_command(), stage.has_python(), !stage.worker().empty(),
                           stage.has_rubric(), stage.has_tournament(), stage.has_manual()},
                true) == 1,
            path,
            "needs one of `command`, `python`, `worker`, `rubric`, `tournament` and `manual`");
    if (stage.has_rubric()) CheckModel(stage.rubric().model(), path + ".rubric.model");
    Require(!absl::StartsWith(stage.worker(), "builtin:"), path + ".worker",
            "names that start with `builtin:` are taken");
    if (stage.has_command()) CheckSandboxed(stage, stage.command(), path + ".command");
    if (stage.has_python()) CheckPython(stage, path + ".python");
    if (stage.has_produce()) {
      Require(IsSandboxed(stage), path + ".produce",
              "needs a `command` or `python` to score its output");
      CheckSandboxed(stage, stage.produce(), path + ".produce");
      Require(Mentions(stage.produce(), "{output}"), path + ".produce",
              "must name {output}, the file that it is to create");
    } else {
      Require(!Mentions(stage.command(), "{output}"), path + ".command",
              "names {output}, but the stage has no `produce`; a result goes to the file in "
              "$COPPICE_RESULT");
    }
    Require(v1::ResultKind_IsValid(stage.result()), path + ".result", "is not known");
    Require(std::isfinite(stage.threshold()), path + ".threshold", "must be finite");
    Require(!stage.has_threshold() || stage.result() != v1::RESULT_KIND_EXIT_CODE,
            path + ".threshold", "an `exit_code` stage has no metric to compare");
    for (int i = 0; i < stage.private__size() && mistake_.ok(); ++i) {
      const std::string& pattern = stage.private_(i);
      RequireFile(
          std::any_of(problem_.files().begin(), problem_.files().end(),
                      [&](const v1::File& file) { return PatternCovers(pattern, file.path()); }),
          pattern, Item(path + ".private", i));
    }
    CheckLimits(stage, path);
  }

  void CheckLimits(const v1::Stage& stage, const std::string& path) {
    Require(!stage.has_timeout() || IsSpan(stage.timeout()), path + ".timeout",
            "must be above zero, and under ten years");
    Require(stage.memory_bytes() == 0 || stage.memory_bytes() >= kMiB, path + ".memory",
            stage.memory_bytes(), " bytes is too little: give a unit, as `512MiB`");
    Require(stage.processes() >= 0, path + ".processes", "may not be negative");
    Require(stage.max_output_bytes() >= 0, path + ".max_output", "may not be negative");
    Require(stage.cores() >= 0, path + ".cores", "may not be negative");
    Require(stage.gpus() >= 0, path + ".gpus", "may not be negative");
    for (int i = 0; i < stage.env_size(); ++i) {
      Require(RE2::FullMatch(stage.env(i), R"([A-Za-z_]\w*(=[^\x00]*)?)"), Item(path + ".env", i),
              "must be NAME or NAME=value");
    }
    Require(stage.workdir().empty() ||
                (stage.workdir()[0] == '/' && IsSafePath(stage.workdir().substr(1))),
            path + ".workdir", "must be an absolute path below `/`");
    for (int i = 0; i < stage.paths_size(); ++i) {
      Require(absl::StartsWith(stage.paths(i), "/") && IsSafePath(stage.paths(i).substr(1)),
              Item(path + ".paths", i), "must be an absolute path below `/`");
    }
  }

  void CheckGenerator(const v1::Generator& generator, const std::string& path) {
    Require(generator.kind_case() != v1::Generator::KIND_NOT_SET, path,
            "needs one of `model`, `command`, `recipe`, `mutate`, `worker` and `manual`");
    Require(
        !generator.has_recipe(), path + ".recipe",
        "must be claude, codex or gemini, with `:MODEL` if wished; another agent is a `command`");
    Require(!generator.has_timeout() || IsSpan(generator.timeout()), path + ".timeout",
            "must be above zero, and under ten years");
    Require(!generator.has_worker() ||
                (IsName(generator.worker()) && !absl::StartsWith(generator.worker(), "builtin:")),
            path + ".worker", "needs a worker's name");
    Require(!generator.has_mutate() || !problem_.candidate().seeds().empty() ||
                problem_.candidate().kind() == v1::CANDIDATE_KIND_PATCH,
            path,
            "`mutate`, the generator when no model is named, needs a seed to change: set "
            "`candidate.seeds`, or name a model");
    Require(generator.weight() > 0 && generator.weight() <= 1e9, path + ".weight",
            "must be above 0, and at most 1e9");
    Require(generator.temperatures().empty(), path + ".temperatures", "takes up to ",
            kMaxTemperatures, " numbers, for a `model` that has no `temperature`");
    if (generator.has_model()) CheckModel(generator.model(), path + ".model");
    if (generator.has_command()) {
      CheckCommand(generator.command(), path + ".command");
    }
    CheckSpending(generator, path);
  }

  void CheckSpending(const v1::Generator& generator, const std::string& path) {
    const v1::Budget& budget = problem_.budget();
    Require(generator.output_format().empty() ||
                (generator.has_command() && FormatOf(generator) != AgentFormat::kPlain),
            path + ".output_format", "is for a `command`, and must be claude, codex or gemini");
    Require(!budget.has_cost_usd() || FormatOf(generator) != AgentFormat::kCodex ||
                HasPrice(BilledModelOf(generator)),
            "budget.cost_usd", "cannot be kept, because codex tells only its tokens: name a model ",
            "whose price is known, as codex:", kExampleModel);
    if (!generator.has_per_call()) return;
    Require(!generator.has_model() || OutputLimit(generator.model()) > 0, path + ".per_call",
            "cannot be kept, because the model's own limit is not known: give it `max_tokens`");
    const v1::Budget& most = generator.per_call();
    Require(!most.has_candidates() && !most.has_time() &&
                (!most.has_tokens() || (most.tokens() > 0 && most.tokens() <= 1'000'000'000'000)) &&
                (!most.has_cost_usd() || (IsAmount(most.cost_usd()) && most.cost_usd() > 0)),
            path + ".per_call", "takes `cost_usd` and `tokens`, above zero");
    Require((most.has_cost_usd() || !budget.has_cost_usd()) &&
                (most.has_tokens() || !budget.has_tokens()),
            path + ".per_call", "needs each of `cost_usd` and `tokens` that the budget has");
  }

  void CheckEmbedder(const v1::Embedder& embedder) {
    const std::string path = "search.proximity.embeddings";
    Require(!embedder.name().empty(), path, "needs a `name`");
    Require(IsAmount(embedder.input_price()), path, "a price may not be negative");
    Require(!problem_.budget().has_cost_usd() || HasPrice(AsModel(embedder)), "budget.cost_usd",
            "cannot be kept, because the price of `", embedder.name(), "` is not known: give `",
            path, "` an `input_price`");
    CheckEndpoint(embedder.api_base(), embedder.api_key_env(), path);
  }

  void CheckBudget() {
    const v1::Budget& budget = problem_.budget();
    Require(budget.candidates() >= 0, "budget.candidates", "may not be negative");
    Require(budget.tokens() >= 0, "budget.tokens", "may not be negative");
    Require(IsAmount(budget.cost_usd()), "budget.cost_usd", "may not be negative");
    Require(!budget.has_time() || IsSpan(budget.time()), "budget.time",
            "must be above zero, and under ten years");
    const auto& generators = problem_.generators();
    const bool free =
        !generators.empty() && std::ranges::none_of(problem_.stages(), ModelOf) &&
        std::all_of(generators.begin(), generators.end(),
                    [](const v1::Generator& generator) { return generator.has_mutate(); });
    Require(!free || budget.has_candidates() || budget.has_time(), "budget",
            "`mutate` spends no tokens and no money, so this would never end: add `candidates` or "
            "`time`");
    Require(problem_.stop().faults() >= 0, "stop.faults", "may not be negative");
  }
};

}  // namespace

absl::Status Validate(const v1::Problem& problem) {
  RETURN_IF_ERROR(ProblemChecker(problem).Run());
  RETURN_IF_ERROR(ValidateFeedback(problem));
  RETURN_IF_ERROR(ValidatePatches(problem));
  RETURN_IF_ERROR(ValidateSelection(problem));
  return ValidateSearch(problem);
}

}  // namespace coppice
