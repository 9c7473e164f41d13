// After Trae Agent: independent judges each pick one of a group, until one has a majority.

#include <random>

#include "absl/strings/str_cat.h"
#include "server/selection/selector.h"

namespace coppice {
namespace {

using Group = std::vector<v1::Finalist>;

// Every other judge sees the order before in reverse, which cancels a liking for first or last
// place.
std::vector<int64_t> OrderShown(const Group& group, int64_t seed, int ballot) {
  std::vector<int64_t> ids;
  for (const v1::Finalist& finalist : group) ids.push_back(finalist.candidate_id());
  std::ranges::sort(ids);
  std::ranges::shuffle(ids, std::mt19937_64(DeriveSeed(seed + ids[0], ballot / 2)));
  if (ballot % 2 == 1) std::ranges::reverse(ids);
  return ids;
}

// Asks for only as many votes at a time as could give the leader its majority.
void Poll(const v1::Vote& vote, Contest& contest, Group& group) {
  if (group.size() == 1) return;
  for (v1::Finalist& finalist : group) finalist.set_votes(0);
  const int majority = vote.votes() / 2 + 1;
  int ballots = 0;
  int most = 0;
  while (ballots < vote.votes() && most < majority) {
    bool complete = true;
    for (const int end = std::min(vote.votes(), ballots + majority - most); ballots < end;
         ++ballots) {
      const v1::Trial* trial =
          contest.evidence.Compare(vote.judge(), OrderShown(group, contest.seed, ballots), ballots);
      complete = complete && trial != nullptr;
      const auto chosen = std::ranges::find(group, trial != nullptr ? trial->chosen_id() : 0,
                                            &v1::Finalist::candidate_id);
      if (chosen == group.end()) continue;
      chosen->set_votes(chosen->votes() + 1);
      most = std::max(most, chosen->votes());
    }
    if (!complete) return;
  }
  std::ranges::stable_sort(group, std::greater<>(), &v1::Finalist::votes);
}

void AnnounceTally(const v1::Vote& vote, const Group& last, size_t finalists, Contest& contest) {
  int cast = 0;
  for (const v1::Finalist& finalist : last) cast += finalist.votes();
  const v1::Finalist& winner = last[0];
  contest.findings.push_back(absl::StrCat(
      "vote: #", winner.candidate_id(), " had ", winner.votes(), " of ", cast, " votes",
      last.size() < finalists ? absl::StrCat(" in a final of ", last.size()) : ""));
  if (2 * winner.votes() <= vote.votes())
    contest.cautions.emplace_back(cast == 0 ? "no judge gave a vote that could be counted"
                                            : "no finalist had a majority of the votes");
}

}  // namespace

void SelectByVote(const v1::Selector& settings, Contest& contest) {
  const v1::Vote& vote = settings.vote();
  const size_t size = vote.group();
  if (contest.finalists.size() == 1) {
    contest.findings.emplace_back("vote: one finalist was left, so no judge was asked");
    return;
  }
  Group field = contest.finalists;
  Group beaten;
  while (field.size() > 1) {
    // Dealt out in turn, so that the favourites meet late.
    std::vector<Group> groups((field.size() + size - 1) / size);
    for (size_t i = 0; i < field.size(); ++i) groups[i % groups.size()].push_back(field[i]);
    for (Group& group : groups) Poll(vote, contest, group);
    if (contest.evidence.waiting()) return;
    field.clear();
    Group losers;
    for (const Group& group : groups) {
      field.push_back(group[0]);
      losers.insert(losers.end(), group.begin() + 1, group.end());
    }
    std::ranges::stable_sort(losers, std::greater<>(), &v1::Finalist::votes);
    beaten.insert(beaten.begin(), losers.begin(), losers.end());
    if (groups.size() == 1) AnnounceTally(vote, groups[0], contest.finalists.size(), contest);
  }
  field.insert(field.end(), beaten.begin(), beaten.end());
  contest.finalists = field;
}

}  // namespace coppice
