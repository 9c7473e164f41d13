#include "server/search/neighbours.h"

#include <algorithm>
#include <cmath>
#include <vector>

#include "absl/strings/str_cat.h"
#include "server/gates/sketch.h"
#include "server/search/scoreboard.h"
#include "server/search/warnings.h"

namespace coppice {
namespace {

constexpr int kWindow = 20;
// A region takes members for so many candidates after its first.
constexpr int64_t kReach = 10'000;

}  // namespace

void Neighbours::Place(Entry& entry) {
  v1::Candidate& candidate = entry.candidate;
  const int64_t id = candidate.id();
  cache_[id % cache_.size()] = {id, entry.sketch};
  if (!entry.sketch.empty()) Join(id, entry.sketch, *candidate.mutable_neighbourhood());

  if (!entry.sketch.empty() || !dossier_.problem.search().proximity().has_embeddings()) {
    Withdraw(dossier_, v1::WARNING_KIND_NO_EMBEDDING);
  } else if (candidate.origin() == v1::ORIGIN_GENERATED && !candidate.has_failure()) {
    Warn(dossier_, v1::WARNING_KIND_NO_EMBEDDING,
         absl::StrCat("#", id, " came with no embedding, so its likeness to others is not known",
                      entry.embedding_error.empty() ? "" : ": ", entry.embedding_error));
  }
  if (candidate.duplicate_of() != 0 || candidate.failure().kind() == v1::FAILURE_KIND_UNCHANGED)
    dossier_.progress.set_repeats(dossier_.progress.repeats() + 1);
  if (id % kWindow == 0) MeasureDiversity(id);
}

double Neighbours::LikenessOf(int64_t a, int64_t b) {
  const std::string first = SketchOf(a);
  return Likeness(first, SketchOf(b));
}

const std::string& Neighbours::SketchOf(int64_t id) {
  Cached& cached = cache_[id % cache_.size()];
  if (cached.id != id) cached = {id, dossier_.journal().GetSketch(dossier_.id(), id)};
  return cached.sketch;
}

// It is compared with one region for each of its bands, however many there are.
void Neighbours::Join(int64_t id, const std::string& sketch, v1::Neighbourhood& neighbourhood) {
  stored::Progress& progress = dossier_.progress;
  CatchUp(id);
  if (!AreComparable(sketch, SketchOf(progress.first_sketched_id())))
    progress.set_first_sketched_id(id);
  neighbourhood.set_drift(progress.first_sketched_id() == id
                              ? 0
                              : 1 - Likeness(sketch, SketchOf(progress.first_sketched_id())));

  const std::vector<int64_t> bands = BandsOf(sketch);
  double nearest = dossier_.problem.search().proximity().near();
  neighbourhood.set_region_id(id);
  for (const int64_t band : bands) {
    const auto found = regions_->find(band);
    if (found == regions_->end() || found->second <= id - kReach) continue;
    const int64_t region = found->second;
    const double likeness = Likeness(sketch, SketchOf(region));
    if (likeness < nearest) continue;
    nearest = likeness;
    neighbourhood.set_region_id(region);
  }
  if (neighbourhood.region_id() != id) {
    neighbourhood.set_crowd(
        dossier_.journal().JoinRegion(dossier_.id(), neighbourhood.region_id()));
  } else {
    for (const int64_t band : bands) (*regions_)[band] = id;
  }
}

void Neighbours::CatchUp(int64_t id) {
  if (!regions_) {
    regions_.emplace();
    dossier_.journal().VisitSketches(dossier_.id(), id - kReach,
                                     [&](const v1::Candidate& earlier, absl::string_view sketch) {
                                       if (earlier.neighbourhood().region_id() != earlier.id())
                                         return;
                                       for (const int64_t band : BandsOf(sketch))
                                         (*regions_)[band] = earlier.id();
                                     });
  } else if (id > pruned_at_ + kReach) {
    absl::erase_if(*regions_, [&](const auto& entry) { return entry.second <= id - kReach; });
    pruned_at_ = id;
  }
}

void Neighbours::MeasureDiversity(int64_t last_id) {
  const double repeats = std::min(1.0, static_cast<double>(dossier_.progress.repeats()) / kWindow);
  dossier_.progress.clear_repeats();
  std::vector<std::string> sketches;
  double pairs = 0;
  double distance = 0;
  for (int64_t id = last_id - kWindow + 1; id <= last_id; ++id) {
    const std::string& sketch = SketchOf(id);
    for (const std::string& earlier : sketches) {
      if (!AreComparable(sketch, earlier)) continue;
      ++pairs;
      distance += 1 - Likeness(sketch, earlier);
    }
    sketches.push_back(sketch);
  }
  if (pairs == 0 && repeats < 0.5) return;
  v1::Diversity& diversity =
      scoreboard::AddThinning(*dossier_.mutable_summary().mutable_diversity());
  diversity.set_candidate_id(last_id);
  diversity.set_spread(pairs == 0 ? 0 : distance / pairs);
  diversity.set_repeats(repeats);

  const bool alike = diversity.spread() < (1 - dossier_.problem.search().proximity().near()) / 4;
  if ((!alike && repeats < 0.5) || dossier_.progress.since_improvement() < kWindow)
    return Withdraw(dossier_, v1::WARNING_KIND_DIVERSITY_COLLAPSED);
  Warn(
      dossier_, v1::WARNING_KIND_DIVERSITY_COLLAPSED,
      absl::StrCat(
          "diversity has collapsed: the last ", kWindow, " candidates brought no gain, and ",
          repeats >= 0.5 ? absl::StrCat(std::lround(repeats * kWindow), " were repeats")
                         : "were nearly all alike",
          ". Try a higher temperature, a second model, or more rewrites under `search.operators`"));
}

}  // namespace coppice
