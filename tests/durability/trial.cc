#include "tests/durability/trial.h"

#include <algorithm>
#include <deque>

#include "tests/durability/hand.h"
#include "tests/durability/owner.h"

namespace coppice::durability {

Findings RunTrial(uint64_t seed, Bug bug) {
  // Past the latest that a message can arrive.
  constexpr absl::Duration kEchoes = absl::Seconds(21);
  constexpr absl::Duration kTimeToFinish = absl::Minutes(30);

  Timeline timeline(seed);
  Witness witness;
  Host host(timeline, witness, bug);
  const Owner owner(timeline, host, witness);
  std::deque<Hand> hands;
  for (const v1::Role role : {v1::ROLE_GENERATE, v1::ROLE_VERIFY}) {
    for (int64_t i = timeline.Between(1, 3); i > 0; --i)
      hands.emplace_back(timeline, host, witness, absl::StrCat("w", hands.size()), role);
  }

  const absl::Time calm = timeline.now() + timeline.Millis(20'000, 100'000);
  for (bool over = false; !over && timeline.Step();) {
    timeline.stormy = timeline.now() < calm;
    // What follows a loss would show nothing more.
    if (witness.findings.violations.contains(Checker::kDurable)) break;
    if (timeline.now() > calm + kTimeToFinish) {
      witness.Require(Checker::kEnds, false, "the searches do not end, though nothing fails");
      break;
    }
    if (timeline.now() < calm + kEchoes || !std::ranges::all_of(hands, &Hand::HoldsNothing))
      continue;
    host.Inspect([&](storage::Reader& reader) {
      over = owner.IsContent(reader);
      if (over) witness.AtEnd(reader);
    });
  }
  return witness.findings;
}

}  // namespace coppice::durability
