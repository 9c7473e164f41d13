#include "client/openevolve/checkpoint.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "base/errors.h"
#include "base/hash.h"
#include "base/json.h"
#include "base/limits.h"
#include "base/text.h"
#include "nlohmann/json.hpp"
#include "spdlog/spdlog.h"

namespace coppice::openevolve {
namespace {

using nlohmann::json;

absl::StatusOr<json> ReadObject(const fs::path& file) {
  const auto text = ReadTextFile(file, kMaxResultFileBytes);
  if (!text.ok()) return absl::InvalidArgumentError(text.status().message());
  auto object = ParseJson(*text);
  if (object.ok() && object->is_object()) return object;
  return absl::InvalidArgumentError(file.string() + " holds no JSON object");
}

std::string TextOf(const json& object, const char* key) {
  return object.contains(key) && object[key].is_string() ? object[key].get<std::string>() : "";
}

int64_t CountOf(const json& object, const char* key) {
  return object.contains(key) && object[key].is_number_unsigned()
             ? static_cast<int64_t>(std::min(object[key].get<double>(), 1e15))
             : 0;
}

// OpenEvolve leaves a program whose later stage broke with the score of the earlier one.
v1::ImportedResult ResultOf(const json& program) {
  v1::ImportedResult result;
  const json metrics = program.value("metrics", json());
  if (!metrics.is_object() || metrics.value("timeout", json()) == true ||
      metrics.value("stage2_passed", json()) == 0 || metrics.value("stage3_passed", json()) == 0)
    return result;
  for (const auto& [name, value] : metrics.items()) {
    if (value.is_number()) (*result.mutable_metrics())[name] = value.get<double>();
  }
  const json artifacts = ParseJson(TextOf(program, "artifacts_json")).value_or(json());
  for (const json* notes : {&metrics, &artifacts}) {
    for (const auto& [name, value] : notes->items()) {
      if (value.is_string())
        absl::StrAppend(result.mutable_feedback(), name, ": ", value.get<std::string>(), "\n");
    }
  }
  return result;
}

}  // namespace

absl::StatusOr<Checkpoint> Checkpoint::Open(const fs::path& folder) {
  std::error_code error;
  if (!fs::is_directory(folder / "programs", error))
    return absl::InvalidArgumentError(
        "--checkpoint: " + folder.string() +
        " has no folder `programs`; name one such as checkpoints/checkpoint_100");
  Checkpoint checkpoint;
  for (const auto& entry : fs::directory_iterator(folder / "programs", error)) {
    if (entry.path().extension() != ".json") continue;
    const auto program = ReadObject(entry);
    const std::string code = program.ok() ? TextOf(*program, "code") : "";
    // OpenEvolve does not write a checkpoint all at once, so a killed run leaves such files.
    if (code.empty() || std::ssize(code) > kMaxCandidateBytes) {
      spdlog::warn("{} holds no program that can be read, and is left out",
                   Printable(entry.path().string()));
      continue;
    }
    const int64_t iteration = CountOf(*program, "iteration_found");
    checkpoint.entries_.push_back({entry,
                                   TextOf(*program, "id"),
                                   TextOf(*program, "parent_id"),
                                   {CountOf(*program, "generation"), iteration}});
    checkpoint.last_iteration_ = std::max(checkpoint.last_iteration_, iteration);
  }
  if (checkpoint.entries_.empty())
    return absl::InvalidArgumentError("--checkpoint: " + folder.string() + " holds no program");
  checkpoint.last_iteration_ =
      std::max(checkpoint.last_iteration_,
               CountOf(ReadObject(folder / "metadata.json").value_or(json()), "last_iteration"));
  // A parent is found no later than its child, and is of an earlier generation.
  std::ranges::sort(checkpoint.entries_, {}, [](const Entry& each) {
    return std::tie(each.age.second, each.age.first, each.id);
  });
  return checkpoint;
}

absl::StatusOr<int> Checkpoint::Import(const SearchClient& client, const std::string& problem,
                                       bool trusted) const {
  std::map<std::string, int64_t> by_content;
  auto all = About<v1::ListCandidatesRequest>(problem);
  all.set_include_content(true);
  RETURN_IF_ERROR(client.ForEachPage(all, [&](const v1::ListCandidatesResponse& page) {
    for (const v1::Candidate& each : page.candidates()) {
      if (each.failure().kind() != v1::FAILURE_KIND_OUTSIDE_BLOCK)
        by_content.emplace(HashOf(each.content()), each.id());
    }
    return true;
  }));
  std::map<std::string, const Entry*> waiting;
  for (const Entry& entry : entries_) waiting.emplace(entry.id, &entry);
  std::map<std::string, int64_t> by_id;
  int added = 0;
  // A copy that migrated has iteration 0, and so comes before its original.
  std::vector<const Entry*> stack;
  for (const Entry& next : entries_) {
    for (auto line = waiting.extract(next.id); line;
         line = waiting.extract(stack.back()->parent_id))
      stack.push_back(line.mapped());
    for (; !stack.empty(); stack.pop_back()) {
      const Entry& entry = *stack.back();
      ASSIGN_OR_RETURN(const json program, ReadObject(entry.file));
      auto request = About<v1::SubmitCandidateRequest>(problem);
      request.set_content(TextOf(program, "code"));
      int64_t& id = by_content[HashOf(request.content())];
      if (id == 0) {
        *request.mutable_imported() = trusted ? ResultOf(program) : v1::ImportedResult();
        if (by_id.contains(entry.parent_id)) request.add_parent_ids(by_id.at(entry.parent_id));
        ASSIGN_OR_RETURN(const auto stored, client.Send(request));
        id = stored.candidate().id();
        ++added;
      }
      by_id[entry.id] = id;
    }
  }
  return added;
}

}  // namespace coppice::openevolve
