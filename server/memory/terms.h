#pragma once

#include <string>
#include <vector>

#include "absl/strings/string_view.h"

// The words of a text as the FTS5 index has them. Each starts with digits that stand for its
// namespace, so that one namespace's words are rare or common by themselves. Scripts with no spaces
// give pairs of characters. The index is stored, so a change here needs a migration.
namespace coppice {

// With spaces between them.
std::string TermsToIndex(const std::string& space, absl::string_view text);
// The first `most` different ones, each quoted as an FTS5 query.
std::vector<std::string> TermsToFind(const std::string& space, absl::string_view text, size_t most);

}  // namespace coppice
