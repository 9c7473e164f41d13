#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "absl/strings/string_view.h"
#include "base/patch/patch.h"
#include "base/source/lexer.h"

// A sketch is some bytes from which the likeness of two candidates can be estimated. The first
// names the method. Sketches are stored, so a change of method needs a new first byte.
namespace coppice {

// A MinHash of the runs of three tokens within the markers. Empty when there is no token.
std::string SketchOfText(const Lexed& source);
// The side that the embedding lies on of each of 512 random planes. Empty for an empty one.
std::string SketchOfEmbedding(std::span<const float> embedding);

// The 512 least hashes of a patch's `FeaturesOf`, so for small patches their Jaccard index is
// exact. Empty when it has none.
std::string SketchOfPatch(const Patch& patch);

bool AreComparable(absl::string_view a, absl::string_view b);
// From 0 to 1: the Jaccard index, or the cosine. 0 unless they are comparable.
double Likeness(absl::string_view a, absl::string_view b);
// Near-duplicates are likely to have one of these in common, and others are not.
std::vector<int64_t> BandsOf(absl::string_view sketch);

}  // namespace coppice
