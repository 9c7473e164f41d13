#include "server/web/metrics.h"

#include <prometheus/counter.h>
#include <prometheus/gauge.h>
#include <prometheus/registry.h>
#include <prometheus/text_serializer.h>

#include <map>

#include "base/enums.h"
#include "base/errors.h"
#include "base/problem/needs.h"
#include "base/times.h"
#include "base/usage.h"
#include "coppice/v1/search_service.pb.h"
#include "coppice/v1/view_service.pb.h"

namespace coppice {
namespace {

using prometheus::Labels;

// Samples with one name and equal labels add up.
class Scrape {
 public:
  template <typename Number>
  void Gauge(const std::string& name, const std::string& help, const Labels& labels, Number value) {
    prometheus::BuildGauge()
        .Name("coppice_" + name)
        .Help(help)
        .Register(registry_)
        .Add(labels)
        .Increment(static_cast<double>(value));
  }

  template <typename Number>
  void Counter(const std::string& name, const std::string& help, const Labels& labels,
               Number value) {
    prometheus::BuildCounter()
        .Name("coppice_" + name + "_total")
        .Help(help)
        .Register(registry_)
        .Add(labels)
        .Increment(static_cast<double>(value));
  }

  std::string Text() const { return prometheus::TextSerializer().Serialize(registry_.Collect()); }

