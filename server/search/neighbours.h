#pragma once

#include <array>
#include <optional>
#include <string>

#include "absl/container/flat_hash_map.h"
#include "server/gates/screen.h"
#include "server/search/dossier.h"

namespace coppice {

// How alike one problem's candidates are: their regions of near-duplicates, and the summary's
// diversity. No step takes longer as the candidates grow in number.
class Neighbours {
 public:
  explicit Neighbours(Dossier& dossier) : dossier_(dossier) {}

  // For each entry, once it has its id and status: sets its neighbourhood.
  void Place(Entry& entry);
  double LikenessOf(int64_t a, int64_t b);

 private:
  struct Cached {
    int64_t id = 0;
    std::string sketch;
  };

  // Valid until the next call.
  const std::string& SketchOf(int64_t id);
  void Join(int64_t id, const std::string& sketch, v1::Neighbourhood& neighbourhood);
  // Reads the recent regions, or forgets those that no longer are.
  void CatchUp(int64_t id);
  void MeasureDiversity(int64_t last_id);

  Dossier& dossier_;
  // By id, modulo its size.
  std::array<Cached, 1024> cache_;
  // The latest region with each band. Stored, this would cost a page write for each.
  std::optional<absl::flat_hash_map<int64_t, int64_t>> regions_;
  int64_t pruned_at_ = 0;
};

}  // namespace coppice
