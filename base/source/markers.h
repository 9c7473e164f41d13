#pragma once

#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"

// EVOLVE-BLOCK-START and EVOLVE-BLOCK-END comments, in any comment syntax, fence off the lines
// that a search may change.
namespace coppice {

enum class Marker { kNone, kStart, kEnd };

// A marker line holds the marker and comment signs. Code or prose that merely mentions one is none.
Marker MarkerOf(absl::string_view line);
bool HasMarkers(absl::string_view text);

// A text cut at its markers: fixed[0], blocks[0], fixed[1], ..., fixed.back(). The marker lines
// are fixed, but those of a block within a block are part of the outer one. With no markers, the
// whole text is one block between two empty fixed parts.
struct MarkedText {
  std::vector<absl::string_view> fixed;
  std::vector<absl::string_view> blocks;
};

// Fails, naming the line, when the markers do not pair up.
absl::StatusOr<MarkedText> SplitAtMarkers(absl::string_view text);

// Whether `child` changes only what `parent` lets it. The error names the first line that differs.
absl::Status CheckMarkers(absl::string_view parent, absl::string_view child);

}  // namespace coppice
