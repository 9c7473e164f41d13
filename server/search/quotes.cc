#include "server/search/quotes.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "base/enums.h"
#include "base/limits.h"
#include "base/models/prices.h"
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
constexpr int64_t kFileHeadingBytes = 40;
// A prompt's own wording, the metrics and the feedback.
constexpr int64_t kPromptOverheadBytes = 12 * kKiB;
constexpr int64_t kJudgeOverheadBytes = 4 * kKiB;

// So much of those allowances is seldom used.
constexpr int64_t kSeldomUsedBytes = 13 * kKiB;
constexpr int64_t kLeastPromptBytes = 2 * kKiB;
// A prompt's bytes for each token of the largest one so far, with room to grow.
constexpr int64_t kLikelyBytesPerToken = 6;

// Where the problem sets no limit, a call may write this much, or twice the longest answer so far.
// It gets the model's own limit only from a budget that could pay for many such calls at once.
constexpr int64_t kUsualOutputTokens = 32'000;
constexpr int64_t kManyCalls = 32;
// The budget's last calls get less, though never under this, nor under the longest answer and half
// as much again.
constexpr int64_t kLeastOutputTokens = 2'000;
// Work of many calls may have this part of what the budget has left.
constexpr int64_t kSharesOfBudget = 10;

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

// The files that a model is shown, to edit them in one call.
int64_t FileBytes(const v1::Problem& problem) {
  int64_t bytes = 0;
  for (const v1::File& file : problem.files()) {
    bytes += file.size_bytes() + 2 * std::ssize(file.path()) + kFileHeadingBytes;
    if (bytes >= 2 * kMaxFilesShownBytes) return 2 * kMaxFilesShownBytes;
  }
  return bytes;
}

int64_t BriefBytes(const Dossier& dossier) {
  const v1::Problem& problem = dossier.problem;
  const v1::PromptSettings& prompt = problem.prompt();
  const v1::ApproachCounts& approaches = dossier.summary().approaches();
  return TaskBytes(problem) + kPromptOverheadBytes + kRecallBytes +
         (kParentsShown + prompt.inspirations() + dossier.progress.pinned_ids_size()) *
             dossier.progress.largest_candidate_bytes() +
         (prompt.ancestors() + prompt.siblings()) * kHistoryLineBytes +
         (problem.approaches().banned_size() + approaches.succeeded() + approaches.used_up() +
          std::min<int64_t>(approaches.seen(), kOpenApproachesShown)) *
             kApproachLineBytes;
}

// One of so many equal parts of what the budget has left.
v1::Usage ShareOfRest(const Dossier& dossier, int64_t parts) {
  const v1::Budget& budget = dossier.problem.budget();
  const v1::Usage& spent = dossier.summary().spent();
  v1::Usage share;
  share.set_input_tokens(std::max<int64_t>(budget.tokens() - Tokens(spent), 0) / parts);
  share.set_cost_usd(std::max(budget.cost_usd() - spent.cost_usd(), 0.0) /
                     static_cast<double>(parts));
  return share;
}

Quote Bounded(v1::Usage least, v1::Usage most, const v1::Usage& dearest) {
  RaiseTo(least, dearest);
  RaiseTo(most, least);
  return {least, most};
}

// No tokenizer makes more tokens than a text has bytes.
Quote OneCall(const Dossier& dossier, const v1::Model& model, int64_t prompt_bytes,
              const v1::Usage& dearest) {
  const auto writing = [&](int64_t tokens) {
    return WorstCase(model, prompt_bytes, tokens, dossier.world.now);
  };
  if (!dossier.problem.budget().has_tokens() && HasPrice(model) && writing(1).cost_usd() == 0)
    return {};
  const int64_t limit = OutputLimit(model);
  if (limit == 0) return {dearest, std::nullopt};
  if (OwnOutputLimit(model) > 0) return Bounded(writing(limit), {}, dearest);
  // The worker goes by the true prompt, so the last calls need room only for a likely one.
  const int64_t likely_bytes =
      std::clamp(std::max(kLeastPromptBytes, kLikelyBytesPerToken * dearest.input_tokens()),
                 prompt_bytes - kSeldomUsedBytes, prompt_bytes);
  const int64_t longest = dearest.output_tokens();
  const v1::Usage least = WorstCase(
      model, likely_bytes, std::min(limit, std::max(kLeastOutputTokens, longest + longest / 2)),
      dossier.world.now);
  const v1::Usage ample = ShareOfRest(dossier, kManyCalls);
  const v1::Usage full = writing(limit);
  const v1::Budget& budget = dossier.problem.budget();
  if ((!budget.has_tokens() || Tokens(full) <= Tokens(ample)) &&
      (!budget.has_cost_usd() || full.cost_usd() <= ample.cost_usd()))
    return Bounded(least, full, dearest);
  return Bounded(least, writing(std::min(limit, std::max(kUsualOutputTokens, 2 * longest))),
                 dearest);
}

// The worst case of an agent or a debate would say little, so it gets a share of the budget, and
// ends when that is used. `tasks` are those that the budget is still to pay for.
Quote ManyCalls(const Dossier& dossier, const v1::Model& model, int64_t prompt_bytes,
                const v1::Usage& dearest, int64_t tasks) {
  const Quote first = OneCall(dossier, model, prompt_bytes, {});
  if (first.IsFree()) return first;
  if (!first.most) return {dearest, std::nullopt};
  v1::Usage most = ShareOfRest(dossier, std::clamp<int64_t>(tasks, 1, kSharesOfBudget));
  v1::Usage twice;
  AddUsage(twice, dearest, 2);
  RaiseTo(most, twice);
  RaiseTo(most, *first.most);
  return Bounded(first.least, most, dearest);
}

