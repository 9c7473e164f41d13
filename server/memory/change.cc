#include "server/memory/change.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "base/diff.h"
#include "base/signals/secrets.h"
#include "base/text.h"

namespace coppice {

std::string ChangeOf(storage::Reader& reader, int64_t problem, int64_t id, int64_t max_bytes) {
  constexpr size_t kChangeBytes = 600;
  const v1::Candidate child = reader.GetCandidate(problem, id);
  const v1::Candidate parent = reader.GetCandidate(problem, child.parent_ids(0));
  if (std::max(child.size_bytes(), parent.size_bytes()) > max_bytes) return "";
  const std::string diff =
      UnifiedDiff(reader.GetContent(problem, parent.id()), reader.GetContent(problem, id));
  std::string change;
  // Unchanged lines would crowd the others out.
  for (const absl::string_view line : Lines(diff)) {
    if (line[0] == '+' || line[0] == '-') absl::StrAppend(&change, line);
  }
  MaskSecrets(change);
  return HeadAndTail(absl::StripTrailingAsciiWhitespace(change), kChangeBytes);
}

}  // namespace coppice
