// Measures a real `coppice serve`, over loopback, with workers that do no work.
#include <fcntl.h>
#include <re2/re2.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <cstdio>
#include <random>
#include <thread>

#include "absl/strings/str_format.h"
#include "absl/time/clock.h"
#include "base/errors.h"
#include "base/hash.h"
#include "base/limits.h"
#include "base/times.h"
#include "coppice/search_client.h"
#include "coppice/worker_client.h"
#include "storage/sqlite.h"
#include "tests/bench/polling_dashboard.h"

namespace coppice {
namespace {

constexpr int kCandidates = 5000;
constexpr int kProgramBytes = 2000;

template <typename Value>
Value Must(absl::StatusOr<Value> value) {
  if (!value.ok()) throw std::runtime_error(value.status().ToString());
  return *std::move(value);
}

class ServeProcess {
 public:
  ServeProcess(const char* binary, const fs::path& folder) {
    const fs::path log = folder / "log";
    const std::string database = folder / "bench.db";
    const std::array<const char*, 9> argv = {binary,           "serve",       "--db",
                                             database.c_str(), "--listen",    "127.0.0.1:0",
                                             "--http",         "127.0.0.1:0", nullptr};
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, log.c_str(), O_WRONLY | O_CREAT,
                                     0600);
    const int error =
        posix_spawn(&pid_, binary, &actions, nullptr, const_cast<char**>(argv.data()), environ);
    posix_spawn_file_actions_destroy(&actions);
    if (error != 0) throw std::system_error(error, std::generic_category(), binary);
    for (int tries = 0; tries < 500 && !RE2::PartialMatch(ReadFile(log, kMiB).value_or(""),
                                                          R"(HTTP on (\S+)\n.* on (\S+)\n)",
                                                          &http_address_, &address_);
         ++tries) {
      absl::SleepFor(absl::Milliseconds(20));
    }
  }

  ~ServeProcess() {
    kill(pid_, SIGTERM);
    waitpid(pid_, nullptr, 0);
  }

  const std::string& address() const { return address_; }
  const std::string& http_address() const { return http_address_; }

  double Megabytes() const {
    double kibibytes = 0;
    RE2::PartialMatch(Must(ReadFile(absl::StrCat("/proc/", pid_, "/status"), kMiB)),
                      R"(VmRSS:\s*(\d+))", &kibibytes);
    return kibibytes * 1024 / 1e6;
  }

  absl::Duration CpuTime() const {
    clockid_t clock = 0;
    timespec time{};
    clock_getcpuclockid(pid_, &clock);
    clock_gettime(clock, &time);
    return absl::DurationFromTimespec(time);
  }

