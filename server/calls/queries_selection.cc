#include "base/times.h"
#include "server/calls/page.h"
#include "server/calls/queries.h"
#include "server/search/tasks.h"

namespace coppice::queries {
namespace {

absl::StatusOr<v1::Selection> RequireSelection(Reader& reader, const stored::Progress& progress,
                                               int64_t id) {
  if (auto selection = reader.FindSelection(progress.problem_id(), id))
    return *std::move(selection);
  return Error(v1::ERROR_REASON_SELECTION_NOT_FOUND, "`", progress.summary().name(),
               "` has no such selection");
}

v1::OpenTask Describe(const v1::Problem& problem, const stored::Task& task) {
  v1::OpenTask open;
  open.set_id(task.id());
  open.set_selection_id(task.selection_id());
  open.set_kind(task.trial().kind() == v1::TASK_KIND_COMPARE ? v1::TASK_KIND_COMPARE : task.kind());
  open.set_role(NeedsOf(problem, task).role);
  if (task.has_manual()) *open.mutable_manual() = task.manual();
  open.set_name(IsForStage(task) ? problem.stages(task.stage()).name()
                                 : task.expansion().generator());
  *open.mutable_candidate_ids() =
      IsGeneration(task) ? task.expansion().parent_ids() : task.trial().candidate_ids();
  if (open.candidate_ids().empty() && task.candidate_id() != 0)
    open.add_candidate_ids(task.candidate_id());
  return open;
}

}  // namespace

absl::Status Answer(Reader& reader, const v1::GetSelectionRequest& request,
                    v1::GetSelectionResponse& response) {
  ASSIGN_OR_RETURN(const stored::Progress progress, reader.RequireProgress(request.problem()));
  ASSIGN_OR_RETURN(
      *response.mutable_selection(),
      RequireSelection(reader, progress,
                       request.id() == 0 ? progress.last_selection_id() : request.id()));
  response.set_cursor(reader.Cursor());
  return absl::OkStatus();
}

absl::Status Answer(Reader& reader, const v1::ListSelectionsRequest& request,
                    v1::ListSelectionsResponse& response) {
  ASSIGN_OR_RETURN(const stored::Progress progress, reader.RequireProgress(request.problem()));
  ASSIGN_OR_RETURN(auto page, Page<v1::ListSelectionsResponse>::Open(request, response));
  reader.VisitSelections(
      progress.problem_id(), page.last_id(), [&](const v1::Selection& selection) {
        return page.Add(selection.id(), selection, *response.mutable_selections());
      });
  response.set_cursor(reader.Cursor());
  return absl::OkStatus();
}

absl::Status Answer(Reader& reader, const v1::ListTrialsRequest& request,
                    v1::ListTrialsResponse& response) {
  ASSIGN_OR_RETURN(const stored::Progress progress, reader.RequireProgress(request.problem()));
  ASSIGN_OR_RETURN(auto page, Page<v1::ListTrialsResponse>::Open(request, response));
  v1::Selection selection;
  if (request.selection_id() != 0) {
    ASSIGN_OR_RETURN(selection, RequireSelection(reader, progress, request.selection_id()));
  }
  reader.VisitTrials(progress.problem_id(), selection.docket_id(), page.last_id(),
                     request.include_transcripts(), [&](const v1::Trial& trial) {
                       return page.Add(trial.id(), trial, *response.mutable_trials());
                     });
  response.set_cursor(reader.Cursor());
  return absl::OkStatus();
}

absl::Status Answer(Reader& reader, const v1::ListDecisionsRequest& request,
                    v1::ListDecisionsResponse& response) {
  ASSIGN_OR_RETURN(const stored::Progress progress, reader.RequireProgress(request.problem()));
  ASSIGN_OR_RETURN(auto page, Page<v1::ListDecisionsResponse>::Open(request, response));
  reader.VisitDecisions(progress.problem_id(), page.last_id(), [&](const v1::Decision& decision) {
    return page.Add(decision.id(), decision, *response.mutable_decisions());
  });
  response.set_cursor(reader.Cursor());
  return absl::OkStatus();
}

absl::Status Answer(Reader& reader, const v1::ListTasksRequest& request,
                    v1::ListTasksResponse& response) {
  ASSIGN_OR_RETURN(const stored::Progress progress, reader.RequireProgress(request.problem()));
  ASSIGN_OR_RETURN(auto page, Page<v1::ListTasksResponse>::Open(request, response));
  const v1::Problem problem = reader.GetProblem(progress.problem_id(), progress.revision());
  std::map<int64_t, stored::Lease> holders;
  for (const stored::Lease& lease : reader.LiveLeases()) {
    // With no daemon, nothing has ended a lease whose term is over.
    if (lease.problem_id() == progress.problem_id() &&
        (!lease.has_deadline() || FromProto(lease.deadline()) > Now()))
      holders[lease.task().id()] = lease;
  }
  for (const stored::Task& task : reader.OpenTasks(progress.problem_id())) {
    if (task.id() <= page.last_id() || (request.only_manual() && !task.has_manual())) continue;
    v1::OpenTask open = Describe(problem, task);
    const stored::Lease& lease = holders[task.id()];
    open.set_holder(lease.worker_name());
    if (lease.has_deadline()) *open.mutable_deadline() = lease.deadline();
    if (!page.Add(task.id(), std::move(open), *response.mutable_tasks())) break;
  }
  response.set_cursor(reader.Cursor());
  return absl::OkStatus();
}

}  // namespace coppice::queries
