#pragma once

#include <cstdint>
#include <map>
#include <string>

// The real core and storage in a storm: crashes, power cuts, disk faults, lost, late and repeated
// messages, dead and slow workers, clock jumps, and an owner who steps in. One seed is one trial,
// and always the same one.
namespace coppice::durability {

// The first seven are the promises of docs/operations.md, in their order.
enum class Checker {
  kDurable,
  kOnce,
  kPaid,
  kReserved,
  kLeases,
  kEvents,
  kRequests,
  kSound,
  // What is derived from the candidates equals a rebuild of it.
  kDerived,
  kEnds
};

// Each is planted in the daemon, to show that a checker can fail.
enum class Bug {
  kNone,
  kSkipsSync,
  kForgetsReports,
  kDropsLateResults,
  kForgetsReserves,
  kCountsDowntime,
  kLosesEvents,
  kForgetsRequests,
  kLosesLedgerRows,
  kNeverExpires,
  kKeepsLessons,
  kKeepsApproaches
};

struct Findings {
  // The first thing that each checker found wrong.
  std::map<Checker, std::string> violations;
  // How often each kind of thing happened.
  std::map<std::string, int64_t> tally;
  // Of every event that the daemon stored.
  std::string digest;
};

Findings RunTrial(uint64_t seed, Bug bug = Bug::kNone);

}  // namespace coppice::durability
