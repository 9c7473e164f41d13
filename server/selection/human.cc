// A person picks one.

#include "absl/strings/str_cat.h"
#include "base/text.h"
#include "server/selection/selector.h"

namespace coppice {

void SelectByHuman(const v1::Selector& settings, Contest& contest) {
  const v1::Trial* choice = contest.evidence.Choose(settings.human(), contest.Ids());
  if (choice == nullptr) return;
  contest.RankBy(
      [&](const v1::Finalist& each) { return each.candidate_id() == choice->chosen_id(); });
  contest.findings.push_back(absl::StrCat("human: ", choice->worker(), " chose #",
                                          choice->chosen_id(), choice->reason().empty() ? "" : ": ",
                                          OneLine(choice->reason(), 300)));
}

}  // namespace coppice
