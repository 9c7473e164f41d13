#include "client/worker/agent/toolbox.h"

#include <algorithm>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "base/errors.h"
#include "base/json.h"
#include "base/problem/bundle.h"
#include "base/signals/log_readers.h"
#include "base/source/markers.h"
#include "base/text.h"
#include "nlohmann/json.hpp"
#include "re2/re2.h"

namespace coppice {
namespace {

using nlohmann::json;

constexpr size_t kMaxResultBytes = 12'000;
constexpr int kMostMatches = 100;
constexpr size_t kLongestLineShown = 300;

bool Under(const std::string& folder, const std::string& path) {
  return folder.empty() || PatternCovers(folder, path);
}

absl::Status Mistake(absl::string_view message) { return absl::InvalidArgumentError(message); }

}  // namespace

Toolbox::Toolbox(WorkingCopy& copy, const Sandbox& sandbox, bool guarded, std::stop_token stop)
    : copy_(copy), sandbox_(sandbox), guarded_(guarded), stop_(std::move(stop)) {
  const Tool::Parameter folder = {"path", "string",
                                  "A folder or a file. Default: the whole repository", false};
  const Tool::Parameter file = {"path", "string", "From the top of the repository"};
  Add({"list", "Lists the files under a path.", {folder}}, std::bind_front(&Toolbox::List, this));
  Add({"search",
       "Finds the lines that match a regular expression.",
       {{"pattern", "string", "In RE2's syntax"}, folder}},
      std::bind_front(&Toolbox::Search, this));
  Add({"read",
       "Shows a file's lines, numbered.",
       {file, {"line", "integer", "The first to show. Default: 1", false}}},
      std::bind_front(&Toolbox::Read, this));
  Add({"edit",
       "Replaces a text that occurs once in a file. Without `old`, writes the whole file.",
       {file,
        {"old", "string", "Copied exactly", false},
        {"new", "string", "What takes its place"}}},
      std::bind_front(&Toolbox::Edit, this));
  Add({"run",
       "Runs a shell command at the top of the repository, with no network.",
       {{"command", "string", "For sh -c"}}},
      std::bind_front(&Toolbox::Run, this));
}

void Toolbox::Add(Tool tool, Action action) {
  actions_[tool.name] = std::move(action);
  tools_.push_back(std::move(tool));
}

absl::StatusOr<std::string> Toolbox::Use(const ToolCall& call) const {
  const auto tool = std::ranges::find(tools_, call.name, &Tool::name);
  if (tool == tools_.end()) return "Error: there is no such tool.";
  json arguments = ParseJson(call.arguments.empty() ? "{}" : call.arguments).value_or(json());
  if (!arguments.is_object()) return "Error: the arguments are no JSON object.";
  for (const Tool::Parameter& parameter : tool->parameters) {
    const json& value = arguments[parameter.name];
    if (value.is_null() && !parameter.required) {
      arguments.erase(parameter.name);
    } else if (parameter.type == "string" ? !value.is_string() : !value.is_number_integer()) {
      return absl::StrCat("Error: `", parameter.name, "` must be given, as a JSON ", parameter.type,
                          ".");
    }
  }
  const auto result = actions_.at(call.name)(arguments);
  if (absl::IsFailedPrecondition(result.status()) || absl::IsCancelled(result.status()))
    return result;
  return HeadAndTail(ToUtf8(result.ok() ? *result : "Error: " + MessageOf(result.status())),
                     kMaxResultBytes);
}

std::string Toolbox::PathIn(const json& arguments) const {
  fs::path path = fs::path(arguments.value("path", "")).lexically_normal();
  for (const fs::path top :
       {copy_.workshop().stage().workdir(), sandbox_.Inside(copy_.cell(), copy_.cell().work())}) {
    if (!top.empty() && IsWithin(path, top)) path = path.lexically_relative(top);
  }
  return path == "." ? "" : std::string(absl::StripSuffix(path.string(), "/"));
}

absl::StatusOr<std::string> Toolbox::List(const json& arguments) const {
  const std::string folder = PathIn(arguments);
  ASSIGN_OR_RETURN(std::vector<std::string> paths, copy_.Paths());
  std::erase_if(paths, [&](const std::string& path) {
    std::error_code error;
    return !Under(folder, path) ||
           !fs::exists(fs::symlink_status(copy_.cell().work() / path, error));
  });
  if (paths.empty()) return "There is no file there.";
  if (std::string all = absl::StrJoin(paths, "\n"); all.size() < kMaxResultBytes) return all;
  std::map<std::string, int> entries;
  for (const std::string& path : paths)
    ++entries[path.substr(0, path.find('/', folder.size() + 1))];
  return absl::StrJoin(entries, "\n", [](std::string* text, const auto& entry) {
    absl::StrAppend(text, entry.first,
                    entry.second > 1 ? absl::StrCat("/ (", entry.second, " files)") : "");
  });
}

absl::StatusOr<std::string> Toolbox::Search(const json& arguments) const {
  const RE2 pattern(arguments.value("pattern", ""), RE2::Quiet);
  if (!pattern.ok()) return Mistake(pattern.error());
  const std::string folder = PathIn(arguments);
  ASSIGN_OR_RETURN(const std::vector<std::string> paths, copy_.Paths());
  std::string found;
  int matches = 0;
  for (const std::string& path : paths) {
    const MaybeFile file = Under(folder, path)
                               ? ReadWithin(copy_.cell().work(), path).value_or(MaybeFile())
                               : MaybeFile();
    if (!file || absl::StrContains(file->content, '\0')) continue;
    int number = 0;
    for (const absl::string_view line : absl::StrSplit(file->content, '\n')) {
      ++number;
      if (!RE2::PartialMatch({line.data(), line.size()}, pattern)) continue;
      if (++matches > kMostMatches) return found + "There are more.";
      absl::StrAppend(&found, path, ":", number, ": ", line.substr(0, kLongestLineShown), "\n");
    }
  }
  return found.empty() ? "No line matches." : found;
}

absl::StatusOr<std::string> Toolbox::Read(const json& arguments) const {
  ASSIGN_OR_RETURN(const MaybeFile file, ReadWithin(copy_.cell().work(), PathIn(arguments)));
  if (!file) return Mistake("there is no such file");
  const std::vector<absl::string_view> lines = Lines(file->content);
  std::string text;
  for (int64_t i = std::max<int64_t>(arguments.value("line", int64_t{1}), 1) - 1;
       i < std::ssize(lines); ++i) {
    if (!text.empty() && text.size() + lines[i].size() > kMaxResultBytes - 100)
      return absl::StrCat(text, "It goes on to line ", lines.size(), ".");
    absl::StrAppend(&text, i + 1, "\t", lines[i]);
  }
  return text.empty() ? absl::StrCat("It has ", lines.size(), " lines.") : text;
}

absl::StatusOr<std::string> Toolbox::Edit(const json& arguments) const {
  const std::string path = PathIn(arguments);
  ASSIGN_OR_RETURN(const MaybeFile before, ReadWithin(copy_.cell().work(), path));
  if (const auto why = guarded_ ? copy_.Protects(path) : std::nullopt)
    return Mistake("this path " + *why + ", and may not change");
  FileState after = before.value_or(FileState());
  const bool crlf = absl::StrContains(after.content, "\r\n");
  const auto text_of = [&](const char* key) {
    const std::string text = arguments.value(key, "");
    return crlf ? absl::StrReplaceAll(text, {{"\r\n", "\r\n"}, {"\n", "\r\n"}}) : text;
  };
  if (const std::string old = text_of("old"); old.empty()) {
    after.content = text_of("new");
  } else if (const size_t at = after.content.find(old); at == std::string::npos) {
    return Mistake(before ? "the file does not hold that text" : "there is no such file");
  } else if (after.content.find(old, at + 1) != std::string::npos) {
    return Mistake("the file holds that text more than once; give more of it");
  } else {
    after.content.replace(at, old.size(), text_of("new"));
  }
  if (guarded_ && before) RETURN_IF_ERROR(CheckMarkers(before->content, after.content));
  RETURN_IF_ERROR(WriteWithin(copy_.cell().work(), path, after));
  return "Done.";
}

absl::StatusOr<std::string> Toolbox::Run(const json& arguments) const {
  ASSIGN_OR_RETURN(Job job, Job::For(copy_.workshop().stage()));
  job.argv = {"/bin/sh", "-c", arguments.value("command", "")};
  if (std::ssize(job.argv[2]) > 64 * kKiB)
    return Mistake("the command is too long; write it to a file");
  ASSIGN_OR_RETURN(const ProcessOutcome outcome, sandbox_.Run(copy_.cell(), job, stop_));
  return absl::StrCat(outcome.out, outcome.err,
                      outcome.ending == ProcessOutcome::Ending::kExited
                          ? absl::StrCat("[exit status ", outcome.exit_code, "]")
                          : "[killed at its limit of time, memory or output]");
}

}  // namespace coppice
