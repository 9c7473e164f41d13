#include <algorithm>

#include "absl/strings/str_join.h"
#include "base/errors.h"
#include "base/problem/approach.h"
#include "base/problem/cascade.h"
#include "base/problem/changes.h"
#include "base/problem/selectors.h"
#include "base/times.h"
#include "google/protobuf/util/message_differencer.h"
#include "server/search/rescoring.h"
#include "server/search/scoreboard.h"
#include "server/search/search.h"
#include "server/search/warnings.h"

namespace coppice {
namespace {

void Describe(const v1::Problem& problem, v1::Summary& summary) {
  summary.set_name(problem.name());
  summary.set_namespace_(problem.memory().namespace_());
  summary.set_seed(problem.search().seed());
  summary.set_policy(problem.search().policy());
  summary.mutable_approaches()->set_wanted(problem.approaches().distinct());
  *summary.mutable_budget() = problem.budget();
  *summary.mutable_objective() = problem.objective();
  if (const int stage = RoundStage(problem); stage >= 0)
    summary.mutable_rounds()->set_budget(problem.stages(stage).round().budget());
}

template <typename Amount>
absl::Status CheckRaise(absl::string_view name, bool asked, bool limited, Amount wanted,
                        Amount present) {
  if (!asked || (limited && wanted >= present)) return absl::OkStatus();
  return Error(v1::ERROR_REASON_INVALID_REQUEST, "budget.", name,
               limited ? " is below the present total" : " has no limit to raise");
}

}  // namespace

stored::Progress Search::Create(World& world, Submission& submission) {
  v1::Problem& problem = submission.problem;
  if (!problem.search().has_seed()) problem.mutable_search()->set_seed(submission.fresh_seed);
  stored::Progress progress;
  progress.set_problem_id(world.journal.AddProblem(problem.name()));
  progress.set_revision(1);
  progress.set_verifier_version(1);
  v1::Summary& summary = *progress.mutable_summary();
  Describe(problem, summary);
  if (submission.forked_from) *summary.mutable_forked_from() = *submission.forked_from;
  summary.mutable_counts();
  summary.mutable_spent();
  summary.mutable_elapsed();
  *summary.mutable_create_time() = ToProto(world.now);
  world.journal.AddRevision(progress.problem_id(), progress.revision(), problem);
  world.journal.PutProgress(progress);
  return progress;
}

void Search::Begin(std::vector<Entry> seeds) {
  Run();
  scoreboard::Reset(dossier_);
  baselines_.Begin();
  Sow(std::move(seeds));
  Review();
}

void Search::Sow(std::vector<Entry> seeds) {
  const int64_t known = dossier_.progress.last_candidate_id();
  dossier_.progress.clear_scaffold_id();
  for (Entry& seed : seeds) {
    int64_t id = known == 0 ? 0 : dossier_.journal().FindOriginal(dossier_.id(), seed.fingerprint);
    if (id == 0) id = tree_.Admit(std::move(seed)).id();
    if (dossier_.progress.scaffold_id() == 0) dossier_.progress.set_scaffold_id(id);
  }
}

absl::StatusOr<v1::SubmitProblemResponse> Search::Revise(Submission submission) {
  v1::Problem& problem = submission.problem;
  if (!problem.search().has_seed())
    problem.mutable_search()->set_seed(dossier_.problem.search().seed());
  for (const stored::Ban& ban : dossier_.progress.bans()) {
    if (!IsBanned(problem.approaches(), ban.approach()))
      problem.mutable_approaches()->add_banned(ban.approach());
  }
  const bool forked = dossier_.summary().has_forked_from();
  if (forked && problem.memory().namespace_() == problem.name())
    problem.mutable_memory()->set_namespace_(dossier_.problem.memory().namespace_());
  Changes changes = Compare(dossier_.problem, problem);
  if (submission.reverify && changes.scoring.empty())
    changes.scoring.emplace_back("nothing that gives a score");
  const bool rescoring = !changes.scoring.empty();
  std::vector<std::string> lines = changes.scoring;
  lines.insert(lines.end(), changes.other.begin(), changes.other.end());

  v1::SubmitProblemResponse response;
  if (!lines.empty()) {
    RETURN_IF_ERROR(RefuseIfCancelled());
    const v1::Counts& counts = dossier_.summary().counts();
    if (rescoring && !submission.rescore && !submission.reverify &&
        counts.generated() + counts.submitted() > 0) {
      return Error(v1::ERROR_REASON_SCORING_CHANGED, "the scoring of `", problem.name(),
                   "` has changed, so old scores would not compare with new ones:\n  ",
                   absl::StrJoin(changes.scoring, "\n  "));
    }
    Install(std::move(problem), lines, rescoring);
    if (!forked) Sow(std::move(submission.seeds));
    response.mutable_changes()->Assign(lines.begin(), lines.end());
    response.set_rescored(rescoring);
  }
  Reopen();
  Review();
  *response.mutable_summary() = Summarize();
  return response;
}

absl::Status Search::RaiseBudget(const v1::Budget& budget) {
  RETURN_IF_ERROR(RefuseIfCancelled());
  const v1::Budget& now = dossier_.problem.budget();
  RETURN_IF_ERROR(CheckRaise("candidates", budget.has_candidates(), now.has_candidates(),
                             budget.candidates(), now.candidates()));
  RETURN_IF_ERROR(
      CheckRaise("tokens", budget.has_tokens(), now.has_tokens(), budget.tokens(), now.tokens()));
  RETURN_IF_ERROR(CheckRaise("cost_usd", budget.has_cost_usd(), now.has_cost_usd(),
                             budget.cost_usd(), now.cost_usd()));
  RETURN_IF_ERROR(CheckRaise("time", budget.has_time(), now.has_time(), FromProto(budget.time()),
                             FromProto(now.time())));
  v1::Problem problem = dossier_.problem;
  if (budget.has_time()) problem.mutable_budget()->clear_time();
  problem.mutable_budget()->MergeFrom(budget);
  const Changes changes = Compare(dossier_.problem, problem);
  if (!changes.other.empty()) Install(std::move(problem), changes.other, false);
  Reopen();
  Review();
  return absl::OkStatus();
}

void Search::Install(v1::Problem problem, const std::vector<std::string>& changes, bool rescored) {
  // A generator that has changed starts afresh: its old calls say nothing of its new price.
  for (const v1::Generator& old : dossier_.problem.generators()) {
    const bool kept =
        std::any_of(problem.generators().begin(), problem.generators().end(),
                    [&](const v1::Generator& generator) {
                      return google::protobuf::util::MessageDifferencer::Equals(old, generator);
                    });
    if (!kept) dossier_.progress.mutable_generators()->erase(old.name());
  }
  const bool only_budget = std::ranges::all_of(
      changes, [](const std::string& line) { return line.starts_with("budget."); });
  const v1::Problem before = std::exchange(dossier_.problem, std::move(problem));
  dossier_.progress.set_revision(dossier_.progress.revision() + 1);
  dossier_.journal().AddRevision(dossier_.id(), dossier_.progress.revision(), dossier_.problem);
  Describe(dossier_.problem, dossier_.mutable_summary());
  dispatcher_.ReadNeeds();
  prices_hold_until_ = absl::InfinitePast();
  Withdraw(dossier_, v1::WARNING_KIND_UNBOUNDED_CALLS);
  v1::Event event;
  event.mutable_problem_changed()->mutable_changes()->Assign(changes.begin(), changes.end());
  event.mutable_problem_changed()->set_rescored(rescored);
  dossier_.Emit(event);

  for (const stored::Task& task : tasks_.All()) {
    const v1::Generator* generator = FindGenerator(dossier_.problem, task.expansion().generator());
    if (IsGeneration(task) &&
        (generator == nullptr || generator->has_manual() != task.has_manual()))
      tree_.EndExpansion(task);
  }
  if (rescored) {
    Rescore(before, dossier_, tasks_, history_, tree_);
    baselines_.Begin();
    Describe(dossier_.problem, dossier_.mutable_summary());
  } else if (!only_budget) {
    if (ChangesTheChoice(before.selection(), dossier_.problem.selection()))
      scoreboard::Unseat(dossier_);
    history_.SettingsChanged();
  }
  // An owner who changes anything wants it tried again.
  if (IsFinished() && dossier_.summary().convergence().diverged() &&
      dossier_.summary().stop_reason() != v1::STOP_REASON_BUDGET)
    history_.Forgive();
}

absl::Status Search::Pause(const std::string& message) {
  RETURN_IF_ERROR(RefuseIfFinished());
  PauseFor(v1::PAUSE_REASON_OWNER, message);
  return absl::OkStatus();
}

absl::Status Search::Resume() {
  RETURN_IF_ERROR(RefuseIfFinished());
  if (IsRunning()) return absl::OkStatus();
  Run();
  Review();
  return absl::OkStatus();
}

void Search::Cancel() {
  if (!IsFinished()) Finish({v1::STOP_REASON_CANCELLED, "", "cancelled by its owner"});
}

absl::StatusOr<v1::Candidate> Search::Submit(Entry entry) {
  RETURN_IF_ERROR(RefuseIfCancelled());
  if (stop_rules_.AtOnce()) RETURN_IF_ERROR(RefuseIfFinished());
  v1::Candidate candidate = tree_.Admit(std::move(entry));
  Reopen();
  Review();
  return candidate;
}

absl::StatusOr<v1::Selection> Search::Select(const v1::SelectionSettings& settings) {
  constexpr size_t kMostOpen = 8;
  if (!dossier_.progress.has_leader())
    return Error(v1::ERROR_REASON_NOTHING_PASSED, "no candidate of `", dossier_.problem.name(),
                 "` has passed");
  if (std::ranges::any_of(settings.by(), HasTrials)) RETURN_IF_ERROR(RefuseIfCancelled());
  if (const v1::Selection* begun = selections_.Running(settings)) return *begun;
  if (selections_.open() >= kMostOpen)
    return Error(v1::ERROR_REASON_WRONG_STATE, kMostOpen, " selections are open");
  const v1::Selection selection =
      selections_.Start(settings, RefuseIfCancelled().ok() && stop_rules_.Check());
  Reopen();
  Review();
  return selection;
}

absl::Status Search::RefuseIfCancelled() const {
  return dossier_.summary().stop_reason() == v1::STOP_REASON_CANCELLED ? RefuseIfFinished()
                                                                       : absl::OkStatus();
}

absl::Status Search::RefuseIfFinished() const {
  if (!IsFinished()) return absl::OkStatus();
  return Error(v1::ERROR_REASON_PROBLEM_FINISHED, "`", dossier_.problem.name(),
               "` has finished: ", dossier_.summary().state_message());
}

}  // namespace coppice
