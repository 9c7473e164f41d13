#include "client/worker/generators/file_edits.h"

#include <filesystem>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "base/failure.h"
#include "base/problem/bundle.h"
#include "client/worker/generators/edit_blocks.h"
#include "client/worker/generators/fences.h"
#include "client/worker/generators/line_endings.h"
#include "client/worker/generators/reply.h"
#include "re2/re2.h"

namespace coppice {
namespace {

using absl::string_view;
using Files = std::map<std::string, std::string>;

std::string SuffixOf(const std::string& path) { return std::filesystem::path(path).extension(); }

// As `src/a.py`, also in a heading, in bold, in backticks, or after `File:`.
std::string PathOn(string_view line, const Files& files) {
  static const LazyRE2 kPath = {
      R"([\s#*>`-]*(?i:(?:new )?(?:file|path):)?[\s*`]*(?:\./)?([^`*]*?)[\s*`:]*)"};
  std::string path;
  if (!RE2::FullMatch({line.data(), line.size()}, *kPath, &path)) return "";
  return files.contains(path) ||
                 (RE2::FullMatch(path, R"([\w./-]*\.\w+)") && IsRepositoryPath(path))
             ? path
             : "";
}

std::optional<v1::Failure> ApplyBlock(const std::vector<string_view>& lines,
                                      const std::string& named, Files& files) {
  std::optional<v1::Failure> failure = MakeFailure(v1::FAILURE_KIND_SEARCH_NOT_FOUND, "`", named,
                                                   "` is not among the files that may change");
  std::vector<std::pair<std::string, std::string>> results;
  const EditBlocks alone = FindEditBlocks(lines, "");
  if (!alone.defect.empty())
    return MakeFailure(v1::FAILURE_KIND_NO_EDIT, "SEARCH/REPLACE ", alone.defect);
  if (!named.empty() && !files.contains(named) &&
      std::ranges::all_of(alone.blocks[0].search, IsBlank)) {
    files[named] = absl::StrJoin(alone.blocks[0].replace, "\n") + "\n";
    return std::nullopt;
  }
  for (const auto& [path, content] : files) {
    if (!named.empty() && path != named) continue;
    const v1::Proposal edited = ApplyEditBlocks(content, FindEditBlocks(lines, content).blocks);
    if (!edited.has_failure()) {
      results.emplace_back(path, edited.content());
    } else if (failure->kind() != v1::FAILURE_KIND_SEARCH_AMBIGUOUS) {
      failure = MakeFailure(edited.failure().kind(),
                            named.empty() ? "" : "`" + named + "`: ", edited.failure().message());
    }
  }
  if (results.size() > 1)
    return MakeFailure(v1::FAILURE_KIND_SEARCH_AMBIGUOUS,
                       "a block with no path fits more than one file");
  if (results.empty()) return failure;
  files[results[0].first] = results[0].second;
  return std::nullopt;
}

// Whether the next fence after a whole file may be the end of a block within it: it has no tag, and
// belongs to no other file and no edit.
bool RunsOn(const FencedBlock& block, const std::vector<string_view>& lines, const Files& files) {
  for (size_t at = block.end; at < lines.size(); ++at) {
    if (!PathOn(lines[at], files).empty() || OpensEditBlock(lines[at])) break;
    if (FenceLine::Read(lines[at]))
      return MayRunOn(lines, block, at) &&
             (at + 1 == lines.size() || !OpensEditBlock(lines[at + 1]));
  }
  return false;
}

std::optional<v1::Failure> WriteWhole(const FencedBlock& block,
                                      const std::vector<string_view>& lines,
                                      const std::string& path, Files& files) {
  if (!block.closed)
    return MakeFailure(v1::FAILURE_KIND_TRUNCATED, "the reply ends inside its fenced block");
  if (IsProse(SuffixOf(path)) && (LeavesInnerFenceOpen(block) || RunsOn(block, lines, files)))
    return MakeFailure(v1::FAILURE_KIND_NO_EDIT, "`", path, "`: ", kUnclearFences);
  const string_view ending = EndingOf(files[path]);
  files[path] = absl::StrCat(absl::StrJoin(block.lines, ending), ending);
  return std::nullopt;
}

// Returns whether there was any edit.
bool ApplyAll(const std::vector<string_view>& lines, Files& files,
              std::optional<v1::Failure>& failure) {
  bool edited = false;
  std::string path;
  bool just_named = false;
  FenceReader fences(lines);
  for (auto at = lines.begin(); at != lines.end() && !failure; ++at) {
    const std::optional<FencedBlock> block =
        just_named && FenceLine::Read(*at)
            ? std::optional(fences.BlockAt(at - lines.begin(), SuffixOf(path)))
            : std::nullopt;
    if (OpensEditBlock(*at)) {
      const auto end = std::find_if(at, lines.end(), ClosesEditBlock);
      failure = ApplyBlock({at, end == lines.end() ? end : end + 1}, path, files);
      if (end == lines.end()) break;
      at = end;
      edited = true;
    } else if (block && std::ranges::none_of(block->lines, OpensEditBlock)) {
      failure = WriteWhole(*block, lines, path, files);
      at = lines.begin() + static_cast<std::ptrdiff_t>(block->end) - 1;
      edited = true;
    } else if (std::string named = PathOn(*at, files); !named.empty()) {
      path = std::move(named);
      just_named = true;
      continue;
    }
    just_named = just_named && IsBlank(*at);
  }
  return edited;
}

}  // namespace

v1::Proposal EditFiles(string_view reply, Files& files) {
  const std::optional<std::string> words = FinalWords(reply);
  std::optional<v1::Failure> failure;
  if (!words) {
    failure = MakeFailure(v1::FAILURE_KIND_TRUNCATED, "the reply ends inside its reasoning");
  } else if (!ApplyAll(BareLines(*words), files, failure) && !failure) {
    failure =
        MakeFailure(v1::FAILURE_KIND_NO_EDIT,
                    "the reply holds no SEARCH/REPLACE block, and no fenced file under a path");
  }
  v1::Proposal proposal = ReadLabels(words.value_or(""));
  if (failure) *proposal.mutable_failure() = *failure;
  return proposal;
}

}  // namespace coppice
