#include "base/patch/patch.h"

#include <array>

#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "absl/strings/match.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/strip.h"
#include "base/errors.h"
#include "base/text.h"
#include "re2/re2.h"

namespace coppice {
namespace {

using absl::string_view;

string_view Bare(string_view line) {
  return absl::StripSuffix(absl::StripSuffix(line, "\n"), "\r");
}

// What follows a tab is a time. Empty for /dev/null.
std::string ReadPath(string_view text) {
  std::string path(text.substr(0, text.find('\t')));
  if (path.size() > 1 && path.front() == '"' && path.back() == '"')
    absl::CUnescape(path.substr(1, path.size() - 2), &path);
  return path == "/dev/null" ? "" : path;
}

// `a/x` and `b/x` are one file, as are `old/x` and `new/x`, and `x.orig` and `x`.
void SetPaths(const std::string& old_path, const std::string& new_path, FileChange& change) {
  const auto inner = [](const std::string& path) { return path.substr(path.find('/') + 1); };
  const std::string& path = new_path.empty() ? old_path : new_path;
  const bool prefixed = old_path.empty() || new_path.empty()
                            ? RE2::PartialMatch(path, "^[ab]/")
                            : old_path != new_path && inner(old_path) == inner(new_path);
  const std::string name(absl::StripPrefix(prefixed ? inner(path) : path, "./"));
  change.old_path = old_path.empty() ? "" : name;
  change.new_path = new_path.empty() ? "" : name;
}

class Parser {
 public:
  explicit Parser(string_view text) : lines_(Lines(text)) {}

  absl::StatusOr<Patch> Run() && {
    while (at_ < lines_.size()) {
      string_view line = Bare(lines_[at_]);
      if (absl::ConsumePrefix(&line, "diff --git ")) {
        ReadGitHeader(line);
      } else if (AtPaths()) {
        ReadPaths(patch_.emplace_back(), true);
      } else if (absl::StartsWith(line, "@@")) {
        RETURN_IF_ERROR(ReadHunk());
      } else {
        ++at_;
      }
    }
    if (std::ranges::any_of(patch_, [](const FileChange& change) { return change.path().empty(); }))
      return absl::InvalidArgumentError("a header names no file");
    return std::move(patch_);
  }

 private:
  absl::Status Mistake(string_view what) const {
    return absl::InvalidArgumentError(absl::StrCat("line ", at_ + 1, ": ", what));
  }

  bool AtPaths() const {
    return at_ + 1 < lines_.size() && absl::StartsWith(lines_[at_], "--- ") &&
           absl::StartsWith(lines_[at_ + 1], "+++ ");
  }

  void ReadPaths(FileChange& change, bool wanted) {
    if (wanted)
      SetPaths(ReadPath(Bare(lines_[at_]).substr(4)), ReadPath(Bare(lines_[at_ + 1]).substr(4)),
               change);
    at_ += 2;
  }

  // Unless the file is renamed, `names` has two halves of one length.
  void ReadGitHeader(string_view names) {
    static const LazyRE2 kField = {
        "(old mode|new mode|new file mode|deleted file mode|(?:dis)?similarity index|index|"
        "(?:rename|copy) (?:from|to)|Binary files|GIT binary) (.*)"};
    FileChange& change = patch_.emplace_back();
    SetPaths(ReadPath(names.substr(0, names.size() / 2)),
             ReadPath(names.substr((names.size() + 1) / 2)), change);
    bool moved = false;
    std::string index;
    std::string field;
    std::string value;
    while (++at_ < lines_.size() &&
           RE2::FullMatch(std::string(Bare(lines_[at_])), *kField, &field, &value)) {
      if (field == "index") index = value;
      if (field == "new file mode" || absl::EndsWith(field, "from"))
        change.old_path = field == "new file mode" ? "" : ReadPath(value);
      if (field == "deleted file mode" || absl::EndsWith(field, " to"))
        change.new_path = field == "deleted file mode" ? "" : ReadPath(value);
      if (absl::StartsWith(field, "new ")) change.executable = value == "100755";
      moved = moved || absl::EndsWith(field, "from");
      change.copied = change.copied || field == "copy from";
      if (absl::StrContains(field, "inary") || RE2::PartialMatch(value, "(^| )1[26]0000$"))
        change.opaque = absl::StrCat(index, " ", field);
    }
    if (AtPaths()) ReadPaths(change, !moved);
  }

