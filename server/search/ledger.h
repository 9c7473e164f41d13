#pragma once

#include <optional>
#include <string>

#include "server/search/dossier.h"

namespace coppice {

// Tokens and money: what is spent, what is reserved for calls in flight, and what may still start.
class Ledger {
 public:
  explicit Ledger(Dossier& dossier) : dossier_(dossier) {}

  // What to reserve for one call: the worst case if a token limit bounds it, else the dearest call
  // so far. Nothing when there has been none; such calls go one at a time.
  std::optional<v1::Usage> Quote(const v1::Generator& generator) const;
  // Whether the budget covers a call beside those in flight.
  bool CanStart(const v1::Generator& generator) const;
  // Why it would not cover one even with none in flight.
  std::optional<std::string> Shortfall(const v1::Generator& generator) const;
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
  std::optional<std::string> Exceeded(const v1::Usage& in_flight,
                                      const std::optional<v1::Usage>& call) const;

  Dossier& dossier_;
  v1::Usage reserved_;
  int unpriced_calls_ = 0;
};

}  // namespace coppice
