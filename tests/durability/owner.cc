#include "tests/durability/owner.h"

#include <google/protobuf/text_format.h>

#include "base/problem/defaults.h"
#include "server/calls/once.h"
#include "server/calls/queries.h"
#include "server/policies/policy.h"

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
  if (timeline_.OneIn(2)) text += "stages {worker: 'any'} ";
  if (timeline_.OneIn(2)) text += "stages {worker: 'any' holdout: true} ";
  text += timeline_.OneIn(2) ? "selection {by {score {}}}" : "selection {by {confirm {}}}";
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
  timeline_.After(timeline_.Millis(1000, 8000), [this] { Act(); });
  const std::string name = problems_[timeline_.Between(0, std::ssize(problems_) - 1)];
  const auto steer = [&](const std::function<absl::Status(Search&)>& step) {
    Insist<v1::Summary>([name, step](Core& core) -> absl::StatusOr<v1::Summary> {
      ASSIGN_OR_RETURN(Search * search, core.Find(name));
      RETURN_IF_ERROR(step(*search));
      return search->Summarize();
    });
  };
  if (timeline_.Mishap(3)) return AddCandidate(name);
  if (timeline_.Mishap(10)) return steer([](Search& search) { return search.Pause("a moment"); });
  if (!timeline_.Mishap(10)) return steer(&Search::Resume);
  steer([](Search& search) {
    v1::Budget more;
    more.set_cost_usd(search.Summarize().budget().cost_usd() + 2);
    return search.RaiseBudget(more);
  });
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
