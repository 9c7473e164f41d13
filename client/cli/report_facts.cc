#include "client/cli/report_facts.h"

#include <algorithm>

#include "base/errors.h"

namespace coppice {
namespace {

constexpr size_t kFailuresKept = 10;

absl::Status GatherFailures(const Session& session, std::vector<v1::Lesson>& failures) {
  auto request = About<v1::ListLessonsRequest>(session.problem);
  request.set_page_size(1000);
  request.set_include_retired(true);
  return session.client.ForEachPage(request, [&](const v1::ListLessonsResponse& page) {
    for (const v1::Lesson& lesson : page.lessons()) {
      if (lesson.kind() == v1::LESSON_KIND_FAILURE) failures.push_back(lesson);
    }
    std::ranges::stable_sort(failures, std::greater<>(), &v1::Lesson::count);
    failures.resize(std::min(failures.size(), kFailuresKept));
    return true;
  });
}

absl::Status GatherBest(const Session& session, ReportFacts& facts) {
  auto one = About<v1::GetCandidateRequest>(session.problem);
  one.set_id(facts.summary.best().id());
  ASSIGN_OR_RETURN(facts.best, session.client.Send(one));

  auto line = About<v1::GetLineageRequest>(session.problem);
  line.set_candidate_id(one.id());
  line.set_page_size(1000);
  RETURN_IF_ERROR(session.client.ForEachPage(line, [&](const v1::GetLineageResponse& page) {
    for (const v1::Candidate& each : page.candidates())
      facts.lineage.emplace_back(each).clear_feedback();
    return true;
  }));
  std::ranges::reverse(facts.lineage);
  one.set_id(facts.lineage.front().id());
  ASSIGN_OR_RETURN(const auto root, session.client.Send(one));
  facts.root_content = root.candidate().content();

  auto request = About<v1::GetSelectionRequest>(session.problem);
  request.set_id(facts.summary.best().selection_id());
  const auto found = session.client.Send(request);
  if (found.ok()) facts.selection = found->selection();
  return absl::IsNotFound(found.status()) ? absl::OkStatus() : found.status();
}

}  // namespace

absl::StatusOr<ReportFacts> ReportFacts::Gather(const Session& session) {
  const SearchClient& client = session.client;
  ASSIGN_OR_RETURN(const auto stored, client.Send(About<v1::GetProblemRequest>(session.problem)));
  ReportFacts facts = {stored.problem(), stored.summary()};
  ASSIGN_OR_RETURN(facts.funnel, client.Send(About<v1::GetFunnelRequest>(session.problem)));
  RETURN_IF_ERROR(GatherFailures(session, facts.failures));
  RETURN_IF_ERROR(client.ForEachPage(
      About<v1::ListDecisionsRequest>(session.problem), [&](const v1::ListDecisionsResponse& page) {
        facts.decisions.insert(facts.decisions.end(), page.decisions().begin(),
                               page.decisions().end());
        return true;
      }));
  if (facts.summary.has_best()) RETURN_IF_ERROR(GatherBest(session, facts));
  return facts;
}

}  // namespace coppice
