#include "client/openevolve/config.h"

#include <algorithm>
#include <cmath>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_join.h"
#include "base/errors.h"
#include "base/json.h"
#include "base/limits.h"
#include "base/problem/wording.h"
#include "base/text.h"
#include "base/times.h"
#include "client/drop_in/section.h"
#include "client/openevolve/keys.h"
#include "client/openevolve/templates.h"
#include "nlohmann/json.hpp"
#include "re2/re2.h"
#include "spdlog/spdlog.h"

namespace coppice::openevolve {
namespace {

using drop_in::Section;

constexpr char kAdapter[] =
#include "openevolve_adapter.py.inc"
    ;
constexpr char kAdapterName[] = "openevolve_adapter.py";

constexpr int64_t kUsualIterations = 10'000;
constexpr double kUsualTimeoutSeconds = 300;

class Reader {
 public:
  Reader(const Request& request, Config& config)
      : request_(request),
        config_(config),
        problem_(config.source.problem),
        stage_(*problem_.add_stages()) {}

  void Read(Section top) {
    problem_.mutable_budget()->set_candidates(
        top.Count("max_iterations").value_or(kUsualIterations));
    problem_.mutable_search()->set_seed(top.Count("random_seed").value_or(42));
    // Below 1, it is no count of iterations.
    problem_.mutable_stop()->set_patience(
        std::llround(std::max(0.0, top.Number("early_stopping_patience", -1e9).value_or(0))));
    problem_.mutable_candidate()->set_max_size_bytes(
        std::min(top.Count("max_code_length").value_or(0), kMaxCandidateBytes));
    by_diffs_ = top.IsOn("diff_based_evolution");
    if (!by_diffs_)
      (*problem_.mutable_prompt()->mutable_wording())["edit_format"] =
          UsualWording().at("whole_format");
    config_.log_level = top.Text("log_level").value_or("INFO");
    config_.log_folder = top.Text("log_dir").value_or("");
    ReadDatabase(top.Within("database"));
    ReadPrompt(top.Within("prompt"));
    ReadEvaluator(top.Within("evaluator"));
    ReadModels(top.Within("llm"));
    // None of its keys is read, but each is to be named.
    top.Within("evolution_trace");
  }

  std::set<std::string>& unread() { return unread_; }

 private:
  void SetArgument(const std::string& name, const std::string& value) {
    (*stage_.mutable_python()->mutable_arguments())[name] = value;
  }

  void ReadDatabase(Section database) {
    features_ = database.Texts("feature_dimensions");
    if (!features_.empty()) SetArgument("features", Dump(features_));
    // OpenEvolve goes on only from a checkpoint with as many islands as its config has.
    const std::optional<int64_t> islands = database.Count("num_islands");
    config_.islands = std::clamp<int64_t>(islands.value_or(config_.islands), 1, 100);
    if (!request_.map_elites) {
      if (islands) unread_.insert("database.num_islands");
      if (!features_.empty()) unread_.insert("database.feature_dimensions");
      return;
    }
    v1::SearchSettings& search = *problem_.mutable_search();
    search.set_islands(static_cast<int>(config_.islands));
    search.set_migration_interval(static_cast<int>(
        std::min<int64_t>(database.Count("migration_interval").value_or(50), 1'000'000)));
    const YAML::Node bins = database.Take("feature_bins");
    for (const std::string& name :
         features_.empty() ? std::vector<std::string>{"complexity", "diversity"} : features_) {
      v1::Feature& feature = *search.add_features();
      // A metric of the evaluator's goes before a built-in feature of its name.
      const bool own =
          RE2::PartialMatch(evaluator_text_, absl::StrCat("[\"']", RE2::QuoteMeta(name), "[\"']"));
      feature.set_metric(own                        ? name
                         : name == "complexity"     ? "size"
                         : name == "diversity"      ? "drift"
                         : name.starts_with("llm_") ? "llm." + name.substr(4)
                                                    : name);
      feature.set_bins((bins.IsMap() ? bins[name] : bins).as<int>(0));
    }
  }

  std::string TakeTemplate(const std::string& name) {
    const auto found = templates_.extract(name + ".txt");
    return found ? found.mapped() : "";
  }

