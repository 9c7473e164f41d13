#pragma once

#include <string>
#include <vector>

#include "coppice/v1/problem.pb.h"

namespace coppice {

// How a problem differs from its earlier form, one line for each difference.
struct Changes {
  // These may change a candidate's verdict or rank: stages, files, the objective, bans.
  std::vector<std::string> scoring;
  std::vector<std::string> other;
};

Changes Compare(const v1::Problem& before, const v1::Problem& after);
// Whether a winner must be selected again. A judge's prices and limits have no part in its choice.
bool ChangesTheChoice(const v1::SelectionSettings& before, const v1::SelectionSettings& after);

}  // namespace coppice
