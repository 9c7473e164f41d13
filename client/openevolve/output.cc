#include "client/openevolve/output.h"

#include <algorithm>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "base/errors.h"
#include "base/json.h"
#include "base/limits.h"
#include "base/source/language.h"
#include "base/times.h"
#include "nlohmann/json.hpp"

namespace coppice::openevolve {
namespace {

constexpr size_t kArchiveSize = 100;
constexpr char kOwnMark[] = "written-by-coppice";

double UnixSeconds(absl::Time time) { return absl::ToDoubleSeconds(time - absl::UnixEpoch()); }

Json MetricsOf(const v1::Candidate& candidate, double feedback_weight) {
  Json metrics = Json::object();
  for (const auto& [name, value] :
       std::map<std::string, double>(candidate.metrics().begin(), candidate.metrics().end())) {
    const bool judged = name == "llm" || name.starts_with("llm.");
    metrics[!judged         ? name
            : name == "llm" ? "llm_average"
                            : "llm_" + name.substr(4)] = judged ? value * feedback_weight : value;
  }
  return metrics;
}

// Takes the candidates oldest first, and keeps no content but the winner's.
class CheckpointWriter {
 public:
  CheckpointWriter(const Output& output, const Config& config, const v1::Summary& summary,
                   fs::path folder)
      : output_(output),
        config_(config),
        summary_(summary),
        folder_(std::move(folder)),
        iteration_(output.earlier_iterations),
        islands_(config.islands) {}

  absl::Status Add(const v1::Candidate& candidate) {
    const int64_t parent = candidate.parent_ids().empty() ? 0 : candidate.parent_ids(0);
    generations_.push_back(generations_[parent] + 1);
    if (candidate.origin() == v1::ORIGIN_GENERATED) ++iteration_;
    if (!candidate.has_score()) return absl::OkStatus();
    const std::string id = absl::StrCat(candidate.id());
    const int64_t island = std::ssize(ranked_) % config_.islands;
    islands_[island].push_back(id);
    ranked_.emplace_back(-candidate.score(), id);
    Json program = {{"id", id},
                    {"generation", generations_.back()},
                    {"timestamp", UnixSeconds(FromProto(candidate.create_time()))},
                    {"parent_id", parent == 0 ? Json() : Json(absl::StrCat(parent))},
                    {"metrics", MetricsOf(candidate, config_.feedback_weight)},
                    {"language", std::string(LanguageOf(output_.suffix).tags[0])}};
    const int64_t found = candidate.origin() == v1::ORIGIN_SEED ? 0 : iteration_;
    if (candidate.id() == summary_.best().id()) {
      best_ = program;
      best_["metrics"][drop_in::kScore] = summary_.best().score();
      best_.update({{"iteration", found}, {"saved_at", UnixSeconds(Now())}});
      RETURN_IF_ERROR(WriteFile(folder_ / output_.best_file().filename(), candidate.content()));
    }
    program.update({{"code", candidate.content()},
                    {"iteration_found", found},
                    {"metadata", {{"changes", candidate.idea()}, {"island", island}}},
                    {"artifacts_json", candidate.feedback().empty()
                                           ? Json()
                                           : Json(Dump({{"feedback", candidate.feedback()}}))}});
    return WriteFile(folder_ / "programs" / (id + ".json"), Dump(program));
  }

  absl::Status Finish() {
    RETURN_IF_ERROR(ReplaceFile(output_.best_file().parent_path() / "best_program_info.json",
                                Dump(best_, 2) + "\n"));
    best_["current_iteration"] = iteration_;
    RETURN_IF_ERROR(WriteFile(folder_ / "best_program_info.json", Dump(best_, 2) + "\n"));
    std::ranges::sort(ranked_);
    std::vector<std::string> archive;
    for (size_t i = 0; i < std::min(ranked_.size(), kArchiveSize); ++i)
      archive.push_back(ranked_[i].second);
    const Json metadata = {{"island_feature_maps", std::vector(islands_.size(), Json::object())},
                           {"islands", islands_},
                           {"archive", archive},
                           {"best_program_id", best_["id"]},
                           {"island_best_programs", std::vector(islands_.size(), Json())},
                           {"last_iteration", iteration_},
                           {"current_island", 0},
                           {"island_generations", std::vector(islands_.size(), 0)},
                           {"last_migration_generation", 0},
                           {"feature_stats", Json::object()}};
    RETURN_IF_ERROR(WriteFile(folder_ / kOwnMark, ""));
    return WriteFile(folder_ / "metadata.json", Dump(metadata));
  }

  int64_t iteration() const { return iteration_; }

 private:
  const Output& output_;
  const Config& config_;
  const v1::Summary& summary_;
  const fs::path folder_;
  int64_t iteration_;
  // By id. The first stands for no parent.
  std::vector<int64_t> generations_ = {-1};
  std::vector<std::vector<std::string>> islands_;
  std::vector<std::pair<double, std::string>> ranked_;
  Json best_;
};

}  // namespace

absl::Status Output::Write(const SearchClient& client, const v1::Summary& summary,
                           const Config& config) const {
  std::error_code error;
  if (!summary.has_best()) {
    fs::remove(best_file().parent_path() / "best_program_info.json", error);
    return absl::OkStatus();
  }
  RETURN_IF_ERROR(MakeFolders(folder / "checkpoints"));
  ASSIGN_OR_RETURN(const TempFolder scratch, TempFolder::Create(folder));
  const fs::path draft = scratch.path() / "draft";
  RETURN_IF_ERROR(MakeFolders(draft / "programs"));
  CheckpointWriter writer(*this, config, summary, draft);
  auto all = About<v1::ListCandidatesRequest>(summary.name());
  all.set_include_content(true);
  absl::Status written;
  RETURN_IF_ERROR(client.ForEachPage(all, [&](const v1::ListCandidatesResponse& page) {
    for (const v1::Candidate& candidate : page.candidates()) written.Update(writer.Add(candidate));
    return written.ok();
  }));
  RETURN_IF_ERROR(written);
  RETURN_IF_ERROR(writer.Finish());
  const fs::path place = folder / "checkpoints" / absl::StrCat("checkpoint_", writer.iteration());
  if (fs::exists(place, error)) {
    const bool own = fs::exists(place / kOwnMark, error);
    // It is the one that was imported, and nothing has been added.
    if (!own && writer.iteration() == earlier_iterations) return absl::OkStatus();
    fs::rename(place, own ? scratch.path() / "old" : fs::path(place.string() + "~"), error);
  }
  fs::rename(draft, place, error);
  return error ? absl::UnavailableError(absl::StrCat(place.string(), ": ", error.message()))
               : absl::OkStatus();
}

}  // namespace coppice::openevolve
