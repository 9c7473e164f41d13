#include "client/openevolve/keys.h"

#include <algorithm>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "base/text.h"
#include "client/drop_in/task.h"
#include "spdlog/spdlog.h"

namespace coppice::openevolve {
namespace {

// Of version 0.3.2. A listed model has the keys of `llm`.
constexpr std::pair<const char*, const char*> kKeys[] = {
    {"",
     "checkpoint_interval convergence_threshold diff_based_evolution diff_pattern "
     "early_stopping_metric early_stopping_patience file_suffix language log_dir log_level "
     "max_code_length max_iterations max_tasks_per_child random_seed "},
    {"database.",
     "archive_size artifact_retention_days artifact_size_threshold artifacts_base_path "
     "cleanup_old_artifacts db_path diversity_metric diversity_reference_size "
     "elite_selection_ratio embedding_model exploitation_ratio exploration_ratio "
     "feature_bins feature_dimensions in_memory log_prompts max_snapshot_artifacts "
     "migration_interval migration_rate novelty_llm num_islands population_size random_seed "
     "similarity_threshold "},
    {"evaluator.",
     "cascade_evaluation cascade_thresholds cpu_limit distributed enable_artifacts "
     "llm_feedback_weight max_artifact_storage max_retries memory_limit_mb "
     "parallel_evaluations timeout use_llm_feedback "},
    {"evolution_trace.",
     "buffer_size compress enabled format include_code include_prompts output_path "},
    {"llm.",
     "api_base api_key evaluator_models init_client manual_mode max_budget_usd max_tokens "
     "models name primary_model primary_model_weight provider random_seed reasoning_effort "
     "retries retry_delay secondary_model secondary_model_weight system_message temperature "
     "timeout top_p weight "},
    {"prompt.",
     "artifact_security_filter code_length_threshold comprehensive_implementation_min_lines "
     "concise_implementation_max_lines diff_summary_max_line_len diff_summary_max_lines "
     "evaluator_system_message include_artifacts include_changes_under_chars "
     "initial_changes_description max_artifact_bytes meta_prompt_weight num_diverse_programs "
     "num_top_programs programs_as_changes_description suggest_simplification_after_chars "
     "system_message system_message_changes_description template_dir template_variations "
     "use_meta_prompting use_template_stochasticity "},
};

}  // namespace

void WarnOfUnread(const std::set<std::string>& keys) {
  std::vector<std::string> known;
  for (const auto& [prefix, names] : kKeys) {
    for (const absl::string_view name : absl::StrSplit(names, ' ', absl::SkipEmpty())) {
      known.push_back(absl::StrCat(prefix, name));
      if (known.back().starts_with("llm."))
        known.insert(known.end(), {absl::StrCat("llm.models.", name),
                                   absl::StrCat("llm.evaluator_models.", name)});
    }
  }
  std::set<std::string> idle;
  for (const std::string& key : keys) {
    if (std::ranges::count(known, key) > 0 || key.starts_with("the template ")) {
      idle.insert(key);
    } else {
      const std::string nearest = Nearest(key, known);
      const bool alike = absl::StrContains(nearest, key.substr(key.rfind('.') + 1, 4));
      spdlog::warn("`{}` is an unknown key, which OpenEvolve passes over too{}", key,
                   alike ? "; the nearest is `" + nearest + "`" : "");
    }
  }
  drop_in::WarnOfNoEffect(idle);
}

}  // namespace coppice::openevolve
