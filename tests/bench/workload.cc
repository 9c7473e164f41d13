#include "tests/bench/workload.h"

#include <array>
#include <random>

#include "absl/strings/str_format.h"

namespace coppice::bench {
namespace {

constexpr int kLines = 32;
constexpr int kLineBytes = kProgramBytes / kLines;
constexpr std::array kWords = {"weight", "slack",  "load",   "width",  "depth",  "gain",  "count",
                               "margin", "spread", "offset", "demand", "supply", "price", "ratio",
                               "bound",  "excess", "level",  "share",  "order",  "volume"};

using Random = std::minstd_rand;

const char* Word(Random& random) { return kWords[random() % kWords.size()]; }

void Rewrite(int line, Random& random, std::string& program) {
  const char* const result = Word(random);
  const char* const first = Word(random);
  const char* const second = Word(random);
  const auto number = random();
  std::string text = absl::StrFormat("%s_of_bin = max(%s_of_item * 0.%06d, %s_left)", result, first,
                                     number % 1'000'000, second);
  text.resize(kLineBytes - 1, ' ');
  program.replace(int64_t{line} * kLineBytes, text.size(), text);
}

const std::string& Seed() {
  static const std::string kSeed = [] {
    std::string program(kProgramBytes, '\n');
    Random random(kLines);
    for (int line = 0; line < kLines; ++line) Rewrite(line, random, program);
    return program;
  }();
  return kSeed;
}

}  // namespace

v1::SubmitProblemRequest Submission() {
  v1::SubmitProblemRequest request;
  v1::Problem& problem = *request.mutable_problem();
  problem.set_name(kProblem);
  problem.set_statement(
      "Write the priority function of an online bin packer, which sees the weight of one item and "
      "the slack of each bin. Use as few bins as you can.");
  problem.mutable_candidate()->add_seeds("seed.py");
  problem.add_stages()->set_worker(kProblem);
  problem.add_generators()->set_worker(kProblem);
  problem.mutable_search()->set_seed(1);
  problem.mutable_budget()->set_candidates(100'000'000);
  (*request.mutable_inline_files())["seed.py"] = Seed();
  return request;
}

v1::ReportResultRequest Answer(const v1::Lease& lease) {
  Random random(lease.seed());
  v1::ReportResultRequest report;
  report.set_lease_token(lease.token());
  if (lease.has_brief()) {
    const auto& parents = lease.brief().parents();
    std::string& child = *report.mutable_proposal()->mutable_content();
    child = parents.empty() ? Seed() : parents[0].content();
    for (int i = 0; i < 3; ++i) Rewrite(static_cast<int>(random() % kLines), random, child);
  } else if (random() % 10 == 0) {
    report.mutable_verdict()->mutable_failure()->set_message(
        absl::StrFormat("ValueError: the %s of bin 7 is negative", Word(random)));
  } else {
    double score = 0;
    for (const char sign : lease.verification().content())
      score += sign >= '0' && sign <= '9' ? sign - '0' : 0;
    (*report.mutable_verdict()->mutable_metrics())["score"] = score;
    report.mutable_verdict()->set_feedback(
        absl::StrFormat("Most of the %s is in bin %.0f.", Word(random), score));
  }
  return report;
}

}  // namespace coppice::bench
