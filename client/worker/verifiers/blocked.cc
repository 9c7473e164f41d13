#include "client/worker/verifiers/blocked.h"

#include <cstdlib>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "base/text.h"
#include "re2/re2.h"

namespace coppice {
namespace {

constexpr int kMostLookedUp = 20;

std::string MissingVariable(const Job& job, re2::StringPiece text) {
  static const LazyRE2 kName = {
      R"(KeyError: '([A-Z][A-Z0-9_]{2,})'|\b([A-Z][A-Z0-9_]*_(?:KEY|TOKEN))\b)"};
  std::string read;
  std::string named;
  for (int i = 0; i < kMostLookedUp && RE2::FindAndConsume(&text, *kName, &read, &named); ++i) {
    if (!job.variables.contains(read + named) && !Environment(read + named).empty())
      return read + named;
  }
  return "";
}

std::string HiddenPath(const Job& job, re2::StringPiece text) {
  static const LazyRE2 kPath = {R"((?:No such file or directory|Permission denied): '(/[^'\n]+)')"};
  std::string path;
  for (int i = 0; i < kMostLookedUp && RE2::FindAndConsume(&text, *kPath, &path); ++i) {
    const fs::path real = RealPath(path);
    if (std::error_code error;
        fs::exists(real, error) && (job.workdir.empty() || !IsWithin(real, job.workdir)))
      return real;
  }
  return "";
}

// SQLite's error names no file.
std::string UnwritableFile(const std::vector<LocalFile>& mounted, re2::StringPiece text) {
  static const LazyRE2 kRefusal = {
      R"((?:Permission denied|Read-only file system|resource busy): '(?:[^'\n]*/)?([^'\n]+)')"};
  if (mounted.empty()) return "";
  if (absl::StrContains({text.data(), text.size()}, "a readonly database"))
    return mounted.size() == 1 ? mounted[0].path : "a database";
  std::string name;
  for (int i = 0; i < kMostLookedUp && RE2::FindAndConsume(&text, *kRefusal, &name); ++i) {
    for (const LocalFile& file : mounted) {
      if (fs::path(file.path).filename() == name) return file.path;
    }
  }
  return "";
}

}  // namespace

std::string WhatWasBlocked(const Job& job, const std::vector<LocalFile>& mounted,
                           const v1::Verdict& verdict) {
  static const LazyRE2 kNoUnixSocket = {
      R"((?s)socket\.socket\((?:getattr\(socket, family\)|socket\.AF_UNIX).*\[Errno (?:13|101)\])"};
  static const LazyRE2 kNoNetwork = {
      "failure in name resolution|Name or service not known|Network is unreachable|Could not "
      "resolve host|"
      "Connection refused|APIConnectionError|Connection error\\."};
  static const LazyRE2 kReadOnly = {R"(Read-only file system(?:: '([^'\n]+)')?)"};
  const std::string text = absl::StrCat(verdict.failure().message(), "\n", verdict.feedback(), "\n",
                                        Tail(verdict.logs().err(), 4 * kKiB), "\n",
                                        Tail(verdict.logs().out(), 4 * kKiB));
  if (absl::StripAsciiWhitespace(text).empty()) return "";
  const std::string network =
      job.network ? ""
                  : "`network: true`, or --network, gives the stage and its candidates the network";
  if (const std::string name = MissingVariable(job, text); !name.empty())
    return absl::StrCat("the sandbox holds back $", name, ". `env: [", name, "]`, or --env ", name,
                        ", passes it on", network.empty() ? "" : "; ", network);
  if (RE2::PartialMatch(text, *kNoUnixSocket))
    return "Landlock allows no Unix socket, as the managers and the fork server of Python's "
           "multiprocessing need. --sandbox bubblewrap does";
  if (const std::string file = UnwritableFile(mounted, text); !file.empty())
    return absl::StrCat("the sandbox keeps files of more than 1 MiB read-only, such as ",
                        OneLine(file, 300),
                        ". Have the stage copy it first, or pass --sandbox landlock");
  if (!job.network && RE2::PartialMatch(text, *kNoNetwork))
    return "the sandbox has no network. " + network;
  if (const std::string path = HiddenPath(job, text); !path.empty())
    return absl::StrCat("the sandbox hides ", OneLine(ToUtf8(path), 300),
                        ". `paths`, or --paths, shows it read-only");
  if (std::string path; RE2::PartialMatch(text, *kReadOnly, &path))
    return absl::StrCat("the sandbox lets it write only in its own folder and /tmp",
                        path.empty() ? "" : ", and not to ", OneLine(path, 300),
                        ". --sandbox none lifts that, with all else");
  return "";
}

}  // namespace coppice
