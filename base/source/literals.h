#pragma once

#include <cstddef>

#include "absl/strings/string_view.h"
#include "base/source/language.h"

// Finds where the comments, strings and numbers of each language end. Each function returns the
// length of the one at the front of `text`, 0 if none starts there, or `kUnclosed`.
namespace coppice {

inline constexpr size_t kUnclosed = absl::string_view::npos;

// A line comment's length leaves out its newline.
size_t CommentLength(Syntax syntax, absl::string_view text);
// With its prefix and quotes. Characters count as strings.
size_t StringLength(Syntax syntax, absl::string_view text);
// With its radix, exponent and suffix.
size_t NumberLength(Syntax syntax, absl::string_view text);
size_t WordLength(absl::string_view text);
// A JavaScript regular expression, without its flags.
size_t RegexLength(absl::string_view text);

}  // namespace coppice
