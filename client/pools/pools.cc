#include "client/pools/pools.h"

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "base/errors.h"
#include "base/json.h"
#include "base/limits.h"
#include "base/patch/edits.h"
#include "base/text.h"
#include "server/gates/sketch.h"

namespace coppice {
namespace {

using nlohmann::json;

constexpr int64_t kMaxFileBytes = kGiB;
constexpr size_t kMaxPatches = 1000;

// Null for a key that is absent.
absl::StatusOr<json> ListUnder(const json& line, const char* key, size_t length) {
  json list = line.value(key, json());
  if (list.is_null() || (list.is_array() && list.empty())) return json();
  if (list.is_array() && list.size() == length) return list;
  return absl::InvalidArgumentError(absl::StrCat(
      "`", key, "` must be a list with one item for each of the ", length, " patches"));
}

bool IsSet(const json& value) {
  return value.is_number()    ? value != 0
         : value.is_boolean() ? value.get<bool>()
                              : !value.empty() && value != "";
}

// What is no diff has a class of its own, and is like nothing.
std::string Classify(Pool::Member& member) {
  const auto patch = ParsePatch(member.patch);
  if (!patch.ok()) return "?" + member.patch;
  member.sketch = SketchOfPatch(*patch);
  return ClassOf(*patch);
}

absl::StatusOr<LabelledPool> ReadPool(absl::string_view text) {
  const auto parsed = ParseJson(text);
  if (!parsed.ok())
    return absl::InvalidArgumentError("it is not JSON, with one instance a line: " +
                                      MessageOf(parsed.status()));
  const json& line = *parsed;
  if (!line.is_object() || !line.contains("instance_id") ||
      !line.value("patches", json()).is_array())
    return absl::InvalidArgumentError(
        "it must be an object with an `instance_id` and a list of `patches`");
  const json& patches = line["patches"];
  if (patches.size() > kMaxPatches)
    return absl::InvalidArgumentError("it has more than 1,000 patches");
  ASSIGN_OR_RETURN(const json regressions, ListUnder(line, "regressions", patches.size()));
  ASSIGN_OR_RETURN(const json labels, ListUnder(line, "success_id", patches.size()));
  LabelledPool read = {line["instance_id"]};
  if (line.value("issue", json()).is_string()) read.pool.issue = line["issue"];
  std::map<std::string, int> classes;
  for (size_t i = 0; i < patches.size(); ++i) {
    if (!patches[i].is_string() && !patches[i].is_null())
      return absl::InvalidArgumentError(absl::StrCat("patch ", i, " is not text"));
    Pool::Member member = {patches[i].is_string() ? patches[i].get<std::string>() : ""};
    member.class_id = classes.try_emplace(Classify(member), classes.size()).first->second;
    member.regresses = !regressions.is_null() && IsSet(regressions[i]);
    read.pool.members.push_back(std::move(member));
    if (!labels.is_null()) read.resolves.push_back(IsSet(labels[i]) && labels[i] != "0");
  }
  return read;
}

// A gate that none would pass lets all go on.
template <typename Fails>
void Prune(std::vector<size_t>& members, const Fails& fails) {
  if (!std::ranges::all_of(members, fails)) std::erase_if(members, fails);
}

}  // namespace

absl::StatusOr<std::vector<LabelledPool>> ReadPools(const fs::path& file) {
  const auto text = ReadTextFile(file, kMaxFileBytes);
  if (!text.ok()) return absl::InvalidArgumentError(text.status().message());
  std::vector<LabelledPool> pools;
  int number = 0;
  for (const absl::string_view line : Lines(*text)) {
    ++number;
    if (absl::StripAsciiWhitespace(line).empty()) continue;
    auto pool = ReadPool(line);
    if (!pool.ok())
      return absl::InvalidArgumentError(
          absl::StrCat(file.string(), ":", number, ": ", pool.status().message()));
    pools.push_back(*std::move(pool));
  }
  if (pools.empty()) return absl::InvalidArgumentError(file.string() + " holds no instance");
  return pools;
}

absl::StatusOr<size_t> SelectFrom(const Pool& pool, std::vector<size_t> members,
                                  const v1::SelectionSettings& settings, PoolJudge judge) {
  Prune(members,
        [&](size_t i) { return absl::StripAsciiWhitespace(pool.members[i].patch).empty(); });
  Prune(members, [&](size_t i) { return pool.members[i].sketch.empty(); });
  Prune(members, [&](size_t i) { return pool.members[i].regresses; });
  std::vector<v1::Finalist> finalists;
  std::map<int, size_t> places;
  for (const size_t i : members) {
    const auto [place, is_new] = places.try_emplace(pool.members[i].class_id, finalists.size());
    if (is_new) finalists.emplace_back().set_candidate_id(static_cast<int64_t>(i) + 1);
    finalists[place->second].set_copies(finalists[place->second].copies() + 1);
  }
  Evidence evidence;
  while (true) {
    Contest contest = {.finalists = finalists,
                       .evidence = evidence,
                       .fitness = [](const v1::Finalist&) { return Fitness(); },
                       .likeness =
                           [&](int64_t a, int64_t b) {
                             return Likeness(pool.members[a - 1].sketch,
                                             pool.members[b - 1].sketch);
                           },
                       .seed = std::ssize(pool.issue)};
    RunSelectors(settings, contest);
    if (!evidence.waiting()) return contest.finalists[0].candidate_id() - 1;
    for (Question& question : evidence.TakeWanted()) {
      RETURN_IF_ERROR(judge(pool, question));
      evidence.Add(question.trial);
    }
  }
}

}  // namespace coppice
