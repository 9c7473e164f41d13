#include "server/search/favourites.h"

#include <algorithm>

#include "base/limits.h"

namespace coppice {
namespace {

constexpr int kPinnedShown = 2;

std::vector<int64_t> Passed(const google::protobuf::RepeatedField<int64_t>& ids,
                            const History& history) {
  std::vector<int64_t> passed(ids.begin(), ids.end());
  std::erase_if(passed, [&](int64_t id) { return !history[id].passed(); });
  return passed;
}

v1::Expansion EditOf(const std::vector<int64_t>& ids, int64_t turn, const char* chooser,
                     const char* reason) {
  v1::Expansion expansion;
  expansion.add_parent_ids(ids[turn % ids.size()]);
  expansion.set_operator_(v1::OPERATOR_EDIT);
  expansion.set_policy(chooser);
  expansion.set_reason(reason);
  return expansion;
}

}  // namespace

void Favour(const stored::Progress& progress, const History& history, v1::Expansion& expansion) {
  const int64_t turn = progress.expansions();
  const std::vector<int64_t> pinned = Passed(progress.pinned_ids(), history);
  const std::vector<int64_t> measured = Passed(progress.round().leader_ids(), history);
  if (!pinned.empty() && turn % 4 == 0) {
    expansion = EditOf(pinned, turn / 4, "owner", "it is pinned");
  } else if (!measured.empty() && turn % 2 == 1) {
    expansion = EditOf(measured, turn / 2, "round", "it is among the best that were measured");
  }
  for (size_t i = 0; i < std::min<size_t>(pinned.size(), kPinnedShown); ++i) {
    const int64_t id = pinned[(turn + i) % pinned.size()];
    if (history[id].size_bytes <= kMaxInspirationBytes &&
        std::ranges::count(expansion.parent_ids(), id) == 0 &&
        std::ranges::count(expansion.inspiration_ids(), id) == 0)
      expansion.add_inspiration_ids(id);
  }
}

}  // namespace coppice