 private:
  prometheus::Registry registry_;
};

Labels With(Labels labels, const std::string& name, const std::string& value) {
  labels[name] = value;
  return labels;
}

void AddDaemon(const v1::GetDaemonResponse& daemon, Scrape& scrape) {
  scrape.Gauge("build_info", "Always 1.", {{"version", daemon.version()}}, 1);
  scrape.Gauge("start_time_seconds", "When the daemon started, in Unix time.", {},
               daemon.start_time().seconds());
  scrape.Gauge("storage_ok", "0 while writes fail.", {}, daemon.storage_error().empty());
  scrape.Counter("commits", "Groups of commands carried out.", {}, daemon.commits());
  scrape.Counter("commit_seconds", "Time that the writer thread spent on them.", {},
                 absl::ToDoubleSeconds(FromProto(daemon.commit_time())));
}

void AddBudget(const v1::Budget& budget, const Labels& problem, Scrape& scrape) {
  if (budget.has_candidates())
    scrape.Gauge("budget_candidates", "The limit on answers.", problem, budget.candidates());
  if (budget.has_tokens())
    scrape.Gauge("budget_tokens", "The limit on tokens.", problem, budget.tokens());
  if (budget.has_cost_usd())
    scrape.Gauge("budget_usd", "The limit on money.", problem, budget.cost_usd());
  if (budget.has_time())
    scrape.Gauge("budget_seconds", "The limit on running time.", problem,
                 absl::ToDoubleSeconds(FromProto(budget.time())));
}

void AddProblem(const v1::Summary& summary, Scrape& scrape) {
  const Labels problem = {{"problem", summary.name()}};
  for (const std::string& state : EnumWords(v1::ProblemState_descriptor()))
    scrape.Gauge("problem_state", "1 for the state that it is in.", With(problem, "state", state),
                 state == Word(summary.state()));
  for (const std::string& word : EnumWords(v1::Diagnosis_descriptor()))
    scrape.Gauge("diagnosis", "1 for its present diagnosis.", With(problem, "diagnosis", word),
                 word == Word(summary.convergence().diagnosis()));
  scrape.Gauge("awaits_person", "1 while only a person can move it on.", problem,
               summary.awaits_person());
  scrape.Gauge("paused_by_fault", "1 while a fault keeps it paused.", problem,
               summary.pause_reason() == v1::PAUSE_REASON_FAULT);
  scrape.Gauge("warnings", "What its owner should look at.", problem, summary.warnings_size());
  if (summary.has_best())
    scrape.Gauge("best_score", "The score of its best candidate.", problem, summary.best().score());
  const v1::Counts& counts = summary.counts();
  scrape.Counter("generated", "Answers of generators.", problem, counts.generated());
  for (const auto& [status, count] :
       std::map<std::string, int64_t>{{"pending", counts.pending()},
                                      {"passed", counts.passed()},
                                      {"failed", counts.failed()},
                                      {"duplicate", counts.duplicate()},
                                      {"partial", counts.partial()},
                                      {"vetoed", counts.vetoed()}})
    scrape.Gauge("candidates", "Without the seeds.", With(problem, "status", status), count);
  // A counter may not fall, as it would when a late report takes the place of its reserve.
  v1::Usage reported = summary.spent();
  AddUsage(reported, summary.unaccounted(), -1);
  for (const auto& [direction, count] :
       {std::pair("input", reported.input_tokens()), std::pair("output", reported.output_tokens())})
    scrape.Counter("tokens", "Tokens spent.", With(problem, "direction", direction), count);
  scrape.Counter("cost_usd", "Money spent.", problem, reported.cost_usd());
  scrape.Gauge("unaccounted_usd", "Money that calls which were cut off may have cost.", problem,
               summary.unaccounted().cost_usd());
  scrape.Counter("running_seconds", "Time spent running.", problem,
                 absl::ToDoubleSeconds(FromProto(summary.elapsed())));
  AddBudget(summary.budget(), problem, scrape);
}

void AddWorker(const std::string& role, const v1::AttachedWorker& worker, Scrape& scrape) {
  const Labels labels = {{"role", role}};
  scrape.Gauge("workers", "Attached workers.", labels, !worker.name().empty());
  scrape.Gauge("slots", "Tasks that they can do at once.", labels, worker.slots());
  scrape.Gauge("busy_slots", "Leases that they hold.", labels, worker.busy());
}

void AddQueue(const v1::TaskQueue& queue, Scrape& scrape) {
  const Labels labels = {{"problem", queue.problem()},
                         {"role", queue.manual() ? "person" : Word(queue.role())}};
  scrape.Gauge("tasks_waiting", "Open tasks that no one holds.", labels, queue.waiting());
  scrape.Gauge("tasks_leased", "Open tasks that someone holds.", labels, queue.leased());
}

// For workers that allow all, and have no label.
void AddDemand(const RpcBridge& bridge, v1::Role role, Scrape& scrape) {
  v1::GetDemandRequest request;
  request.mutable_offer()->set_role(role);
  for (const std::string& word : kPermissions)
    request.mutable_offer()->add_labels(PermissionLabel(word));
  if (const auto demand = bridge.Call<v1::GetDemandResponse>(request); demand.ok())
    scrape.Gauge("wanted_slots", "Slots that would be busy, for a scheduler to follow.",
                 {{"role", Word(role)}}, demand->wanted_slots());
}

template <typename Response, typename Request, typename Take>
absl::Status ForEachPage(const RpcBridge& bridge, Request request, const Take& take) {
  request.set_page_size(1000);
  do {
    ASSIGN_OR_RETURN(const Response page, bridge.Call<Response>(request));
    take(page);
    request.set_page_token(page.next_page_token());
  } while (!request.page_token().empty());
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<std::string> MetricsText(const RpcBridge& bridge) {
  Scrape scrape;
  ASSIGN_OR_RETURN(const auto daemon, bridge.Call<v1::GetDaemonResponse>(v1::GetDaemonRequest()));
  AddDaemon(daemon, scrape);
  RETURN_IF_ERROR(ForEachPage<v1::ListProblemsResponse>(
      bridge, v1::ListProblemsRequest(), [&](const auto& page) {
        for (const v1::Summary& summary : page.summaries()) AddProblem(summary, scrape);
      }));
  // So that a role with no worker reads 0, and an alert can fire.
  for (const std::string& role : EnumWords(v1::Role_descriptor())) AddWorker(role, {}, scrape);
  // The roster is behind the writer. While that fails, `storage_ok` must still get out.
  ForEachPage<v1::ListWorkersResponse>(bridge, v1::ListWorkersRequest(), [&](const auto& page) {
    for (const v1::AttachedWorker& worker : page.workers())
      AddWorker(Word(worker.offer().role()), worker, scrape);
    for (const v1::TaskQueue& queue : page.queues()) AddQueue(queue, scrape);
  }).IgnoreError();
  for (const v1::Role role : {v1::ROLE_GENERATE, v1::ROLE_VERIFY, v1::ROLE_JUDGE})
    AddDemand(bridge, role, scrape);
  return scrape.Text();
}

}  // namespace coppice
