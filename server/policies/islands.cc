// Islands that never mix, after FunSearch. Programs with the same per-case scores form a cluster. A
// prompt shows two clusters, drawn by a softmax on their ranks, and of each a program that is
// likely to be short; the better is the parent. From time to time the worse half of the islands is
// emptied, and each starts again from the best of a survivor.
#include <cmath>
#include <map>
#include <numeric>

#include "base/hash.h"
#include "server/policies/archipelago.h"
#include "server/policies/draw.h"

namespace coppice {
namespace {

constexpr size_t kClustersKept = 16;
constexpr size_t kProgramsKept = 8;
// The temperature falls from this to nothing over each period of an island's results.
constexpr double kTemperature = 0.1;
constexpr int64_t kCoolingPeriod = 30'000;

class Islands : public Policy {
 public:
  explicit Islands(const Setup& setup)
      : history_(setup.history),
        reset_interval_(setup.settings.reset_interval()),
        sea_(setup.settings.islands()) {}

  void Observe(const Node& node, const Traits& traits) override {
    for (Island& island : sea_.HomesOf(node)) {
      ++island.results;
      // What was asked for before a reset comes too late, unless nothing is better.
      const bool late = node.population != 0 && node.epoch < island.epoch;
      if (node.passed() && (!late || history_.best().id == node.id)) Add(node, traits, island);
    }
    // One that has had nothing yet starts from the first that passes anywhere.
    for (Island& island : sea_.islands) {
      if (node.passed() && island.clusters.empty()) Add(node, traits, island);
    }
    if (history_.count() % reset_interval_ == 0 && history_.best().passed()) Reset();
  }

  v1::Expansion Next(const Turn& turn) const override {
    const int number = sea_.Draw(turn.random);
    const Island& island = sea_.islands[number - 1];
    const auto first = DrawCluster(island, island.clusters.end(), turn);
    const auto second = island.clusters.size() > 1 ? DrawCluster(island, first, turn) : first;
    const auto [better, worse] =
        std::minmax(first, second, [](auto a, auto b) { return a->first > b->first; });
    v1::Expansion expansion =
        Expand(DrawProgram(better->second, turn), "island ", number, ", cluster ",
               std::distance(island.clusters.begin(), better) + 1, " of ", island.clusters.size());
    if (worse != better) expansion.add_inspiration_ids(DrawProgram(worse->second, turn));
    expansion.set_population(number);
    expansion.set_epoch(island.epoch);
    return expansion;
  }

  void CountInFlight(const v1::Expansion& expansion, int change) override {
    sea_.CountInFlight(expansion, change);
  }

  std::vector<Group> Groups() const override {
    std::vector<Group> groups;
    for (const Island& island : sea_.islands) {
      Group& group = groups.emplace_back(
          Group{absl::StrCat("island ", groups.size() + 1),
                absl::StrCat("clusters: ", island.clusters.size(), ", resets: ", island.epoch),
                static_cast<int>(groups.size()) + 1});
      int place = 0;
      for (const auto& [signature, programs] : island.clusters) {
        ++place;
        for (const int64_t id : programs) group.Add(id, absl::StrCat("cluster ", place));
      }
    }
    return groups;
  }

 private:
  // The fitness, and the per-case scores.
  using Signature = std::pair<Fitness, std::vector<double>>;
  // Best first; and of each the shortest programs, shortest first.
  using Clusters = std::map<Signature, std::vector<int64_t>, std::greater<>>;

  struct Island {
    Clusters clusters;
    int64_t results = 0;
    int epoch = 0;
  };

  void Add(const Node& node, const Traits& traits, Island& island) const {
    std::vector<int64_t>& programs = island.clusters[{node.fitness, traits.cases}];
    programs.insert(
        std::ranges::find_if(
            programs, [&](int64_t id) { return history_[id].size_bytes >= node.size_bytes; }),
        node.id);
    if (programs.size() > kProgramsKept) programs.pop_back();
    if (island.clusters.size() > kClustersKept)
      island.clusters.erase(std::prev(island.clusters.end()));
  }

  void Reset() {
    std::vector<Island*> order;
    for (Island& island : sea_.islands) order.push_back(&island);
    std::ranges::stable_sort(order, std::greater<>(),
                             [](Island* island) { return island->clusters.begin()->first.first; });
    const size_t survivors = (order.size() + 1) / 2;
    for (size_t i = survivors; i < order.size(); ++i) {
      const auto& [signature, programs] =
          *order[DeriveSeed(history_.count(), static_cast<int64_t>(i)) % survivors]
               ->clusters.begin();
      *order[i] = {.clusters = {{signature, {programs.front()}}}, .epoch = order[i]->epoch + 1};
    }
  }

  static Clusters::const_iterator DrawCluster(const Island& island, Clusters::const_iterator taken,
                                              const Turn& turn) {
    const double temperature =
        kTemperature * (1 - static_cast<double>(island.results % kCoolingPeriod) / kCoolingPeriod);
    const double step = 1 / (temperature * static_cast<double>(island.clusters.size()));
    const auto skipped = std::distance(island.clusters.begin(), taken);
    return DrawBy(island.clusters, turn.random, [&](const auto& /*cluster*/, int rank) {
      return rank == skipped ? 0 : std::exp(-step * (rank > skipped ? rank - 1 : rank));
    });
  }

  int64_t DrawProgram(const std::vector<int64_t>& programs, const Turn& turn) const {
    return *DrawBy(programs, turn.random,
                   [&](int64_t id, int rank) { return history_[id].novelty / (1.0 + rank); });
  }

  const History& history_;
  const int reset_interval_;
  Archipelago<Island> sea_;
};

}  // namespace

std::unique_ptr<Policy> MakeIslands(const Setup& setup) { return std::make_unique<Islands>(setup); }

}  // namespace coppice
