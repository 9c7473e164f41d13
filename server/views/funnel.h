#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "coppice/v1/view_service.pb.h"

namespace coppice {

// The few numbers that views need of a candidate.
struct Outline {
  int64_t parent_id = 0;
  double score = 0;
  double cost_usd = 0;
  int64_t input_tokens = 0;
  int64_t output_tokens = 0;
  int64_t milliseconds = 0;
  // The cursor at which it was last read.
  int64_t cursor = 0;
  // Numbers that a `Funnel` gave to names.
  uint32_t generator = 0;
  uint32_t stage = 0;
  v1::CandidateStatus status = {};
  v1::Origin origin = {};
  v1::Operator operation = {};
  v1::FailureKind failure = {};
  bool gained = false;
};

// Counts where candidates were lost, and what each generator and operator brought.
class Funnel {
 public:
  uint32_t NumberOf(const std::string& name);
  // A `sign` of -1 takes back an earlier count. Seeds and pending candidates do not count.
  void Count(const Outline& candidate, int sign);
  void Report(const std::vector<std::string>& stages, v1::GetFunnelResponse& response) const;

 private:
  // Whether it is a stage, and its name.
  using Place = std::pair<bool, std::string>;

  Place PlaceOfLoss(const Outline& candidate) const;

  std::vector<std::string> names_ = {""};
  std::map<std::string, uint32_t> numbers_ = {{"", 0}};
  int64_t settled_ = 0;
  std::map<Place, std::map<v1::FailureKind, int64_t>> losses_;
  std::map<uint32_t, v1::Yield> generators_;
  std::map<v1::Operator, v1::Yield> operators_;
};

}  // namespace coppice
