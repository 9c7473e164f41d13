#include "client/shinka/fields.h"

#include <algorithm>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "base/text.h"
#include "client/drop_in/task.h"

namespace coppice::shinka {
namespace {

// Of version 0.0.7.
constexpr std::pair<const char*, const char*> kFields[] = {
    {"",
     "db_config debug evo_config job_config max_db_workers max_evaluation_jobs "
     "max_proposal_jobs verbose "},
    {"evo.",
     "code_embed_sim_threshold embedding_model enable_controlled_oversubscription "
     "enable_wandb_logging evolve_prompts init_program_path inspiration_sort_order job_type "
     "language llm_dynamic_selection llm_dynamic_selection_kwargs llm_kwargs llm_models "
     "max_api_costs max_novelty_attempts max_patch_attempts max_patch_resamples "
     "meta_llm_kwargs meta_llm_models meta_max_recommendations meta_rec_interval "
     "novelty_llm_kwargs novelty_llm_models num_generations patch_type_probs patch_types "
     "prompt_archive_size prompt_epsilon prompt_evo_top_k_programs prompt_evolution_interval "
     "prompt_llm_kwargs prompt_llm_models prompt_patch_type_probs prompt_patch_types "
     "prompt_percentile_recompute_interval prompt_ucb_exploration_constant "
     "proposal_buffer_max proposal_target_ewma_alpha proposal_target_hard_cap "
     "proposal_target_min_samples proposal_target_mode proposal_target_ratio_cap results_dir "
     "sample_single_meta_rec task_sys_msg use_text_feedback wandb_config wandb_dir "
     "wandb_entity wandb_group wandb_mode wandb_name wandb_notes wandb_project wandb_resume "
     "wandb_run_id wandb_tags "},
    {"db.",
     "archive_criteria archive_selection_strategy archive_size db_path elite_selection_ratio "
     "enable_dynamic_islands enforce_island_separation exploitation_alpha exploitation_ratio "
     "island_elitism island_selection_strategy island_spawn_strategy "
     "island_spawn_subtree_size max_stdout_log_chars migration_interval migration_rate "
     "num_archive_inspirations num_beams num_islands num_top_k_inspirations "
     "parent_selection_lambda parent_selection_strategy stagnation_threshold "},
    {"job.",
     "activate_script conda_env eval_program_path eval_verbose extra_cmd_args "
     "numeric_threads_per_job python_executable time "},
};

}  // namespace

absl::Status CheckUnread(const std::set<std::string>& fields) {
  std::vector<std::string> known;
  for (const auto& [prefix, names] : kFields) {
    for (const absl::string_view name : absl::StrSplit(names, ' ', absl::SkipEmpty()))
      known.push_back(absl::StrCat(prefix, name));
  }
  for (const std::string& field : fields) {
    if (std::ranges::count(known, field) == 0 && !field.starts_with("evo.llm_kwargs."))
      return absl::InvalidArgumentError(absl::StrCat(
          "`", field, "` is an unknown field; the nearest is `", Nearest(field, known), "`"));
  }
  drop_in::WarnOfNoEffect(fields);
  return absl::OkStatus();
}

}  // namespace coppice::shinka
