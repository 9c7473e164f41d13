#include "client/openevolve/config.h"

#include <re2/re2.h>
#include <yaml-cpp/yaml.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "absl/strings/str_replace.h"
#include "base/errors.h"
#include "base/limits.h"
#include "base/problem/wording.h"
#include "base/text.h"
#include "base/times.h"
#include "base/units.h"

namespace coppice::openevolve {
namespace {

constexpr int64_t kUsualIterations = 10'000;
constexpr double kUsualTimeoutSeconds = 300;

// One map of the file. It hands out each value once, so what is left at the end was not used. A
// wrong value throws, as those of yaml-cpp do.
class Section {
 public:
  Section(const YAML::Node& node, std::string prefix, std::vector<std::string>& unused)
      : prefix_(std::move(prefix)), unused_(unused) {
    if (!node.IsNull() && !node.IsMap())
      throw YAML::Exception(node.Mark(), "`key: value` pairs are expected here");
    for (const auto& entry : node) {
      values_.erase(entry.first.Scalar());
      if (!entry.second.IsNull()) values_.emplace(entry.first.Scalar(), entry.second);
    }
  }
  Section(const Section&) = delete;
  ~Section() {
    for (const auto& [key, value] : values_) unused_.push_back(prefix_ + OneLine(ToUtf8(key), 100));
  }

  YAML::Node Take(const std::string& key) {
    const auto entry = values_.extract(key);
    return entry ? entry.mapped() : YAML::Node();
  }
  Section Within(const std::string& key) { return {Take(key), prefix_ + key + ".", unused_}; }

  std::optional<std::string> Text(const std::string& key) {
    const YAML::Node node = Take(key);
    if (node.IsNull()) return std::nullopt;
    Expect(node.IsScalar(), node, key, "text");
    return ToUtf8(node.Scalar());
  }

  std::optional<double> Number(const std::string& key, double least = 0) {
    const YAML::Node node = Take(key);
    if (node.IsNull()) return std::nullopt;
    const auto number = ParseNumber(node.Scalar());
    Expect(number && *number >= least && *number < 9e15, node, key, "a number, 0 or more");
    return number;
  }

  std::optional<int64_t> Count(const std::string& key) {
    const auto number = Number(key);
    return number ? std::optional(std::llround(*number)) : std::nullopt;
  }

  bool IsOn(const std::string& key) {
    const YAML::Node node = Take(key);
    bool on = true;
    Expect(node.IsNull() || YAML::convert<bool>::decode(node, on), node, key, "true or false");
    return on;
  }

  std::vector<YAML::Node> List(const std::string& key) {
    const YAML::Node node = Take(key);
    Expect(node.IsNull() || node.IsSequence(), node, key, "a list");
    return {node.begin(), node.end()};
  }

  void Expect(bool holds, const YAML::Node& node, const std::string& key,
              const std::string& what) const {
    if (!holds) throw YAML::Exception(node.Mark(), prefix_ + key + " must be " + what);
  }

