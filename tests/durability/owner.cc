#include "tests/durability/owner.h"

#include <google/protobuf/text_format.h>

#include "base/enums.h"
#include "base/problem/defaults.h"
#include "server/calls/once.h"
#include "server/calls/queries.h"
#include "server/policies/policy.h"
#include "tests/durability/hand.h"

namespace coppice::durability {
namespace {

Entry EntryOf(const v1::Problem& problem, const std::string& content, v1::Origin origin) {
  v1::Proposal proposal;
  proposal.set_content(content);
  Entry entry = Screen(problem, std::nullopt, proposal);
  entry.candidate.set_origin(origin);
  return entry;
}

}  // namespace

Owner::Owner(Timeline& timeline, Host& host, Witness& witness)
    : timeline_(timeline), host_(host), witness_(witness) {
  for (int64_t i = timeline_.Between(1, 2); i > 0; --i) {
    const Submission submission = Compose(problems_.emplace_back(absl::StrCat("p", i)));
    Insist<v1::SubmitProblemResponse>([submission](Core& core) { return core.Submit(submission); });
  }
  Act();
  Follow();
  Page("", 0);
}

bool Owner::IsContent(storage::Reader& reader) const {
  return unanswered_ == 0 && reader.UnfinishedProblems().empty() && cursor_ == reader.Cursor();
}

// A call may cost $1 at most. Either the money or the candidates run out first.
Submission Owner::Compose(const std::string& name) {
  const std::vector<std::string> policies = PolicyNames();
  std::string text = absl::StrCat(
      "name: '", name, "' candidate {suffix: '.py'} stages {worker: 'any'} ",
      "generators {model {name: 'm' input_price: 0 output_price: 1000 max_tokens: 1000}} ");
  absl::StrAppend(&text, "search {policy: '",
                  policies[timeline_.Between(0, std::ssize(policies) - 1)], "'} ");
  absl::StrAppend(&text, "budget {candidates: 16 cost_usd: ", timeline_.Between(6, 20), "} ");
  if (timeline_.OneIn(2))
    absl::StrAppend(&text, "stages {worker: 'any' doubtful: ", timeline_.Between(0, 1), "} ");
  if (timeline_.OneIn(3))
    text += "stages {worker: 'any' round {size: 4 top: 2 by {metric: 'lab'}}} ";
  if (timeline_.OneIn(2)) text += "stages {worker: 'any' holdout: true} ";
  if (timeline_.OneIn(3)) text += "approaches {patience: 2} ";
  absl::StrAppend(&text, "selection {sign_off: ", timeline_.OneIn(4) ? 1 : 0, " by {",
                  timeline_.OneIn(2) ? "score" : "confirm", " {}}}");
  Submission submission = {.fresh_seed = timeline_.Between(1, 1'000'000)};
  if (!google::protobuf::TextFormat::ParseFromString(text, &submission.problem))
    throw std::invalid_argument(text);
  FillDefaults(submission.problem);
  submission.seeds.push_back(EntryOf(submission.problem, "x = 0", v1::ORIGIN_SEED));
  return submission;
}

template <typename Response>
void Owner::Insist(const std::function<absl::StatusOr<Response>(Core&)>& change,
                   const std::function<void(const Response&)>& overhear) {
  struct Attempt {
    Owner& owner;
    std::string id;
    Change<Response> change;
    std::function<void(const Response&)> overhear;

    void operator()() const {
      owner.host_.Call<Response>([*this](Core& core) { return ApplyOnce(core, id, id, change); },
                                 [*this](const absl::StatusOr<Response>& answer) {
                                   if (absl::IsUnavailable(answer.status()))
                                     return owner.timeline_.After(absl::Milliseconds(300), *this);
                                   --owner.unanswered_;
                                 },
                                 overhear);
    }
  };
  ++unanswered_;
  Attempt{*this, absl::StrCat(++requests_), change, overhear}();
}

void Owner::Act() {
  timeline_.After(timeline_.Millis(500, 4000), [this] { Act(); });
  const std::string name = problems_[timeline_.Between(0, std::ssize(problems_) - 1)];
  if (timeline_.Mishap(2)) return Decide(name);
  if (timeline_.Mishap(3)) return AddCandidate(name);
  if (timeline_.Mishap(6)) return Rescore(name);
  if (timeline_.Mishap(8)) {
    return Steer(name, [](Search& search) {
      v1::SelectionSettings settings;
      settings.set_finalists(3);
      v1::Confirm& confirm = *settings.add_by()->mutable_confirm();
      confirm.set_probes(1);
      confirm.set_race(2);
      confirm.set_runs(2);
      return search.Select(settings).status();
    });
  }
  if (timeline_.Mishap(10))
    return Steer(name, [](Search& search) { return search.Pause("a moment"); });
  if (timeline_.Mishap(10)) {
    return Steer(name, [](Search& search) {
      v1::Budget more;
      more.set_cost_usd(search.Summarize().budget().cost_usd() + 2);
      return search.RaiseBudget(more);
    });
  }
  if (timeline_.OneIn(2)) return Steer(name, &Search::Resume);
  Steer(name, [](Search& search) {
    v1::Decision approval;
    approval.set_kind(v1::DECISION_KIND_APPROVE);
    return search.Decide(approval).status();
  });
}

void Owner::Steer(const std::string& problem, const std::function<absl::Status(Search&)>& step) {
  Insist<v1::Summary>([problem, step](Core& core) -> absl::StatusOr<v1::Summary> {
    ASSIGN_OR_RETURN(Search * search, core.Find(problem));
    RETURN_IF_ERROR(step(*search));
    return search->Summarize();
  });
}

// Many are refused, as a user's would be. An overruling goes to a candidate that was stopped.
void Owner::Decide(const std::string& problem) {
  constexpr v1::DecisionKind kKinds[] = {v1::DECISION_KIND_VETO,     v1::DECISION_KIND_VETO,
                                         v1::DECISION_KIND_OVERRULE, v1::DECISION_KIND_OVERRULE,
                                         v1::DECISION_KIND_OVERRULE, v1::DECISION_KIND_PIN,
                                         v1::DECISION_KIND_UNPIN,    v1::DECISION_KIND_BAN,
                                         v1::DECISION_KIND_UNBAN,    v1::DECISION_KIND_REJECT};
  v1::Decision asked;
  asked.set_kind(kKinds[timeline_.Between(0, std::ssize(kKinds) - 1)]);
  asked.set_descendants(timeline_.OneIn(3));
  asked.set_approach(AnyApproach(timeline_));
  if (timeline_.OneIn(2)) asked.set_score(static_cast<double>(timeline_.Between(1, 100)));
  Insist<v1::Decision>(
      [problem, asked,
       draw = timeline_.Between(0, 1000)](Core& core) -> absl::StatusOr<v1::Decision> {
        ASSIGN_OR_RETURN(const stored::Progress progress, core.journal().RequireProgress(problem));
        std::vector<int64_t> ids;
        core.journal().VisitCandidates(
            progress.problem_id(), {}, 0, [&](const v1::Candidate& each) {
              if (asked.kind() != v1::DECISION_KIND_OVERRULE || !each.has_score())
                ids.push_back(each.id());
              return true;
            });
        v1::Decision decision = asked;
        decision.set_candidate_id(ids.empty() ? 1 : ids[draw % ids.size()]);
        return core.Find(problem).value()->Decide(decision);
      },
      [this](const v1::Decision& made) { witness_.Count("decisions to " + Word(made.kind())); });
}

// With the same problem, another metric, the other goal, or another cap on a candidate's size.
void Owner::Rescore(const std::string& problem) {
  Insist<v1::SubmitProblemResponse>(
      [problem,
       draw = timeline_.Between(0, 3)](Core& core) -> absl::StatusOr<v1::SubmitProblemResponse> {
        ASSIGN_OR_RETURN(const stored::Progress progress, core.journal().RequireProgress(problem));
        Submission submission = {
            .problem = core.journal().GetProblem(progress.problem_id(), progress.revision()),
            .reverify = true};
        v1::Objective& objective = *submission.problem.mutable_objective();
        v1::CandidateSettings& candidate = *submission.problem.mutable_candidate();
        if (draw == 1) objective.set_metric(objective.metric() == "score" ? "speed" : "score");
        if (draw == 2)
          objective.set_goal(objective.goal() == v1::GOAL_MAXIMIZE ? v1::GOAL_MINIMIZE
                                                                   : v1::GOAL_MAXIMIZE);
        if (draw == 3) candidate.set_max_size_bytes(candidate.max_size_bytes() == 0 ? 15 : 0);
        submission.seeds.push_back(EntryOf(submission.problem, "x = 0", v1::ORIGIN_SEED));
        return core.Submit(std::move(submission));
      },
      [this](const v1::SubmitProblemResponse&) { witness_.Count("rescorings"); });
}

void Owner::AddCandidate(const std::string& problem) {
  const std::string content = absl::StrCat("y = ", requests_);
  const auto problem_id = std::make_shared<int64_t>();
  Insist<v1::Candidate>(
      [=](Core& core) -> absl::StatusOr<v1::Candidate> {
        ASSIGN_OR_RETURN(const stored::Progress progress, core.journal().RequireProgress(problem));
        *problem_id = progress.problem_id();
        return core.Find(problem).value()->Submit(
            EntryOf(core.journal().GetProblem(*problem_id, 1), content, v1::ORIGIN_SUBMITTED));
      },
      [=, this](const v1::Candidate& added) {
        witness_.Submitted(*problem_id, content, added.id());
      });
}

// As the daemon's readers do, these two see only what has been committed.
void Owner::Follow() {
  using Events = std::vector<v1::Event>;
  host_.Call<Events>(
      [this, cursor = cursor_, most = timeline_.Between(1, 60)](Core&) -> absl::StatusOr<Events> {
        Events events;
        RETURN_IF_ERROR(host_.backend().database.Read([&](storage::Reader& reader) {
          reader.VisitEvents(0, cursor, [&](const v1::Event& event) {
            events.push_back(event);
            return std::ssize(events) < most;
          });
          return absl::OkStatus();
        }));
        return events;
      },
      [this](const absl::StatusOr<Events>& events) {
        for (const v1::Event& event : events.value_or(Events())) {
          witness_.Streamed(event);
          cursor_ = event.cursor();
        }
        timeline_.After(timeline_.Millis(100, 4000), [this] { Follow(); });
      });
}

void Owner::Page(const std::string& token, int64_t last_id) {
  using Response = v1::ListCandidatesResponse;
  v1::ListCandidatesRequest request;
  request.set_problem(problems_[0]);
  request.set_page_token(token);
  request.set_page_size(static_cast<int>(timeline_.Between(1, 5)));
  host_.Call<Response>(
      [this, request](Core&) -> absl::StatusOr<Response> {
        Response page;
        RETURN_IF_ERROR(host_.backend().database.Read(
            [&](storage::Reader& reader) { return queries::Answer(reader, request, page); }));
        return page;
      },
      [=, this](const absl::StatusOr<Response>& page) {
        const std::string next = page.ok() ? page->next_page_token() : token;
        int64_t id = last_id;
        for (int i = 0; page.ok() && i < page->candidates_size(); ++i)
          witness_.Require(Checker::kRequests, page->candidates(i).id() == ++id,
                           "the pages have a gap or a repeat after #", last_id);
        timeline_.After(timeline_.Millis(100, 6000),
                        [=, this] { Page(next, next.empty() ? 0 : id); });
      });
}

}  // namespace coppice::durability