 private:
  pid_t pid_ = 0;
  std::string address_;
  std::string http_address_;
};

std::string Program(int64_t seed) {
  std::mt19937_64 random(seed);
  std::string text;
  while (text.size() < kProgramBytes)
    absl::StrAppendFormat(&text, "x%d = f(%d) * 0.%d\n", text.size(), random() % 1000,
                          random() % 1000000);
  return text;
}

void WorkSlot(const WorkerClient& client, const v1::WorkerId& id, const std::stop_token& stop) {
  v1::AcquireTaskRequest request;
  *request.mutable_worker() = id;
  request.mutable_wait()->set_seconds(20);
  while (true) {
    request.set_request_id(RandomId());
    const auto response = client.Send(request, {.stop = stop});
    if (!response.ok()) return;
    if (!response->has_lease()) continue;
    const v1::Lease& lease = response->lease();
    v1::ReportResultRequest report;
    report.set_lease_token(lease.token());
    if (lease.has_brief()) {
      report.mutable_proposal()->set_content(Program(lease.task_id()));
    } else {
      (*report.mutable_verdict()->mutable_metrics())["score"] = static_cast<double>(lease.seed());
    }
    Must(client.Send(report, {}));
  }
}

double CandidatesPerSecond(const ServeProcess& daemon, int slots, int dashboards = 0) {
  const Channel channel = Channel::Dial(daemon.address()).value();
  const SearchClient owner(channel);
  const WorkerClient worker(channel);
  v1::SubmitProblemRequest submit;
  v1::Problem& problem = *submit.mutable_problem();
  problem.set_name(RandomId());
  problem.set_statement("Measure.");
  problem.add_stages()->set_worker(problem.name());
  problem.add_generators()->set_worker(problem.name());
  problem.mutable_budget()->set_candidates(kCandidates);
  Must(owner.Send(submit));

  const absl::Time start = Now();
  std::vector<std::jthread> threads;
  threads.reserve(dashboards + 2 * slots);
  for (int i = 0; i < dashboards; ++i)
    threads.emplace_back([&, i](const std::stop_token& stop) {
      Sleep(absl::Seconds(2 * i) / dashboards, stop);
      PollingDashboard(daemon.http_address(), problem.name()).Run(stop);
    });
  for (const v1::Role role : {v1::ROLE_GENERATE, v1::ROLE_VERIFY}) {
    v1::RegisterWorkerRequest registration;
    registration.mutable_worker()->set_name(RandomId());
    registration.mutable_worker()->set_instance("1");
    registration.mutable_offer()->set_role(role);
    registration.mutable_offer()->add_names(problem.name());
    registration.set_slots(slots);
    Must(worker.Send(registration, {}));
    for (int i = 0; i < slots; ++i)
      threads.emplace_back([&, id = registration.worker()](const std::stop_token& stop) {
        WorkSlot(worker, id, stop);
      });
  }
  while (Now() < start + absl::Minutes(5)) {
    const v1::Summary summary =
        Must(owner.Send(About<v1::GetSummaryRequest>(problem.name()))).summary();
    if (summary.counts().passed() == kCandidates)
      return kCandidates / absl::ToDoubleSeconds(Now() - start);
    absl::SleepFor(absl::Milliseconds(20));
  }
  throw std::runtime_error("the search did not finish");
}

// What this disk allows: one row of that size for each durable commit, and no gRPC.
double BareCommitsPerSecond(const fs::path& folder) {
  storage::Connection connection(folder / "bare.db", storage::Connection::Mode::kWrite);
  connection.RunScript(
      "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; CREATE TABLE t (text)");
  const std::string program = Program(0);
  const absl::Time start = Now();
  for (int i = 0; i < kCandidates; ++i) connection.Run("INSERT INTO t VALUES (?)", program);
  return kCandidates / absl::ToDoubleSeconds(Now() - start);
}

void Measure(const char* binary) {
  const TempFolder folder = Must(TempFolder::Create(RealPath(binary).parent_path()));
  const ServeProcess daemon(binary, folder.path());
  constexpr absl::Duration kIdle = absl::Seconds(10);
  absl::SleepFor(absl::Seconds(1));
  const absl::Duration before = daemon.CpuTime();
  absl::SleepFor(kIdle);
  absl::PrintF("idle daemon: %.0f MB resident, %.3f%% of one core\n", daemon.Megabytes(),
               100 * absl::FDivDuration(daemon.CpuTime() - before, kIdle));

  const double bare = BareCommitsPerSecond(folder.path());
  absl::PrintF("bare SQLite: %.0f durable commits a second\n", bare);
  for (const int slots : {1, 8, 32}) {
    const double rate = CandidatesPerSecond(daemon, slots);
    absl::PrintF("%2d slots of each role: %.0f candidates a second, %.2f of the bare rate\n", slots,
                 rate, rate / bare);
  }
  absl::PrintF("daemon after %d candidates: %.0f MB resident\n", 3 * kCandidates,
               daemon.Megabytes());
}

// The searches take turns, so that both kinds meet the same drift.
void MeasurePolling(const char* binary) {
  constexpr int kDashboards = 50;
  constexpr int kSlots = 8;
  const TempFolder folder = Must(TempFolder::Create(RealPath(binary).parent_path()));
  const ServeProcess daemon(binary, folder.path());
  std::array<double, 9> ratios{};
  bool watched_first = false;
  for (double& ratio : ratios) {
    const double first = CandidatesPerSecond(daemon, kSlots, watched_first ? kDashboards : 0);
    const double second = CandidatesPerSecond(daemon, kSlots, watched_first ? 0 : kDashboards);
    ratio = watched_first ? first / second : second / first;
    watched_first = !watched_first;
  }
  std::ranges::sort(ratios);
  absl::PrintF(
      "with %d polling dashboards a search runs at %.3f of its rate (median of %d pairs, "
      "from %.3f to %.3f)\n",
      kDashboards, ratios[ratios.size() / 2], ratios.size(), ratios.front(), ratios.back());
}

}  // namespace
}  // namespace coppice

int main(int argc, char** argv) {
  try {
    const bool polling = argc == 3 && std::string(argv[2]) == "polling";
    if (argc != 2 && !polling) throw std::runtime_error("usage: coppice_bench COPPICE [polling]");
    polling ? coppice::MeasurePolling(argv[1]) : coppice::Measure(argv[1]);
    return 0;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
  }
}
