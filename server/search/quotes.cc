#include "server/search/quotes.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "base/enums.h"
#include "base/limits.h"
#include "base/problem/bundle.h"
#include "base/problem/cascade.h"
#include "base/problem/models.h"
#include "base/usage.h"
#include "server/search/tasks.h"

namespace coppice {
namespace {

// Besides the inspirations: the parent, a second one, and the change that made that.
constexpr int kParentsShown = 3;
// For an ancestor or a sibling, and for an approach.
constexpr int64_t kHistoryLineBytes = 800;
constexpr int64_t kApproachLineBytes = 140;
// A prompt's own wording, the metrics and the feedback.
constexpr int64_t kPromptOverheadBytes = 12 * kKiB;
constexpr int64_t kJudgeOverheadBytes = 4 * kKiB;

bool IsCounted(const Dossier& dossier) {
  return dossier.problem.budget().has_tokens() || dossier.problem.budget().has_cost_usd();
}

int64_t TaskBytes(const v1::Problem& problem) {
  int64_t bytes =
      std::ssize(problem.statement()) + static_cast<int64_t>(problem.prompt().ByteSizeLong());
  for (const std::string& path : problem.candidate().context())
    bytes += FindFile(problem, path)->size_bytes() + std::ssize(path);
  return bytes + (RoundStage(problem) >= 0 ? kMaxMeasuredBytes : 0);
}

// No tokenizer makes more tokens than a text has bytes.
std::optional<v1::Usage> WorstCase(const v1::Model& model, int64_t prompt_bytes) {
  const int64_t output = std::max(model.max_tokens(), model.max_completion_tokens());
  if (output == 0) return std::nullopt;
  v1::Usage usage;
  usage.set_input_tokens(prompt_bytes);
  usage.set_output_tokens(output);
  usage.set_cost_usd(
      (static_cast<double>(prompt_bytes) * std::max(model.input_price(), CacheWritePrice(model)) +
       static_cast<double>(output) * model.output_price()) /
      1e6);
  return usage;
}

std::optional<v1::Usage> WorstComparison(const Dossier& dossier, const v1::Judge& judge,
                                         int64_t candidates) {
  if (judge.steps() > 0) return std::nullopt;
  return WorstCase(judge.model(), TaskBytes(dossier.problem) + kJudgeOverheadBytes +
                                      std::ssize(judge.criteria()) +
                                      candidates * (dossier.progress.largest_candidate_bytes() +
                                                    kMaxComparedFeedbackBytes + 200));
}

std::optional<v1::Usage> WorstJudgement(const Dossier& dossier, const stored::Task& task) {
  if (task.kind() == v1::TASK_KIND_COMPARE)
    return task.trial().turns() > 0
               ? std::nullopt
               : WorstComparison(dossier, task.judge(), task.trial().candidate_ids_size());
  return WorstCase(
      task.judge().model(),
      std::ssize(dossier.problem.statement()) + kJudgeOverheadBytes +
          (task.kind() == v1::TASK_KIND_NARROW ? kMaxTestNamesBytes
                                               : static_cast<int64_t>(task.ByteSizeLong())));
}

template <typename Progress>
std::optional<v1::Usage> AtLeastDearest(std::optional<v1::Usage> quote, const Progress& progress) {
  if (progress.has_dearest()) RaiseTo(quote ? *quote : quote.emplace(), progress.dearest());
  return quote;
}

template <typename Progress>
const Progress& Of(const google::protobuf::Map<std::string, Progress>& all,
                   const std::string& name) {
  return all.contains(name) ? all.at(name) : Progress::default_instance();
}

}  // namespace

std::optional<v1::Usage> QuoteFor(const Dossier& dossier, const v1::Generator& generator) {
  const v1::Problem& problem = dossier.problem;
  const v1::Proximity& proximity = problem.search().proximity();
  if (!IsCounted(dossier) || generator.has_manual() ||
      (generator.has_mutate() && !proximity.has_embeddings()))
    return v1::Usage();
  const v1::PromptSettings& prompt = problem.prompt();
  const v1::ApproachCounts& approaches = dossier.summary().approaches();
  // An agent's prompt grows with every step, so the worst case would say little.
  std::optional<v1::Usage> quote = WorstCase(
      generator.has_agent() ? v1::Model() : generator.model(),
      (problem.candidate().kind() == v1::CANDIDATE_KIND_PATCH ? 2 * kMaxFilesShownBytes : 0) +
          TaskBytes(problem) + kPromptOverheadBytes + kRecallBytes +
          (kParentsShown + prompt.inspirations() + dossier.progress.pinned_ids_size()) *
              dossier.progress.largest_candidate_bytes() +
          (prompt.ancestors() + prompt.siblings()) * kHistoryLineBytes +
          (problem.approaches().banned_size() + approaches.succeeded() + approaches.used_up() +
           std::min<int64_t>(approaches.seen(), kOpenApproachesShown)) *
              kApproachLineBytes);
  if (quote && proximity.has_embeddings()) {
    quote->set_input_tokens(quote->input_tokens() + kMaxEmbeddedBytes);
    quote->set_cost_usd(quote->cost_usd() +
                        kMaxEmbeddedBytes * proximity.embeddings().input_price() / 1e6);
  }
  return AtLeastDearest(quote, Of(dossier.progress.generators(), generator.name()));
}

std::optional<v1::Usage> QuoteFor(const Dossier& dossier, const v1::Stage& stage) {
  if (!IsCounted(dossier) || ModelOf(stage) == nullptr) return v1::Usage();
  if (stage.has_tournament())
    return AtLeastDearest(WorstComparison(dossier, stage.tournament().judge(), 2),
                          Of(dossier.progress.stages(), stage.name()));
  const v1::Rubric& rubric = stage.rubric();
  return AtLeastDearest(
      WorstCase(rubric.model(), TaskBytes(dossier.problem) + kJudgeOverheadBytes +
                                    2 * static_cast<int64_t>(rubric.ByteSizeLong()) +
                                    dossier.progress.largest_candidate_bytes() +
                                    rubric.artifacts_size() * kMaxArtifactBytesShown),
      Of(dossier.progress.stages(), stage.name()));
}

std::optional<v1::Usage> QuoteForAdvice(const Dossier& dossier) {
  if (!IsCounted(dossier)) return v1::Usage();
  return AtLeastDearest(
      WorstCase(dossier.problem.memory().advice().model(),
                std::ssize(dossier.problem.statement()) + kJudgeOverheadBytes + kCondensedBytes),
      dossier.progress.advice());
}

std::optional<v1::Usage> QuoteFor(const Dossier& dossier, const stored::Task& task) {
  if (IsGeneration(task))
    return QuoteFor(dossier, *FindGenerator(dossier.problem, task.expansion().generator()));
  if (IsForStage(task)) return QuoteFor(dossier, dossier.problem.stages(task.stage()));
  if (task.kind() == v1::TASK_KIND_ADVICE) return QuoteForAdvice(dossier);
  if (!IsCounted(dossier) || !task.judge().has_model()) return v1::Usage();
  std::optional<v1::Usage> quote = WorstJudgement(dossier, task);
  if (const auto& dearest = dossier.progress.dearest_judgements(); dearest.contains(SortOf(task)))
    RaiseTo(quote ? *quote : quote.emplace(), dearest.at(SortOf(task)));
  return quote;
}

std::string SortOf(const stored::Task& task) {
  return absl::StrCat(Word(task.kind()), " ", task.trial().turns(), " ", task.judge().steps(), " ",
                      task.judge().model().name());
}

void RaiseTo(v1::Usage& most, const v1::Usage& usage) {
  if (Tokens(usage) > Tokens(most)) {
    most.set_input_tokens(usage.input_tokens());
    most.set_output_tokens(usage.output_tokens());
  }
  most.set_cost_usd(std::max(most.cost_usd(), usage.cost_usd()));
}

}  // namespace coppice
