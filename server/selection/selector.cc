#include "server/selection/selector.h"

namespace coppice {

// Each is described in its own file.
#define COPPICE_SELECTORS(X)         \
  X(kScore, SelectByScore)           \
  X(kConfirm, SelectByConfirming)    \
  X(kConsensus, SelectByConsensus)   \
  X(kVote, SelectByVote)             \
  X(kTournament, SelectByTournament) \
  X(kHuman, SelectByHuman)

#define COPPICE_DECLARE_SELECTOR(kind, select) Selector select;
COPPICE_SELECTORS(COPPICE_DECLARE_SELECTOR)

namespace {

#define COPPICE_LIST_SELECTOR(kind, select) {v1::Selector::kind, select},
const std::map<v1::Selector::KindCase, Selector*> kSelectors = {
    COPPICE_SELECTORS(COPPICE_LIST_SELECTOR)};

int64_t PassedOn(const v1::Selector& selector, const Contest& contest) {
  if (selector.keep() > 0) return std::min<int64_t>(selector.keep(), std::ssize(contest.finalists));
  if (!selector.has_score()) return std::ssize(contest.finalists);
  return std::ranges::count(contest.finalists, contest.fitness(contest.finalists[0]),
                            contest.fitness);
}

}  // namespace

std::vector<int64_t> Contest::Ids() const {
  std::vector<int64_t> ids;
  for (const v1::Finalist& finalist : finalists) ids.push_back(finalist.candidate_id());
  return ids;
}

void RunSelectors(const v1::SelectionSettings& settings, Contest& contest) {
  std::vector<v1::Finalist>& finalists = contest.finalists;
  std::vector<v1::Finalist> out;
  for (const v1::Selector& selector : settings.by()) {
    kSelectors.at(selector.kind_case())(selector, contest);
    if (contest.evidence.waiting()) break;
    const auto cut = finalists.begin() + PassedOn(selector, contest);
    out.insert(out.begin(), cut, finalists.end());
    finalists.erase(cut, finalists.end());
  }
  finalists.insert(finalists.end(), out.begin(), out.end());
}

}  // namespace coppice