Quote OneComparison(const Dossier& dossier, const v1::Judge& judge, int64_t candidates, int turns,
                    const v1::Usage& dearest) {
  const int64_t bytes =
      TaskBytes(dossier.problem) + kJudgeOverheadBytes + std::ssize(judge.criteria()) +
      candidates * (dossier.progress.largest_candidate_bytes() + kMaxComparedFeedbackBytes + 200);
  return judge.steps() > 0 || turns > 0
             ? ManyCalls(dossier, judge.model(), bytes, dearest, kSharesOfBudget)
             : OneCall(dossier, judge.model(), bytes, dearest);
}

Quote Generation(const Dossier& dossier, const v1::Generator& generator,
                 const stored::GeneratorProgress& progress) {
  const v1::Problem& problem = dossier.problem;
  const v1::Usage& dearest = progress.dearest();
  if (generator.has_mutate()) return {};
  if (generator.has_per_call()) {
    v1::Usage declared;
    declared.set_input_tokens(std::max(generator.per_call().tokens(), Tokens(dearest)));
    declared.set_cost_usd(std::max(generator.per_call().cost_usd(), dearest.cost_usd()));
    return {declared, declared};
  }
  // A command or a worker that has answered, and has never told of a cost, is taken to have none.
  const bool free =
      progress.has_dearest() && dearest.ByteSizeLong() == 0 && generator.output_format().empty();
  if (!generator.has_model()) return free ? Quote() : Quote{dearest, std::nullopt};
  if (generator.has_agent())
    return ManyCalls(dossier, generator.model(), BriefBytes(dossier) + kPromptOverheadBytes,
                     dearest,
                     problem.budget().has_candidates()
                         ? problem.budget().candidates() - dossier.summary().counts().generated()
                         : kSharesOfBudget);
  const bool patch = problem.candidate().kind() == v1::CANDIDATE_KIND_PATCH;
  return OneCall(dossier, generator.model(), BriefBytes(dossier) + (patch ? FileBytes(problem) : 0),
                 dearest);
}

template <typename Progress>
const Progress& Of(const google::protobuf::Map<std::string, Progress>& all,
                   const std::string& name) {
  return all.contains(name) ? all.at(name) : Progress::default_instance();
}

}  // namespace

Quote QuoteFor(const Dossier& dossier, const v1::Generator& generator) {
  if (!IsCounted(dossier) || generator.has_manual()) return {};
  Quote quote = Generation(dossier, generator, Of(dossier.progress.generators(), generator.name()));
  if (quote.most) {
    const v1::Usage embedding = QuoteForEmbedding(dossier);
    AddUsage(quote.least, embedding);
    AddUsage(*quote.most, embedding);
  }
  return quote;
}

Quote QuoteFor(const Dossier& dossier, const v1::Stage& stage) {
  if (!IsCounted(dossier) || ModelOf(stage) == nullptr) return {};
  const v1::Usage dearest = DearestOf(dossier, stage);
  if (stage.has_tournament())
    return OneComparison(dossier, stage.tournament().judge(), 2, 0, dearest);
  const v1::Rubric& rubric = stage.rubric();
  return OneCall(dossier, rubric.model(),
                 TaskBytes(dossier.problem) + kJudgeOverheadBytes +
                     2 * static_cast<int64_t>(rubric.ByteSizeLong()) +
                     dossier.progress.largest_candidate_bytes() +
                     rubric.artifacts_size() * kMaxArtifactBytesShown,
                 dearest);
}

Quote QuoteForAdvice(const Dossier& dossier) {
  if (!IsCounted(dossier)) return {};
  return OneCall(dossier, dossier.problem.memory().advice().model(),
                 std::ssize(dossier.problem.statement()) + kJudgeOverheadBytes + kCondensedBytes,
                 dossier.progress.advice().dearest());
}

Quote QuoteFor(const Dossier& dossier, const stored::Task& task) {
  if (IsGeneration(task))
    return QuoteFor(dossier, *FindGenerator(dossier.problem, task.expansion().generator()));
  if (IsForStage(task)) return QuoteFor(dossier, dossier.problem.stages(task.stage()));
  if (task.kind() == v1::TASK_KIND_ADVICE) return QuoteForAdvice(dossier);
  if (!IsCounted(dossier) || !task.judge().has_model()) return {};
  const v1::Usage& dearest = Of(dossier.progress.dearest_judgements(), SortOf(task));
  if (task.kind() == v1::TASK_KIND_COMPARE)
    return OneComparison(dossier, task.judge(), task.trial().candidate_ids_size(),
                         task.trial().turns(), dearest);
  return OneCall(
      dossier, task.judge().model(),
      std::ssize(dossier.problem.statement()) + kJudgeOverheadBytes +
          (task.kind() == v1::TASK_KIND_NARROW ? kMaxTestNamesBytes
                                               : static_cast<int64_t>(task.ByteSizeLong())),
      dearest);
}

v1::Usage GuessForUnknown(const Dossier& dossier) { return ShareOfRest(dossier, kSharesOfBudget); }

v1::Usage DearestOf(const Dossier& dossier, const v1::Stage& stage) {
  return Of(dossier.progress.stages(), stage.name()).dearest();
}

v1::Usage QuoteForEmbedding(const Dossier& dossier) {
  const v1::Proximity& proximity = dossier.problem.search().proximity();
  if (!proximity.has_embeddings()) return {};
  return WorstCase(AsModel(proximity.embeddings()), kMaxEmbeddedBytes, 0, dossier.world.now);
}

std::string SortOf(const stored::Task& task) {
  return absl::StrCat(Word(task.kind()), " ", task.trial().turns(), " ", task.judge().steps(), " ",
                      task.judge().model().name());
}

}  // namespace coppice