 private:
  std::map<std::string, YAML::Node> values_;
  const std::string prefix_;
  std::vector<std::string>& unused_;
};

void ReadRequestFields(Section& from, Config& config, v1::Generator& generator) {
  v1::Model& model = *generator.mutable_model();
  if (const auto base = from.Text("api_base")) model.set_api_base(*base);
  if (const auto temperature = from.Number("temperature")) model.set_temperature(*temperature);
  if (const auto top_p = from.Number("top_p")) model.set_top_p(*top_p);
  if (const auto tokens = from.Count("max_tokens")) model.set_max_tokens(*tokens);
  if (const auto effort = from.Text("reasoning_effort")) model.set_reasoning_effort(*effort);
  if (const auto seconds = from.Number("timeout"))
    *generator.mutable_timeout() = ToProto(absl::Seconds(*seconds));
  const std::string key = from.Text("api_key").value_or("");
  if (key.empty() || RE2::FullMatch(key, R"(\$\{(\w+)\})", model.mutable_api_key_env())) return;
  model.set_api_key_env(absl::StrCat("COPPICE_KEY_", config.keys.size() + 1));
  config.keys[model.api_key_env()] = key;
}

void ReadModels(Section llm, Config& config) {
  ReadRequestFields(llm, config, config.usual_generator);
  config.primary_weight = llm.Number("primary_model_weight").value_or(config.primary_weight);
  config.secondary_weight = llm.Number("secondary_model_weight").value_or(config.secondary_weight);
  if (const auto name = llm.Text("primary_model")) config.AddModel(*name, config.primary_weight);
  if (const auto name = llm.Text("secondary_model"))
    config.AddModel(*name, config.secondary_weight);
  for (const YAML::Node& node : llm.List("models")) {
    Section model(node, "llm.models.", config.unused);
    const auto name = model.Text("name");
    llm.Expect(name.has_value(), node, "models", "a list in which each has a `name`");
    if (v1::Generator* added = config.AddModel(*name, model.Number("weight").value_or(1)))
      ReadRequestFields(model, config, *added);
  }
}

void ReadEvaluator(Section evaluator, Config& config) {
  v1::Stage& stage = *config.problem.add_stages();
  *stage.mutable_timeout() =
      ToProto(absl::Seconds(evaluator.Number("timeout").value_or(kUsualTimeoutSeconds)));
  stage.set_memory_bytes(std::min(evaluator.Count("memory_limit_mb").value_or(0), kGiB) * kMiB);
  config.workers =
      std::clamp<int64_t>(evaluator.Count("parallel_evaluations").value_or(1), 1, 1024);
  const std::vector<YAML::Node> thresholds = evaluator.List("cascade_thresholds");
  if (!thresholds.empty()) config.cascade_thresholds.emplace();
  for (const YAML::Node& node : thresholds) {
    const auto threshold = ParseNumber(node.Scalar());
    evaluator.Expect(threshold.has_value(), node, "cascade_thresholds", "a list of numbers");
    config.cascade_thresholds->push_back(*threshold);
  }
  if (!evaluator.IsOn("cascade_evaluation")) config.cascade_thresholds.reset();
}

void ReadAll(Section top, Config& config) {
  v1::Problem& problem = config.problem;
  problem.mutable_budget()->set_candidates(top.Count("max_iterations").value_or(kUsualIterations));
  problem.mutable_search()->set_seed(top.Count("random_seed").value_or(42));
  // Below 1, it is no count of iterations.
  problem.mutable_stop()->set_patience(
      std::llround(std::max(0.0, top.Number("early_stopping_patience", -1e9).value_or(0))));
  problem.mutable_candidate()->set_max_size_bytes(
      std::min(top.Count("max_code_length").value_or(0), kMaxCandidateBytes));
  if (!top.IsOn("diff_based_evolution"))
    (*problem.mutable_prompt()->mutable_wording())["edit_format"] =
        UsualWording().at("whole_format");
  config.log_level = top.Text("log_level").value_or("INFO");
  ReadModels(top.Within("llm"), config);
  ReadEvaluator(top.Within("evaluator"), config);
  const std::string message = top.Within("prompt").Text("system_message").value_or("");
  // One word names a template of OpenEvolve's.
  problem.set_statement(RE2::FullMatch(message, R"(\s*\w*\s*)")
                            ? "Improve the program, so that its evaluator scores it higher."
                            : message);
}

}  // namespace

absl::StatusOr<Config> Config::Load(const fs::path& file) {
  const auto text = file.empty() ? std::string() : ReadTextFile(file, kMaxProblemFileBytes);
  if (!text.ok()) return absl::InvalidArgumentError(text.status().message());
  Config config;
  if (file.empty())
    config.usual_generator.mutable_model()->set_api_base(Environment("OPENAI_API_BASE"));
  try {
    ReadAll(
        {YAML::Load(absl::StrReplaceAll(*text, {{"\r\n", "\n"}, {"\r", "\n"}})), "", config.unused},
        config);
  } catch (const YAML::Exception& error) {
    return absl::InvalidArgumentError(
        absl::StrCat(file.string(), ":", error.mark.line + 1, ": ", error.msg));
  }
  std::ranges::sort(config.unused);
  config.unused.erase(std::unique(config.unused.begin(), config.unused.end()), config.unused.end());
  return config;
}

v1::Generator* Config::AddModel(const std::string& name, double weight) {
  if (weight == 0) return nullptr;
  v1::Generator& generator = *problem.add_generators() = usual_generator;
  generator.mutable_model()->set_name(name);
  generator.set_weight(weight);
  return &generator;
}

}  // namespace coppice::openevolve
