#pragma once

#include <optional>
#include <string>

#include "server/search/quotes.h"

namespace coppice {

// The summary as clients see it, with the reserves that were written off counted as spent. The
// stored one keeps them apart, so that a late report can take the place of its reserve.
v1::Summary Published(v1::Summary summary);

// Tokens and money: what is spent, what is reserved for calls in flight, and what may still start.
// Each paid task reserves the most that it may spend. Of those that nothing bounds, one runs at a
// time, so that one call is the most by which the budget can be passed.
class Ledger {
 public:
  explicit Ledger(Dossier& dossier) : dossier_(dossier) {}

  // Whether the budget covers a call beside those in flight. A generation and advice must also
  // leave enough for the reviews of the candidates `under_way`, and of one more, and the
  // selection's share.
  bool CanStart(const v1::Generator& generator, int64_t under_way) const;
  bool CanStart(const stored::Task& task) const;
  bool CanAdvise(int64_t under_way) const;
  // Why it would not cover one even with none in flight.
  std::optional<std::string> Shortfall(const v1::Generator& generator) const;
  std::optional<std::string> Shortfall(const v1::Stage& stage) const;
  std::optional<std::string> Shortfall(const stored::Task& task) const;
  // At the mean price so far. A time budget is left out, so that a run can repeat exactly.
  double CallsLeft() const;

  // Sets the reserve and the allowance of a new lease, whose task can start.
  void Provide(stored::Lease& lease) const;
  // Whether a generation would now get room for a longer answer than this one had.
  bool WouldAllowMore(const stored::Lease& lease) const;
  // For a lease while it is live.
  void Reserve(const stored::Lease& lease);
  void Unreserve(const stored::Lease& lease);
  // The lease's call may have been billed, so its reservation counts until a report says.
  void WriteOff(stored::Lease& lease);
  // `answered`: the call ran its course, so it shows what one costs.
  void Charge(const stored::Lease& lease, const v1::Usage& usage, bool answered);

 private:
  bool IsFree(const v1::Generator& generator) const;
  v1::Usage Reviews(int64_t candidates) const;
  // `aside`, and `share` of the budget, are not to be touched.
  bool Covers(const Quote& quote, v1::Usage aside, double share) const;
  v1::Budget Left(const v1::Usage& held, double share) const;
  double share() const { return dossier_.problem.selection().share(); }
  std::optional<std::string> Exceeded(const Quote& quote, const v1::Usage& aside,
                                      double share) const;

  Dossier& dossier_;
  v1::Usage reserved_;
  // Of the live leases: those with a reserve, and those that nothing bounds.
  int reserving_ = 0;
  int unbounded_ = 0;
};

}  // namespace coppice