  absl::Status ReadHunk() {
    static const LazyRE2 kHeader = {R"(^@@ -(\d{1,9})(?:,(\d{1,9}))? \+\d+(?:,(\d{1,9}))? @@)"};
    int64_t start = 0;
    std::array<std::string, 2> counts;
    if (!RE2::PartialMatch(std::string(lines_[at_]), *kHeader, &start, counts.data(), &counts[1]))
      return Mistake("a hunk must start as `@@ -10,7 +10,8 @@`");
    if (patch_.empty()) return Mistake("no `---` and `+++` lines name the hunk's file");
    int old_left = counts[0].empty() ? 1 : std::stoi(counts[0]);
    int new_left = counts[1].empty() ? 1 : std::stoi(counts[1]);
    Hunk& hunk = patch_.back().hunks.emplace_back();
    hunk.lines_before = std::max<int64_t>(start - (old_left > 0 ? 1 : 0), 0);
    for (++at_; at_ < lines_.size() && (old_left > 0 || new_left > 0); ++at_) {
      // Editors strip the space from an empty line of context.
      const bool stripped = Bare(lines_[at_]).empty();
      const char sign = stripped ? ' ' : lines_[at_][0];
      if (!absl::StrContains(" +-", sign)) break;
      old_left -= sign != '+' ? 1 : 0;
      new_left -= sign != '-' ? 1 : 0;
      hunk.lines.push_back({sign, TakeText(stripped ? 0 : 1)});
    }
    // Blank context at its end may have been trimmed away.
    return old_left == new_left && old_left >= 0 && !AtStrayLine()
               ? absl::OkStatus()
               : Mistake("the hunk does not have the number of lines that its header gives");
  }

  std::string TakeText(size_t from) {
    const string_view text = absl::StripSuffix(lines_[at_].substr(from), "\n");
    const bool unended = at_ + 1 < lines_.size() && lines_[at_ + 1][0] == '\\';
    if (unended) ++at_;
    return absl::StrCat(text, unended ? "" : "\n");
  }

  // `-- ` ends a patch that was mailed.
  bool AtStrayLine() const {
    return at_ < lines_.size() && absl::StrContains("+-", lines_[at_][0]) && !AtPaths() &&
           !IsOneOf(Bare(lines_[at_]), {"--", "-- "});
  }

  const std::vector<string_view> lines_;
  size_t at_ = 0;
  Patch patch_;
};

}  // namespace

absl::StatusOr<Patch> ParsePatch(string_view text) {
  // No diff tool ends a header so: an editor has changed every line.
  static const LazyRE2 kConverted = {R"((?m)^\+\+\+ .*\r\n@@ .*\r$)"};
  std::string restored;
  if (RE2::PartialMatch({text.data(), text.size()}, *kConverted))
    text = restored = absl::StrReplaceAll(text, {{"\r\n", "\n"}});
  auto patch = Parser(text).Run();
  if (patch.ok() && patch->empty() && !absl::StripAsciiWhitespace(text).empty())
    return absl::InvalidArgumentError("it has no `---` and `+++` lines that name a file");
  return patch;
}

std::string QuotePath(const std::string& path) {
  return RE2::PartialMatch(path, R"([\x00-\x1f"\\])")
             ? absl::StrCat("\"", absl::StrReplaceAll(absl::CEscape(path), {{"\\'", "'"}}), "\"")
             : path;
}

}  // namespace coppice
