#pragma once

#include <optional>
#include <vector>

#include "absl/functional/function_ref.h"
#include "client/worker/generators/fences.h"

namespace coppice {

// A fenced block in a reply for a text may wrap the text, or be a part of it. Returns those of
// `blocks` that wrap it: none if the reply is itself the text. Returns nothing if the reply could
// be read either way. Lines for which `is_label` holds are no part of a text.
std::optional<std::vector<FencedBlock>> WrappingsOfText(
    const std::vector<absl::string_view>& lines, std::vector<FencedBlock> blocks,
    absl::string_view parent, absl::string_view suffix,
    absl::FunctionRef<bool(absl::string_view)> is_label);

}  // namespace coppice
