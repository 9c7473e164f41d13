// A grid of features on each island, after AlphaEvolve. A cell holds the best node that fell into
// it. Most parents are among an island's best, and the rest come from any cell, uncrowded ones
// first. From time to time an island copies its best tenth to both of its neighbours in a ring.
#include <cmath>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/str_join.h"
#include "server/policies/archipelago.h"
#include "server/policies/draw.h"
#include "server/policies/feature_axis.h"

namespace coppice {
namespace {

constexpr double kShareFromAnyCell = 0.25;
// Otherwise each of the best in turn is taken with this chance.
constexpr double kChanceOfEach = 0.6;
constexpr size_t kMostMigrants = 10;

class MapElites : public Policy {
 public:
  explicit MapElites(const Setup& setup)
      : history_(setup.history),
        migration_interval_(setup.settings.migration_interval()),
        axes_(setup.settings.features().begin(), setup.settings.features().end()),
        sea_(setup.settings.islands()) {}

  void Observe(const Node& node, const Traits& traits) override {
    if (node.passed()) {
      Cover(traits.features);
      const Elite elite = {node.id, traits.features};
      for (Island& island : sea_.HomesOf(node)) Offer(elite, island);
      // One that has had nothing yet starts from the first that passes anywhere.
      for (Island& island : sea_.islands) {
        if (island.elites.empty()) Offer(elite, island);
      }
    }
    if (const auto homes = sea_.HomesOf(node);
        node.population != 0 && homes.size() == 1 && ++homes[0].results % migration_interval_ == 0)
      Migrate(homes.data() - sea_.islands.data());
  }

  v1::Expansion Next(const Turn& turn) const override {
    const int number = sea_.Draw(turn.random);
    const Island& island = sea_.islands[number - 1];
    v1::Expansion expansion;
    if (absl::BitGenRef random = turn.random; absl::Bernoulli(random, kShareFromAnyCell)) {
      const Elite& elite =
          *std::max({&DrawAny(island.elites, random), &DrawAny(island.elites, random)},
                    [&](const Elite* a, const Elite* b) {
                      return history_[a->id].novelty < history_[b->id].novelty;
                    });
      expansion =
          Expand(elite.id, "island ", number, ", exploring the cell ", Describe(CellOf(elite)));
    } else {
      auto at = island.ranking.begin();
      int place = 1;
      for (; std::next(at) != island.ranking.end() && !absl::Bernoulli(random, kChanceOfEach);
           ++place)
        ++at;
      expansion = Expand(at->id, "island ", number, ", ranked ", place, " of ",
                         island.elites.size(), " cells");
    }
    Shortlist(island.ranking, turn.random, expansion);
    expansion.set_population(number);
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
                absl::StrCat("migrations: ", island.results / migration_interval_),
                static_cast<int>(groups.size()) + 1});
      for (const Elite& elite : island.elites) {
        const Cell cell = CellOf(elite);
        group.Add(elite.id, Describe(cell)).mutable_cell()->Assign(cell.begin(), cell.end());
      }
    }
    return groups;
  }

 private:
  using Cell = std::vector<int64_t>;

  struct Elite {
    int64_t id = 0;
    std::vector<double> features;
  };

  struct Island {
    std::vector<Elite> elites;
    // Indexes into `elites`.
    absl::flat_hash_map<Cell, size_t> by_cell;
    absl::flat_hash_map<int64_t, size_t> by_id;
    Ranking ranking;
    int64_t results = 0;
  };

  Cell CellOf(const Elite& elite) const {
    Cell cell(axes_.size());
    for (size_t i = 0; i < axes_.size(); ++i) cell[i] = axes_[i].BinOf(elite.features[i]);
    return cell;
  }

  std::string Describe(const Cell& cell) const {
    std::string text;
    for (size_t i = 0; i < axes_.size(); ++i)
      absl::StrAppend(&text, i == 0 ? "" : ", ", axes_[i].name(), " ",
                      cell[i] < 0 ? "unknown" : absl::StrCat("bin ", cell[i]));
    return text;
  }

  void Cover(const std::vector<double>& features) {
    bool changed = false;
    for (size_t i = 0; i < axes_.size(); ++i) changed |= axes_[i].Cover(features[i]);
    if (!changed) return;
    for (Island& island : sea_.islands) {
      for (const Elite& elite : std::exchange(island, {.results = island.results}).elites)
        Offer(elite, island);
    }
  }

  void Offer(const Elite& elite, Island& island) const {
    const Ranked ranked = Ranked::Of(history_[elite.id]);
    const auto [slot, is_new] = island.by_cell.try_emplace(CellOf(elite), island.elites.size());
    if (is_new) {
      island.elites.push_back(elite);
    } else {
      Elite& holder = island.elites[slot->second];
      const Ranked held = Ranked::Of(history_[holder.id]);
      if (ranked <= held) return;
      island.ranking.erase(held);
      island.by_id.erase(holder.id);
      holder = elite;
    }
    island.ranking.insert(ranked);
    island.by_id[elite.id] = slot->second;
  }

  void Migrate(size_t from) {
    const Island& island = sea_.islands[from];
    std::vector<Elite> migrants;
    for (const Ranked& ranked : island.ranking) {
      if (migrants.size() == std::min((island.elites.size() + 9) / 10, kMostMigrants)) break;
      migrants.push_back(island.elites[island.by_id.at(ranked.id)]);
    }
    const size_t count = sea_.islands.size();
    for (const size_t to : {(from + 1) % count, (from + count - 1) % count}) {
      for (const Elite& elite : migrants) Offer(elite, sea_.islands[to]);
    }
  }

  const History& history_;
  const int migration_interval_;
  std::vector<FeatureAxis> axes_;
  Archipelago<Island> sea_;
};

}  // namespace

std::unique_ptr<Policy> MakeMapElites(const Setup& setup) {
  return std::make_unique<MapElites>(setup);
}

}  // namespace coppice