  void ReadPrompt(Section prompt) {
    const YAML::Node folder = prompt.Take("template_dir");
    if (folder.IsScalar()) {
      const auto found = ReadTemplates(request_.config.parent_path() / folder.Scalar());
      if (!found.ok()) throw YAML::Exception(folder.Mark(), MessageOf(found.status()));
      templates_ = *found;
    }
    std::string message = prompt.Text("system_message").value_or("system_message");
    // One word names a template.
    if (RE2::FullMatch(message, R"(\s*\w*\s*)"))
      message = TakeTemplate(std::string(absl::StripAsciiWhitespace(message)));
    problem_.set_statement(
        message.empty() ? "Improve the program, so that its evaluator scores it higher." : message);
    std::map<std::string, std::string> fixed = {
        {"feature_dimensions", absl::StrJoin(features_, ", ")}};
    if (const std::string user = TakeTemplate(by_diffs_ ? "diff_user" : "full_rewrite_user");
        !user.empty()) {
      for (const auto& entry : prompt.Take("template_variations"))
        fixed[entry.first.Scalar()] =
            entry.second.IsSequence() ? entry.second[0].as<std::string>("") : "";
      problem_.mutable_prompt()->set_layout(LayoutOf(user, fixed));
    }
    const auto top = prompt.Count("num_top_programs");
    const auto diverse = prompt.Count("num_diverse_programs");
    if (top || diverse)
      problem_.mutable_prompt()->set_inspirations(
          static_cast<int>(std::min<int64_t>(top.value_or(3) + diverse.value_or(2), 8)));
    const auto bytes = prompt.Count("max_artifact_bytes");
    const std::string enabled = Environment("ENABLE_ARTIFACTS");
    if (!prompt.IsOn("include_artifacts") ||
        (!enabled.empty() && !absl::EqualsIgnoreCase(enabled, "true"))) {
      SetArgument("artifact_bytes", "0");
    } else if (bytes) {
      SetArgument("artifact_bytes", absl::StrCat(*bytes));
    }
  }

  void ReadEvaluator(Section evaluator) {
    absl::Duration timeout =
        absl::Seconds(evaluator.Number("timeout").value_or(kUsualTimeoutSeconds));
    stage_.set_memory_bytes(std::min(evaluator.Count("memory_limit_mb").value_or(0), kGiB) * kMiB);
    config_.workers =
        std::clamp<int64_t>(evaluator.Count("parallel_evaluations").value_or(1), 1, 1024);
    const std::vector<double> thresholds = evaluator.Numbers("cascade_thresholds");
    if (evaluator.IsOn("cascade_evaluation") &&
        absl::StrContains(evaluator_text_, "evaluate_stage1")) {
      SetArgument("thresholds", Dump(thresholds.empty() ? std::vector{0.5, 0.75} : thresholds));
      // The timeout is for each of the cascade's functions.
      timeout *= absl::StrContains(evaluator_text_, "evaluate_stage3")   ? 3
                 : absl::StrContains(evaluator_text_, "evaluate_stage2") ? 2
                                                                         : 1;
    }
    *stage_.mutable_timeout() = ToProto(timeout);
    if (!evaluator_text_.empty() && !absl::StrContains(evaluator_text_, drop_in::kScore))
      spdlog::warn(
          "the evaluator never names `combined_score`; without one, the score is the mean of its "
          "numbers");
    if (evaluator.IsOn("use_llm_feedback", false)) {
      config_.feedback_weight =
          evaluator.Number("llm_feedback_weight").value_or(config_.feedback_weight);
      v1::Stage& review = *problem_.add_stages();
      review.set_name("llm");
      *review.mutable_rubric() = RubricOf(TakeTemplate("evaluation"));
    }
    for (const auto& [name, text] : templates_) unread_.insert("the template " + name);
  }

