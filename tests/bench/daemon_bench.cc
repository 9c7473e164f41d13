// Measures a real `coppice serve` over loopback. docs/performance.md describes each measurement.
#include <sys/resource.h>

#include <algorithm>
#include <cstdio>
#include <map>
#include <optional>
#include <thread>

#include "absl/strings/str_format.h"
#include "absl/time/clock.h"
#include "base/times.h"
#include "coppice/search_client.h"
#include "tests/bench/crew.h"
#include "tests/bench/must.h"
#include "tests/bench/polling_dashboard.h"
#include "tests/bench/server_process.h"
#include "tests/bench/workload.h"

namespace coppice::bench {
namespace {

// A candidate is two results.
constexpr int64_t kStint = 10'000;

struct Bench {
  // Holds `coppice`, and `tests/coppice_floor`.
  fs::path build;
  TempFolder folder = Must(TempFolder::Create(build));
  int databases = 0;

  fs::path NewDatabase() { return folder.path() / absl::StrCat(++databases, ".db"); }
};

// A daemon that has the workload's problem.
struct Daemon {
  Daemon(const Bench& bench, const fs::path& database)
      : process(bench.build / "coppice", database), client(Must(Channel::Dial(process.address()))) {
    Must(client.Send(Submission()));
  }

  int64_t Candidates() const {
    return Must(client.Send(About<v1::GetSummaryRequest>(kProblem))).summary().counts().generated();
  }

