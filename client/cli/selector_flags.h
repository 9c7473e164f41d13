#pragma once

#include "absl/strings/str_join.h"
#include "base/problem/selectors.h"
#include "client/cli/command.h"
#include "coppice/v1/problem.pb.h"

namespace coppice {

// `--by`, as a problem file has it under `selection.by`, with or without its brackets. Empty gives
// no selector.
absl::StatusOr<v1::SelectionSettings> ReadSelectors(const std::string& by);
inline std::string SelectorsHelp() {
  return "The selectors, in order: " + absl::StrJoin(SelectorNames(), ", ") +
         ". Each may have settings, as 'consensus, {vote: {votes: 3}}'";
}

}  // namespace coppice
