#pragma once

#include <optional>
#include <string>

#include "server/search/dossier.h"

namespace coppice {

// Tokens and money: what is spent, what is reserved for calls in flight, and what may still start.
class Ledger {
 public:
  explicit Ledger(Dossier& dossier) : dossier_(dossier) {}

  // What to reserve for a task: the worst case if a token limit bounds its call, else the dearest
  // such call so far. Nothing when there has been none; such calls go one at a time.
  std::optional<v1::Usage> Quote(const stored::Task& task) const;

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
  // What is left for the task, with the calls in flight set aside.
  v1::Budget Allowance(const stored::Task& task) const;
  // At the mean price so far. A time budget is left out, so that a run can repeat exactly.
  double CallsLeft() const;

  // For a lease while it is live.
  void Reserve(const stored::Lease& lease);
  void Unreserve(const stored::Lease& lease);
  // The lease's call may have been billed, so its reservation counts until a report says.
  void WriteOff(stored::Lease& lease);
  // `answered`: the call ran its course, so it shows what one costs.
  void Charge(const stored::Lease& lease, const v1::Usage& usage, bool answered);

 private:
  bool IsFree(const v1::Generator& generator) const;
  std::optional<v1::Usage> WithReviews(std::optional<v1::Usage> quote, int64_t candidates) const;
  // `share` of the budget is not to be touched.
  bool Covers(const std::optional<v1::Usage>& call, double share) const;
  v1::Budget Left(const v1::Usage& in_flight, double share) const;
  double share() const { return dossier_.problem.selection().share(); }
  std::optional<std::string> Exceeded(const v1::Usage& in_flight,
                                      const std::optional<v1::Usage>& call, double share) const;

  Dossier& dossier_;
  v1::Usage reserved_;
  int unpriced_calls_ = 0;
};

}  // namespace coppice