  const ServerProcess process;
  const SearchClient client;
};

Crew::Tally Work(const ServerProcess& server, int64_t results, const Crew::Shape& shape = {}) {
  return Crew(server.address(), shape).Work(results);
}

double Quantile(std::vector<double> values, double share) {
  std::ranges::sort(values);
  return values.at(static_cast<size_t>(share * static_cast<double>(values.size())));
}

// The two take turns to go first, so that both meet the same drift.
void Compare(const std::string& what, int pairs, const std::function<double()>& ours,
             const std::function<double()>& other) {
  std::vector<double> rates;
  std::vector<double> others;
  std::vector<double> ratios;
  for (int i = 0; i < pairs; ++i) {
    if (i % 2 == 0) others.push_back(other());
    rates.push_back(ours());
    if (i % 2 != 0) others.push_back(other());
    ratios.push_back(rates.back() / others.back());
  }
  absl::PrintF("%s: %.2f (%.2f to %.2f in %d pairs); %.0f against %.0f results a second\n", what,
               Quantile(ratios, 0.5), std::ranges::min(ratios), std::ranges::max(ratios), pairs,
               Quantile(rates, 0.5), Quantile(others, 0.5));
}

void AgainstTheFloor(Bench& bench) {
  const Daemon daemon(bench, bench.NewDatabase());
  const ServerProcess floor(bench.build / "tests/coppice_floor", bench.NewDatabase());
  constexpr int kPairs = 5;
  Compare(
      "share of the floor", kPairs, [&] { return Work(daemon.process, kStint).rate(); },
      [&] { return Work(floor, kStint).rate(); });
  absl::PrintF("processor time for a result: %.0f against %.0f us\n",
               absl::ToDoubleMicroseconds(daemon.process.CpuTime()) / (kPairs * kStint),
               absl::ToDoubleMicroseconds(floor.CpuTime()) / (kPairs * kStint));
}

// For rivals.py, which times Optuna beside it.
void Cycles(Bench& bench) {
  for (const int slots : {1, 32}) {
    const Daemon daemon(bench, bench.NewDatabase());
    absl::PrintF("%.0f\n", Work(daemon.process, 4000, {.slots = slots}).rate() / 2);
  }
}

void TimeReads(const Daemon& daemon) {
  const int64_t last = daemon.Candidates();
  std::minstd_rand random(last);
  std::map<std::string, std::vector<double>> times;
  const auto time = [&](const std::string& name, const auto& request) {
    const absl::Time start = Now();
    Must(daemon.client.Send(request));
    times[name].push_back(absl::ToDoubleMilliseconds(Now() - start));
  };
  {
    const std::jthread reader([&](const std::stop_token& stop) {
      auto page = About<v1::ListCandidatesRequest>(kProblem);
      auto lineage = About<v1::GetLineageRequest>(kProblem);
      for (int i = 0; Sleep(absl::Milliseconds(10), stop); ++i) {
        page.set_order(i % 2 == 0 ? v1::CANDIDATE_ORDER_BEST : v1::CANDIDATE_ORDER_NEWEST);
        lineage.set_candidate_id(std::uniform_int_distribution<int64_t>(1, last)(random));
        time("summary", About<v1::GetSummaryRequest>(kProblem));
        time("page", page);
        time("lineage", lineage);
      }
    });
    Work(daemon.process, 6 * kStint);
  }
  for (const auto& [name, all] : times)
    absl::PrintF("%s under load: p99 %.1f ms of %d calls\n", name, Quantile(all, 0.99), all.size());
}

void AtScale(Bench& bench, int64_t candidates) {
  const fs::path database = bench.NewDatabase();
  std::optional<Daemon> large(std::in_place, bench, database);
  absl::PrintF("idle: %.0f MB\n", large->process.PeakMegabytes());
  absl::PrintF("grown to %d candidates at %.0f results a second\n", candidates,
               Work(large->process, 2 * candidates).rate());
  absl::PrintF(
      "database and log over raw bytes: %.2f\n",
      static_cast<double>(fs::file_size(database) + fs::file_size(database.string() + "-wal")) /
          static_cast<double>(large->Candidates() * kProgramBytes));
  Compare(
      "share of the rate at 10,000", 3, [&] { return Work(large->process, 2 * kStint).rate(); },
      [&] {
        const Daemon small(bench, bench.NewDatabase());
        Work(small.process, kStint);
        return Work(small.process, 2 * kStint).rate();
      });
  TimeReads(*large);
  absl::PrintF("memory at most: %.0f MB\n", large->process.PeakMegabytes());

  large.reset();
  const absl::Time start = Now();
  large.emplace(bench, database);
  Crew crew(large->process.address(), {.slots = 1});
  crew.Work(1);
  absl::PrintF("from kill -9 to the first result: %.1f s, with %.0f MB\n",
               absl::ToDoubleSeconds(Now() - start), large->process.PeakMegabytes());
}

void WithAFleet(Bench& bench) {
  constexpr int64_t kWorkers = 2000;
  rlimit files{};
  getrlimit(RLIMIT_NOFILE, &files);
  files.rlim_cur = files.rlim_max;
  setrlimit(RLIMIT_NOFILE, &files);

  const Daemon daemon(bench, bench.NewDatabase());
  Crew crew(daemon.process.address(),
            {.workers = kWorkers, .slots = 1, .task_time = absl::Seconds(1)});
  crew.Work(5 * kWorkers);
  const Crew::Tally tally = crew.Work(30 * kWorkers);
  int lost = 0;
  const absl::Status read = daemon.client.StreamEvents(
      {}, {}, [&](const v1::Event& event) { lost += event.has_attempt_failed() ? 1 : 0; });
  if (!read.ok()) throw std::runtime_error(read.ToString());
  absl::PrintF("%d workers: busy %.1f%% of %.0f s, %d leases lost, %.0f MB\n", kWorkers,
               100 * absl::FDivDuration(tally.busy, kWorkers * tally.time),
               absl::ToDoubleSeconds(tally.time), lost, daemon.process.PeakMegabytes());
}

void WithDashboards(Bench& bench) {
  const auto rate = [&](int dashboards) {
    const Daemon daemon(bench, bench.NewDatabase());
    std::vector<std::jthread> threads;
    threads.reserve(dashboards);
    for (int i = 0; i < dashboards; ++i)
      threads.emplace_back([&, i](const std::stop_token& stop) {
        Sleep(absl::Seconds(2 * i) / dashboards, stop);
        PollingDashboard(daemon.process.http_address(), kProblem).Run(stop);
      });
    return Work(daemon.process, 2 * kStint, {.slots = 8}).rate();
  };
  Compare(
      "share of its rate with 50 polling dashboards", 9, [&] { return rate(50); },
      [&] { return rate(0); });
}

}  // namespace
}  // namespace coppice::bench

int main(int argc, char** argv) {
  namespace bench = coppice::bench;
  try {
    const std::map<std::string, std::function<void(bench::Bench&)>> measurements = {
        {"floor", bench::AgainstTheFloor},
        {"cycles", bench::Cycles},
        {"scale",
         [&](auto& place) { bench::AtScale(place, argc > 3 ? std::stoll(argv[3]) : 1'000'000); }},
        {"fleet", bench::WithAFleet},
        {"polling", bench::WithDashboards}};
    if (argc < 3 || !measurements.contains(argv[2]))
      throw std::runtime_error(
          "usage: coppice_bench BUILD floor | cycles | scale [CANDIDATES] | fleet | polling");
    std::setvbuf(stdout, nullptr, _IOLBF, 0);
    bench::Bench place = {argv[1]};
    measurements.at(argv[2])(place);
    return 0;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
  }
}
