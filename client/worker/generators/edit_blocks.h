#pragma once

#include <optional>
#include <string>
#include <vector>

#include "absl/strings/string_view.h"
#include "coppice/v1/task.pb.h"

// SEARCH/REPLACE blocks, as models write them.
namespace coppice {

struct EditBlock {
  // Without their endings.
  std::vector<absl::string_view> search;
  std::vector<absl::string_view> replace;
};

struct EditBlocks {
  std::vector<EditBlock> blocks;
  // What is wrong with a block that was begun and not completed.
  std::string defect;
};

bool OpensEditBlock(absl::string_view line);
bool ClosesEditBlock(absl::string_view line);

// `lines` have no endings. The parent settles which of several dividers in a block is meant.
EditBlocks FindEditBlocks(const std::vector<absl::string_view>& lines, absl::string_view parent);

// The proposal's content or failure. Blocks apply in order, all or none. SEARCH matches whole
// lines: exactly, or else apart from trailing spaces and a uniform shift of indentation.
v1::Proposal ApplyEditBlocks(absl::string_view parent, const std::vector<EditBlock>& blocks);

}  // namespace coppice