  void ReadRequestFields(Section& from, v1::Generator& generator, std::string& provider) {
    v1::Model& model = *generator.mutable_model();
    provider = from.Text("provider").value_or(provider);
    if (const auto base = from.Text("api_base")) model.set_api_base(*base);
    if (const auto temperature = from.Number("temperature")) model.set_temperature(*temperature);
    if (const auto top_p = from.Number("top_p")) model.set_top_p(*top_p);
    if (const auto tokens = from.Count("max_tokens")) model.set_max_tokens(*tokens);
    if (const auto effort = from.Text("reasoning_effort")) model.set_reasoning_effort(*effort);
    if (const auto seconds = from.Number("timeout"))
      *generator.mutable_timeout() = ToProto(absl::Seconds(*seconds));
    const std::string key = from.Text("api_key").value_or("");
    if (key.empty() || RE2::FullMatch(key, R"(\$\{(\w+)\})", model.mutable_api_key_env())) return;
    model.set_api_key_env(absl::StrCat("COPPICE_KEY_", config_.source.keys.size() + 1));
    config_.source.keys[model.api_key_env()] = key;
  }

  // With the settings of `llm`, and then its own.
  v1::Generator ReadModel(const YAML::Node& node, const std::string& prefix) {
    Section own(node, prefix, unread_);
    v1::Generator generator = usual_;
    std::string provider = provider_;
    const auto name = own.Text("name");
    own.Expect(name.has_value(), node, "name", "given");
    generator.mutable_model()->set_name(*name);
    generator.set_weight(own.Number("weight").value_or(1));
    ReadRequestFields(own, generator, provider);
    drop_in::FitToReasoningModel(*generator.mutable_model());
    if (provider == "claude_code") generator.set_recipe("claude:" + *name);
    return generator;
  }

  void ReadModels(Section llm) {
    if (request_.config.empty())
      usual_.mutable_model()->set_api_base(Environment("OPENAI_API_BASE"));
    ReadRequestFields(llm, usual_, provider_);
    const bool replaced = !request_.primary_model.empty() || !request_.secondary_model.empty();
    std::vector<YAML::Node> models;
    for (const auto& [key, flag, weight] :
         {std::tuple("primary_model", request_.primary_model, 1.0),
          std::tuple("secondary_model", request_.secondary_model, 0.2)}) {
      const std::string listed = llm.Text(key).value_or("");
      YAML::Node model;
      model["name"] = replaced ? flag : listed;
      model["weight"] = llm.Number(absl::StrCat(key, "_weight")).value_or(weight);
      if (!model["name"].Scalar().empty()) models.push_back(model);
    }
    for (const YAML::Node& model : llm.List("models")) {
      if (!replaced) models.push_back(model);
    }
    for (const YAML::Node& node : models) {
      if (const v1::Generator generator = ReadModel(node, "llm.models."); generator.weight() > 0)
        *problem_.add_generators() = generator;
    }
    if (problem_.stages_size() == 1) return;
    if (const std::vector<YAML::Node> judges = llm.List("evaluator_models"); !judges.empty())
      *problem_.mutable_stages(1)->mutable_rubric()->mutable_model() =
          ReadModel(judges[0], "llm.evaluator_models.").model();
  }

  const Request& request_;
  Config& config_;
  v1::Problem& problem_;
  v1::Stage& stage_;
  const std::string evaluator_text_ =
      ReadFile(request_.evaluator, kMaxResultFileBytes).value_or("");
  std::set<std::string> unread_;
  bool by_diffs_ = true;
  std::vector<std::string> features_;
  Templates templates_;
  // What all models share.
  v1::Generator usual_;
  std::string provider_;
};

}  // namespace

absl::StatusOr<Config> Config::Load(const Request& request) {
  Config config = {{.initial = request.initial,
                    .evaluator = request.evaluator,
                    .config = request.config,
                    .outputs = {request.evaluator.parent_path() / "openevolve_output"},
                    .adapter = {{kAdapterName, kAdapter}}}};
  config.source.problem.set_name("openevolve");
  Reader reader(request, config);
  RETURN_IF_ERROR(drop_in::ReadConfig(request.config, [&](const YAML::Node& top) {
    reader.Read({top, "", reader.unread()});
  }));
  config.source.problem.mutable_stages(0)->mutable_python()->set_function(
      absl::StrCat(drop_in::kOwnFolder, kAdapterName, ":evaluate"));
  WarnOfUnread(reader.unread());
  return config;
}

}  // namespace coppice::openevolve
