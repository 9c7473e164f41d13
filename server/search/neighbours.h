#pragma once

#include <array>
#include <string>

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
  void MeasureDiversity(int64_t last_id);

  Dossier& dossier_;
  // By id, modulo its size.
  std::array<Cached, 256> cache_;
};

}  // namespace coppice
