#include "tests/simulation/simulated_contest.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <stdexcept>
#include <utility>

#include "absl/random/distributions.h"
#include "base/problem/defaults.h"
#include "google/protobuf/text_format.h"

namespace coppice::simulation {

SimulatedJudge SimulatedJudge::WithAccuracy(double accuracy, double position_bias, double lasting) {
  // Two normal differences agree in sign with the chance 1 - atan(error / spread) / pi.
  const double error = std::tan((1 - accuracy) * std::numbers::pi);
  return {error * std::sqrt(1 - lasting), error * std::sqrt(lasting), position_bias};
}

SimulatedContest::SimulatedContest(std::vector<double> merits, const SimulatedJudge& judge,
                                   int64_t seed)
    : merits_(std::move(merits)), judge_(judge), seed_(seed), random_(seed) {
  for (size_t i = 0; i < merits_.size(); ++i)
    prejudices_.push_back(judge.prejudice * absl::Gaussian<double>(random_));
}

double SimulatedContest::Measure(int64_t id) {
  return merits_[id - 1] + prejudices_[id - 1] + judge_.noise * absl::Gaussian<double>(random_);
}

int64_t SimulatedContest::Judge(const std::vector<int64_t>& ids) {
  ++calls_;
  std::vector<double> looks(ids.size());
  std::ranges::transform(ids, looks.begin(), [&](int64_t id) { return Measure(id); });
  looks[0] += judge_.position_bias;
  return ids[std::ranges::max_element(looks) - looks.begin()];
}

void SimulatedContest::Answer(v1::Trial& trial) {
  if (trial.kind() == v1::TASK_KIND_RERUN) {
    ++calls_;
    trial.set_score(Measure(trial.candidate_ids(0)));
  } else {
    calls_ += trial.turns() * trial.candidate_ids_size();
    trial.set_chosen_id(Judge({trial.candidate_ids().begin(), trial.candidate_ids().end()}));
  }
  trials_.push_back(trial);
}

std::vector<v1::Finalist> SimulatedContest::Select(const std::string& settings) {
  v1::Problem problem;
  problem.add_stages()->set_worker("simulated");
  if (!google::protobuf::TextFormat::ParseFromString(settings, problem.mutable_selection()))
    throw std::invalid_argument(settings);
  FillDefaults(problem);
  std::vector<v1::Finalist> finalists(merits_.size());
  for (int64_t id = 0; v1::Finalist & finalist : finalists) {
    finalist.set_candidate_id(++id);
    finalist.set_score(Measure(id));
    finalist.set_copies(1);
  }
  Evidence evidence;
  while (true) {
    Contest contest = {.finalists = finalists,
                       .evidence = evidence,
                       .fitness = [](const v1::Finalist& each) { return Fitness{each.score()}; },
                       .likeness = [](int64_t, int64_t) { return 0.0; },
                       .seed = seed_};
    RunSelectors(problem.selection(), contest);
    cautions_ = contest.cautions;
    if (!evidence.waiting()) return contest.finalists;
    for (Question& question : evidence.TakeWanted()) {
      Answer(question.trial);
      evidence.Add(question.trial);
    }
  }
}

}  // namespace coppice::simulation
